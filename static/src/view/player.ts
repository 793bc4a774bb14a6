import type { CameraOptions, Connection, FlightOptions, ModeOptions, OrbitSettings } from "../api/view";
import { checkOrbit, OrbitCamera } from "../cameras/orbit";
import { checkChoice, checkNumber, given } from "../core/checks";
import { earthPoint } from "../core/ellipsoid";
import { kindOf, restartOf, vehicleOf } from "../kinds/registry";
import type { SceneView } from "../scene/scene-view";
import type { Service } from "../service/service";
import { Stream } from "../service/stream";
import type {
  Controls,
  Itinerary,
  Mode,
  Post,
  RaceStatus,
  Roster,
  State,
  Status,
  Tape,
} from "../service/types";
import type { Events } from "./events";

type ModeRequest = Post<"/api/views/{view_id}/mode">;

const ORBIT_AFTER_A_RIDE = { distance: 400, elevation: 0.33 };
// In metres. An orbit this near the ground tells the service when it has strayed this far, so traffic follows it.
const [SEES_TRAFFIC, STRAY] = [2500, 200];
const LONGEST_FLIGHT = 600;
// In metres. An orbit this near to where a vehicle was left is still looking at it.
const IN_SIGHT = 100;

export interface PlayerListener {
  /** The picture has started afresh. */
  onCut(): void;
  /** The view has jumped to a saved state. */
  onLoad(): void;
  onState(): void;
  onWorld(roster: Roster): void;
  onRace(race: RaceStatus | null): void;
  /** The service may hold other controls than the hands do. */
  onHandOver(): void;
  /** A change has been made, or refused with an error. */
  onOutcome(error?: Error): void;
}

/** The player's side of the service's view: it asks for changes, and keeps the picture in step with them. */
export class Player {
  isPaused = false;
  tape: Tape = null;
  /** The vehicle that was left for the present orbit. */
  left: Status | undefined;
  private readonly stream: Stream;
  private readonly idlers: ((status: Status) => void)[] = [];
  private changes: Promise<unknown> = Promise.resolve();
  private queued = 0;
  /** While a mode is asked for, a state from another seat waits for the reply, which says how to cut to it. */
  private withheld: { state?: State } | undefined;
  /** How to get back to where an arcade flight was begun from. */
  private wayBack: [Mode, ModeOptions] = ["orbit", {}];
  private connection: Connection | undefined;
  private toldOf = "";
  /** Whether the next state is the first over a new connection. */
  private isReconnecting = true;

  constructor(
    private readonly id: string,
    private readonly routes: Service,
    private readonly scene: SceneView,
    private readonly events: Events,
    private readonly listener: PlayerListener,
    /** How often the world has been restored, if that is known. */
    private cuts: number | undefined,
  ) {
    this.stream = new Stream(routes.socketUrl("stream"), {
      onState: (state) => this.receive(state),
      onCrowd: (crowd) => scene.receiveCrowd(crowd),
      onWorld: (roster) => listener.onWorld(roster),
      onRace: (race) => listener.onRace(race),
      onConnection: (connection) => this.connect(connection),
    });
  }

  get status(): Status {
    return this.scene.state.status;
  }

  /** Whether a change is under way. */
  get isBusy(): boolean {
    return this.queued > 0;
  }

  steer(controls: Controls): void {
    this.stream.send(controls);
  }

  async setMode(mode: Mode, options: ModeOptions = {}): Promise<Status> {
    const { vehicle: named, aircraft, distance, elevation, ...rest } = options;
    checkOrbit(options);
    const vehicle = [named, aircraft].find((choice) => typeof choice === "string");
    const body = (): ModeRequest => {
      const { camera } = this.scene;
      if (!(camera instanceof OrbitCamera) || rest.stamp || rest.near) return { mode, vehicle, ...rest };
      const { latitude, longitude, heading } = camera.destination;
      const hasPosition = rest.latitude !== undefined || rest.longitude !== undefined;
      // Without a position, the service gives back the vehicle that was left.
      const { left } = this;
      const isByIt = left && earthPoint(camera.destination).distanceTo(earthPoint(left)) < IN_SIGHT;
      const here = hasPosition || (isByIt && kindOf(left).mode === mode) ? {} : { latitude, longitude };
      return { mode, vehicle, heading, ...here, ...given(rest) };
    };
    return this.change("mode", body, (state) => {
      this.cutTo(state, given({ distance, elevation }));
    });
  }

  /** Orbit about another player. */
  follow(near: string): Promise<Status> {
    const body = (): ModeRequest => ({ mode: "orbit", near, follow: true, force: true });
    return this.change("mode", body, (state) => this.cutTo({ ...state, following: near }));
  }

  async jumpTo(options: CameraOptions): Promise<void> {
    await this.flyTo({ ...options, duration: 0 });
  }

