import { Euler, MathUtils, Quaternion } from "three";
import { type Location, moved } from "../ellipsoid";
import type { Attitude, State } from "../service/types";

// Without news for longer than this many seconds, the vehicle is drawn standing.
const LONGEST_GUESS = 0.25;
const ATTITUDE_LAG = 0.04;
// The share of a late state's delay that is put down to the clocks and not to the network.
const CLOCK_DRIFT = 0.01;

export interface Pose extends Location {
  /** From body axes to east, up and south. */
  attitude: Quaternion;
  /** Seconds since the state that the pose was guessed from. */
  lead: number;
}

/** Smooth motion from the service's states. They are timed by its clock, so uneven arrival does not show. */
export class Motion {
  private clockOffset: number;
  private readonly attitude: Quaternion;

  constructor(public state: State) {
    this.clockOffset = seconds() - state.status.time;
    this.attitude = attitudeOf(state.status);
  }

  receive(state: State): void {
    const lateness = seconds() - state.status.time - this.clockOffset;
    this.clockOffset += lateness < 0 || lateness > LONGEST_GUESS ? lateness : CLOCK_DRIFT * lateness;
    this.state = state;
  }

  pose(elapsed: number): Pose {
    const { status, velocity } = this.state;
    const lead = MathUtils.clamp(seconds() - this.clockOffset - status.time, 0, LONGEST_GUESS);
    const [east, up, south] = velocity;
    this.attitude.slerp(attitudeOf(status), 1 - Math.exp(-elapsed / ATTITUDE_LAG));
    const position = moved(status, east * lead, south * lead);
    return { ...position, altitude: status.altitude + up * lead, attitude: this.attitude, lead };
  }
}

export function attitudeOf({ heading, pitch, roll }: Attitude): Quaternion {
  return new Quaternion().setFromEuler(new Euler(-pitch, Math.PI - heading, roll, "YXZ"));
}

function seconds(): number {
  return performance.now() / 1000;
}
