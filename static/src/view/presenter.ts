import { Vector2 } from "three";
import type { Connection, ModeOptions, Saves, Stamps, Traffic, Vehicles } from "../api/view";
import { Input } from "../input/input";
import type { Command } from "../kinds/bindings";
import { kindOf, restartOf } from "../kinds/registry";
import { Annotations } from "../map/annotations";
import type { PickResult, SceneView } from "../scene/scene-view";
import type { Conditions, ConditionsChange, Health, Mode, Position, SearchResult } from "../service/types";
import { Panels } from "../ui/panels";
import { describe } from "../ui/search";
import { StampEditor } from "../ui/stamp-editor";
import type { ViewContext } from "./context";
import type { Events } from "./events";
import { Guidance } from "./guidance";
import { describeModeChange } from "./mode-change";
import type { Player } from "./player";
import type { Preferences } from "./preferences";
import { Racing } from "./racing";
import { Sharing } from "./sharing";

// In metres. A search result is seen whole, but with its surroundings and from within the haze.
const [NEAREST_RESULT, FARTHEST_RESULT] = [600, 12_000];
// In radians: from high enough to see it over its neighbours.
const RESULT_ELEVATION = 0.45;
// Figures that change faster than this cannot be read.
const HEALTH_MILLISECONDS = 1000;
const READING_MILLISECONDS = 100;
const NOTICE_MILLISECONDS = 60_000;
const CONNECTION_NOTES: Record<Connection, string> = {
  open: "",
  lost: "The connection to the service is lost. Trying again…",
  closed: "The service has closed this view. Reload the page.",
};
const GRAPHICS_NOTE =
  "The browser has reset its graphics. If the picture does not come back, reload the page.";

/** What the user's acts are passed on to. */
export interface ViewParts {
  scene: SceneView;
  player: Player;
  preferences: Preferences;
  events: Events;
  saves: Saves;
  stamps: Stamps;
  vehicles: Vehicles;
  traffic: Traffic;
  setConditions(change: ConditionsChange): Promise<Conditions>;
  onDoor(): Promise<unknown>;
  fireMissile(): Promise<unknown>;
}

/** The user's side of a view: it turns clicks and keys into changes, and shows what comes of them. */
export class Presenter {
  readonly panels: Panels;
  readonly annotations: Annotations;
  readonly input: Input;
  readonly guidance: Guidance;
  readonly sharing: Sharing;
  readonly racing: Racing;
  private readonly editor: StampEditor;
  private hadMenu = false;
  private hadFocus = false;
  private isPreparing = false;
  private readAt = 0;

  constructor(
    private readonly context: ViewContext,
    private readonly parts: ViewParts,
  ) {
    const { canvas, service, stage, place, world } = context;
    const { scene, player, preferences, events } = parts;
    const { signal } = context.lifetime;
    const types = [...world.types.values()].filter((type) => type !== world.person);
    this.annotations = new Annotations(stage, service, scene, place.hasSea, {
      onMarker: (marker) => events.emit("marker", marker),
      onMapClick: (position, click) => this.clickMap(position, click),
    });
    const { viewport, labels, markers, minimap } = this.annotations;
    this.panels = new Panels(canvas, place, types, signal, {
      find: (q, search) => {
        const near = { lat: String(player.status.latitude), lon: String(player.status.longitude) };
        return service.get(`api/search?${new URLSearchParams({ q, ...near })}`, search);
      },
      go: (result) => this.lookAt(result),
      onGoal: (goal) => this.showWayTo(goal, goal.name),
      mayRace: () => this.racing.isOffered,
      onRace: (point) => this.racing.pickAt(point),
      onMode: (mode, options) => this.enter(mode, options),
      onVehicle: (vehicle) => this.changeVehicle(vehicle),
      onSettings: ({ time, ...changes }) =>
        time === undefined ? preferences.change(changes) : this.sharing.setTime(time),
      onDensity: (density) => parts.traffic.set({ density }).catch(this.report),
      onConditions: (change) => parts.setConditions(change).catch(this.report),
      saves: parts.saves,
      onSaving: this.report,
      onPause: () => this.runCommand("pause"),
      onMute: () => this.runCommand("mute"),
      onPrompt: () => this.runCommand("door"),
      onSwap: () => this.runCommand("swap"),
      onLayout: (width, height, covered) => viewport.lay(width, height, covered),
    });
    const { panels } = this;
    this.editor = new StampEditor(types, parts.stamps, panels.menu, {
      onFly: ({ id: stamp }) => this.enter("fly", { stamp }),
      onError: this.report,
      onDone: () => canvas.focus({ preventScroll: true }),
    });
    this.input = new Input(canvas, scene, signal, {
      onControls: (controls) => {
        player.steer(controls);
        if (Object.values(controls).some(Boolean)) panels.menu.close();
      },
      onCommand: (command) => this.runCommand(command),
      onClick: (x, y) => this.click(x, y),
      onDrag: () => panels.menu.close(),
      onChange: (bindings, device) => panels.showControls(bindings, device),
    });
    const hosted = { minimap: minimap.panel, palette: this.editor.panel, touch: this.input.touch.panel };
    panels.arrange({ layers: [labels.layer, markers.layer], ...hosted }, context.hasPanels);
    const { input, annotations, report } = this;
    this.guidance = new Guidance(context, {
      ...parts,
      input,
      annotations,
      report,
      notices: panels.notices.panel,
      racing: () => this.racing,
    });
    this.sharing = new Sharing(context, { ...parts, panels, annotations, report });
    this.racing = new Racing(
      context,
      { ...parts, annotations, report, notices: panels.notices.panel },
      this.guidance,
    );
    this.watchSolvers().catch(ignore);
    this.listen();
    this.showRole();
    this.showSettings();
    if (place.notice) panels.notices.showMessage(place.notice, NOTICE_MILLISECONDS);
  }

