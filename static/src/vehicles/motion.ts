import { Euler, MathUtils, Quaternion, Vector3 } from "three";
import { type Location, moved } from "../core/ellipsoid";
import { kindOf } from "../kinds/registry";
import type { Attitude, State } from "../service/types";

// In seconds: how long motion is guessed without a state, and the most of a link's delay that is made up for.
const [LONGEST_GUESS, LONGEST_DELAY] = [0.25, 0.08];
// In seconds: the lags of the drawn attitude, of a wrong guess's fading, of measured rates, and of the clock.
const [ATTITUDE_LAG, CORRECTION_LAG, RATE_LAG, CLOCK_LAG] = [0.04, 0.08, 0.03, 0.4];
// The share of a late state's delay that is put down to the clocks and not to the network.
const CLOCK_DRIFT = 0.01;
// Beyond these m/s², rad/s and metres, a change was a blow or a jump, and says nothing of what comes next.
const [HARDEST_TURN, FASTEST_SPIN, JUMP] = [120, 12, 25];

export interface Pose extends Location {
  /** From body axes to east, up and south. */
  attitude: Quaternion;
  /** Seconds since the state that the pose was guessed from. */
  lead: number;
}

/**
 * Smooth motion from the service's states. They are timed by its clock, so uneven arrival does not show, and
 * carried forward to where the vehicle is now, so that a slow link adds less to the lag of the steering.
 */
export class Motion {
  /** Seconds that a state takes to come. */
  delay = 0;
  private isPaused = false;
  private clockOffset: number;
  /** On the service's clock. */
  private drawnAt: number;
  private readonly attitude: Quaternion;
  /** These three are in east, up and south. `error` leads from the guess to what is drawn. */
  private readonly acceleration = new Vector3();
  private readonly spin = new Vector3();
  private readonly error = new Vector3();

  constructor(public state: State) {
    this.clockOffset = seconds() - state.status.time;
    this.drawnAt = state.status.time;
    this.attitude = attitudeOf(state.status);
  }

  setPaused(isPaused: boolean): void {
    if (this.isPaused && !isPaused) this.clockOffset = seconds() - this.state.status.time;
    this.isPaused = isPaused;
  }

  receive(state: State): void {
    const lateness = seconds() - state.status.time - this.clockOffset;
    this.clockOffset += lateness < 0 || lateness > LONGEST_GUESS ? lateness : CLOCK_DRIFT * lateness;
    const drawn = this.guess().add(this.error).add(offsetBetween(state.status, this.state.status));
    this.measureRates(state);
    this.state = state;
    this.error.subVectors(drawn, this.guess());
    if (this.error.length() > JUMP) this.error.setScalar(0);
  }

  pose(elapsed: number): Pose {
    const { status } = this.state;
    if (!this.isPaused) this.keepTime(elapsed);
    this.error.multiplyScalar(Math.exp(-elapsed / CORRECTION_LAG));
    // Aimed ahead by its own lag, so that in a steady turn it has none.
    const turn = this.spin.length() * (this.lead + Math.max(ATTITUDE_LAG - elapsed / 2, 0));
    const aim = new Quaternion().setFromAxisAngle(this.spin.clone().normalize(), turn);
    this.attitude.slerp(aim.multiply(attitudeOf(status)), 1 - Math.exp(-elapsed / ATTITUDE_LAG));
    const { x, y, z } = this.guess().add(this.error);
    // The guess knows nothing of the runway that an aircraft is about to meet.
    const rise = status.grounded ? y : Math.max(y, -(status.altitudeAGL ?? Number.POSITIVE_INFINITY));
    return {
      ...moved(status, x, z),
      altitude: status.altitude + rise,
      attitude: this.attitude,
      lead: this.lead,
    };
  }

  private get lead(): number {
    return MathUtils.clamp(this.drawnAt - this.state.status.time, -LONGEST_DELAY, LONGEST_GUESS);
  }

  private keepTime(elapsed: number): void {
    const now = seconds() - this.clockOffset + Math.min(this.delay, LONGEST_DELAY);
    const miss = now - (this.drawnAt + elapsed);
    this.drawnAt = now - (Math.abs(miss) > LONGEST_GUESS ? 0 : miss * Math.exp(-elapsed / CLOCK_LAG));
  }

  /** Metres from the latest state's position. */
  private guess(): Vector3 {
    const { lead } = this;
    return new Vector3(...this.state.velocity)
      .addScaledVector(this.acceleration, lead / 2)
      .multiplyScalar(lead);
  }

  private measureRates({ status, velocity }: State): void {
    const interval = status.time - this.state.status.time;
    if (interval <= 0) return;
    const acceleration = new Vector3(...velocity)
      .sub(new Vector3(...this.state.velocity))
      .divideScalar(interval);
    const { x, y, z, w } = attitudeOf(status).multiply(attitudeOf(this.state.status).invert());
    const spin = new Vector3(x, y, z).multiplyScalar((2 * Math.sign(w)) / interval);
    // A kerb's jolt does not go on.
    if (kindOf(status).hugsGround || status.grounded) spin.x = spin.z = acceleration.y = 0;
    const share = 1 - Math.exp(-interval / RATE_LAG);
    if (acceleration.length() > HARDEST_TURN || !velocity.some(Boolean)) this.acceleration.setScalar(0);
    else this.acceleration.lerp(acceleration, share);
    if (spin.length() > FASTEST_SPIN) this.spin.setScalar(0);
    else this.spin.lerp(spin, share);
  }
}

export function attitudeOf({ heading, pitch, roll }: Attitude): Quaternion {
  return new Quaternion().setFromEuler(new Euler(-pitch, Math.PI - heading, roll, "YXZ"));
}

/** Metres east, up and south. */
function offsetBetween(from: Location, to: Location): Vector3 {
  const metre = moved(from, 1, 1);
  return new Vector3(
    (to.longitude - from.longitude) / (metre.longitude - from.longitude),
    to.altitude - from.altitude,
    (to.latitude - from.latitude) / (metre.latitude - from.latitude),
  );
}

function seconds(): number {
  return performance.now() / 1000;
}
