import { OrbitCamera, type OrbitSettings } from "./cameras/orbit";
import { WalkingCamera } from "./cameras/walking";
import { Actors, Airfield, Stamps, Traffic, Vehicles } from "./handles";
import type { Command } from "./input/bindings";
import { Keyboard } from "./input/keyboard";
import { Pointer } from "./input/pointer";
import { Picture, type World } from "./picture";
import type { Stage } from "./render/stage";
import { Service } from "./service/service";
import { Stream } from "./service/stream";
import type {
  Camera,
  Conditions,
  ConditionsChange,
  Controls,
  Mode,
  Place,
  Position,
  SearchResult,
  Start,
  State,
  Status,
} from "./service/types";
import { StampEditor } from "./stamps/editor";
import { Overlay } from "./ui/overlay";

// Keys move a camera like a drag of this many screen heights a second.
const KEY_DRAG = 0.5;
const ORBIT_AFTER_A_RIDE: OrbitSettings = { distance: 400 };
// In metres. A search result is seen whole, but with its surroundings and from within the haze.
const [NEAREST_RESULT, FARTHEST_RESULT] = [600, 12_000];

export interface ModeOptions extends Partial<Start>, OrbitSettings {
  /** A type's id, or true for the mode's default. */
  vehicle?: string | true;
  /** The same as `vehicle`. */
  aircraft?: string | true;
  altitude?: number;
  speed?: number;
  power?: number;
  /** False starts cold on the nearest mapped runway or helipad. */
  airborne?: boolean;
  /** Start cold on the practice airfield, which is raised here unless it is near. */
  airfield?: boolean;
  /** The id of a stamp to fly from, which sets the type, the position and the scale. */
  stamp?: string;
  scale?: number;
  /** Leave a vehicle that is moving or airborne. */
  force?: boolean;
}

export interface Setting {
  canvas: HTMLCanvasElement;
  service: Service;
  stage: Stage;
  place: Place;
  world: World;
  id: string;
  status: Status;
  orbit: OrbitSettings;
  drawsEveryFrame: boolean;
}

/** A mounted view. It joins the service's view, the picture, the input and the overlay. */
export class EarthView {
  /** The view's id in the service's routes. */
  readonly id: string;
  readonly vehicles: Vehicles;
  readonly actors: Actors;
  readonly airfield: Airfield;
  readonly stamps: Stamps;
  readonly traffic: Traffic;
  readonly #setting: Setting;
  /** The view's own routes. */
  readonly #routes: Service;
  readonly #picture: Picture;
  readonly #overlay: Overlay;
  readonly #keyboard: Keyboard;
  readonly #pointer: Pointer;
  readonly #stream: Stream;
  readonly #abort = new AbortController();
  readonly #whenLoaded: (() => void)[] = [];
  readonly #whenIdle: ((status: Status) => void)[] = [];
  #changes: Promise<unknown> = Promise.resolve();
  /** How to get back to where an arcade flight was begun from. */
  #wayBack: [Mode, ModeOptions] = ["orbit", {}];
  #updatedAt = performance.now();
  #frame = 0;

