import { MathUtils, type Matrix4, Ray, Vector3 } from "three";
import type { Stage } from "../render/stage";
import type { BodyType, Status } from "../service/types";
import type { Tileset } from "../tiles/tileset";

// The picture is this many of the aircraft's lengths high, within these degrees.
const [FRAMING, NARROWEST, WIDEST] = [4.5, 2, 55];
// In seconds: the lag of the zoom, and how long the aircraft may be hidden.
const [ZOOM_LAG, PATIENCE] = [0.3, 0.35];
// Vantages to try, in the aircraft's lengths: ahead of it, to its right, and above it.
const VANTAGES = [
  [14, 5, 0],
  [14, -5, 0],
  [8, 3, 3],
  [8, -3, 3],
  [5, 0, 2],
  [-4, 0, 1.5],
  [0, 0.5, 6],
] as const;
// In metres: an onlooker's height, and one above all ground.
const [EYE_HEIGHT, SKY] = [1.7, 10_000];

/** An onlooker who stands still, pans and zooms, and moves only on losing sight of the aircraft. */
export class ObserverCamera {
  /** Earth-centred. */
  private vantage: Vector3 | undefined;
  private fov = WIDEST;
  private hiddenFor = 0;

  constructor(
    private readonly stage: Stage,
    private readonly tileset: Tileset,
    private readonly type: BodyType,
  ) {}

  update(body: Matrix4, status: Status, elapsed: number): void {
    const length = this.type.spec.length * (status.scale ?? 1);
    const target = new Vector3(0, 1, 0).applyMatrix4(body);
    const fovFrom = (eye: Vector3) =>
      2 * MathUtils.radToDeg(Math.atan2((FRAMING * length) / 2, eye.distanceTo(target)));
    let eye = this.vantage && this.stage.toScene(this.vantage);
    this.hiddenFor = eye && this.sees(eye, target, length) ? 0 : this.hiddenFor + elapsed;
    if (!eye || this.hiddenFor > PATIENCE || fovFrom(eye) < NARROWEST) {
      eye = this.findVantage(target, status.heading, length);
      this.vantage = this.stage.toEarth(eye);
      [this.fov, this.hiddenFor] = [fovFrom(eye), 0];
    }
    this.fov = Math.min(MathUtils.damp(this.fov, fovFrom(eye), 1 / ZOOM_LAG, elapsed), WIDEST);
    this.stage.look(eye, target, Math.min(eye.distanceTo(target) / 10, EYE_HEIGHT), this.fov);
  }

  private findVantage(target: Vector3, heading: number, length: number): Vector3 {
    const eyes = VANTAGES.map(([ahead, right, up]) => {
      const eye = new Vector3(right, up, -ahead)
        .multiplyScalar(length)
        .applyAxisAngle(new Vector3(0, 1, 0), -heading);
      eye.add(target);
      const down = new Ray(new Vector3(eye.x, SKY, eye.z), new Vector3(0, -1, 0));
      return eye.setY(Math.max(eye.y, SKY - this.tileset.distanceAlong(down, 2 * SKY) + EYE_HEIGHT));
    });
    return eyes.find((eye) => this.sees(eye, target, length)) ?? (eyes.at(-1) as Vector3);
  }

  private sees(eye: Vector3, target: Vector3, length: number): boolean {
    const reach = eye.distanceTo(target) - length;
    return (
      reach < 0 ||
      this.tileset.distanceAlong(new Ray(eye, target.clone().sub(eye).normalize()), reach) > reach
    );
  }
}
