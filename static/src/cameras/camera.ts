import { MathUtils, type Matrix4, type Vector2, Vector3 } from "three";
import { shortWay } from "../core/angles";
import type { Status } from "../service/types";

// Radians for a drag of one screen height.
export const [TURN_PER_DRAG, TILT_PER_DRAG] = [3.5, 2.5];
// After this many seconds without a drag, the camera of a moving vehicle swings back to the front.
const LOOK_TIME = 2.5;
const RETURN_LAG = 0.8;

/** What the pointer and the keys can ask of a camera. Drags are in screen heights. */
export interface CameraControl {
  drag(right: number, down: number, isTurning: boolean): void;
  /** `at` is the point of the picture that is to stay in place. */
  zoom(factor: number, at?: Vector2): void;
  /** Take hold of the ground at a point of the picture. False if there is none to hold. */
  grab?(at: Vector2): boolean;
  pull?(at: Vector2): void;
  /** And glide on at so many screen heights a second. */
  letGo?(right: number, down: number): void;
}

/** One that goes with the player. */
export interface BodyCamera extends CameraControl {
  /** Whether it is in the player's head. */
  readonly isInside: boolean;
  /** `body` leads from the axes of the player's vehicle, or feet, to the scene. */
  update(body: Matrix4, status: Status, elapsed: number): void;
}

/** What a vehicle's cameras share: a look away from its nose, in radians. */
export class FreeLook {
  protected right = 0;
  protected down = 0;
  private sinceDrag = 0;

  constructor(
    private readonly highest = -0.6,
    private readonly lowest = 1.2,
  ) {}

  drag(right: number, down: number): void {
    this.right = shortWay(this.right + TURN_PER_DRAG * right);
    this.down = MathUtils.clamp(this.down + TILT_PER_DRAG * down, this.highest, this.lowest);
    this.sinceDrag = 0;
  }

  zoom(_factor: number): void {}

  protected recentre(speed: number, elapsed: number): void {
    if (this.sinceDrag > LOOK_TIME && speed > 1) this.right *= Math.exp(-elapsed / RETURN_LAG);
    this.sinceDrag += elapsed;
  }
}

/** The unit vector from a subject to a camera that looks along `heading`, from `elevation` above it. */
export function towardCamera(heading: number, elevation: number): Vector3 {
  return new Vector3().setFromSphericalCoords(1, Math.PI / 2 - elevation, -heading);
}