  /** Without an error, the last one is taken down. */
  readonly report = (error?: Error): void => {
    if (this.context.lifetime.signal.aborted) return;
    this.panels.notices.showMessage(error?.message ?? "");
    if (error) this.parts.events.emit("message", { text: error.message });
  };

  /** Whether all that is drawn over the place has caught up with the camera. */
  get isComplete(): boolean {
    return (
      this.annotations.isComplete &&
      this.guidance.isComplete &&
      this.sharing.isComplete &&
      this.racing.isComplete
    );
  }

  showRole(): void {
    const { state, type } = this.parts.scene;
    this.panels.showRole(state.status, type);
    this.editor.isEnabled = !state.status.kind;
    this.input.adopt();
    this.readAt = 0;
  }

  showSettings(): void {
    const settings = this.parts.preferences.current;
    this.parts.scene.sound.muted = settings.muted;
    this.panels.showSettings(settings, this.context.stage.hour);
    this.annotations.showSettings(settings);
  }

  /** At so many pixels from the canvas's top left. */
  pick(x: number, y: number): PickResult {
    const { clientWidth, clientHeight } = this.context.canvas;
    return this.parts.scene.pick(new Vector2((2 * x) / clientWidth - 1, 1 - (2 * y) / clientHeight));
  }

  /** Call after the picture is drawn, so that nothing reads the layout after this has written to the page. */
  update(elapsed: number): void {
    const { scene } = this.parts;
    this.annotations.update(elapsed);
    this.guidance.update(elapsed);
    this.sharing.update();
    this.racing.update(elapsed);
    if (performance.now() - this.readAt < READING_MILLISECONDS || !this.context.hasPanels) return;
    this.readAt = performance.now();
    const { arrivals, pending, failure } = scene.scenery.tileset;
    // Without a connection every tile fails, and that has been said.
    const note = (scene.isConnected && failure) || (this.isPreparing ? "Preparing the vehicles" : undefined);
    this.panels.notices.showProgress(arrivals, pending, note);
    this.panels.showReadings(scene.subject, scene.state.status, scene.type, this.sharing.riderInReach);
  }

  /** A service's very first start compiles them, and no mode but orbit starts until it has. */
  private async watchSolvers(): Promise<void> {
    try {
      while ((await this.context.service.get<Health>("api/health")).preparing) {
        this.isPreparing = true;
        await new Promise((resolve) => setTimeout(resolve, HEALTH_MILLISECONDS));
      }
    } finally {
      this.isPreparing = false;
    }
  }

  dispose(): void {
    for (const part of [this.guidance, this.racing, this.input, this.panels, this.annotations])
      part.dispose();
  }

  private listen(): void {
    const [{ canvas }, { events, scene }, signal] = [this.context, this.parts, this.context.lifetime.signal];
    const showFault = (subject: "connection" | "graphics", text: string) => {
      this.panels.notices.showFault(subject, text);
      if (text) events.emit("message", { text });
    };
    scene.models.onProblem = (message) => this.report(new Error(message));
    events.on("pause", (isPaused) => this.panels.showPaused(isPaused));
    events.on("tape", (tape) => this.panels.showTape(tape));
    events.on("connection", (connection) => {
      scene.isConnected = connection === "open";
      if (scene.isConnected) scene.refresh();
      // The event `left` then says why.
      const hasLeft = connection === "closed" && this.context.seat.world;
      showFault("connection", hasLeft ? "" : CONNECTION_NOTES[connection]);
    });
    events.on("left", ({ text }) => showFault("connection", text));
    canvas.addEventListener("webglcontextlost", () => showFault("graphics", GRAPHICS_NOTE), { signal });
    canvas.addEventListener("webglcontextrestored", () => showFault("graphics", ""), { signal });
    const notePress = () => {
      this.hadMenu = this.panels.menu.isOpen;
      this.hadFocus = canvas.matches(":focus");
    };
    canvas.addEventListener("pointerdown", notePress, { signal, capture: true });
    canvas.addEventListener("keydown", ({ key }) => key === "Escape" && this.editor.putToolDown(), {
      signal,
    });
  }

