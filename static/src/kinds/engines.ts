import { inverseLerp, lerp, smoothstep } from "three/src/math/MathUtils.js";
import type { BodyType, Parts, SoundDesign } from "../service/types";

// A change of gear is spread over this share of the top speed.
const SHIFT_BAND = 0.02;
// The throttle of an ambient car on the move, which the service does not report.
const CRUISING = 0.3;

/** `rpm` and `load` run from 0 to 1. */
export interface Engine {
  rpm: number;
  load: number;
  isFiring: boolean;
}

export interface EngineInputs {
  type: BodyType;
  speed: number;
  parts: Parts;
  riders: unknown[];
}

/** For a solver that has no shaft. The rpm follows speed and throttle. */
export function throttledEngines({ type, parts, speed }: EngineInputs): Engine[] {
  if (!type.sound) return [];
  const { idle, gears } = type.sound;
  const pace = Math.min(speed / (type.spec.topSpeed ?? 1), 1);
  const load = Math.abs(parts.throttle ?? CRUISING * Math.min(speed, 1));
  const rpm = gears.length ? gearedRpm(type.sound, pace) : lerp(idle, 1, 0.75 * load + 0.25 * pace);
  return [{ rpm, load, isFiring: true }];
}

/** `pace` is a share of the top speed. */
function gearedRpm({ idle, gears, shift }: SoundDesign, pace: number): number {
  const rpmIn = (gear: number) => lerp(idle, 1, pace / gear);
  let rpm = rpmIn(gears[0] ?? 1);
  for (const [i, gear] of gears.slice(1).entries()) {
    const change = (gears[i] ?? 1) * inverseLerp(idle, 1, shift);
    rpm = lerp(rpm, rpmIn(gear), smoothstep(pace, change, change + SHIFT_BAND));
  }
  return Math.min(rpm, 1);
}
