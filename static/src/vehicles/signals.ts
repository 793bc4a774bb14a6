// What a driver's lamps tell others. The service reports no switches, so it follows from controls and motion.
import { MathUtils, Vector3 } from "three";
import type { Body } from "./body";

// In m/s: under the first a car stands, and over the second it is on a bend rather than turning off.
const [STANDING, TURNING_OFF] = [0.3, 9];
// Slowing by more m/s² than this takes the brakes. Rates are smoothed over the second figure, in seconds.
const [BRAKING, RATE_LAG] = [0.8, 0.25];
// A turn of less than this radius in metres is signalled.
const SIGNALLED_RADIUS = 22;
// In seconds: how long an indicator goes on after the turn, and the lamps of an empty vehicle after it stops.
const [INDICATOR_HOLD, LEFT_ON] = [1, 90];
// A pedal that is down by less than this share is only rested on.
const FREE_PLAY = 0.05;
const [here, ahead] = [new Vector3(), new Vector3()];

/** One vehicle's, from frame to frame. */
export class Signals {
  isBraking = false;
  isReversing = false;
  /** 1 for the left, -1 for the right, and 0 for neither. */
  indicator = 0;
  private readonly position: Vector3;
  private readonly forward: Vector3;
  private speed: number;
  private acceleration = 0;
  private turnRate = 0;
  private isBacking = false;
  private sinceTurn = 0;
  private sinceUse = LEFT_ON;

  constructor({ matrix, speed }: Body) {
    this.position = new Vector3().setFromMatrixPosition(matrix);
    this.forward = new Vector3().setFromMatrixColumn(matrix, 2).normalize();
    this.speed = speed;
  }

  static isInUse({ riders, speed }: Body): boolean {
    return riders.length > 0 || speed > STANDING;
  }

  /** An autopilot's empty car keeps its lamps on while it waits at a junction. */
  get isLeftOn(): boolean {
    return this.sinceUse < LEFT_ON;
  }

  update(body: Body, elapsed: number): void {
    if (elapsed > 0) this.measure(body, elapsed);
    const { throttle, brake = 0, steerAngle } = body.parts;
    const isMoving = body.speed > STANDING;
    if (throttle === undefined) {
      this.isBraking = !isMoving || this.acceleration < -BRAKING;
      this.isReversing = isMoving && this.isBacking;
    } else {
      // As in the solver, throttle against the motion brakes, and a car that stands holds itself.
      const isOpposed = (this.isBacking ? throttle : -throttle) > FREE_PLAY;
      this.isBraking = brake > FREE_PLAY || (isMoving ? isOpposed : throttle === 0);
      this.isReversing = isMoving ? this.isBacking : throttle < 0;
    }
    const curvature =
      steerAngle === undefined
        ? (Number(isMoving) * this.turnRate) / Math.max(body.speed, 1)
        : -Math.tan(steerAngle) / (body.type.spec.wheelbase ?? Infinity);
    if (Math.abs(curvature) > 1 / SIGNALLED_RADIUS && body.speed < TURNING_OFF && !this.isReversing)
      [this.indicator, this.sinceTurn] = [Math.sign(curvature), 0];
    else if (this.sinceTurn > INDICATOR_HOLD) this.indicator = 0;
  }

  private measure(body: Body, elapsed: number): void {
    here.setFromMatrixPosition(body.matrix);
    ahead.setFromMatrixColumn(body.matrix, 2).normalize();
    const moved = this.position.subVectors(here, this.position).dot(ahead);
    const leftward = this.forward.cross(ahead).y;
    // A step that is far from what its speed gives was a jump, or a move of the scene's origin.
    if (Math.abs(Math.abs(moved) / elapsed - body.speed) < body.speed / 2) this.isBacking = moved < 0;
    this.acceleration = MathUtils.damp(
      this.acceleration,
      (body.speed - this.speed) / elapsed,
      1 / RATE_LAG,
      elapsed,
    );
    this.turnRate = MathUtils.damp(this.turnRate, leftward / elapsed, 1 / RATE_LAG, elapsed);
    this.position.copy(here);
    this.forward.copy(ahead);
    this.speed = body.speed;
    this.sinceTurn += elapsed;
    this.sinceUse = body.speed > STANDING && !body.riders.length ? 0 : this.sinceUse + elapsed;
  }
}
