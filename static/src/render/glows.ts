import {
  BufferGeometry,
  DynamicDrawUsage,
  InterleavedBuffer,
  InterleavedBufferAttribute,
  Points,
  ShaderMaterial,
  type Vector3,
  Vector4,
  type WebGLRenderer,
} from "three";
import shader from "./shaders/glows.glsl";

const FLOATS = 11;
/** The cosine of the cut-off of a light that shows all round. */
export const ALL_ROUND = -2;
const viewport = new Vector4();

/** Red, green and blue as the screen takes them, from 0 to 1. */
export type Tint = readonly [number, number, number];

/** The halos of any number of lights, in one draw call. */
export class Glows extends Points<BufferGeometry, ShaderMaterial> {
  readonly level = { value: 1 };
  private readonly screenHeight = { value: 1 };
  private values = new InterleavedBuffer(new Float32Array(0), FLOATS);
  private filled = 0;

  constructor() {
    super();
    this.material = new ShaderMaterial({
      uniforms: { level: this.level, screenHeight: this.screenHeight },
      vertexShader: `#define VERTEX\n${shader}`,
      fragmentShader: shader,
      transparent: true,
      premultipliedAlpha: true,
      depthWrite: false,
    });
    this.frustumCulled = this.visible = false;
  }

  /** It shows within the angle of `axis` whose cosine is `cutOff`. `radius` is in metres. */
  put(point: Vector3, tint: Tint, radius: number, axis: Vector3, cutOff: number): void {
    const at = FLOATS * this.filled++;
    if (at === this.values.array.length) this.grow();
    const values = this.values.array as Float32Array;
    point.toArray(values, at);
    values.set(tint, at + 3);
    values[at + 6] = radius;
    axis.toArray(values, at + 7);
    values[at + 10] = cutOff;
  }

  /** Draw those that were put since the last time. */
  flush(): void {
    this.geometry.setDrawRange(0, this.filled);
    this.visible = this.filled > 0;
    if (this.visible) this.values.needsUpdate = true;
    this.filled = 0;
  }

  override onBeforeRender(renderer: WebGLRenderer): void {
    this.screenHeight.value = renderer.getCurrentViewport(viewport).w;
    this.material.uniformsNeedUpdate = true;
  }

  override dispose(): void {
    this.geometry.dispose();
    this.material.dispose();
  }

  private grow(): void {
    const values = new Float32Array(Math.max(2 * this.values.array.length, 256 * FLOATS));
    values.set(this.values.array);
    this.values = new InterleavedBuffer(values, FLOATS).setUsage(DynamicDrawUsage);
    this.geometry.dispose();
    this.geometry = new BufferGeometry()
      .setAttribute("position", new InterleavedBufferAttribute(this.values, 3, 0))
      .setAttribute("shine", new InterleavedBufferAttribute(this.values, 4, 3))
      .setAttribute("sector", new InterleavedBufferAttribute(this.values, 4, 7));
  }
}
