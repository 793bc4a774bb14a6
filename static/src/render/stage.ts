import {
  MathUtils,
  Matrix4,
  Mesh,
  PerspectiveCamera,
  PlaneGeometry,
  PMREMGenerator,
  Scene,
  Vector3,
  Vector4,
  WebGLRenderer,
  type WebGLRenderTarget,
} from "three";
import { type Location, localFrame } from "../ellipsoid";
import { chooseQuality, type Quality } from "../quality";
import type { Place, Position } from "../service/types";
import { Materials } from "./materials";
import { Sun } from "./sun";

// The scene's origin stays within this many metres of the subject, where float32 resolves 0.1 mm.
const ORIGIN_REACH = 1000;
// The longest period of the shaders' noise, in metres.
const NOISE_PERIOD = 4096;
const [FIELD_OF_VIEW, OWN_FIELD_OF_VIEW] = [55, 62];
const INSET_ASPECT = 1.6;
// In metres.
const [NEAREST, FARTHEST, SHADOW_RADIUS] = [0.12, 4e6, 64];

/** The renderer, the sky, the sun and the scene, whose axes are east, up and south at a moving origin. */
export class Stage {
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(FIELD_OF_VIEW, 1, 1, FARTHEST);
  /** While it is `visible`, its picture is drawn in a corner. */
  readonly inset = Object.assign(new PerspectiveCamera(), { visible: false });
  readonly earthToScene = new Matrix4();
  readonly materials = new Materials();
  readonly quality: Quality;
  readonly renderer: WebGLRenderer;
  readonly sun: Sun;
  private readonly sky = new Mesh(new PlaneGeometry(2, 2), this.materials.sky);
  private readonly reflections: WebGLRenderTarget;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    place: Place,
    quality: string,
  ) {
    const context = canvas.getContext("webgl2", { antialias: true, alpha: false });
    if (!context) throw new Error("this browser has no WebGL 2, which earth-view needs");
    this.quality = chooseQuality(quality, context);
    this.renderer = new WebGLRenderer({ canvas, context });
    this.renderer.shadowMap.enabled = true;
    const { uniforms } = this.materials;
    this.sun = new Sun(place.home.latitude, uniforms.sunColour.value, this.quality.shadowSize);
    uniforms.sunDirection.value.copy(this.sun.direction);
    this.sky.frustumCulled = false;
    // Last, so that it is shaded only where nothing else was drawn.
    this.sky.renderOrder = 1;
    this.reflections = this.reflectSky();
    this.scene.environment = this.reflections.texture;
    uniforms.hasSea.value = place.hasSea;
    this.scene.add(this.sky, this.sun, this.sun.target);
    this.earthToScene.copy(localFrame(place.home)).invert();
  }

  /** From east, up and south at a location to the scene. */
  frameAt(location: Location): Matrix4 {
    return localFrame(location, location.altitude).premultiply(this.earthToScene);
  }

  pointAt(location: Location): Vector3 {
    return new Vector3().setFromMatrixPosition(this.frameAt(location));
  }

  keepOriginNear(position: Position): void {
    const { x, y, z } = this.pointAt({ ...position, altitude: 0 });
    if (Math.hypot(x, y, z) < ORIGIN_REACH) return;
    this.earthToScene.copy(localFrame(position)).invert();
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
    renderer.info.autoReset = renderer.shadowMap.autoUpdate = true;
    renderer.setViewport(0, 0, width, height);
    renderer.render(this.scene, this.camera);
    if (!this.inset.visible) return;
    const [whole, part] = [this.canvas.getBoundingClientRect(), corner.getBoundingClientRect()];
    const box = new Vector4(part.left - whole.left, whole.bottom - part.bottom, part.width, part.height);
    box.multiplyScalar(width / whole.width).round();
    renderer.info.autoReset = renderer.shadowMap.autoUpdate = false;
    renderer.setViewport(box);
    renderer.setScissor(box);
    renderer.setScissorTest(true);
    renderer.render(this.scene, this.inset);
    renderer.setScissorTest(false);
  }

  dispose(): void {
    for (const resource of [this.sky.geometry, this.reflections, this.sun, this.materials, this.renderer]) {
      resource.dispose();
    }
  }

  private project(fov: number, near: number): void {
    const aspect = this.canvas.clientWidth / Math.max(this.canvas.clientHeight, 1) || 1;
    Object.assign(this.camera, { fov, near, aspect }).updateProjectionMatrix();
    this.camera.updateMatrixWorld();
  }

  /** What the vehicles' paint and metal reflect. */
  private reflectSky(): WebGLRenderTarget {
    const generator = new PMREMGenerator(this.renderer);
    const reflections = generator.fromScene(new Scene().add(this.sky), 0, 0.1, 100, { size: 64 });
    generator.dispose();
    return reflections;
  }
}
