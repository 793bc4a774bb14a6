// What a mode has to be given to bring the player back to where a status has them.
import type { ModeOptions } from "../api/view";
import type { Mode, Status } from "../service/types";

const MODES = { walker: "walk", car: "drive", aircraft: "fly", boat: "boat" } as const;
// In metres at full size. An aircraft that is lower starts again at its usual height.
const SAFE_HEIGHT = 60;

export function modeOf({ kind }: Status): Mode {
  return kind ? MODES[kind] : "orbit";
}

export function vehicleOf({ kind, type }: Status): string | undefined {
  return (kind !== "walker" && type) || undefined;
}

export function startOf(status: Status): ModeOptions {
  const { kind, latitude, longitude, heading, altitude, altitudeAGL, scale = 1 } = status;
  const start = { latitude, longitude, heading, vehicle: vehicleOf(status) };
  if (kind !== "aircraft") return kind === "boat" ? start : { ...start, altitude };
  if (status.grounded && !status.crashed && scale === 1) return { ...start, altitude, airborne: false };
  const isClear = (altitudeAGL ?? 0) > SAFE_HEIGHT * Math.min(scale, 1);
  return { ...start, altitude: isClear ? altitude : undefined, scale: scale === 1 ? undefined : scale };
}