  async flyTo(options: FlightOptions = {}): Promise<boolean> {
    return (await this.startFlight(options)).arrival;
  }

  /** Resolves as soon as the service has agreed. */
  async startFlight({
    duration,
    latitude,
    longitude,
    ...settings
  }: FlightOptions): Promise<{ arrival: Promise<boolean> }> {
    checkOrbit(settings);
    if (duration !== undefined) checkNumber("duration", duration, 0, LONGEST_FLIGHT);
    const { scene } = this;
    const destination = () => (scene.camera instanceof OrbitCamera ? scene.camera.destination : undefined);
    const body = (): ModeRequest => {
      const here =
        latitude === undefined && longitude === undefined ? destination() : { latitude, longitude };
      const heading = settings.heading ?? (destination() ?? scene.orbitPose).heading;
      return { mode: "orbit", latitude: here?.latitude, longitude: here?.longitude, heading, force: true };
    };
    let arrival = Promise.resolve(true);
    await this.change("mode", body, (state) => {
      const [start, { distance, elevation }] = [scene.orbitPose, { ...destination(), ...given(settings) }];
      this.cutTo(state, given({ distance, elevation }));
      if (duration === 0 || matchMedia("(prefers-reduced-motion)").matches) return;
      if (scene.camera instanceof OrbitCamera) arrival = scene.camera.flyFrom(start, duration);
    });
    return { arrival };
  }

  recover(): Promise<Status> {
    return this.change("recover", undefined, (state) => this.cutTo(state));
  }

  endFlight(): Promise<Status> {
    return this.setMode(this.wayBack[0], { ...this.wayBack[1], force: true });
  }

  async setPaused(paused: boolean): Promise<void> {
    checkChoice("paused", paused, [true, false]);
    await this.enqueue(async () => {
      await this.routes.send("PATCH", `../${this.id}`, { paused });
      this.pause(paused);
    });
  }

  /** Tell the service where an orbit's camera is, so that a save holds it. */
  async noteOrbit(): Promise<void> {
    await this.enqueue(async () => {
      const { camera, state } = this.scene;
      if (!(camera instanceof OrbitCamera) || state.following || this.tape === "replaying") return;
      const { latitude, longitude, heading, distance, elevation } = camera.destination;
      const body: ModeRequest = {
        mode: "orbit",
        latitude,
        longitude,
        heading,
        orbit: { distance, elevation },
      };
      // A refusal, as in a gap of the data, is nothing that the user asked for.
      await this.routes.send("POST", "mode", body).catch(() => {});
    });
  }

  /** For a page in the back/forward cache. Returns what wakes it. A player who is away comes back by the stream. */
  sleep(how: "pause" | "away" | "disconnect"): () => void {
    const wasPaused = this.isPaused;
    this.stream.suspend();
    this.isReconnecting = true;
    if (how === "away") this.routes.send("PATCH", `../${this.id}`, { away: true }, true).catch(() => {});
    if (how !== "pause") return () => {};
    const pausing = this.routes.send("PATCH", `../${this.id}`, { paused: true }, true).catch(() => {});
    return () => pausing.then(() => this.setPaused(wasPaused)).catch(() => {});
  }

  /** `cut` starts the picture afresh. Without it, that is done only for another seat. */
  change(route: string, body = (): object => ({}), cut?: (state: State) => void): Promise<Status> {
    return this.enqueue(async () => {
      const withheld: { state?: State } = {};
      this.withheld = route === "mode" ? withheld : undefined;
      try {
        const status = await this.routes.send<Status>("POST", route, body());
        this.listener.onOutcome();
        const shown = withheld.state ?? this.scene.state;
        // The stream may have brought this change already, and later ones.
        const isKnown = status.time < shown.status.time;
        const state = isKnown
          ? shown
          : isSameSeat(status, shown.status) && this.isPaused
            ? { ...shown, status }
            : atRest(status);
        if (cut) cut(state);
        else if (!isSameSeat(state.status, this.status)) this.cutTo(state);
        else this.scene.receive({ ...shown, status: state.status });
        this.withheld = undefined;
        await this.scene.loadModels();
        return status;
      } finally {
        this.withheld = undefined;
      }
    });
  }

  /** Engages the autopilot, or without an itinerary switches it off. */
  setAutopilot(itinerary?: Itinerary): Promise<Status> {
    return this.enqueue(async () => {
      const status = await this.routes.send<Status>(
        itinerary ? "PUT" : "DELETE",
        "autopilot",
        itinerary ?? {},
      );
      this.listener.onOutcome();
      const shown = this.scene.state;
      if (isSameSeat(status, shown.status) && status.time >= shown.status.time)
        this.scene.receive({ ...shown, status: { ...shown.status, autopilot: status.autopilot } });
      return status;
    });
  }

