import { MathUtils, Ray, Vector3 } from "three";
import type { Stage } from "../render/stage";
import type { Status, VehicleType } from "../service/types";
import type { Tileset } from "../tiles/tileset";
import { type CameraControl, towardCamera } from "./camera";

const FOLLOW_LAG = 0.3;
// After this many seconds without a drag, a moving vehicle's camera swings back behind it.
const LOOK_TIME = 2.5;
const RETURN_LAG = 0.8;
// The share of the vehicle's pitch that the camera follows.
const PITCH_SHARE = { car: 1, aircraft: 0.7, boat: 0 };
// In metres: the gap to an obstruction, and how near the camera may come.
const GAP = 0.6;
const NEAREST = 1.5;

/** Follows a vehicle from behind, and comes nearer where something is in the way. */
export class ChaseCamera implements CameraControl {
  private heading: number;
  private pitch = 0;
  private turn = 0;
  private lift = 0;
  private sinceDrag = 0;
  private scale = 1;
  private share = 1;

  constructor(
    private readonly stage: Stage,
    private readonly tileset: Tileset,
    private readonly type: VehicleType,
    status: Status,
  ) {
    this.heading = status.heading;
  }

  drag(right: number, down: number): void {
    this.turn = shortWay(this.turn + 3.5 * right);
    this.lift = MathUtils.clamp(this.lift + 2.5 * down, -0.6, 1.2);
    this.sinceDrag = 0;
  }

  zoom(factor: number): void {
    this.scale = MathUtils.clamp(this.scale * factor, 0.6, 20);
  }

  update(vehicle: Vector3, status: Status, elapsed: number): void {
    const { chase, kind } = this.type;
    const follow = 1 - Math.exp(-elapsed / FOLLOW_LAG);
    this.heading += follow * shortWay(status.heading - this.heading);
    this.pitch += follow * (PITCH_SHARE[kind] * status.pitch - this.pitch);
    this.sinceDrag += elapsed;
    if (this.sinceDrag > LOOK_TIME && status.speed > 1) this.turn *= Math.exp(-elapsed / RETURN_LAG);

    const elevation = MathUtils.clamp(
      chase.elevation + this.lift - this.pitch * Math.cos(this.turn),
      -1.4,
      1.4,
    );
    const target = new Vector3(0, chase.height, 0).add(vehicle);
    const ray = new Ray(target, towardCamera(this.heading + this.turn, elevation));
    const wanted = chase.distance * this.scale;
    const free = Math.max(this.tileset.distanceAlong(ray, wanted + GAP) - GAP, NEAREST) / wanted;
    this.share = Math.min(free, MathUtils.lerp(this.share, 1, follow));
    const distance = wanted * this.share;
    this.stage.look(ray.at(distance, new Vector3()), target, this.share < 0.99 ? GAP : distance / 10);
  }
}

function shortWay(angle: number): number {
  return MathUtils.euclideanModulo(angle + Math.PI, 2 * Math.PI) - Math.PI;
}
