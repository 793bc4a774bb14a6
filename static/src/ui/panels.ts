import type { ModeOptions, Settings } from "../api/view";
import { button, dialog, element, lock, setHidden, setText } from "../core/dom";
import type { Location } from "../core/ellipsoid";
import { heightText, type Units } from "../core/units";
import type { Binding, Device } from "../kinds/bindings";
import { kindOf } from "../kinds/registry";
import type { Box } from "../map/viewport";
import type { BodyType, Mode, Place, Position, Status, Tape } from "../service/types";
import { Help } from "./help";
import { Hud } from "./hud";
import { Menu, type MenuItem } from "./menu";
import { MODES, ModeBar } from "./modes";
import { Notices } from "./notices";
import { Overlay } from "./overlay";
import { SavingDialog, type SavingListener } from "./saving";
import { SearchBox, type SearchListener } from "./search";
import { SettingsDialog, type SettingsListener } from "./settings";
import { Toolbar, type ToolbarListener } from "./toolbar";

export interface PanelsListener extends SavingListener, SearchListener, SettingsListener, ToolbarListener {
  /** It never rejects. */
  onMode(mode: Mode, options?: ModeOptions): Promise<unknown>;
  /** Change to another type of the same mode. It never rejects. */
  onVehicle(type: string): Promise<unknown>;
  onGoal(goal: Position & { name?: string }): void;
  mayRace(): boolean;
  onRace(point: Position): void;
  onPrompt(): void;
  onSwap(): void;
  onLayout(width: number, height: number, covered: Box[]): void;
}

/** Elements whose owners are elsewhere. */
export interface HostedElements {
  layers: HTMLElement[];
  minimap: HTMLElement;
  palette: HTMLElement;
  touch: HTMLElement;
}

/** Everything that is written over the picture. */
export class Panels {
  readonly notices = new Notices();
  readonly menu = new Menu(() => this.overlay.focusCanvas());
  readonly settings: SettingsDialog;
  readonly search: SearchBox;
  /** Where the second feed is drawn. */
  readonly inset: HTMLElement;
  /** What fills it is fetched when it is first needed. */
  readonly players = dialog("players", "Invite");
  readonly toolbar: Toolbar;
  private readonly overlay: Overlay;
  private readonly hud = new Hud();
  private readonly help = new Help();
  private readonly saving: SavingDialog;
  private readonly modes: ModeBar;
  private readonly position = element("p");
  private device: Device = "keys";
  private units: Units = "mixed";

