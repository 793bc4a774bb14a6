import {
  MathUtils,
  Matrix4,
  Mesh,
  PerspectiveCamera,
  PlaneGeometry,
  PMREMGenerator,
  type Ray,
  Raycaster,
  Scene,
  type Vector2,
  Vector3,
  Vector4,
  WebGLRenderer,
  type WebGLRenderTarget,
} from "three";
import type { Settings } from "../api/view";
import { type Location, localFrame } from "../core/ellipsoid";
import type { Place, Position } from "../service/types";
import { paintSky, solarHour, type Time } from "./daylight";
import { FrameLimiter } from "./frame-limiter";
import { Materials } from "./materials";
import { driverOf, type Quality, QualityChoice } from "./quality";
import { Sun } from "./sun";
import { lightModels } from "./vehicle-light";

// The scene's origin stays within this many metres of the subject, where float32 resolves 0.1 mm.
const ORIGIN_REACH = 1000;
// The longest period of the shaders' noise, in metres.
const NOISE_PERIOD = 4096;
const [FIELD_OF_VIEW, OWN_FIELD_OF_VIEW] = [55, 62];
/** In metres. */
export const FARTHEST_SIGHT = 500_000;
const INSET_ASPECT = 1.6;
// In metres.
const [NEAREST, FARTHEST, SHADOW_RADIUS] = [0.12, 4e6, 64];
// With a nearer plane than the first figure, in metres, the depth buffer could not tell distant walls apart.
// What is nearer than the second is then drawn in a pass of its own.
const [TOO_NEAR, FOREGROUND] = [0.4, 2];
// The light is worked out anew after a journey of this many degrees, over which the sun moves as much.
const SAME_LIGHT = 0.25;
// The darkness at which lamps come on, about sunset, and at which they tell in full.
const LIGHTING_UP = [0.1, 0.7] as const;
// After a gap of this many ms no next frame is expected soon, so a picture is finished in one go.
const STILL = 1000;

/** The land, which has work to do about each picture. */
export interface Backdrop {
  prepare(isStill: boolean): void;
  /** Runs `draw` with all hidden that is farther from the camera than some metres. */
  within(metres: number, draw: () => void): void;
}

