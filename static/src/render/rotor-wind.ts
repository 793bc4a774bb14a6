import type { Vector3 } from "three";
import { shortWay } from "../core/angles";

/** Metres of wind after which its run starts over, before float32 gets too coarse for it. */
export const WIND_RUN_PERIOD = 4096;
// In m/s. A turbine pitches its blades to turn no faster than at the first, and stops in a storm of the second.
const [RATED, CUT_OUT] = [11, 25];
// The seconds over which a nacelle and a rotor follow a change.
const LAG = 4;

/** The wind as the turbines feel it. */
export class RotorWind {
  /** East and south in m/s, the way that it blows. Unknown until the service has said. */
  private wind: readonly [number, number] | undefined;
  /** Where the turbines face, clockwise from north. */
  private heading = 0;
  private speed = 0;
  private run = 0;
  private time: number | undefined;

  /** Turbines are found facing the first wind, and turn into any later one. */
  set(wind: readonly [number, number]): void {
    const isFirst = !this.wind;
    this.wind = wind;
    if (isFirst) this.follow(1);
  }

  /** Go on to a time of the world, and fill in the shader's `rotorWind`. */
  show(time: number, uniform: Vector3): void {
    const elapsed = Math.max(time - (this.time ?? time), 0);
    this.time = time;
    this.follow(1 - Math.exp(-elapsed / LAG));
    this.run = (this.run + this.speed * elapsed) % WIND_RUN_PERIOD;
    uniform.set(Math.sin(this.heading), -Math.cos(this.heading), this.run);
  }

  private follow(share: number): void {
    const [east, south] = this.wind ?? [0, 0];
    const speed = Math.hypot(east, south);
    this.speed += share * ((speed < CUT_OUT ? Math.min(speed, RATED) : 0) - this.speed);
    if (speed) this.heading += share * shortWay(Math.atan2(-east, south) - this.heading);
  }
}
