import { DirectionalLight, Matrix4, Vector3 } from "three";
import type { Sky } from "./daylight";
import { depthMap } from "./depth-map";

// How far toward the sun something may stand and still cast its shadow, in metres.
const CASTER_REACH = 400;
// A map of a greater radius, in metres, has only vehicles in it. The scenery's shadows are then the far ones.
const SCENERY_RADIUS = 128;

/** The sun's light, with a shadow map about what the camera looks at that is drawn in every frame. */
export class Sun extends DirectionalLight {
  radius = 0;

  constructor(private readonly sky: Sky) {
    // The world's shaders leave out the 1/π that three.js's materials put in.
    super(undefined, Math.PI);
    this.color = sky.sunColour.value;
    this.castShadow = true;
  }

  get shadesScenery(): boolean {
    return this.radius <= SCENERY_RADIUS;
  }

  setShadowSize(texels: number): void {
    if (this.shadow.map?.width === texels) return;
    this.shadow.mapSize.setScalar(texels);
    this.shadow.map?.depthTexture?.dispose();
    this.shadow.map?.dispose();
    this.shadow.map = depthMap(texels);
  }

  /** The map moves by whole texels and grows in steps, so that the edges of shadows do not crawl. */
  castAround(centre: Vector3, leastRadius: number): void {
    const radius = 2 ** Math.ceil(Math.log2(leastRadius));
    const [direction, texel] = [this.sky.sunDirection.value, (2 * radius) / this.shadow.mapSize.x];
    this.radius = radius;
    this.target.position.copy(snapped(centre, direction, texel));
    this.position.copy(this.target.position).addScaledVector(direction, CASTER_REACH + radius);
    const far = 2 * CASTER_REACH + 3 * radius;
    Object.assign(this.shadow.camera, { left: -radius, right: radius, top: radius, bottom: -radius, far });
    this.shadow.camera.updateProjectionMatrix();
    this.shadow.bias = (-2 * texel) / far;
    this.shadow.normalBias = texel;
  }
}

/** The nearest point of a lattice that is square to the light. */
export function snapped(point: Vector3, towardLight: Vector3, spacing: number): Vector3 {
  const axes = new Matrix4().lookAt(towardLight, new Vector3(), new Vector3(0, 1, 0));
  const inLight = point.clone().applyMatrix4(axes.clone().transpose());
  return inLight.divideScalar(spacing).round().multiplyScalar(spacing).applyMatrix4(axes);
}
