import { MathUtils, Matrix4, type Vector2, Vector3 } from "three";
import type { OrbitSettings } from "../api/view";
import { Sound } from "../audio/sound";
import { AerobaticCamera } from "../cameras/aerobatic";
import type { BodyCamera, CameraControl } from "../cameras/camera";
import { ChaseCamera } from "../cameras/chase";
import { CockpitCamera } from "../cameras/cockpit";
import type { OrbitPose } from "../cameras/flight";
import { FollowCamera } from "../cameras/follow";
import { ObserverCamera } from "../cameras/observer";
import { OrbitCamera } from "../cameras/orbit";
import { WalkingCamera } from "../cameras/walking";
import { wrapHeading } from "../core/angles";
import { type Location, locationOf } from "../core/ellipsoid";
import { kindOf } from "../kinds/registry";
import { Models } from "../models/models";
import { FARTHEST_SIGHT, type Stage } from "../render/stage";
import { AirfieldScenery } from "../scenery/airfield";
import type { Scenery } from "../scenery/scenery";
import type { Service } from "../service/service";
import type { BodyType, Bounds, CrowdState, PersonType, Stamp, State } from "../service/types";
import { GROUND_PARTS } from "../tiles/tile";
import type { Body } from "../vehicles/body";
import { Crowd } from "../vehicles/crowd";
import { GroundClamp } from "../vehicles/ground-clamp";
import { VehicleLights } from "../vehicles/lights";
import { attitudeOf, Motion, type Pose } from "../vehicles/motion";
import { ParkedCars } from "../vehicles/parked";
import { PedestrianRenderer } from "../vehicles/pedestrians";
import { Projectiles } from "../vehicles/projectiles";
import { RailwayRenderer } from "../vehicles/railway";
import { VehicleRenderer } from "../vehicles/renderer";
import { seatPosition } from "../vehicles/seats";
import { StampLayer } from "../vehicles/stamps";
import { Wakes } from "../vehicles/wake";

// From higher than this many metres, waves are seen only by their shading.
const LOW = 120;
// In degrees, beside the observer's feed.
const CLOSE_FEED = 60;

/** What there is to draw. */
export interface SceneContent {
  bounds: Bounds;
  types: Map<string, BodyType>;
  person: PersonType;
  /** The id of this page's player among the actors. */
  player: string;
}

/** What lies under a point of the canvas. */
export interface PickResult {
  stamp?: Stamp;
  surface?: Location;
  /** False for a roof or a wall. */
  isGround?: boolean;
  isUnderDeck?: boolean;
  /** Of the camera. */
  heading: number;
}

/** What the canvas shows: the scenery, the vehicles and people in it, and the camera on them. */
export class SceneView {
  readonly sound: Sound;
  readonly models: Models;
  readonly airfield: AirfieldScenery;
  camera: OrbitCamera | BodyCamera;
  /** Seconds that a state takes to come. */
  delay = 0;
  isConnected = true;
  /** On the service's clock, of the latest update. */
  time = 0;
  /** Whether the close feed is the large one, and the observer's the inset. */
  isSwapped = false;
  private observer: ObserverCamera | undefined;
  /** While there is one, it moves the orbit. */
  private follower: FollowCamera | undefined;
  private readonly projectiles: Projectiles;
  private readonly stamps: StampLayer;
  private readonly crowd: Crowd;
  private readonly vehicles: VehicleRenderer;
  private readonly lights: VehicleLights;
  private readonly pedestrians: PedestrianRenderer;
  private readonly railway = new RailwayRenderer();
  private readonly parked: ParkedCars;
  private readonly wakes: Wakes;
  private readonly clamp = new GroundClamp();
  private motion: Motion;
  private isPaused = false;
  /** Where the player is drawn. */
  private pose: Pose | undefined;
  private drawn: Body[] = [];

  constructor(
    private readonly stage: Stage,
    readonly scenery: Scenery,
    service: Service,
    routes: Service,
    private readonly world: SceneContent,
    state: State,
    orbit: OrbitSettings,
  ) {
    this.models = new Models(service);
    this.vehicles = new VehicleRenderer(stage, this.models, world.person);
    this.lights = new VehicleLights(stage.materials.lamps);
    this.crowd = new Crowd(stage, this.scenery.tileset, world.types, world.player);
    this.parked = new ParkedCars(stage, service, this.scenery.tileset, world.types);
    this.airfield = new AirfieldScenery(stage, routes, this.scenery.tileset);
    this.projectiles = new Projectiles(stage);
    this.stamps = new StampLayer(stage, service, this.scenery.tileset, world.types);
    this.wakes = new Wakes(stage);
    this.sound = new Sound(stage);
    this.motion = new Motion(state);
    this.camera = this.newCamera(orbit);
    this.pedestrians = new PedestrianRenderer(stage, this.models, world.person);
    stage.scene.add(this.vehicles, this.pedestrians, this.railway, this.lights, this.projectiles);
  }

