import type { ModeOptions } from "../api/view";
import type { BodyType, Mode, Status } from "../service/types";
import { aircraft } from "./aircraft";
import { ALWAYS, type Binding, PASSENGER, WEAPONS } from "./bindings";
import { boat } from "./boat";
import { car } from "./car";
import { basicReadings, terrainWarning } from "./gauges";
import type { Kind } from "./kind";
import { orbit } from "./orbit";
import { walker } from "./walker";

/** By the service's name for each. The first of a mode is that mode's usual kind. */
const KINDS = new Map<string | null, Kind>([
  [null, orbit],
  ["walker", walker],
  ["car", car],
  ["aircraft", aircraft],
  ["boat", boat],
]);
const UNKNOWN = plainKind("drive");

/** Of a status or a type. */
export function kindOf({ kind }: { kind: string | null }): Kind {
  return KINDS.get(kind) ?? UNKNOWN;
}

/** A program can give the service more kinds. */
export function learnKind(kind: string | null, mode: Mode): void {
  if (!KINDS.has(kind)) KINDS.set(kind, plainKind(mode));
}

export function bindingsOf(status: Status, type: BodyType | undefined): Binding[] {
  const own = status.kind && !status.steers ? PASSENGER : kindOf(status).bindings(type);
  return [...own.filter((binding) => status.weapons || !WEAPONS.includes(binding)), ...ALWAYS];
}

export function vehicleOf(status: Status): string | undefined {
  return (status.seat && status.type) || undefined;
}

/** What a mode has to be given to bring the player back to where a status has them. */
export function restartOf(status: Status): ModeOptions {
  const { latitude, longitude, heading } = status;
  return { latitude, longitude, heading, vehicle: vehicleOf(status), ...kindOf(status).restart?.(status) };
}

/** As the mode's usual kind, but with instruments that need only what every status has. */
function plainKind(mode: Mode): Kind {
  const usual = [...KINDS.values()].find((kind) => kind.mode === mode) ?? car;
  return { ...usual, readings: basicReadings, warning: terrainWarning };
}
