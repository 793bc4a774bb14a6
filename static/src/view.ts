import { OrbitCamera, type OrbitSettings } from "./cameras/orbit";
import { Keyboard } from "./input/keyboard";
import { Pointer } from "./input/pointer";
import { Picture } from "./picture";
import type { Stage } from "./render/stage";
import type { Service } from "./service/service";
import { Stream } from "./service/stream";
import type { Mode, Place, SearchResult, Start, State, Status, VehicleType } from "./service/types";
import { Overlay } from "./ui/overlay";

// Keys move the orbit camera like a drag of this many screen heights a second.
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
  /** Leave a vehicle that is moving or airborne. */
  force?: boolean;
}

export interface Setting {
  canvas: HTMLCanvasElement;
  service: Service;
  stage: Stage;
  place: Place;
  types: VehicleType[];
  id: string;
  status: Status;
  orbit: OrbitSettings;
  drawsEveryFrame: boolean;
}

/** A mounted view. It joins the service's view, the picture, the input and the overlay. */
export class EarthView {
  /** The view's id in the service's routes. */
  readonly id: string;
  readonly #setting: Setting;
  readonly #picture: Picture;
  readonly #overlay: Overlay;
  readonly #keyboard: Keyboard;
  readonly #pointer: Pointer;
  readonly #stream: Stream;
  readonly #abort = new AbortController();
  readonly #whenLoaded: (() => void)[] = [];
  #changes: Promise<unknown> = Promise.resolve();
  #updatedAt = performance.now();
  #frame = 0;

  constructor(setting: Setting) {
    const { canvas, service, stage, place, id, status } = setting;
    this.id = id;
    this.#setting = setting;
    this.#picture = new Picture(stage, service, place.bounds, atRest(status), setting.orbit);
    this.#overlay = new Overlay(canvas, place, (mode) => this.setMode(mode, { force: true }).catch(ignore), {
      find: (q, signal) => service.get(`api/search?${new URLSearchParams({ q })}`, signal),
      go: (result) => this.#lookAt(result),
    });
    this.#overlay.showKind(null);
    this.#pointer = new Pointer(canvas, () => this.#picture.camera);
    this.#keyboard = new Keyboard(canvas, {
      onControls: (controls) => this.vehicleStatus().kind && this.#stream.send(controls),
      onCommand: (command) =>
        command === "help" ? this.#overlay.toggleHelp() : this.recover().catch(ignore),
    });
    this.#stream = new Stream(service.url(`api/views/${id}/stream`), {
      onState: (state) => this.#receive(state),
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
    return this.#change("mode", orbit, () => {
      const { camera, subject } = this.#picture;
      if (!(camera instanceof OrbitCamera)) return { mode, vehicle, ...rest };
      const hasPosition = rest.latitude !== undefined || rest.longitude !== undefined;
      const position = hasPosition ? {} : { latitude: subject.latitude, longitude: subject.longitude };
      return { mode, vehicle, heading: camera.heading, ...rest, ...position };
    });
  }

  /** Start afresh near here: in the nearest lane, on open water, or in the air. */
  recover(): Promise<Status> {
    return this.#change("recover", {}, () => ({}));
  }

  /** Resolves once every tile that the camera needs has come or failed. */
  whenLoaded(): Promise<void> {
    return new Promise((resolve) => this.#whenLoaded.push(resolve));
  }

  /** Draw now, and say what that took. Only a view mounted with `render: "demand"` needs it. */
  render(): { drawCalls: number; triangles: number } {
    this.#update();
    this.#setting.stage.draw();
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
    service.fetch(`api/views/${this.id}`, { method: "DELETE", keepalive: true }).catch(ignore);
  }

  #lookAt({ latitude, longitude, span = 0 }: SearchResult): void {
    const distance = Math.min(Math.max(span, NEAREST_RESULT), FARTHEST_RESULT);
    this.setMode("orbit", { latitude, longitude, distance, force: true }).catch(ignore);
  }

  /** Changes go one at a time, so that the last one asked for is the one that holds. */
  #change(route: string, orbit: OrbitSettings, body: () => object): Promise<Status> {
    const change = this.#changes.then(async () => {
      const status = await this.#setting.service.post<Status>(`api/views/${this.id}/${route}`, body());
      this.#overlay.showMessage("");
      // The stream may have brought the new vehicle already.
      if (!status.id || status.id !== this.vehicleStatus().id) this.#cutTo(atRest(status), orbit);
      const type = this.#typeOf(status);
      if (type) await this.#picture.models.load(type);
      return status;
    });
    this.#changes = change.catch((error: Error) => this.#overlay.showMessage(error.message));
    return change;
  }

  #receive(state: State): void {
    const shown = this.vehicleStatus();
    // A state of the old vehicle can still be on its way when the reply to a change has come.
    if (state.status.id === shown.id) this.#picture.receive(state);
    else if (state.status.time > shown.time) this.#cutTo(state, ORBIT_AFTER_A_RIDE);
  }

  #cutTo(state: State, orbit: OrbitSettings): void {
    const type = this.#typeOf(state.status);
    this.#picture.cutTo(state, type, orbit);
    this.#overlay.showKind(state.status.kind);
    this.#keyboard.adopt(state.status);
    if (type)
      this.#picture.models.load(type).catch((error: Error) => this.#overlay.showMessage(error.message));
  }

  #typeOf(status: Status): VehicleType | undefined {
    return this.#setting.types.find((type) => type.id === status.type);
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
    if (picture.camera instanceof OrbitCamera) {
      const { ahead, right, turn } = this.#keyboard.heldControls();
      const reach = KEY_DRAG * Math.min(elapsed, 1);
      picture.camera.drag(-Number(right) * reach, Number(ahead) * reach, false);
      picture.camera.drag(Number(turn) * reach, 0, true);
    }
    picture.update(elapsed, this.#setting.canvas.clientHeight);
    const { arrivals, pending, failure } = picture.scenery.tileset;
    overlay.fitCanvas();
    overlay.showProgress(arrivals, pending, failure);
    overlay.showPosition(picture.subject);
    overlay.hud.update(this.vehicleStatus());
    if (!pending) for (const resolve of this.#whenLoaded.splice(0)) resolve();
  }

  /** Ctrl lowers the power and W the nose, and together they would close the tab. */
  #guardFlight(event: BeforeUnloadEvent): void {
    const { kind, grounded } = this.vehicleStatus();
    if (kind === "aircraft" && !grounded) event.preventDefault();
  }
}

function atRest(status: Status): State {
  return { status, velocity: [0, 0, 0], parts: {}, waves: [] };
}

/** For failures that the overlay has shown already, or that nobody is left to see. */
function ignore(): void {}
