// What the module gives this folder, which is bundled apart and so shares no code with it.
import type { FlightOptions, ModeOptions, Vehicles, ViewEvents, WorldHandle } from "../api/view";
import type { Units } from "../core/units";
import type { Kind } from "../kinds/kind";
import type { Annotations } from "../map/annotations";
import type { Stage } from "../render/stage";
import type { SceneView } from "../scene/scene-view";
import type { Service } from "../service/service";
import type { BodyType, Mode, Status } from "../service/types";
import type { Panels } from "../ui/panels";

export interface PlayersHost {
  service: Service;
  stage: Stage;
  scene: SceneView;
  annotations: Annotations;
  panels: Panels;
  types: Map<string, BodyType>;
  /** What a name's field starts with. */
  name: string;
  world: WorldHandle;
  vehicles: Vehicles;
  player: {
    readonly status: Status;
    setMode(mode: Mode, options: ModeOptions): Promise<Status>;
    follow(player: string): Promise<Status>;
    startFlight(options: FlightOptions): Promise<unknown>;
  };
  kindOf(subject: { kind: string | null }): Kind;
  units(): Units;
  /** Closes the view on the service. */
  close(): Promise<void>;
  /** Without an error, the last one is taken down. */
  report(error?: Error): void;
  onLeft(event: ViewEvents["left"]): void;
}
