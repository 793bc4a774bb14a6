import { type Color, DirectionalLight, MathUtils, Matrix4, Vector3 } from "three";

const ELEVATION = MathUtils.degToRad(36);
// Mid-afternoon: this far west of the direction of the equator.
const HOUR_ANGLE = MathUtils.degToRad(48);
// How far toward the sun something may stand and still cast its shadow, in metres.
const CASTER_REACH = 400;

/** The sun's light, with one shadow map around what the camera looks at. */
export class Sun extends DirectionalLight {
  readonly direction: Vector3;
  private readonly axes: Matrix4;

  constructor(latitude: number, colour: Color, shadowSize: number) {
    // The world's shaders leave out the 1/π that three.js's materials put in.
    super(colour, Math.PI);
    const azimuth = latitude >= 0 ? -HOUR_ANGLE : HOUR_ANGLE - Math.PI;
    this.direction = new Vector3().setFromSphericalCoords(1, Math.PI / 2 - ELEVATION, azimuth);
    this.axes = new Matrix4().lookAt(this.direction, new Vector3(), this.up);
    this.castShadow = true;
    this.shadow.mapSize.setScalar(shadowSize);
  }

  /** The map moves by whole texels and grows in steps, so that the edges of shadows do not crawl. */
  castAround(centre: Vector3, leastRadius: number): void {
    const radius = 2 ** Math.ceil(Math.log2(leastRadius));
    const texel = (2 * radius) / this.shadow.mapSize.x;
    const inLight = centre.clone().applyMatrix4(this.axes.clone().transpose());
    this.target.position.copy(
      inLight.divideScalar(texel).round().multiplyScalar(texel).applyMatrix4(this.axes),
    );
    this.position.copy(this.target.position).addScaledVector(this.direction, CASTER_REACH + radius);
    const far = 2 * CASTER_REACH + 3 * radius;
    Object.assign(this.shadow.camera, { left: -radius, right: radius, top: radius, bottom: -radius, far });
    this.shadow.camera.updateProjectionMatrix();
    this.shadow.bias = (-3 * texel) / far;
    this.shadow.normalBias = texel;
  }
}
