import { MathUtils, Vector3 } from "three";
import { ALL_ROUND, Glows, type Tint } from "../render/glows";
import { type LampGrid, MOST_BEAMS } from "../render/lamplight";
import type { BodyType } from "../service/types";
import type { Body } from "./body";
import { Signals } from "./signals";

type Role = BodyType["lights"][number]["role"];

/** A light of a type, in its body's axes. */
interface Lamp {
  role: Role;
  position: Vector3;
  /** 1 on the left, and -1 on the right. */
  side: number;
  axis: Vector3;
  cutOff: number;
}

const [WHITE, RED, DIM_RED, GREEN, AMBER]: [Tint, Tint, Tint, Tint, Tint] = [
  [1, 0.97, 0.88],
  [1, 0.08, 0.04],
  [0.62, 0.03, 0.02],
  [0.1, 1, 0.4],
  [1, 0.55, 0.05],
];
// In degrees: each role's bearing from dead ahead toward its own side, and half its arc. Those of the
// navigation lights are from rule 21 of the COLREGs. An indicator on the tail faces the other way.
const SECTORS: Record<Role, [bearing: number, half: number]> = {
  head: [0, 75],
  tail: [180, 85],
  reverse: [180, 80],
  indicator: [30, 90],
  side: [56.25, 56.25],
  masthead: [0, 112.5],
  stern: [180, 67.5],
  beacon: [0, 180],
  strobe: [0, 180],
};
// Seconds between flashes, and the share of that for which each lasts.
const FLASHES = { indicator: [0.7, 0.5], beacon: [1.1, 0.16], strobe: [1.3, 0.06] } as const;
// In metres: how far off signals show by day, and beams are cast.
const [SIGNAL_RANGE, BEAM_RANGE] = [200, 300];
// Within this many of its lengths, the lens of a navigation light is seen to glow from any side.
const CLOSE_BY = 4;
// Headlights are this much weaker against the daylight that reaches into a tunnel.
const IN_TUNNEL = 0.6;
const [point, axis, origin] = [new Vector3(), new Vector3(), new Vector3()];

/** The lights of the vehicles that are in use: their glows, and the beams of the nearest. */
export class VehicleLights extends Glows {
  private signals = new Map<string, Signals>();
  private readonly lamps = new WeakMap<BodyType, Lamp[]>();

  constructor(private readonly grid: LampGrid) {
    super();
  }

  /** `time` is the world's, in seconds. */
  show(bodies: Body[], eye: Vector3, time: number, elapsed: number): void {
    const [known, darkness] = [this.signals, this.grid.uniforms.lampLevel.value];
    const beams: { body: Body; distance: number; strength: number }[] = [];
    this.signals = new Map();
    for (const body of bodies) {
      if (!(body.type.lights.length && (Signals.isInUse(body) || known.get(body.id)?.isLeftOn))) continue;
      const distance = origin.setFromMatrixPosition(body.matrix).distanceTo(eye);
      if (!darkness && distance > SIGNAL_RANGE) continue;
      const signals = known.get(body.id) ?? new Signals(body);
      this.signals.set(body.id, signals);
      signals.update(body, elapsed);
      const strength = darkness < IN_TUNNEL && this.grid.isInTunnel(origin) ? IN_TUNNEL : darkness;
      this.shine(body, signals, strength > 0, time + phaseOf(body.id), distance);
      if (strength && distance < BEAM_RANGE)
        beams.push({ body, strength, distance: body.isPlayer ? 0 : distance });
    }
    this.flush();
    const { beamCount } = this.grid.uniforms;
    beamCount.value = 0;
    for (const { body, strength, distance } of beams.sort((a, b) => a.distance - b.distance))
      if (beamCount.value < MOST_BEAMS)
        this.cast(body, strength * (1 - MathUtils.smoothstep(distance, BEAM_RANGE / 2, BEAM_RANGE)));
  }

  private shine(
    { type, matrix }: Body,
    signals: Signals,
    isDark: boolean,
    time: number,
    distance: number,
  ): void {
    const scale = matrix.getMaxScaleOnAxis();
    // A ship's lanterns are larger than a dinghy's.
    const size = scale * Math.sqrt(Math.max(type.spec.length / 6, 1));
    const isClose = distance < CLOSE_BY * type.spec.length * scale;
    for (const lamp of this.lampsOf(type)) {
      const [tint, radius] = lookOf(lamp, signals, isDark, time) ?? [];
      if (!(tint && radius)) continue;
      const isAllRound =
        isClose && (lamp.role === "side" || lamp.role === "masthead" || lamp.role === "stern");
      point.copy(lamp.position).applyMatrix4(matrix);
      this.put(
        point,
        tint,
        radius * size,
        axis.copy(lamp.axis).transformDirection(matrix),
        isAllRound ? ALL_ROUND : lamp.cutOff,
      );
    }
  }

  /** One beam for all its headlights, from between them. */
  private cast({ type, matrix }: Body, strength: number): void {
    const { beamStarts, beamAxes, beamCount } = this.grid.uniforms;
    const lamp = this.lampsOf(type).find(({ role }) => role === "head");
    if (!lamp) return;
    beamStarts.value[beamCount.value]?.copy(lamp.position).setX(0).applyMatrix4(matrix);
    const { x, y, z } = axis.set(0, 0, 1).transformDirection(matrix);
    beamAxes.value[beamCount.value++]?.set(x, y, z, strength);
  }

  private lampsOf(type: BodyType): Lamp[] {
    const lamps =
      this.lamps.get(type) ??
      type.lights.flatMap(({ role, position: [x, y, z], paired }) =>
        (paired ? [x, -x] : [x]).map((left) => lampAt(role, new Vector3(left, y, z))),
      );
    this.lamps.set(type, lamps);
    return lamps;
  }
}

function lampAt(role: Role, position: Vector3): Lamp {
  const [side, [bearing, half]] = [Math.sign(position.x), SECTORS[role]];
  const turn = side * MathUtils.degToRad(role === "indicator" && position.z < 0 ? 180 - bearing : bearing);
  const axis = bearing === 180 ? new Vector3(0, 0, -1) : new Vector3(Math.sin(turn), 0, Math.cos(turn));
  return { role, position, side, axis, cutOff: half < 180 ? Math.cos(MathUtils.degToRad(half)) : ALL_ROUND };
}

/** Its colour and the radius of its glow in metres, while it is on. */
function lookOf(
  { role, side }: Lamp,
  signals: Signals,
  isDark: boolean,
  time: number,
): [Tint, number] | undefined {
  const flashes = ([period, share]: readonly [number, number]) => time % period < share * period;
  if (role === "tail" && signals.isBraking) return [RED, isDark ? 0.5 : 0.36];
  if (role === "reverse") return signals.isReversing ? [WHITE, 0.24] : undefined;
  if (role === "indicator")
    return signals.indicator === side && flashes(FLASHES[role]) ? [AMBER, 0.4] : undefined;
  if (role === "beacon") return flashes(FLASHES[role]) ? [RED, isDark ? 0.7 : 0.3] : undefined;
  if (!isDark) return undefined;
  if (role === "strobe") return flashes(FLASHES[role]) ? [WHITE, 1.1] : undefined;
  if (role === "side") return [side > 0 ? RED : GREEN, 0.42];
  return role === "tail" ? [DIM_RED, 0.34] : [WHITE, role === "head" ? 0.62 : 0.34];
}

/** Seconds by which a vehicle's flashes are out of step with others'. */
function phaseOf(id: string): number {
  return 0.37 * id.charCodeAt(id.length - 1);
}