  constructor(setting: Setting) {
    const { canvas, service, stage, place, world, id, status } = setting;
    this.id = id;
    this.#setting = setting;
    this.#routes = new Service(service.url(`api/views/${id}`));
    this.vehicles = new Vehicles(this.#routes, {
      change: (route, body) => this.#change(route, () => body),
      whenIdle: () => new Promise((resolve) => this.#whenIdle.push(resolve)),
    });
    this.actors = new Actors(this.#routes);
    this.airfield = new Airfield(this.#routes);
    this.traffic = new Traffic(this.#routes, ({ density }) => this.#overlay.traffic.show(density));
    this.#picture = new Picture(stage, service, this.#routes, world, atRest(status), setting.orbit);
    this.stamps = new Stamps(service);
    const types = [...world.types.values()].filter(({ kind }) => kind !== "walker");
    const editor = new StampEditor(types, this.stamps, {
      onFly: ({ id: stamp }) => this.setMode("fly", { stamp }).catch(ignore),
      onError: this.#show,
      onDone: () => canvas.focus({ preventScroll: true }),
    });
    this.#overlay = new Overlay(canvas, place, types, editor, {
      onSwap: () => this.#obey("swap"),
      find: (q, signal) => service.get(`api/search?${new URLSearchParams({ q })}`, signal),
      go: (result) => this.#lookAt(result),
      onMode: (mode, vehicle) =>
        this.setMode(mode, { vehicle, airfield: vehicle ? true : undefined, force: true }).catch(ignore),
      onDensity: (density) => this.traffic.set({ density }).catch(this.#show),
      onVehicle: ({ id, kind }) =>
        this.setMode(kind === "aircraft" ? "fly" : "drive", { vehicle: id, force: true }).catch(() =>
          this.#overlay.showRole(this.vehicleStatus(), this.#picture.type),
        ),
      onConditions: (change) => this.setConditions(change).catch(this.#show),
      onPrompt: () => this.#obey("door"),
    });
    this.#overlay.showRole(status, undefined);
    this.traffic.settings().then(({ density }) => this.#overlay.traffic.show(density), ignore);
    this.conditions().then((conditions) => this.#overlay.conditions.show(conditions), ignore);
    this.#pointer = new Pointer(canvas, {
      camera: () => this.#picture.camera,
      wantsCapture: () => this.#picture.camera instanceof WalkingCamera,
      isArmed: () => Boolean(this.vehicleStatus().weapons),
      onClick: ({ offsetX: x, offsetY: y }) => {
        const pick = this.#picture.pick((2 * x) / canvas.clientWidth - 1, 1 - (2 * y) / canvas.clientHeight);
        if (pick) editor.click(pick, x, y);
      },
      onDrag: () => editor.closeMenu(),
    });
    this.#keyboard = new Keyboard(canvas, {
      status: () => this.vehicleStatus(),
      onControls: (controls) => this.#steer(controls),
      onCommand: (command) => this.#obey(command),
    });
    this.#stream = new Stream(this.#routes.url("stream"), {
      onState: (state) => this.#receive(state),
      onCrowd: (crowd) => this.#picture.receiveCrowd(crowd),
      onConnection: (connection) => {
        this.#overlay.showConnection(connection);
        if (connection === "open") this.#keyboard.sendHeld();
      },
    });
    const { signal } = this.#abort;
    addEventListener("pagehide", () => this.dispose(), { signal });
    addEventListener("beforeunload", (event) => this.#guardFlight(event), { signal });
    this.#loop();
  }

  vehicleStatus(): Status {
    return this.#picture.state.status;
  }

  /** Start near what the camera looks at, or at the position given. A refusal is shown, and changes nothing. */
  setMode(mode: Mode, options: ModeOptions = {}): Promise<Status> {
    const { vehicle: named, aircraft, distance, elevation, ...rest } = options;
    const vehicle = [named, aircraft].find((choice) => typeof choice === "string");
    const orbit = distance === undefined ? { ...ORBIT_AFTER_A_RIDE, elevation } : { distance, elevation };
    const body = () => {
      const { camera, subject } = this.#picture;
      if (!(camera instanceof OrbitCamera) || rest.stamp) return { mode, vehicle, ...rest };
      const hasPosition = rest.latitude !== undefined || rest.longitude !== undefined;
      const position = hasPosition ? {} : { latitude: subject.latitude, longitude: subject.longitude };
      return { mode, vehicle, heading: camera.heading, ...rest, ...position };
    };
    return this.#change("mode", body, orbit);
  }

  /** Look through the player's eyes, or from behind. */
  setView(view: Camera): Promise<Status> {
    return this.#change("view", () => ({ view }));
  }

  /** Start afresh near here: in the nearest lane, on open water, or in the air. */
  recover(): Promise<Status> {
    return this.#change("recover", () => ({}));
  }

