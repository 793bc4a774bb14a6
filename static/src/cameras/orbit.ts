import { MathUtils, Ray, Vector2, Vector3 } from "three";
import type { OrbitSettings } from "../api/view";
import { wrapHeading } from "../core/angles";
import { checkNumber } from "../core/checks";
import { type Location, locationOf, moved } from "../core/ellipsoid";
import { FARTHEST_SIGHT, type Stage } from "../render/stage";
import type { Bounds } from "../service/types";
import { GROUND_PARTS } from "../tiles/tile";
import type { Tileset } from "../tiles/tileset";
import { type CameraControl, TURN_PER_DRAG, towardCamera } from "./camera";
import { Flight, type OrbitPose } from "./flight";

const ABOVE_EVERYTHING = 10_000;
// In seconds: of the focus's following the ground, of a zoom, and of a glide's dying away.
const [SETTLE_LAG, ZOOM_LAG, GLIDE_LAG] = [0.25, 0.08, 0.22];
// In metres.
const [NEAREST, FARTHEST] = [8, 150_000];
// In radians.
const [LOWEST, HIGHEST, TILT_PER_DRAG] = [0.02, 1.55, 2];
// The sine of the flattest line of sight at which the ground can be held. Beyond it a pixel is miles.
const GRAZING = 0.06;
// The focus slides along the line of sight to ground that is at most this many times nearer or farther.
const LONGEST_SLIDE = 5;
// Of a zoom's logarithm, and in screen heights a second.
const [LEAST_ZOOM, SLOWEST_GLIDE] = [1e-3, 0.02];

export function checkOrbit({ distance, elevation }: OrbitSettings): void {
  if (distance !== undefined) checkNumber("distance", distance, 1, FARTHEST);
  if (elevation !== undefined) checkNumber("elevation", elevation, 0, Math.PI / 2);
}

/** Looks at a point on the ground, which can be dragged about within the place. */
export class OrbitCamera implements CameraControl {
  private now: OrbitPose;
  private flight: { path: Flight; seconds: number; resolve(hasArrived: boolean): void } | undefined;
  /** The Earth-centred point that is held, and where in the picture it has to be. */
  private grip: { point: Vector3; at: Vector2 } | undefined;
  /** The logarithm of what is left of a zoom, and the Earth-centred point that it leaves in place. */
  private zooming: { left: number; point?: Vector3 } | undefined;
  private readonly glide = new Vector2();

  constructor(
    private readonly stage: Stage,
    private readonly tileset: Tileset,
    private readonly bounds: Bounds,
    { latitude, longitude, altitude, heading }: Location & { heading: number },
    { distance = 1800, elevation = 0.33, ...settings }: OrbitSettings,
  ) {
    const aim = {
      heading: wrapHeading(settings.heading ?? heading),
      elevation: Math.min(elevation, HIGHEST),
    };
    this.now = { latitude, longitude, altitude, distance, ...aim };
  }

  get orbitPose(): OrbitPose {
    return { ...this.now };
  }

  set orbitPose(pose: OrbitPose) {
    this.stop();
    this.now = pose;
  }

  /** Where a flight ends, or else where it is. */
  get destination(): OrbitPose {
    return { ...(this.flight?.path.to ?? this.now) };
  }

  get focus(): Location {
    return this.now;
  }

  get isMoving(): boolean {
    return Boolean(this.flight || this.grip || this.zooming || this.glide.x || this.glide.y);
  }

  /** Come to where it is from somewhere else. Resolves to whether it arrived. */
  flyFrom(start: OrbitPose, seconds?: number): Promise<boolean> {
    const path = new Flight(start, this.now, seconds);
    this.now = path.at(0);
    return new Promise((resolve) => {
      this.flight = { path, seconds: 0, resolve };
    });
  }

  /** Stay where it is. */
  stop(): void {
    this.flight?.resolve(false);
    this.flight = undefined;
    this.glide.set(0, 0);
  }

  drag(right: number, down: number, isTurning: boolean): void {
    if (!(right || down)) return;
    this.stop();
    if (!isTurning) this.slide(right, down);
    else {
      const { now } = this;
      now.heading = wrapHeading(now.heading + TURN_PER_DRAG * right);
      now.elevation = MathUtils.clamp(now.elevation + TILT_PER_DRAG * down, LOWEST, HIGHEST);
    }
  }

  zoom(factor: number, at?: Vector2): void {
    if (factor === 1) return;
    this.stop();
    const point = this.grip?.point ?? (at && this.surfaceAt(at));
    this.zooming = { left: (this.zooming?.left ?? 0) + Math.log(factor), point };
  }

  grab(at: Vector2): boolean {
    this.stop();
    const point = this.stage.rayThrough(at).direction.y < -GRAZING && this.surfaceAt(at);
    this.grip = point ? { point, at } : undefined;
    return Boolean(point);
  }

  pull(at: Vector2): void {
    if (this.grip) this.grip.at = at;
  }

  letGo(right: number, down: number): void {
    this.glide.set(right, down);
    if (!this.grip) return;
    this.followGrip();
    this.grip = undefined;
    if (!this.zooming) this.reseat();
  }

