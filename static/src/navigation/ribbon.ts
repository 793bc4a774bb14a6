import { DoubleSide, GreaterDepth, MathUtils, Matrix4, type Mesh, type ShaderMaterial, Vector3 } from "three";
import { earthPoint, localFrame } from "../core/ellipsoid";
import { FrameTask } from "../map/frame-task";
import type { Course } from "./course";
import { Drape, type DrapedPoint } from "./drape";
import type { NavigationHost } from "./host";
import shader from "./ribbon.glsl";
import type { TravelMode } from "./trip";

// In metres: half of its width, and its height above the surface, which on water clears a mild chop.
const SIZES: Record<TravelMode, [number, number]> = {
  walk: [0.35, 0.06],
  drive: [0.8, 0.05],
  boat: [1.2, 0.45],
  fly: [5, 0.5],
};
// It is laid again no more often than this, and from so many metres behind, where its level is known.
const [REST_MILLISECONDS, BEHIND] = [400, 60];
// A sharp corner widens it by no more than this, and it leans with the ground by no more than that.
const [MITRE, LEAN] = [1.6, 0.7];
// An orbit sees what tunnels, hills and houses hide of it, this faintly.
const HIDDEN_OPACITY = 0.35;

/** A course as a band on the ground. */
export class Ribbon {
  private readonly uniforms = {
    travelled: { value: 0 },
    screenHeight: { value: 1 },
    size: { value: [1, 0] },
  };
  private readonly meshes: [shown: Mesh, hidden: Mesh];
  private task = new FrameTask();
  private readonly toEarth = new Matrix4();
  private course: Course | undefined;
  private drape: Drape | undefined;
  private laid = { ground: "", at: 0 };
  /** The course that the meshes have. Those of the last one stay until the next is laid. */
  private drawn: Course | undefined;

  constructor(private readonly host: Pick<NavigationHost, "three" | "stage" | "scene" | "viewport">) {
    const { three, stage } = host;
    const layer = (opacity: number, settings = {}) => {
      const material = new three.ShaderMaterial({
        uniforms: { ...this.uniforms, opacity: { value: opacity } },
        vertexShader: `#define VERTEX\n${shader}`,
        fragmentShader: shader,
        ...{ transparent: true, depthWrite: false, side: DoubleSide, forceSinglePass: true, ...settings },
      });
      const mesh = new three.Mesh(new three.BufferGeometry(), material);
      // The scene's origin may have moved since the last update.
      mesh.onBeforeRender = () => mesh.matrixWorld.multiplyMatrices(stage.earthToScene, this.toEarth);
      return Object.assign(mesh, { visible: false, frustumCulled: false, matrixWorldAutoUpdate: false });
    };
    this.meshes = [layer(1), layer(HIDDEN_OPACITY, { depthFunc: GreaterDepth })];
    stage.scene.add(...this.meshes);
  }

  get isPending(): boolean {
    return Boolean(this.course) && (this.task.isBusy || this.laid.ground !== this.ground);
  }

  /** Call each frame. */
  update(elapsed: number, course: Course | undefined, mode: TravelMode, along: number): void {
    const { scene, viewport } = this.host;
    if (course !== this.course) {
      [this.course, this.laid] = [course, { ground: "", at: Number.NEGATIVE_INFINITY }];
      this.drape = course && new Drape(course, mode, scene.scenery.tileset);
      this.task = new FrameTask();
      if (!course) this.drawn = undefined;
    }
    const isRested = performance.now() - this.laid.at > REST_MILLISECONDS;
    if (this.drape && !this.task.isBusy && isRested && this.laid.ground !== this.ground)
      this.task.begin(this.lay(this.drape, mode, along));
    // With the share of a camera at rest, since a route that came seconds late would be of little use.
    this.task.advance(elapsed, true);
    if (this.drawn === course) this.uniforms.travelled.value = along;
    this.uniforms.screenHeight.value = viewport.height;
    this.meshes[0].visible = Boolean(this.drawn);
    this.meshes[1].visible = Boolean(this.drawn) && !scene.state.status.kind;
  }

  dispose(): void {
    for (const mesh of this.meshes) {
      mesh.removeFromParent();
      mesh.geometry.dispose();
      (mesh.material as ShaderMaterial).dispose();
    }
  }

  private get ground(): string {
    return String(this.host.scene.scenery.tileset.cover.reduce((sum, { id }) => sum + id ** 2, 0));
  }

  private *lay(drape: Drape, mode: TravelMode, along: number): Generator<void> {
    const { three, scene } = this.host;
    this.laid = { ground: this.ground, at: performance.now() };
    const stretches = yield* drape.lay(Math.max(along - BEHIND, 0));
    // About what is looked at, where float32 has to be exact.
    const frame = localFrame(scene.subject);
    const { index, ...attributes } = bandOf(stretches, frame.clone().invert());
    const geometry = new three.BufferGeometry().setIndex(index);
    for (const [name, values] of Object.entries(attributes))
      geometry.setAttribute(
        name,
        new three.BufferAttribute(new Float32Array(values), name === "place" ? 2 : 3),
      );
    this.meshes[0].geometry.dispose();
    for (const mesh of this.meshes) mesh.geometry = geometry;
    this.toEarth.copy(frame);
    [this.drawn, this.uniforms.size.value] = [this.course, SIZES[mode]];
  }
}

/** Two vertices for each point, both at its middle. The shader moves them to the sides. */
function bandOf(stretches: DrapedPoint[][], fromEarth: Matrix4) {
  const [position, side, place, index]: [number[], number[], number[], number[]] = [[], [], [], []];
  for (const stretch of stretches) {
    const points = stretch.map((point) => earthPoint(point, point.altitude).applyMatrix4(fromEarth));
    const ways = points.slice(1).map((to, i) =>
      new Vector3()
        .subVectors(to, points[i] as Vector3)
        .setY(0)
        .normalize(),
    );
    for (const [i, { along, slope }] of stretch.entries()) {
      const after = ways[Math.min(i, ways.length - 1)];
      if (!after) continue;
      const middle = after.clone().add(ways[i - 1] ?? after);
      const stretched = Math.min(2 / middle.length(), MITRE);
      const { x, z } = middle.normalize().multiplyScalar(stretched);
      const rise = MathUtils.clamp(x * slope[1] - z * slope[0], -LEAN, LEAN);
      const first = position.length / 3;
      for (const sign of [-1, 1]) {
        position.push(...(points[i] as Vector3));
        side.push(-sign * z, sign * rise, sign * x);
        place.push(along, sign);
      }
      if (i) index.push(first - 2, first - 1, first, first - 1, first + 1, first);
    }
  }
  return { position, side, place, index };
}