  /** The first status at which the player has no goal. */
  whenIdle(): Promise<Status> {
    return new Promise((resolve) => this.idlers.push(resolve));
  }

  /** Call each frame. */
  update(): void {
    const { scene } = this;
    const { camera } = scene;
    scene.delay = this.stream.roundTrip / 2;
    if (!(camera instanceof OrbitCamera) || camera.isMoving || this.queued || this.connection !== "open")
      return;
    const { latitude, longitude, distance } = camera.orbitPose;
    const spot = `${latitude.toFixed(3)} ${longitude.toFixed(3)}`;
    if (this.tape === "replaying" || scene.state.following) return;
    if (distance > SEES_TRAFFIC || spot === this.toldOf || scene.scenery.tileset.pending) return;
    this.toldOf = spot;
    if (earthPoint(camera.focus).distanceTo(earthPoint(this.status)) >= STRAY) this.noteOrbit();
  }

  dispose(): void {
    this.stream.dispose();
    for (const resolve of this.idlers) resolve(this.status);
  }

  /** One at a time, so that the last change asked for is the one that holds. */
  private enqueue<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.changes.then(task);
    this.queued++;
    this.changes = result.catch(this.listener.onOutcome).finally(() => this.queued--);
    return result;
  }

  private receive(state: State): void {
    const [shown, { status }] = [this.status, state];
    const { cuts = 0, tape = null, paused: isPaused = false } = state;
    const isHandedOver = tape !== "replaying" && (cuts !== this.cuts || this.tape === "replaying");
    if (tape !== this.tape) {
      this.tape = tape;
      this.events.emit("tape", tape);
    }
    // A service that has restarted goes on from a little earlier, and counts its cuts from 0.
    const isSetBack = this.isReconnecting && this.connection && status.time < shown.time;
    this.isReconnecting = false;
    if (cuts !== this.cuts || isSetBack) {
      const isRestored = cuts > (this.cuts ?? cuts);
      this.cuts = cuts;
      if (isRestored || !isSameSeat(status, shown)) this.cutTo(state, state.orbit ?? {});
      else this.scene.restart(state);
      this.pause(isPaused);
      this.listener.onLoad();
      if (isHandedOver) this.listener.onHandOver();
      this.events.emit("status", status);
      return;
    }
    if (isHandedOver) this.listener.onHandOver();
    // A state from before a change can still be on its way when the reply to the change has come.
    if (status.time < shown.time || (status.time === shown.time && !isPaused)) return;
    if (isSameSeat(status, shown)) this.scene.receive(state);
    else if (this.withheld) this.withheld.state = state;
    else this.cutTo(state);
    // Likewise one from before a pause, or its end.
    if (!this.queued) this.pause(isPaused);
    if (this.status !== status) return;
    this.listener.onState();
    if (status.problem && status.problem !== shown.problem)
      this.listener.onOutcome(new Error(status.problem));
    if ((status.behaviour?.kind ?? "idle") === "idle")
      for (const resolve of this.idlers.splice(0)) resolve(status);
    this.events.emit("status", status);
  }

  private connect(connection: Connection): void {
    const before = this.connection;
    this.connection = connection;
    this.isReconnecting = connection !== "open";
    if (connection === "open") this.listener.onHandOver();
    if (before || connection !== "open") this.events.emit("connection", connection);
  }

  private pause(isPaused: boolean): void {
    if (isPaused === this.isPaused) return;
    this.isPaused = isPaused;
    this.scene.setPaused(isPaused);
    this.events.emit("pause", isPaused);
  }

  private cutTo(state: State, orbit: OrbitSettings = {}): void {
    const [{ scene }, before, { status }] = [this, this.status, state];
    if (!scene.type?.arcade) this.wayBack = this.wayHere();
    if (before.kind) this.left = before.seat ? before : undefined;
    scene.cutTo(state, { ...ORBIT_AFTER_A_RIDE, ...orbit });
    scene.loadModels().catch(this.listener.onOutcome);
    this.listener.onCut();
    if (!isSameSeat(status, before))
      this.events.emit("mode", { mode: kindOf(status).mode, vehicle: vehicleOf(status) ?? null });
  }

  private wayHere(): [Mode, ModeOptions] {
    const [{ camera }, { status }] = [this.scene, this];
    if (camera instanceof OrbitCamera) {
      const { altitude: _, ...orbit } = camera.destination;
      return ["orbit", { ...orbit, elevation: Math.max(orbit.elevation, 0) }];
    }
    return [kindOf(status).mode, restartOf(status)];
  }
}

export function atRest(status: Status): State {
  return { status, velocity: [0, 0, 0], parts: {}, waves: [] };
}

function isSameSeat(a: Status, b: Status): boolean {
  return a.id === b.id && a.seat === b.seat;
}
