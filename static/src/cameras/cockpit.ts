import { Euler, Matrix4 } from "three";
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

  /** `hips` is asked in each frame, since the state that first names a seat may not tell the car's side yet. */
  constructor(
    private readonly stage: Stage,
    private readonly hips: () => Seat["position"],
    private readonly person: PersonType,
  ) {
    super(-0.9, 0.9);
  }

  update(body: Matrix4, status: Status, elapsed: number): void {
    this.recentre(status.speed, elapsed);
    const { right, down } = this;
    // A camera looks along its -Z axis, and a body along +Z.
    const head = new Matrix4().makeRotationFromEuler(new Euler(-down - DROOP, Math.PI - right, 0, "YXZ"));
    const [x, y, z] = this.hips();
    head.setPosition(x - LEAN * Math.sin(right / 2), y + this.person.eyeHeight - this.person.hipHeight, z);
    this.stage.lookFrom(head.premultiply(body));
  }
}
