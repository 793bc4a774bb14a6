// What the module gives this folder, which is bundled apart and so shares no code with it.
import type * as Three from "three";
import type { Directions } from "../api/view";
import type { Units } from "../core/units";
import type { Kind } from "../kinds/kind";
import type { MarkerLayer } from "../map/markers";
import type { Minimap } from "../map/minimap";
import type { Viewport } from "../map/viewport";
import type { Stage } from "../render/stage";
import type { SceneView } from "../scene/scene-view";
import type { Service } from "../service/service";
import type { Mode, Start, Status, Waypoint } from "../service/types";

export interface NavigationHost {
  three: Pick<typeof Three, "BufferAttribute" | "BufferGeometry" | "Mesh" | "ShaderMaterial">;
  service: Service;
  /** Those of the view. */
  routes: Service;
  stage: Stage;
  scene: SceneView;
  viewport: Viewport;
  minimap: Minimap;
  pins: MarkerLayer;
  /** What the card goes into, if panels are shown. */
  notices: HTMLElement | undefined;
  kindOf(status: Status): Kind;
  units(): Units;
  /** The vehicle that was left for the present orbit. */
  leftVehicle(): Status | undefined;
  /** Takes that vehicle again, or a new one at a position. */
  start(mode: Mode, from: Status | Start): Promise<Status>;
  follow(waypoints: Waypoint[], land: boolean): Promise<Status>;
  disengage(): Promise<Status>;
  mayRace(): boolean;
  onRace(): void;
  onToggle(): void;
  onChange(directions: Directions | null): void;
  onProblem(text: string): void;
}