  constructor(
    canvas: HTMLCanvasElement,
    private readonly place: Place,
    types: BodyType[],
    signal: AbortSignal,
    private readonly listener: PanelsListener,
  ) {
    this.overlay = new Overlay(canvas, place, signal, listener.onLayout);
    this.search = new SearchBox(canvas, listener);
    this.settings = new SettingsDialog(listener);
    this.saving = new SavingDialog(place.name, listener);
    const dialogs = {
      players: this.players,
      save: this.saving.dialog,
      settings: this.settings.dialog,
      help: this.help.dialog,
    };
    this.toolbar = new Toolbar(dialogs, listener, () => this.menu.close());
    const onMode: PanelsListener["onMode"] = (mode, options) => {
      this.overlay.focusCanvas();
      return listener.onMode(mode, options);
    };
    this.modes = new ModeBar(types, onMode, (type) => {
      if (!this.modes.isBrowsing) this.overlay.focusCanvas();
      return listener.onVehicle(type);
    });
    this.modes.picker.addEventListener("keydown", (event) => {
      // A letter would choose the vehicle that starts with it, and is meant to steer.
      if (event.key.length !== 1 || event.key === " " || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.overlay.focusCanvas();
      canvas.dispatchEvent(new KeyboardEvent(event.type, event));
    });
    this.inset = element("div", { class: "inset", hidden: "" }, button({}, listener.onSwap, "Swap feeds"));
    this.hud.prompt.onclick = listener.onPrompt;
    const options = { signal, capture: true };
    for (const target of [canvas, this.overlay.frame] as HTMLElement[])
      target.addEventListener("keydown", (event) => this.escape(event), options);
    canvas.addEventListener("pointerdown", () => this.toolbar.toggle(undefined), options);
  }

  /** The order is that of the Tab key. */
  arrange({ layers, minimap, palette, touch }: HostedElements, areShown: boolean): void {
    const { overlay, notices, hud, help, modes } = this;
    notices.panel.append(hud.warning);
    hud.dashboard.prepend(help.hint);
    const panels = [
      this.menu.panel,
      this.search.form,
      element("header", {}, element("h1", {}, this.place.name), this.position),
      modes.bar,
      modes.picker,
      this.toolbar.bar,
      element(
        "div",
        { class: "side" },
        this.players,
        this.saving.dialog,
        this.settings.dialog,
        help.dialog,
        palette,
      ),
      notices.panel,
      notices.progress,
      minimap,
      hud.dashboard,
    ];
    overlay.frame.classList.toggle("bare", !areShown);
    overlay.frame.append(...layers, ...(areShown ? panels : []), this.inset, touch, overlay.credits);
    overlay.fit();
  }

  showRole(status: Status, type: BodyType | undefined): void {
    this.modes.show(status);
    this.menu.close();
    this.overlay.frame.dataset.mode = kindOf(status).mode;
    setHidden(this.inset, !type?.arcade);
  }

  showControls(bindings: Binding[], device: Device): void {
    this.device = this.overlay.frame.dataset.device = device;
    this.help.show(bindings, device);
  }

  showSettings(settings: Settings, hour: number): void {
    this.units = settings.units;
    this.settings.show(settings, hour);
    this.toolbar.showMuted(settings.muted);
  }

  showPaused(isPaused: boolean): void {
    this.toolbar.showPaused(isPaused);
    this.notices.showPaused(isPaused);
  }

  /** In a shared world. `refusal` says why what only its maker may do is disabled, and is empty for the maker. */
  showRights(refusal: string, hasSharedTime: boolean): void {
    lock([this.toolbar.pause], refusal);
    this.settings.lock(refusal, hasSharedTime);
    this.saving.lock(refusal);
  }

  showTape(tape: Tape): void {
    this.saving.showTape(tape);
    this.notices.showTape(tape);
  }

  /** Only what has changed is written. */
  showReadings(subject: Position, status: Status, type: BodyType | undefined, rider?: string): void {
    setText(this.position, coordinates(subject));
    this.hud.update(status, type, this.units, this.device, rider);
  }

  /** The menu for a click on the ground, at so many pixels from the canvas's top left. */
  offerModes(x: number, y: number, { latitude, longitude, altitude }: Location): void {
    const starts = MODES.slice(1).map(([mode, label]) => ({
      label: `${label} from here`,
      icon: mode,
      act: () => this.listener.onMode(mode, { latitude, longitude }),
    }));
    const note = `Elevation ${heightText(altitude, this.units)}`;
    const goal = { latitude, longitude };
    this.menu.open(
      x,
      y,
      coordinates(goal),
      [...starts, this.directionsTo(goal), ...this.race("from", goal)],
      note,
    );
  }

  /** The same for a player who is under way. */
  offerDirections(x: number, y: number, { latitude, longitude }: Position): void {
    const [goal, isOnFoot] = [{ latitude, longitude }, this.overlay.frame.dataset.mode === "walk"];
    this.menu.open(x, y, coordinates(goal), [
      this.directionsTo(goal),
      ...this.race(isOnFoot ? "from" : "to", goal),
    ]);
  }

  toggleHelp(): void {
    this.toolbar.toggle(this.help.dialog);
  }

  dispose(): void {
    for (const part of [this.search, this.help, this.notices, this.overlay]) part.dispose();
  }

  private directionsTo(goal: Position): MenuItem {
    return { label: "Directions to here", icon: "directions", act: () => this.listener.onGoal(goal) };
  }

  private race(way: "from" | "to", point: Position): MenuItem[] {
    const act = () => this.listener.onRace(point);
    return this.listener.mayRace() ? [{ label: `Race ${way} here`, icon: "flag", act }] : [];
  }

  /** It closes what is open, and then does nothing else, such as end a flight. */
  private escape(event: KeyboardEvent): void {
    if (event.key !== "Escape" || !(this.menu.isOpen || this.toolbar.hasOpenDialog)) return;
    event.stopImmediatePropagation();
    this.menu.close();
    this.toolbar.toggle(undefined);
    this.overlay.focusCanvas();
  }
}

function coordinates({ latitude, longitude }: Position): string {
  return `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;
}
