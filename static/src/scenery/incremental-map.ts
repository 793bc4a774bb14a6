import {
  type BufferGeometry,
  type Camera,
  type Material,
  type Matrix4,
  Mesh,
  type WebGLRenderer,
  type WebGLRenderTarget,
} from "three";

// A frame's share of the work: it stops after this many meshes, or once past this many triangles.
const [MOST_MESHES, MOST_TRIANGLES] = [4, 30_000];

export interface DrawCall {
  geometry: BufferGeometry;
  material: Material;
  toScene: Matrix4;
  /** False once its tile has been let go. */
  isAlive(): boolean;
  prepare?(): void;
}

/** A picture of many tiles that seldom changes. The next is drawn over several frames, behind the one in use. */
export class IncrementalMap {
  front: WebGLRenderTarget;
  private back: WebGLRenderTarget;
  private job: { camera: Camera; draws: DrawCall[]; onDone(): void } | undefined;
  private readonly mesh = Object.assign(new Mesh(), { frustumCulled: false, matrixWorldAutoUpdate: false });

  constructor(
    private readonly renderer: WebGLRenderer,
    newTarget: () => WebGLRenderTarget,
  ) {
    [this.front, this.back] = [newTarget(), newTarget()];
  }

  get isBusy(): boolean {
    return this.job !== undefined;
  }

  begin(size: number, camera: Camera, draws: DrawCall[], onDone: () => void): void {
    this.job = { camera, draws, onDone };
    this.back.setSize(size, size);
    this.renderer.setRenderTarget(this.back);
    this.renderer.setClearColor(0, 0);
    this.renderer.clear();
    this.renderer.setRenderTarget(null);
    this.renderer.setClearColor(0, 1);
  }

  advance(isUrgent: boolean): void {
    const { job, renderer, mesh } = this;
    if (!job) return;
    const { calls, triangles } = renderer.info.render;
    const hasTime = ({ render } = renderer.info) =>
      isUrgent || (render.calls - calls < MOST_MESHES && render.triangles - triangles < MOST_TRIANGLES);
    renderer.setRenderTarget(this.back);
    while (job.draws.length && hasTime()) {
      const { geometry, material, toScene, isAlive, prepare } = job.draws.pop() as DrawCall;
      if (!isAlive()) continue;
      prepare?.();
      renderer.render(Object.assign(mesh, { geometry, material, matrixWorld: toScene }), job.camera);
    }
    renderer.setRenderTarget(null);
    if (job.draws.length) return;
    [this.front, this.back, this.job] = [this.back, this.front, undefined];
    job.onDone();
  }

  dispose(): void {
    for (const target of [this.front, this.back]) {
      target.depthTexture?.dispose();
      target.dispose();
    }
  }
}