/** The renderer, the sky, the sun and the scene, whose axes are east, up and south at a moving origin. */
export class Stage {
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(FIELD_OF_VIEW, 1, 1, FARTHEST);
  /** While it is `visible`, its picture is drawn in a corner. */
  readonly inset = Object.assign(new PerspectiveCamera(), { visible: false });
  readonly earthToScene = new Matrix4();
  readonly materials = new Materials();
  backdrop: Backdrop | undefined;
  /** These count up when what was drawn into textures is out of date, and when it is lost. */
  lightVersion = 0;
  contextVersion = 0;
  readonly renderer: WebGLRenderer;
  readonly sun: Sun;
  /** Only where there is no GPU. */
  readonly limiter: FrameLimiter | undefined;
  private readonly sky = new Mesh(new PlaneGeometry(2, 2), this.materials.sky);
  private readonly choice: QualityChoice;
  private readonly abort = new AbortController();
  private readonly generator: PMREMGenerator;
  private reflections: WebGLRenderTarget | undefined;
  private reflectedLight = -1;
  private time: Time = 0;
  private litAt: Position;
  private begunAt = 0;
  private drawnAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    place: Place,
    { quality, time }: Settings,
  ) {
    this.choice = new QualityChoice(quality);
    const context = canvas.getContext("webgl2", { antialias: this.choice.hasSmoothEdges, alpha: false });
    if (!context) throw new Error("this browser has no WebGL 2, which earth-view needs");
    this.renderer = new WebGLRenderer({ canvas, context });
    this.limiter = this.choice.hasGpu ? undefined : new FrameLimiter(context);
    // Anisotropic filtering makes a frame of Mesa's software driver a hundred times slower.
    const spareMesa = () =>
      /llvmpipe/.test(driverOf(context)) &&
      Object.assign(this.renderer.capabilities, { getMaxAnisotropy: () => 1 });
    spareMesa();
    this.renderer.shadowMap.enabled = true;
    this.renderer.autoClear = this.renderer.info.autoReset = this.renderer.shadowMap.autoUpdate = false;
    this.generator = new PMREMGenerator(this.renderer);
    const { uniforms } = this.materials;
    lightModels(this.renderer, uniforms);
    this.sun = new Sun(uniforms);
    this.sky.frustumCulled = false;
    // Last, so that it is shaded only where nothing else was drawn.
    this.sky.renderOrder = 1;
    uniforms.hasSea.value = place.hasSea;
    this.scene.add(this.sky, this.sun, this.sun.target);
    this.earthToScene.copy(localFrame(place.home)).invert();
    this.litAt = place.home;
    this.setTime(time);
    const onRestored = () => {
      spareMesa();
      this.contextVersion++;
      this.lightVersion++;
    };
    canvas.addEventListener("webglcontextrestored", onRestored, { signal: this.abort.signal });
  }

  get quality(): Quality {
    return this.choice.quality;
  }

  setQuality(name: Settings["quality"]): void {
    this.choice.choose(name);
    this.contextVersion++;
    this.lightVersion++;
  }

  /** Of local mean solar time. */
  get hour(): number {
    return solarHour(this.time, this.litAt);
  }

  setTime(time: Settings["time"]): void {
    this.time = time === "now" ? new Date() : time;
    const { uniforms } = this.materials;
    paintSky(uniforms, this.time, this.litAt);
    uniforms.lampLevel.value = MathUtils.smoothstep(uniforms.darkness.value, ...LIGHTING_UP);
    this.lightVersion++;
  }

  /** From east, up and south at a location to the scene. */
  frameAt(location: Location): Matrix4 {
    return localFrame(location, location.altitude).premultiply(this.earthToScene);
  }

  pointAt(location: Location): Vector3 {
    return new Vector3().setFromMatrixPosition(this.frameAt(location));
  }

  toEarth(point: Vector3): Vector3 {
    return point.clone().applyMatrix4(this.earthToScene.clone().invert());
  }

  toScene(point: Vector3): Vector3 {
    return point.clone().applyMatrix4(this.earthToScene);
  }

  /** Through a point of the picture, which runs from -1 to 1 with y up. */
  rayThrough(at: Vector2): Ray {
    const caster = new Raycaster();
    caster.setFromCamera(at, this.camera);
    return caster.ray;
  }

  keepOriginNear(position: Position): void {
    const { x, y, z } = this.pointAt({ ...position, altitude: 0 });
    if (Math.hypot(x, y, z) < ORIGIN_REACH) return;
    this.earthToScene.copy(localFrame(position)).invert();
    const { latitude, longitude } = position;
    if (Math.hypot(latitude - this.litAt.latitude, longitude - this.litAt.longitude) > SAME_LIGHT) {
      this.litAt = { latitude, longitude };
      this.setTime(this.time);
    }
    const offset = this.materials.uniforms.noiseOffset.value;
    offset.set((offset.x + x) % NOISE_PERIOD, (offset.y + z) % NOISE_PERIOD);
  }

  /** `clearance` is how near the camera may be to anything, which sets the depth buffer's precision. */
  look(from: Vector3, at: Vector3, clearance: number, fov = FIELD_OF_VIEW): void {
    this.camera.position.copy(from);
    this.camera.lookAt(at);
    this.project(fov, Math.max(0.5 * clearance, NEAREST * Math.min(from.distanceTo(at), 1)));
    this.sun.castAround(
      at,
      MathUtils.clamp((2 * from.distanceTo(at) * fov) / FIELD_OF_VIEW, SHADOW_RADIUS, 1024),
    );
  }

  /** Through someone's eyes. `head` leads from the camera's axes to the scene, and scales `near`. */
  lookFrom(head: Matrix4, near = NEAREST): void {
    const { camera } = this;
    const scale = new Vector3();
    head.decompose(camera.position, camera.quaternion, scale);
    this.project(OWN_FIELD_OF_VIEW, near * scale.x);
    this.sun.castAround(camera.position, SHADOW_RADIUS);
  }

  /** Those whose pictures are drawn. */
  get cameras(): PerspectiveCamera[] {
    return this.inset.visible ? [this.camera, this.inset] : [this.camera];
  }

  setFieldOfView(degrees: number): void {
    this.project(degrees, this.camera.near);
  }

  /** Hand the camera's present picture to the inset. */
  keepAsInset(): void {
    this.inset.copy(this.camera);
    Object.assign(this.inset, { aspect: INSET_ASPECT, visible: true }).updateProjectionMatrix();
  }

  /** `corner` is the element whose place over the canvas the inset takes. */
  draw(corner: Element): void {
    const ratio = Math.min(devicePixelRatio, this.quality.pixelRatio);
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight].map((side) =>
      Math.max(Math.round(side * ratio), 1),
    ) as [number, number];
    if (width !== this.canvas.width || height !== this.canvas.height)
      this.renderer.setSize(width, height, false);
    const { renderer } = this;
    if (renderer.getContext().isContextLost()) return;
    this.prepare();
    renderer.setViewport(0, 0, width, height);
    renderer.shadowMap.needsUpdate = true;
    this.drawThrough(this.camera);
    if (this.inset.visible) {
      const [whole, part] = [this.canvas.getBoundingClientRect(), corner.getBoundingClientRect()];
      const box = new Vector4(part.left - whole.left, whole.bottom - part.bottom, part.width, part.height);
      box.multiplyScalar(width / whole.width).round();
      renderer.setViewport(box);
      renderer.setScissor(box);
      renderer.setScissorTest(true);
      this.drawThrough(this.inset);
      renderer.setScissorTest(false);
    }
    this.drawnAt = performance.now();
    this.limiter?.noteFrame();
  }

  dispose(): void {
    this.abort.abort();
    const { sky, reflections, generator, sun, limiter, materials, renderer } = this;
    for (const part of [sky.geometry, reflections, generator, sun, limiter, materials, renderer])
      part?.dispose();
  }

  private prepare(): void {
    const { renderer, materials, sun } = this;
    const now = performance.now();
    this.choice.pace(now - this.begunAt);
    this.begunAt = now;
    renderer.info.reset();
    sun.setShadowSize(this.quality.shadowSize);
    materials.uniforms.hasNearScenery.value = Number(sun.shadesScenery);
    materials.uniforms.mirrorSteps.value = this.quality.mirrorSteps;
    if (this.reflectedLight !== this.lightVersion) this.reflectSky();
    this.backdrop?.prepare(now - this.drawnAt > STILL);
  }

  private drawThrough(camera: PerspectiveCamera): void {
    const { renderer, scene, backdrop } = this;
    const { near, far } = camera;
    renderer.clear();
    if (near >= TOO_NEAR || !backdrop) {
      renderer.render(scene, camera);
      return;
    }
    Object.assign(camera, { near: FOREGROUND }).updateProjectionMatrix();
    renderer.render(scene, camera);
    // The two overlap, so that no pixel falls between them.
    Object.assign(camera, { near, far: 1.01 * FOREGROUND }).updateProjectionMatrix();
    renderer.clearDepth();
    this.sky.visible = false;
    backdrop.within(2 * FOREGROUND, () => renderer.render(scene, camera));
    this.sky.visible = true;
    Object.assign(camera, { far }).updateProjectionMatrix();
  }

  private project(fov: number, near: number): void {
    const aspect = this.canvas.clientWidth / Math.max(this.canvas.clientHeight, 1) || 1;
    Object.assign(this.camera, { fov, near, aspect }).updateProjectionMatrix();
    this.camera.updateMatrixWorld();
  }

  /** What the vehicles' paint and metal reflect. */
  private reflectSky(): void {
    this.reflections?.dispose();
    this.reflections = this.generator.fromScene(new Scene().add(this.sky.clone()), 0, 0.1, 100, { size: 64 });
    this.scene.environment = this.reflections.texture;
    this.reflectedLight = this.lightVersion;
  }
}
