import type { OrbitSettings, Settings } from "../api/view";
import type { Stage } from "../render/stage";
import type { SceneContent } from "../scene/scene-view";
import type { Scenery } from "../scenery/scenery";
import type { Service } from "../service/service";
import type { Place, Status } from "../service/types";

/** What mounting has made, from which a view is put together. */
export interface ViewContext {
  canvas: HTMLCanvasElement;
  service: Service;
  stage: Stage;
  scenery: Scenery;
  place: Place;
  world: SceneContent;
  id: string;
  status: Status;
  orbit: OrbitSettings;
  settings: Settings;
  hasPanels: boolean;
  drawsEveryFrame: boolean;
  /** Aborting it disposes of the view. */
  lifetime: AbortController;
}
