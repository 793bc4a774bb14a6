import { Euler, Matrix4, Vector3 } from "three";
import type { Stage } from "../render/stage";
import type { PersonType, Seat, Status } from "../service/types";
import { type BodyCamera, FreeLook } from "./camera";

// Radians by which a driver looks down, to take in the dials.
const DROOP = 0.05;
// Someone who looks back leans this many metres toward that side.
const LEAN = 0.12;

/** A rider's eyes, which turn with the whole vehicle. */
export class CockpitCamera extends FreeLook implements BodyCamera {
  readonly isInside = true;
  private readonly eye: Vector3;

  constructor(
    private readonly stage: Stage,
    seat: Seat,
    person: PersonType,
  ) {
    super(-0.9, 0.9);
    this.eye = new Vector3(...seat.position);
    this.eye.y += person.eyeHeight - person.hipHeight;
  }

  update(body: Matrix4, status: Status, elapsed: number): void {
    this.recentre(status.speed, elapsed);
    const { right, down } = this;
    // A camera looks along its -Z axis, and a body along +Z.
    const head = new Matrix4().makeRotationFromEuler(new Euler(-down - DROOP, Math.PI - right, 0, "YXZ"));
    head.setPosition(new Vector3(-LEAN * Math.sin(right / 2), 0, 0).add(this.eye));
    this.stage.lookFrom(head.premultiply(body));
  }
}
