import { Vector3 } from "three";
import { ChaseCamera } from "./cameras/chase";
import { OrbitCamera, type OrbitSettings } from "./cameras/orbit";
import type { Stage } from "./render/stage";
import { Scenery } from "./scenery";
import type { Service } from "./service/service";
import type { Bounds, Position, State, VehicleType } from "./service/types";
import { Models } from "./vehicles/models";
import { Motion } from "./vehicles/motion";
import { Wake } from "./vehicles/wake";

/** What the canvas shows: the scenery, the vehicle in it, and the camera on them. */
export class Picture {
  readonly scenery: Scenery;
  readonly models: Models;
  camera: OrbitCamera | ChaseCamera;
  private readonly wake: Wake;
  private motion: Motion;
  private type: VehicleType | undefined;

  constructor(
    private readonly stage: Stage,
    service: Service,
    private readonly bounds: Bounds,
    state: State,
    orbit: OrbitSettings,
  ) {
    this.scenery = new Scenery(stage, service, bounds);
    this.models = new Models(service);
    this.wake = new Wake(stage);
    this.motion = new Motion(state);
    this.camera = new OrbitCamera(stage, this.scenery.tileset, bounds, state.status, orbit);
    stage.scene.add(this.models);
  }

  get state(): State {
    return this.motion.state;
  }

  /** The point that the camera looks at. */
  get subject(): Position {
    return this.camera instanceof OrbitCamera ? this.camera.focus : this.state.status;
  }

  /** Start afresh on another vehicle, or in orbit. */
  cutTo(state: State, type: VehicleType | undefined, orbit: OrbitSettings): void {
    const { stage, bounds, scenery } = this;
    this.motion = new Motion(state);
    this.type = type;
    this.wake.clear();
    this.camera = type
      ? new ChaseCamera(stage, scenery.tileset, type, state.status)
      : new OrbitCamera(stage, scenery.tileset, bounds, state.status, orbit);
  }

  receive(state: State): void {
    this.motion.receive(state);
    if (this.type?.kind === "boat") this.wake.record(state.status, this.type);
  }

  update(elapsed: number, screenHeight: number): void {
    const { scenery, camera, state, type } = this;
    const pose = this.motion.pose(elapsed);
    scenery.centreOn(this.subject);
    const frame = this.stage.frameAt(pose);
    const vehicle = new Vector3().setFromMatrixPosition(frame);
    if (camera instanceof OrbitCamera) camera.update(elapsed);
    else camera.update(vehicle, state.status, elapsed);
    this.models.show(type, frame, pose, state.parts);
    if (type?.kind === "boat") this.wake.show(pose, state.status, type);
    scenery.refine(screenHeight, type?.kind === "boat" ? vehicle : undefined);
    scenery.showWaves(state, pose.lead);
  }

  dispose(): void {
    this.models.dispose();
    this.scenery.dispose();
  }
}
