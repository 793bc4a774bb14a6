import { Euler, Matrix4, Quaternion, Vector3 } from "three";
import type { Stage } from "../render/stage";
import type { BodyType, Status } from "../service/types";
import { type BodyCamera, FreeLook } from "./camera";

const FOLLOW_LAG = 0.16;

/** A chase camera that goes through loops and rolls with the aircraft, a moment later. */
export class AerobaticCamera extends FreeLook implements BodyCamera {
  readonly isInside = false;
  private attitude: Quaternion | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly type: BodyType,
  ) {
    super();
  }

  update(body: Matrix4, status: Status, elapsed: number): void {
    const [position, attitude, scale] = [new Vector3(), new Quaternion(), new Vector3()];
    body.decompose(position, attitude, scale);
    // On its wheels the tail is low, and a camera behind it would be in the ground.
    if (status.grounded) attitude.setFromEuler(new Euler(0, Math.PI - status.heading, 0));
    this.attitude = (this.attitude ?? attitude).slerp(attitude, 1 - Math.exp(-elapsed / FOLLOW_LAG));
    this.recentre(status.speed / scale.x, elapsed);
    const [{ distance, height, elevation }, { right, down }] = [this.type.chase, this];
    const boom = new Matrix4().makeRotationFromEuler(new Euler(-elevation - down, Math.PI - right, 0, "YXZ"));
    boom.setPosition(0, height, 0).multiply(new Matrix4().makeTranslation(0, 0, distance));
    this.stage.lookFrom(
      boom.premultiply(new Matrix4().compose(position, this.attitude, scale)),
      distance / 5,
    );
  }
}
