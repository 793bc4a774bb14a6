import { MathUtils, type Matrix4, Vector3 } from "three";
import { shortWay } from "../core/angles";
import { kindOf } from "../kinds/registry";
import type { Stage } from "../render/stage";
import type { BodyType, Status } from "../service/types";
import type { Tileset } from "../tiles/tileset";
import { Boom } from "./boom";
import { type BodyCamera, FreeLook } from "./camera";

const FOLLOW_LAG = 0.3;

/** Follows a vehicle from behind. */
export class ChaseCamera extends FreeLook implements BodyCamera {
  readonly isInside = false;
  /** Metres by which a boat lies under the mean level, which is the surface that the boom meets. */
  trough = 0;
  private readonly boom: Boom;
  private heading: number;
  private pitch = 0;

  constructor(
    stage: Stage,
    tileset: Tileset,
    private readonly type: BodyType,
    status: Status,
  ) {
    super();
    this.boom = new Boom(stage, tileset, type.chase.distance, status.scale);
    this.heading = status.heading;
  }

  override zoom(factor: number): void {
    this.boom.zoom(factor);
  }

  update(body: Matrix4, status: Status, elapsed: number): void {
    const [{ chase }, { pitchShare = 0 }] = [this.type, kindOf(this.type)];
    this.heading += MathUtils.damp(0, shortWay(status.heading - this.heading), 1 / FOLLOW_LAG, elapsed);
    this.pitch = MathUtils.damp(this.pitch, pitchShare * status.pitch, 1 / FOLLOW_LAG, elapsed);
    this.recentre(status.speed, elapsed);
    const { right, down } = this;
    const target = new Vector3().setFromMatrixPosition(body);
    target.y += chase.height * (status.scale ?? 1);
    this.boom.aim(
      target,
      this.heading + right,
      chase.elevation + down - this.pitch * Math.cos(right),
      elapsed,
      this.trough,
    );
  }
}
