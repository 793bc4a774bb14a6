// What the module gives this folder, which is bundled apart and so shares no code with it.
import type { RaceHandle, RaceOptions, RacePoint } from "../api/view";
import type { NavigationHost } from "../navigation/host";
import type { BodyType } from "../service/types";

type Shared = "three" | "stage" | "scene" | "viewport" | "minimap" | "pins" | "notices" | "units";

export interface RaceHost extends Pick<NavigationHost, Shared> {
  race: RaceHandle;
  /** The id of the page's own. */
  player: string;
  types: Map<string, BodyType>;
  /** A race that was picked on the page has been set up. */
  onSet(): void;
  onProblem(error: Error): void;
}

/** A race that is being picked. */
export interface Draft extends RaceOptions {
  waypoints: RacePoint[];
}