  private click(x: number, y: number): void {
    this.panels.menu.close();
    if (this.racing.takeClick(() => this.pick(x, y).surface)) return;
    if (this.parts.player.status.kind) {
      this.clickUnderWay(x, y);
      return;
    }
    const pick = this.pick(x, y);
    const { hasPanels } = this.context;
    if ((hasPanels && this.editor.click(pick, x, y)) || !pick.surface) return;
    // A click beside a menu only puts it away.
    if (hasPanels && !this.hadMenu) this.panels.offerModes(x, y, pick.surface);
    this.parts.events.emit("click", pick.surface);
  }

  /** A click that takes the focus, captures the mouse or puts a menu away does only that. */
  private clickUnderWay(x: number, y: number): void {
    if (!this.context.hasPanels || this.hadMenu || !this.hadFocus || this.input.capturesMouse) return;
    const { surface } = this.pick(x, y);
    if (surface) this.panels.offerDirections(x, y, surface);
  }

  private clickMap(position: Position, { clientX, clientY }: MouseEvent): void {
    if (this.racing.takeClick(() => position)) return;
    const [{ player }, { canvas }] = [this.parts, this.context];
    const { left, top, width } = canvas.getBoundingClientRect();
    const scale = canvas.clientWidth / width;
    if (player.status.kind)
      this.panels.offerDirections((clientX - left) * scale, (clientY - top) * scale, position);
    else player.flyTo(position).catch(ignore);
  }

  private showWayTo({ latitude, longitude }: Position, label?: string): void {
    this.guidance.directions.show({ latitude, longitude }, { label }).catch(ignore);
  }

  /** Someone who picks a mode means to go, so that ends a private pause. An orbit draws back from the vehicle. */
  private async enter(mode: Mode, options: ModeOptions = {}): Promise<void> {
    const { player, scene } = this.parts;
    const [before, { latitude, longitude }] = [player.status, { ...scene.subject, ...options }];
    try {
      if (mode === "orbit") await player.startFlight({});
      else await player.setMode(mode, { ...options, force: true });
      this.panels.notices.showInfo(describeModeChange(before, player.status, { latitude, longitude }));
      if (player.isPaused && mode !== "orbit" && !this.context.seat.world) await player.setPaused(false);
    } catch {
      // The player has reported it.
    }
  }

  /** On the ground, the new one stands where the old one did. */
  private changeVehicle(vehicle: string): Promise<void> {
    const { status } = this.parts.player;
    const { altitude, airborne } = restartOf(status);
    const isStanding = kindOf(status).medium === "land" || airborne === false;
    return this.enter(kindOf(status).mode, { vehicle, ...(isStanding ? { altitude, airborne } : {}) });
  }

  private async lookAt(result: SearchResult): Promise<void> {
    const { latitude, longitude, span } = result;
    const distance = Math.min(Math.max(span ?? 0, NEAREST_RESULT), FARTHEST_RESULT);
    this.panels.menu.close();
    await this.parts.player.startFlight({ latitude, longitude, distance, elevation: RESULT_ELEVATION });
    this.panels.notices.showInfo(describe(result));
  }

  private runCommand(command: Command): void {
    const { player, scene, preferences } = this.parts;
    const otherView = () => ({ view: player.status.view === "chase" ? "cockpit" : "chase" });
    const acts: Partial<Record<Command, () => unknown>> = {
      help: () => this.panels.toggleHelp(),
      search: () => this.panels.search.focus(),
      mute: () => preferences.change({ muted: !preferences.current.muted }),
      pause: () => {
        const { refusal } = this.sharing;
        if (refusal) this.panels.notices.showInfo(refusal);
        else player.setPaused(!player.isPaused).catch(ignore);
      },
      recover: () => player.recover().catch(ignore),
      view: () => player.change("view", otherView).catch(ignore),
      // A second press would ask to get out of what has been left already.
      door: () => player.isBusy || this.parts.onDoor().catch(ignore),
      end: () => player.endFlight().catch(ignore),
      missile: () => player.isPaused || this.parts.fireMissile().catch(this.report),
      autopilot: () => this.guidance.toggle(),
      swap: () => Object.assign(scene, { isSwapped: !scene.isSwapped }),
    };
    (acts[command] ?? (() => this.enter(command as Mode)))();
  }
}

/** For failures that have been shown already, or that nobody is left to see. */
export function ignore(): void {}
