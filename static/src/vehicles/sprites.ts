import {
  Float32BufferAttribute,
  InstancedBufferGeometry,
  InstancedInterleavedBuffer,
  InterleavedBufferAttribute,
  Mesh,
  ShaderMaterial,
  type Vector3,
} from "three";
import shader from "./sprites.glsl";

const POOL = 1024;
const FLOATS = 8;

export interface Puff {
  /** Seconds. */
  life: number;
  /** Metres across at its end. */
  size: number;
  /** From 0 for smoke to 1 for flame. */
  heat: number;
}

/** A pool of round sprites that swell and fade. A new one takes the place of the oldest. */
export class Sprites extends Mesh<InstancedBufferGeometry, ShaderMaterial> {
  private readonly pool = new InstancedInterleavedBuffer(new Float32Array(POOL * FLOATS), FLOATS);
  private readonly now = { value: 0 };
  private next = 0;

  constructor() {
    super(new InstancedBufferGeometry().setIndex([0, 1, 2, 0, 2, 3]));
    this.geometry.setAttribute(
      "position",
      new Float32BufferAttribute([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0], 3),
    );
    this.geometry.setAttribute("origin", new InterleavedBufferAttribute(this.pool, 4, 0));
    this.geometry.setAttribute("puff", new InterleavedBufferAttribute(this.pool, 4, 4));
    this.geometry.instanceCount = POOL;
    this.material = new ShaderMaterial({
      uniforms: { now: this.now },
      vertexShader: `#define VERTEX\n${shader}`,
      fragmentShader: shader,
      transparent: true,
      depthWrite: false,
    });
    this.frustumCulled = false;
  }

  setTime(seconds: number): void {
    this.now.value = seconds;
  }

  emit({ x, y, z }: Vector3, born: number, { life, size, heat }: Puff): void {
    this.pool.set([x, y, z, born, life, size, heat, Math.random()], FLOATS * (this.next++ % POOL));
    this.pool.needsUpdate = true;
  }

  override dispose(): void {
    this.geometry.dispose();
    this.material.dispose();
  }
}
