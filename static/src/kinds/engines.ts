import { MathUtils } from "three";
import type { SoundDesign } from "../service/types";
import type { Body } from "../vehicles/renderer";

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

/** Those that turn. The solvers of cars and boats have no shaft, so theirs follow speed and throttle. */
export function enginesOf(body: Body): Engine[] {
  const { type, parts, riders, speed } = body;
  if (type.kind === "aircraft") return aeroEngines(body);
  if (!type.sound) return [];
  const { idle, gears } = type.sound;
  const pace = Math.min(speed / (type.spec.topSpeed ?? 1), 1);
  // A ferry keeps its timetable with nobody aboard.
  const ownThrottle = type.kind === "boat" && !riders.length ? Math.abs(parts.throttle ?? 0) : 0;
  if (!(riders.length || ownThrottle)) return [];
  const load = Math.abs(parts.throttle ?? CRUISING * Math.min(speed, 1));
  const rpm = gears.length ? gearedRpm(type.sound, pace) : MathUtils.lerp(idle, 1, 0.75 * load + 0.25 * pace);
  return [{ rpm, load, isFiring: true }];
}

function aeroEngines({ parts }: Body): Engine[] {
  if (!parts.rpm) return [];
  return Object.keys(parts)
    .filter((name) => name.endsWith(".rpm"))
    .map((name) => {
      const read = (field: string) => parts[name.replace(/rpm$/, field)];
      const isFiring = read("running") !== 0;
      return { rpm: read("rpm") ?? 0, load: isFiring ? (read("power") ?? parts.power ?? 0) : 0, isFiring };
    });
}

/** `pace` is a share of the top speed. */
function gearedRpm({ idle, gears, shift }: SoundDesign, pace: number): number {
  const rpmIn = (gear: number) => MathUtils.lerp(idle, 1, pace / gear);
  let rpm = rpmIn(gears[0] ?? 1);
  for (const [i, gear] of gears.slice(1).entries()) {
    const change = (gears[i] ?? 1) * MathUtils.inverseLerp(idle, 1, shift);
    rpm = MathUtils.lerp(rpm, rpmIn(gear), MathUtils.smoothstep(pace, change, change + SHIFT_BAND));
  }
  return Math.min(rpm, 1);
}
