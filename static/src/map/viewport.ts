import { Matrix4, Vector3, Vector4 } from "three";
import type { Stage } from "../render/stage";

/** In CSS pixels from the top left. */
export type Box = [left: number, top: number, right: number, bottom: number];

/** The large picture, as what is pinned over it needs it. */
export class Viewport {
  /** In CSS pixels. They are set from outside, since reading them would lay the page out. */
  width = 1;
  height = 1;
  /** Where the panels are. */
  covered: Box[] = [];
  /** Earth-centred. It is replaced whenever the camera has moved or turned. */
  eye = new Vector3();
  /** Rises whenever the camera or a panel has moved. */
  version = 0;
  /** Whether the camera is where it was in the frame before. */
  isAtRest = false;
  private readonly earthToClip = new Matrix4();
  private readonly next = new Matrix4();
  private readonly clip = new Vector4();

  constructor(private readonly stage: Stage) {}

  lay(width: number, height: number, covered: Box[]): void {
    Object.assign(this, { width, height, covered });
    this.version++;
  }

  update(): void {
    const { camera, earthToScene } = this.stage;
    this.next.multiplyMatrices(camera.matrixWorldInverse, earthToScene).premultiply(camera.projectionMatrix);
    this.isAtRest = this.next.equals(this.earthToClip);
    if (this.isAtRest) return;
    this.earthToClip.copy(this.next);
    this.eye = this.stage.toEarth(camera.position);
    this.version++;
  }

  /** Pixels from the top left, or undefined for an Earth-centred point that is behind the camera. */
  project({ x, y, z }: Vector3): [x: number, y: number] | undefined {
    const clip = this.clip.set(x, y, z, 1).applyMatrix4(this.earthToClip);
    if (clip.w <= 0) return undefined;
    return [((1 + clip.x / clip.w) * this.width) / 2, ((1 - clip.y / clip.w) * this.height) / 2];
  }

  /** Moves an element to a point. A transform lays nothing out. */
  pin(target: HTMLElement, point: Vector3): void {
    const [x, y] = this.project(point) ?? [-10 * this.width, 0];
    target.style.transform = `translate(${x.toFixed(1)}px, ${y.toFixed(1)}px)`;
  }
}
