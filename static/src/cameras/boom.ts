import { MathUtils, Ray, Vector3 } from "three";
import type { Stage } from "../render/stage";
import type { Tileset } from "../tiles/tileset";
import { towardCamera } from "./camera";

const EXTENDING_LAG = 0.3;
// In metres: the gap to an obstruction, and how near the camera may come.
const GAP = 0.6;
const NEAREST = 0.4;
// In a picture of less width for its height, as on a phone, the camera draws back so that wings fit.
const NARROWEST = 0.7;

/** Holds the camera off a subject. It shortens at once where something is in the way, and grows back. */
export class Boom {
  /** Metres. */
  length = 0;
  private scale = 1;
  private share = 1;

  constructor(
    private readonly stage: Stage,
    private readonly tileset: Tileset,
    private readonly distance: number,
    /** Of the subject, where 1 is full size. */
    private readonly size = 1,
  ) {}

  zoom(factor: number): void {
    this.scale = MathUtils.clamp(this.scale * factor, 0.6, 20);
  }

  /** It pivots `lift` metres above the target. */
  aim(target: Vector3, heading: number, elevation: number, elapsed: number, lift = 0): void {
    const pivot = target.clone().setY(target.y + lift);
    const ray = new Ray(pivot, towardCamera(heading, MathUtils.clamp(elevation, -1.4, 1.4)));
    const room = Math.max(NARROWEST / this.stage.camera.aspect, 1);
    const [wanted, gap] = [this.distance * this.scale * this.size * room, GAP * this.size];
    const free = Math.max(this.tileset.distanceAlong(ray, wanted + gap) - gap, NEAREST * this.size) / wanted;
    this.share = Math.min(free, MathUtils.damp(this.share, 1, 1 / EXTENDING_LAG, elapsed));
    this.length = wanted * this.share;
    const clearance = this.share < 0.99 ? Math.min(gap, this.length) : this.length / 10;
    this.stage.look(ray.at(this.length, new Vector3()), target, clearance);
  }
}
