import { MathUtils, Matrix4, Quaternion, Vector3 } from "three";
import { localFrame } from "../core/ellipsoid";
import type { RaceGhost } from "../service/types";

// A gap of so many times the usual one is a recovery, over which the ghost waits and then jumps.
const GAP = 3;

/** The best run, as a smooth motion through its poses. */
export class GhostPath {
  private readonly times: number[];
  private readonly points: Vector3[] = [];
  private readonly turns: Quaternion[] = [];
  private readonly longest: number;

  constructor(poses: RaceGhost["poses"]) {
    this.times = poses.map(([time]) => time);
    for (const [, latitude, longitude, altitude, heading, pitch, roll] of poses) {
      const frame = localFrame({ latitude, longitude }, altitude)
        .multiply(new Matrix4().makeRotationY(Math.PI - heading))
        .multiply(new Matrix4().makeRotationX(-pitch))
        .multiply(new Matrix4().makeRotationZ(roll));
      this.points.push(new Vector3().setFromMatrixPosition(frame));
      this.turns.push(new Quaternion().setFromRotationMatrix(frame));
    }
    const gaps = this.times.map((_, i) => this.gap(i)).sort((a, b) => a - b);
    this.longest = GAP * (gaps[gaps.length >> 1] as number);
  }

  /** From body axes to Earth-centred ones, at a time of the run. It is a cubic Hermite spline. */
  at(time: number): Matrix4 {
    const i = Math.max(
      this.times.findLastIndex((each) => each <= time),
      0,
    );
    const [next, gap] = [Math.min(i + 1, this.times.length - 1), this.gap(i)];
    const t = this.isSmooth(i) ? MathUtils.clamp((time - (this.times[i] as number)) / gap, 0, 1) : 0;
    const point = new Vector3()
      .lerpVectors(this.points[i] as Vector3, this.points[next] as Vector3, t * t * (3 - 2 * t))
      .addScaledVector(this.velocity(i), gap * t * (1 - t) ** 2)
      .addScaledVector(this.velocity(next), gap * t * t * (t - 1));
    const turn = (this.turns[i] as Quaternion).clone().slerp(this.turns[next] as Quaternion, t);
    return new Matrix4().makeRotationFromQuaternion(turn).setPosition(point);
  }

  /** The seconds to the next pose, or zero where there is none. */
  private gap(i: number): number {
    return (this.times[i + 1] as number) - (this.times[i] as number) || 0;
  }

  private isSmooth(i: number): boolean {
    return this.gap(i) > 0 && this.gap(i) <= this.longest;
  }

  private velocity(i: number): Vector3 {
    const [from, to] = [this.isSmooth(i - 1) ? i - 1 : i, this.isSmooth(i) ? i + 1 : i];
    const seconds = (this.times[to] as number) - (this.times[from] as number);
    return new Vector3()
      .subVectors(this.points[to] as Vector3, this.points[from] as Vector3)
      .divideScalar(seconds || 1);
  }
}