  get state(): State {
    return this.motion.state;
  }

  /** What drags and zooms go to. */
  get control(): CameraControl {
    return this.follower ?? this.camera;
  }

  /** The point that the camera looks at. */
  get subject(): Location {
    return this.camera instanceof OrbitCamera ? this.camera.focus : this.state.status;
  }

  /** The orbit that has the picture of the present camera, or the nearest to it. */
  get orbitPose(): OrbitPose {
    if (this.camera instanceof OrbitCamera) return this.camera.orbitPose;
    const { latitude, longitude, altitude } = this.pose ?? this.state.status;
    const [location, { camera }] = [{ latitude, longitude, altitude }, this.stage];
    const { x, y, z } = camera.getWorldDirection(new Vector3());
    return {
      ...location,
      heading: wrapHeading(Math.atan2(x, -z)),
      distance: Math.max(camera.position.distanceTo(this.stage.pointAt(location)), 1),
      elevation: Math.asin(MathUtils.clamp(-y, -1, 1)),
    };
  }

  /** Whether all that the camera needs has come or failed. */
  get isComplete(): boolean {
    return !(
      this.scenery.tileset.pending ||
      this.parked.pending ||
      this.models.pending ||
      this.stamps.pending ||
      this.airfield.pending
    );
  }

  get type(): BodyType | undefined {
    return this.world.types.get(this.state.status.type ?? "");
  }

  /** A person, or the vehicle that they are in, as it was last drawn. */
  bodyOf(actor: string): Body | undefined {
    return this.drawn.find(({ id, riders }) => id === actor || riders.some((rider) => rider.id === actor));
  }

  /** Start afresh in another seat, on foot, or in orbit. */
  cutTo(state: State, orbit: OrbitSettings): void {
    this.isSwapped &&= state.status.id === this.state.status.id;
    if (this.camera instanceof OrbitCamera) this.camera.stop();
    this.restart(state);
    this.follower = undefined;
    this.camera = this.newCamera(orbit);
    this.observer = this.type?.arcade
      ? new ObserverCamera(this.stage, this.scenery.tileset, this.type)
      : undefined;
  }

  /** Go on from a state that need not follow the last one, with the same camera. */
  restart(state: State): void {
    [this.motion, this.pose] = [new Motion(state), undefined];
    this.motion.setPaused(this.isPaused);
    this.projectiles.receive(state);
  }

  /** Fetch again what may have changed unseen, as while the service was away. */
  refresh(): void {
    this.stamps.refresh();
  }

  setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    this.motion.setPaused(isPaused);
  }

  /** Which camera the large picture is from. */
  get feed(): string {
    return this.observer && !this.isSwapped ? "observer" : this.state.status.view;
  }

  /** Under a point of the picture, which runs from -1 to 1. */
  pick(at: Vector2): PickResult {
    const [{ tileset }, ray] = [this.scenery, this.stage.rayThrough(at)];
    const distance = tileset.distanceAlong(ray, FARTHEST_SIGHT);
    const pick = { stamp: this.stamps.pick(ray, distance), heading: this.orbitPose.heading };
    if (!Number.isFinite(distance)) return pick;
    const surface = locationOf(this.stage.toEarth(ray.at(distance, new Vector3())));
    return {
      ...pick,
      surface,
      isGround: tileset.distanceAlong(ray, FARTHEST_SIGHT, GROUND_PARTS) === distance,
      isUnderDeck: this.airfield.covers(surface),
    };
  }

  receive(state: State): void {
    const hasNewView = state.status.view !== this.state.status.view;
    this.motion.receive(state);
    this.projectiles.receive(state);
    if (hasNewView && state.status.seat) this.camera = this.newCamera({});
  }

  receiveCrowd(crowd: CrowdState): void {
    this.crowd.receive(crowd);
    this.airfield.receive(crowd.airfield);
    this.stamps.receive(crowd.stamps);
  }

  /** Those of the player, and of the player's vehicle. */
  async loadModels(): Promise<void> {
    const types = this.type ? [this.type, this.world.person] : [];
    await Promise.all(types.map((type) => this.models.load(type.model)));
  }

  update(elapsed: number, screenHeight: number): void {
    const { scenery, camera, state, crowd } = this;
    this.motion.delay = this.delay;
    const pose = this.motion.pose(elapsed);
    const lived = this.isPaused ? 0 : elapsed;
    this.pose = pose;
    if (camera instanceof OrbitCamera) camera.advance(elapsed);
    scenery.centreOn(this.subject);
    this.airfield.clearTrees();
    const body = this.placePlayer(pose);
    if (camera instanceof ChaseCamera)
      camera.trough = Math.max((state.parts.waterLevel ?? pose.altitude) - pose.altitude, 0);
    this.time = state.status.time + pose.lead;
    this.drawn = crowd.bodies(this.time, lived);
    this.aim(body, elapsed);
    const boat =
      kindOf(state.status).medium === "water" ? new Vector3().setFromMatrixPosition(body) : undefined;
    const ground =
      camera instanceof OrbitCamera ? camera.focus.altitude : pose.altitude - (state.status.altitudeAGL ?? 0);
    scenery.refine(screenHeight, boat, this.stage.camera.position.y - ground < LOW);
    scenery.showWaves(state, pose.lead);
    const others = [...this.drawn, ...this.parked.bodies(crowd.absent), ...this.stamps.bodies(this.subject)];
    const bodies = [...this.player(body), ...others.filter(({ id }) => id !== state.status.id)];
    this.drawn = bodies;
    this.vehicles.show(bodies, lived);
    this.lights.show(bodies, this.stage.camera.position, this.time, lived);
    this.pedestrians.show(crowd.pedestrians(this.time, lived), lived);
    this.railway.show(crowd.railway(this.time, lived), this.stage.camera.position);
    this.sound.update(
      this.isPaused || !this.isConnected ? [] : bodies,
      "isInside" in camera && camera.isInside,
    );
    this.projectiles.show(pose.lead);
    this.wakes.show(bodies, this.time);
  }

  dispose(): void {
    if (this.camera instanceof OrbitCamera) this.camera.stop();
    this.lights.dispose();
    const { sound, vehicles, projectiles, airfield, models } = this;
    for (const part of [sound, vehicles, this.pedestrians, this.railway, projectiles, airfield, models])
      part.dispose();
  }

  private aim(body: Matrix4, elapsed: number): void {
    const { camera, observer, stage } = this;
    // Paused, a camera stays where it is dragged, as it does by a vehicle that stands.
    const status = this.isPaused ? { ...this.state.status, speed: 0 } : this.state.status;
    stage.inset.visible = false;
    const { following } = this.state;
    this.follower = following ? (this.follower ?? new FollowCamera(stage, this.scenery.tileset)) : undefined;
    if (camera instanceof OrbitCamera && following && this.follower)
      camera.orbitPose = this.follower.update(this.bodyOf(following), status, elapsed);
    else if (camera instanceof OrbitCamera) camera.update(elapsed);
    else if (!observer) camera.update(body, status, elapsed);
    else {
      for (const feed of this.isSwapped ? [observer, camera] : [camera, observer]) {
        feed.update(body, status, elapsed);
        if (feed === camera) stage.setFieldOfView(CLOSE_FEED);
        if (!stage.inset.visible) stage.keepAsInset();
      }
    }
  }

  private newCamera(orbit: OrbitSettings): OrbitCamera | BodyCamera {
    const { stage, type, world } = this;
    const [{ tileset }, { status }] = [this.scenery, this.state];
    if (!type) return new OrbitCamera(stage, tileset, world.bounds, status, orbit);
    const seat = type.seats.find(({ id }) => id === status.seat);
    if (!seat) return new WalkingCamera(stage, tileset, world.person, status);
    if (status.view === "cockpit")
      return new CockpitCamera(stage, () => seatPosition(type, seat, this.state.parts), world.person);
    return type.arcade ? new AerobaticCamera(stage, type) : new ChaseCamera(stage, tileset, type, status);
  }

  /** From the axes of the player's vehicle, or feet, to the scene. */
  private placePlayer(pose: Pose): Matrix4 {
    const { camera, state } = this;
    const attitude =
      camera instanceof WalkingCamera
        ? attitudeOf({ heading: camera.heading, pitch: 0, roll: 0 })
        : pose.attitude;
    const body = this.stage.frameAt(pose).multiply(new Matrix4().makeRotationFromQuaternion(attitude));
    const [{ speed, grounded, crashed, seat }, { medium, hugsGround }] = [state.status, kindOf(state.status)];
    if (grounded && !crashed && medium !== "water" && !(seat && speed))
      this.clamp.settle(body, pose, this.scenery.tileset, hugsGround);
    return body.scale(new Vector3().setScalar(state.status.scale ?? 1));
  }

  private player(matrix: Matrix4): Body[] {
    const { type, camera } = this;
    const { status, parts } = this.state;
    const { id, color, seat, speed } = status;
    if (!(type && id) || camera instanceof OrbitCamera || (camera.isInside && !seat)) return [];
    const self = seat ? [{ id: this.world.player, color: null, seat, hasHead: !camera.isInside }] : [];
    const riders = [...self, ...this.crowd.ridersOf(id)];
    return [{ id, type, color, matrix, speed, parts, riders, isPlayer: true }];
  }
}
