import { Euler, MathUtils, Matrix4, Vector3 } from "three";
import { shortWay, wrapHeading } from "../core/angles";
import type { Stage } from "../render/stage";
import type { PersonType, Status } from "../service/types";
import type { Tileset } from "../tiles/tileset";
import { Boom } from "./boom";
import { type BodyCamera, TILT_PER_DRAG, TURN_PER_DRAG } from "./camera";

// In seconds: how long the service is given to hear of a turn, and the lags of following it and of the knees.
const [ECHO_TIME, FOLLOW_LAG, KNEE_LAG] = [1, 0.2, 0.07];
// In metres: a rise that is no kerb but a jump, and a boom so short that the camera is in the head.
const [JUMP, HEAD_ROOM] = [1, 0.9];

/** A walker's eyes, or a camera behind them. It turns at once, and the walker after it. */
export class WalkingCamera implements BodyCamera {
  isInside = true;
  heading: number;
  private readonly boom: Boom;
  private down = 0;
  private sinceTurn = ECHO_TIME;
  private hasTurned = false;
  private altitude: number;

  constructor(
    private readonly stage: Stage,
    tileset: Tileset,
    private readonly person: PersonType,
    status: Status,
  ) {
    this.boom = new Boom(stage, tileset, person.chase.distance);
    this.heading = status.heading;
    this.altitude = status.altitude;
  }

  drag(right: number, down: number): void {
    this.down = MathUtils.clamp(this.down + TILT_PER_DRAG * down, -1.4, 1.4);
    if (!right) return;
    this.heading = wrapHeading(this.heading + TURN_PER_DRAG * right);
    [this.sinceTurn, this.hasTurned] = [0, true];
  }

  zoom(factor: number): void {
    this.boom.zoom(factor);
  }

  /** The heading that the service has yet to be told, if any. */
  takeTurn(): number | undefined {
    const heading = this.hasTurned ? this.heading : undefined;
    this.hasTurned = false;
    return heading;
  }

  update(body: Matrix4, status: Status, elapsed: number): void {
    // A goal or a script may turn the walker too. One slow frame is not the time for an echo.
    const turn = MathUtils.damp(0, shortWay(status.heading - this.heading), 1 / FOLLOW_LAG, elapsed);
    if (this.sinceTurn >= ECHO_TIME) this.heading = wrapHeading(this.heading + turn);
    this.sinceTurn += Math.min(elapsed, FOLLOW_LAG);
    const eye = new Vector3().setFromMatrixPosition(body);
    const isJump = Math.abs(eye.y - this.altitude) > JUMP;
    this.altitude = isJump ? eye.y : MathUtils.damp(this.altitude, eye.y, 1 / KNEE_LAG, elapsed);
    const { chase, eyeHeight } = this.person;
    if (status.view === "chase") {
      this.boom.aim(
        eye.setY(this.altitude + chase.height),
        this.heading,
        chase.elevation + this.down,
        elapsed,
      );
    } else {
      const head = new Matrix4().makeRotationFromEuler(new Euler(-this.down, -this.heading, 0, "YXZ"));
      this.stage.lookFrom(head.setPosition(eye.setY(this.altitude + eyeHeight)));
    }
    this.isInside = status.view !== "chase" || this.boom.length < HEAD_ROOM;
  }
}
