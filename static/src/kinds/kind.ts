import type { ModeOptions } from "../api/view";
import type { Medium } from "../core/units";
import type { BodyType, Mode, Status } from "../service/types";
import type { Binding } from "./bindings";
import type { Engine, EngineInputs } from "./engines";
import type { Gauges, Reading } from "./gauges";

/** All that the page does differently for one kind of vehicle. `registry.ts` lists them. */
export interface Kind {
  /** The one in which a player takes it. */
  mode: Mode;
  /** It sets the units. What is on water rides the waves and leaves a wake. */
  medium: Medium;
  /** Whether it leans with the ground, and never leaves it for long. */
  hugsGround?: boolean;
  /** The first three are the ones that a newcomer is shown. */
  bindings(type?: BodyType): Binding[];
  readings(gauges: Gauges): Reading[];
  /** The one that matters most, or an empty text. */
  warning(gauges: Gauges): string;
  /** Metres across the minimap. Without it, that goes by the camera's distance. */
  mapSpan?: number;
  /** The share of its pitch that the chase camera follows. */
  pitchShare?: number;
  /** Those that turn, for its sound and its dials. */
  engines?(body: EngineInputs): Engine[];
  /** What its mode needs, besides a position and a type, to bring the player back to a status. */
  restart?(status: Status): ModeOptions;
  /** What the service looks for to start it on. */
  startsOn?: string;
  /** What the player is told on leaving it for another mode. */
  onLeaving?(status: Status, next: Mode): string | false;
}
