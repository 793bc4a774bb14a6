import { MathUtils, Ray, Vector3 } from "three";
import { type Location, moved } from "../ellipsoid";
import type { Stage } from "../render/stage";
import type { Bounds, Status } from "../service/types";
import { GROUND_PARTS } from "../tiles/tile";
import type { Tileset } from "../tiles/tileset";
import { type CameraControl, towardCamera } from "./camera";

const ABOVE_EVERYTHING = 10_000;
const SETTLE_LAG = 0.25;
// In metres.
const NEAREST = 8;
const FARTHEST = 150_000;

export interface OrbitSettings {
  heading?: number;
  /** Metres from the point that the camera looks at. */
  distance?: number;
  /** Radians above the horizon, as seen from that point. */
  elevation?: number;
}

/** Looks at a point on the ground, which can be dragged about within the place. */
export class OrbitCamera implements CameraControl {
  focus: Location;
  heading: number;
  private distance: number;
  private elevation: number;

  constructor(
    private readonly stage: Stage,
    private readonly tileset: Tileset,
    private readonly bounds: Bounds,
    { latitude, longitude, altitude, heading }: Status,
    settings: OrbitSettings,
  ) {
    this.focus = { latitude, longitude, altitude };
    this.heading = settings.heading ?? heading;
    this.distance = settings.distance ?? 1800;
    this.elevation = settings.elevation ?? 0.33;
  }

  get settings(): Required<OrbitSettings> {
    return { heading: this.heading, distance: this.distance, elevation: this.elevation };
  }

  drag(right: number, down: number, isTurning: boolean): void {
    if (isTurning) {
      this.heading = MathUtils.euclideanModulo(this.heading + 3.5 * right, 2 * Math.PI);
      this.elevation = MathUtils.clamp(this.elevation + 2 * down, 0.02, 1.55);
      return;
    }
    // The ground in the middle of the picture stays under the pointer, except at a grazing angle.
    const metres = 2 * this.distance * Math.tan(MathUtils.degToRad(this.stage.camera.fov) / 2);
    const [ahead, across] = [(down * metres) / Math.max(Math.sin(this.elevation), 0.3), -right * metres];
    const [sin, cos] = [Math.sin(this.heading), Math.cos(this.heading)];
    const { latitude, longitude } = moved(this.focus, ahead * sin + across * cos, across * sin - ahead * cos);
    const [west, south, east, north] = this.bounds;
    this.focus.latitude = MathUtils.clamp(latitude, south, north);
    this.focus.longitude = MathUtils.clamp(longitude, west, east);
  }

  zoom(factor: number): void {
    this.distance = MathUtils.clamp(this.distance * factor, NEAREST, FARTHEST);
  }

  update(elapsed: number): void {
    const target = this.stage.pointAt(this.focus);
    const rise = this.groundUnder(target) - target.y;
    if (Number.isFinite(rise)) this.focus.altitude += rise * (1 - Math.exp(-elapsed / SETTLE_LAG));
    const eye = towardCamera(this.heading, this.elevation).multiplyScalar(this.distance).add(target);
    const ground = this.groundUnder(eye);
    eye.y = Math.max(eye.y, ground + 2 + this.distance / 50);
    this.stage.look(eye, target, Math.min(this.distance / 10, (eye.y - ground) / 3));
  }

  /** Minus infinity beyond the tiles. */
  private groundUnder({ x, z }: Vector3): number {
    const ray = new Ray(new Vector3(x, ABOVE_EVERYTHING, z), new Vector3(0, -1, 0));
    return ABOVE_EVERYTHING - this.tileset.distanceAlong(ray, 2 * ABOVE_EVERYTHING, GROUND_PARTS);
  }
}