  /** Carry on what is under way. Call before the scene's origin moves to the focus. */
  advance(elapsed: number): void {
    const { flight, glide } = this;
    if (flight) {
      flight.seconds += elapsed;
      this.now = { ...flight.path.at(flight.seconds) };
      if (flight.seconds < flight.path.seconds) return;
      this.flight = undefined;
      flight.resolve(true);
    }
    const spent = 1 - Math.exp(-elapsed / GLIDE_LAG);
    if (glide.length() > SLOWEST_GLIDE) this.slide(glide.x * GLIDE_LAG * spent, glide.y * GLIDE_LAG * spent);
    glide.multiplyScalar(glide.length() > SLOWEST_GLIDE ? 1 - spent : 0);
    this.continueZoom(elapsed);
    this.followGrip();
  }

  update(elapsed: number): void {
    // The ground under a pointer stays there only while the focus keeps its height.
    if (!(this.flight || this.grip || this.zooming)) {
      const target = this.stage.pointAt(this.now);
      const rise = this.groundUnder(target) - target.y;
      if (Math.abs(rise) > 1e-3 && Number.isFinite(rise))
        this.now.altitude += rise * (1 - Math.exp(-elapsed / SETTLE_LAG));
    }
    this.look();
  }

  private look(): void {
    const { heading, elevation, distance } = this.now;
    const target = this.stage.pointAt(this.now);
    const eye = towardCamera(heading, elevation).multiplyScalar(distance).add(target);
    const ground = this.groundUnder(eye);
    eye.y = Math.max(eye.y, ground + 2 + distance / 50);
    this.stage.look(eye, target, Math.min(distance / 10, (eye.y - ground) / 3));
  }

  /** By screen heights, as they are in the middle of the picture. */
  private slide(right: number, down: number): void {
    const { heading, elevation, distance } = this.now;
    const metres = 2 * distance * Math.tan(MathUtils.degToRad(this.stage.camera.fov) / 2);
    const [ahead, across] = [(down * metres) / Math.max(Math.sin(elevation), 0.3), -right * metres];
    const [sin, cos] = [Math.sin(heading), Math.cos(heading)];
    this.moveTo({ ...this.now, ...moved(this.now, ahead * sin + across * cos, across * sin - ahead * cos) });
  }

  private followGrip(): void {
    if (!this.grip) return;
    this.look();
    const { origin, direction } = this.stage.rayThrough(this.grip.at);
    const held = this.stage.toScene(this.grip.point);
    if (origin.y <= held.y) return;
    const under = direction.multiplyScalar((origin.y - held.y) / Math.max(-direction.y, GRAZING)).add(origin);
    this.moveTo({ ...this.now, ...moved(this.now, held.x - under.x, held.z - under.z) });
  }

  /** The whole rig is scaled about the point, which thus stays where it is in the picture. */
  private continueZoom(elapsed: number): void {
    const { zooming, stage, now } = this;
    if (!zooming) return;
    const step = zooming.left * (Math.abs(zooming.left) > LEAST_ZOOM ? 1 - Math.exp(-elapsed / ZOOM_LAG) : 1);
    const focus = stage.pointAt(now);
    const fixed = zooming.point ? stage.toScene(zooming.point) : focus.clone();
    const room = Math.min(now.distance, stage.camera.position.distanceTo(fixed));
    const factor = MathUtils.clamp(Math.exp(step), Math.min(NEAREST / room, 1), FARTHEST / now.distance);
    this.moveTo(locationOf(stage.toEarth(fixed.lerp(focus, factor))));
    now.distance *= factor;
    zooming.left -= step;
    if (zooming.left) return;
    this.zooming = undefined;
    if (!this.grip) this.reseat();
  }

  /** Put the focus back on the ground without moving the picture. */
  private reseat(): void {
    this.look();
    const { stage, now } = this;
    const ray = stage.rayThrough(new Vector2());
    const distance = this.tileset.distanceAlong(
      ray,
      Math.min(LONGEST_SLIDE * now.distance, FARTHEST),
      GROUND_PARTS,
    );
    if (!Number.isFinite(distance) || distance < Math.max(now.distance / LONGEST_SLIDE, NEAREST)) return;
    this.moveTo(locationOf(stage.toEarth(ray.at(distance, new Vector3()))));
    Object.assign(now, { distance, elevation: Math.asin(-ray.direction.y) });
  }

  private moveTo({ latitude, longitude, altitude }: Location): void {
    const [west, south, east, north] = this.bounds;
    // A place that spans the whole Earth, or the antimeridian, has no edge there.
    const isEndless = east - west >= 360 || east < west;
    Object.assign(this.now, {
      latitude: MathUtils.clamp(latitude, south, north),
      longitude: isEndless
        ? MathUtils.euclideanModulo(longitude + 180, 360) - 180
        : MathUtils.clamp(longitude, west, east),
      altitude,
    });
  }

  /** Earth-centred. */
  private surfaceAt(at: Vector2): Vector3 | undefined {
    const ray = this.stage.rayThrough(at);
    const distance = this.tileset.distanceAlong(ray, FARTHEST_SIGHT);
    return Number.isFinite(distance) ? this.stage.toEarth(ray.at(distance, new Vector3())) : undefined;
  }

  /** Minus infinity beyond the tiles. */
  private groundUnder({ x, z }: Vector3): number {
    const ray = new Ray(new Vector3(x, ABOVE_EVERYTHING, z), new Vector3(0, -1, 0));
    return ABOVE_EVERYTHING - this.tileset.distanceAlong(ray, 2 * ABOVE_EVERYTHING, GROUND_PARTS);
  }
}