  /** The large picture's camera: which it is, its field of view in degrees, and its Earth-centred position. */
  camera(): { feed: string; fov: number; position: number[] } {
    const { camera, earthToScene } = this.#setting.stage;
    const position = camera.position.clone().applyMatrix4(earthToScene.clone().invert());
    return { feed: this.#picture.feed, fov: camera.fov, position: position.toArray() };
  }

  fireMissile(): Promise<Status> {
    return this.#routes.send("POST", "missile", {});
  }

  conditions(): Promise<Conditions> {
    return this.#routes.get("conditions");
  }

  /** What is left out keeps its value. */
  async setConditions(change: ConditionsChange): Promise<Conditions> {
    const conditions = await this.#routes.send<Conditions>("PATCH", "conditions", change);
    this.#overlay.conditions.show(conditions);
    return conditions;
  }

  /** The heights of the displaced water, read back from the shader, and the time that it shows. */
  drawnWaterHeights(positions: Position[]): { time: number; heights: number[] } {
    return { time: this.#picture.time, heights: this.#picture.scenery.drawnWaterHeights(positions) };
  }

  /** Resolves once every tile and model that the camera needs has come or failed. */
  whenLoaded(): Promise<void> {
    return new Promise((resolve) => this.#whenLoaded.push(resolve));
  }

  /** Draw now, and say what that took. Only a view mounted with `render: "demand"` needs it. */
  render(): { drawCalls: number; triangles: number } {
    this.#update();
    this.#setting.stage.draw(this.#overlay.inset);
    const { calls, triangles } = this.#setting.stage.renderer.info.render;
    return { drawCalls: calls, triangles };
  }

  dispose(): void {
    if (this.#abort.signal.aborted) return;
    this.#abort.abort();
    cancelAnimationFrame(this.#frame);
    const { stage, service } = this.#setting;
    for (const part of [this.#stream, this.#keyboard, this.#pointer, this.#overlay, this.#picture, stage]) {
      part.dispose();
    }
    for (const resolve of this.#whenLoaded) resolve();
    for (const resolve of this.#whenIdle) resolve(this.vehicleStatus());
    service.fetch(`api/views/${this.id}`, { method: "DELETE", keepalive: true }).catch(ignore);
  }

  #lookAt({ latitude, longitude, span = 0 }: SearchResult): void {
    const distance = Math.min(Math.max(span, NEAREST_RESULT), FARTHEST_RESULT);
    this.setMode("orbit", { latitude, longitude, distance, force: true }).catch(ignore);
  }

  #obey(command: Command): void {
    const { seat, nearby } = this.vehicleStatus();
    const otherView = () => ({ view: this.vehicleStatus().view === "chase" ? "cockpit" : "chase" });
    if (command === "help") this.#overlay.toggleHelp();
    else if (command === "recover") this.recover().catch(ignore);
    else if (command === "missile") this.fireMissile().catch(this.#show);
    else if (command === "swap") this.#picture.isSwapped = !this.#picture.isSwapped;
    else if (command === "end")
      this.setMode(this.#wayBack[0], { ...this.#wayBack[1], force: true }).catch(ignore);
    else if (command === "boat") this.setMode("boat").catch(ignore);
    else if (command === "view") this.#change("view", otherView).catch(ignore);
    else (seat ? this.vehicles.alight() : this.vehicles.board(nearby?.id)).catch(ignore);
  }

  /** `turn` is the camera's, which the walker follows. */
  #steer({ turn: _, ...controls }: Controls): void {
    if (this.vehicleStatus().steers && Object.keys(controls).length) this.#stream.send(controls);
  }

  /** Changes go one at a time, so that the last one asked for is the one that holds. */
  #change(route: string, body: () => object, orbit = ORBIT_AFTER_A_RIDE): Promise<Status> {
    const change = this.#changes.then(async () => {
      const status = await this.#routes.send<Status>("POST", route, body());
      this.#overlay.showMessage("");
      const shown = this.#picture.state;
      // The stream may have brought this change already, and later ones.
      const state = status.time < shown.status.time ? shown : atRest(status);
      const isFreshStart = route === "recover" || route === "mode";
      if (isFreshStart || !isSameSeat(state.status, shown.status)) this.#cutTo(state, orbit);
      else this.#picture.receive({ ...shown, status: state.status });
      await this.#picture.loadModels();
      return status;
    });
    this.#changes = change.catch(this.#show);
    return change;
  }

  readonly #show = (error: Error): void => this.#overlay.showMessage(error.message);

  #receive(state: State): void {
    const [shown, { status }] = [this.vehicleStatus(), state];
    // A state from before a change can still be on its way when the reply to the change has come.
    if (status.time <= shown.time) return;
    if (isSameSeat(status, shown)) this.#picture.receive(state);
    else this.#cutTo(state, ORBIT_AFTER_A_RIDE);
    this.#keyboard.follow();
    if (status.problem && status.problem !== shown.problem) this.#overlay.showMessage(status.problem);
    if ((status.behaviour?.kind ?? "idle") !== "idle") return;
    for (const resolve of this.#whenIdle.splice(0)) resolve(status);
  }

  #cutTo(state: State, orbit: OrbitSettings): void {
    if (!this.#picture.type?.arcade) this.#wayBack = this.#wayHere();
    this.#picture.cutTo(state, orbit);
    this.#picture.loadModels().catch(this.#show);
    this.#overlay.showRole(state.status, this.#picture.type);
    this.#keyboard.adopt(state.status, this.#picture.type);
    if (!state.status.kind) this.#pointer.free();
  }

  #wayHere(): [Mode, ModeOptions] {
    const { camera, subject } = this.#picture;
    const [{ kind, type, heading }, { latitude, longitude }] = [this.vehicleStatus(), subject];
    if (camera instanceof OrbitCamera) return ["orbit", { latitude, longitude, ...camera.settings }];
    const start = { latitude, longitude, heading };
    return kind === "walker"
      ? ["walk", start]
      : [kind === "aircraft" ? "fly" : "drive", { ...start, vehicle: type ?? true }];
  }

  #loop(): void {
    this.#frame = requestAnimationFrame(() => this.#loop());
    if (this.#setting.drawsEveryFrame) this.render();
    else this.#update();
  }

  #update(): void {
    const now = performance.now();
    const elapsed = (now - this.#updatedAt) / 1000;
    this.#updatedAt = now;
    const [picture, overlay] = [this.#picture, this.#overlay];
    this.#moveCamera(KEY_DRAG * Math.min(elapsed, 1));
    picture.update(elapsed, this.#setting.canvas.clientHeight);
    const { arrivals, pending, failure } = picture.scenery.tileset;
    overlay.fitCanvas();
    overlay.showProgress(arrivals, pending, failure);
    overlay.showPosition(picture.subject);
    overlay.hud.update(this.vehicleStatus(), picture.type);
    if (picture.isComplete) for (const resolve of this.#whenLoaded.splice(0)) resolve();
  }

  #moveCamera(reach: number): void {
    const { camera } = this.#picture;
    const { ahead, right, turn } = this.#keyboard.heldControls();
    if (camera instanceof OrbitCamera) {
      camera.drag(-Number(right) * reach, Number(ahead) * reach, false);
      camera.drag(Number(turn) * reach, 0, true);
    } else if (camera instanceof WalkingCamera) {
      camera.drag(Number(turn) * reach, 0);
      const heading = camera.takeTurn();
      if (heading !== undefined) this.#steer({ heading });
    }
  }

  /** Ctrl lowers the power and W the nose, and together they would close the tab. */
  #guardFlight(event: BeforeUnloadEvent): void {
    const { kind, grounded } = this.vehicleStatus();
    if (kind === "aircraft" && !grounded) event.preventDefault();
  }
}

function isSameSeat(a: Status, b: Status): boolean {
  return a.id === b.id && a.seat === b.seat;
}

function atRest(status: Status): State {
  return { status, velocity: [0, 0, 0], parts: {}, waves: [] };
}

/** For failures that the overlay has shown already, or that nobody is left to see. */
function ignore(): void {}
