import type { OrbitSettings, Settings } from "../api/view";
import type { Stage } from "../render/stage";
import type { SceneContent } from "../scene/scene-view";
import type { Scenery } from "../scenery/scenery";
import type { Service } from "../service/service";
import type { Place, Status, ViewInfo, WorldInfo } from "../service/types";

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
  /** Its `world` is set when that is shared later. */
  seat: ViewInfo;
  /** The shared world that the view was opened in. */
  shared: WorldInfo | undefined;
  /** What the host says that the player is called. */
  name: string | undefined;
  /** Whether the view outlasts its page. */
  isKept: boolean;
  /** Whether its world was made for this page, and so has no past. */
  isNew: boolean;
  orbit: OrbitSettings;
  settings: Settings;
  hasPanels: boolean;
  drawsEveryFrame: boolean;
  /** Aborting it disposes of the view. */
  lifetime: AbortController;
}
