import { MathUtils } from "three";
import { bindingsOf } from "../input/bindings";
import type { Connection } from "../service/stream";
import type { BodyType, ConditionsChange, Kind, Mode, Place, Position, Status } from "../service/types";
import type { StampEditor } from "../stamps/editor";
import { ConditionsPanel } from "./conditions";
import { element, setText } from "./dom";
import { Hud } from "./hud";
import hudStyle from "./hud.css";
import style from "./overlay.css";
import { SearchBox, type SearchListener } from "./search";
import searchStyle from "./search.css";
import settingsStyle from "./settings.css";
import stampStyle from "./stamps.css";
import { TrafficButton } from "./traffic";

const MODES: [Mode, Kind | null, string][] = [
  ["orbit", null, "Orbit"],
  ["walk", "walker", "Walk"],
  ["drive", "car", "Drive"],
  ["fly", "aircraft", "Fly"],
  ["boat", "boat", "Boat"],
];
const CONNECTION_NOTES = {
  open: "",
  lost: "The connection to the service is lost. Trying again…",
  closed: "The service has closed this view. Reload the page.",
};
const MESSAGE_MILLISECONDS = 8000;
const NOTICE_MILLISECONDS = 60_000;
const OSM_COPYRIGHT = "https://www.openstreetmap.org/copyright";

export interface OverlayListener extends SearchListener {
  /** With a vehicle, it is the one on the practice airfield. */
  onMode(mode: Mode, vehicle?: string): Promise<unknown>;
  onVehicle(type: BodyType): void;
  onConditions(change: ConditionsChange): void;
  onDensity(density: number): void;
  onPrompt(): void;
  onSwap(): void;
}

/** Everything that is drawn over the canvas. It has a shadow root, so no style passes in or out. */
export class Overlay {
  readonly hud = new Hud();
  readonly traffic: TrafficButton;
  /** Where the second feed is drawn. */
  readonly inset = element("div", { class: "inset", hidden: "" });
  readonly conditions: ConditionsPanel;
  private readonly picker = element("select", { class: "panel", "aria-label": "Vehicle" });
  private readonly host = element("div", { class: "earth-view-overlay" });
  private readonly buttons = new Map<Kind | null, HTMLButtonElement>();
  private readonly position = element("p");
  private readonly keys = element("dl");
  private readonly help = element(
    "details",
    { class: "help panel" },
    element("summary", {}, "Keys"),
    this.keys,
  );
  private readonly message = element("div", { class: "message panel", role: "alert", hidden: "" });
  private readonly connection = element("div", { class: "message panel", role: "alert", hidden: "" });
  private readonly progressBar = element("progress", { "aria-label": "Terrain loaded" });
  private readonly progressText = element("span");
  private readonly progress = element("div", { class: "loading panel" }, this.progressText, this.progressBar);
  private readonly search: SearchBox;
  private arrivalsAtRest = 0;
  private messageTimer = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    place: Place,
    private readonly types: BodyType[],
    private readonly editor: StampEditor,
    listener: OverlayListener,
  ) {
    this.search = new SearchBox(canvas, listener);
    this.traffic = new TrafficButton(listener.onDensity);
    this.conditions = new ConditionsPanel(listener.onConditions);
    this.picker.onchange = () => {
      canvas.focus({ preventScroll: true });
      listener.onVehicle(types.find(({ id }) => id === this.picker.value) as BodyType);
    };
    const settings = element("div", { class: "settings" }, this.picker, this.conditions.panel, editor.panel);
    this.inset.append(
      Object.assign(element("button", { type: "button" }, "Swap feeds"), { onclick: listener.onSwap }),
    );
    // Someone who uses the mouse wants the keys back at once.
    settings.onchange = (event) =>
      (event.target as Element).matches(":hover") && canvas.focus({ preventScroll: true });
    this.hud.prompt.onclick = listener.onPrompt;
    const modeButton = (label: string, mode: Mode, vehicle?: string) => {
      const button = element("button", { type: "button" }, label);
      button.onclick = () => {
        canvas.focus({ preventScroll: true });
        button.ariaBusy = "true";
        listener.onMode(mode, vehicle).finally(() => button.removeAttribute("aria-busy"));
      };
      return button;
    };
    for (const [mode, kind, label] of MODES) this.buttons.set(kind, modeButton(label, mode));
    const about = { className: "airfield", title: "Parked on a practice airfield, which is raised here" };
    const airfield = types.flatMap(({ id, airfieldLabel }) =>
      airfieldLabel ? [Object.assign(modeButton(airfieldLabel, "fly", id), about)] : [],
    );
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(style + hudStyle + searchStyle + settingsStyle + stampStyle);
    const root = this.host.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(
      element(
        "header",
        { class: "panel" },
        element("h1", {}, place.name),
        this.position,
        this.traffic.button,
      ),
      element("nav", { class: "panel", "aria-label": "Mode" }, ...this.buttons.values(), ...airfield),
      this.search.form,
      this.progress,
      settings,
      this.inset,
      editor.menu,
      element("div", { class: "notices" }, this.connection, this.message, this.hud.warning),
      this.help,
      this.hud.dashboard,
      element("footer", {}, ...place.attribution.map(credit)),
    );
    // A click on a panel leaves the keys with the canvas.
    this.host.onmousedown = (event) => {
      if (!(event.composedPath()[0] as Element).closest("select, input")) event.preventDefault();
    };
    this.help.open = canvas.clientWidth >= 900;
    canvas.after(this.host);
    if (place.notice) this.showMessage(place.notice, NOTICE_MILLISECONDS);
    this.fitCanvas();
  }

  fitCanvas(): void {
    const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = this.canvas;
    const box = `left: ${offsetLeft}px; top: ${offsetTop}px; width: ${offsetWidth}px; height: ${offsetHeight}px;`;
    if (this.host.style.cssText !== box) this.host.style.cssText = box;
  }

  showRole(status: Status, type: BodyType | undefined): void {
    for (const [own, button] of this.buttons) button.ariaPressed = String(own === status.kind);
    const choices = this.types.filter(({ kind }) => kind === status.kind);
    this.picker.replaceChildren(
      ...choices.map(({ id, label }) => new Option(label, id, false, id === status.type)),
    );
    this.inset.hidden = !type?.arcade;
    this.editor.isEnabled = !status.kind;
    this.picker.hidden = !choices.length;
    this.keys.replaceChildren(
      ...bindingsOf(status, type).flatMap(({ help: [keys, action] }) => [
        element("dt", {}, ...keys.split(" ").map((key) => element("kbd", {}, key))),
        element("dd", {}, action),
      ]),
    );
  }

  showPosition({ latitude, longitude }: Position): void {
    setText(this.position, `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`);
  }

  showProgress(arrivals: number, pending: number, failure: string | undefined): void {
    if (!pending) this.arrivalsAtRest = arrivals;
    const done = arrivals - this.arrivalsAtRest;
    this.progress.hidden = !pending && !failure;
    this.progressBar.value = MathUtils.clamp(done / (done + pending) || 0, 0.03, 1);
    setText(this.progressText, failure ? `Some terrain is missing: ${failure}` : "Loading terrain");
  }

  showConnection(connection: Connection): void {
    setText(this.connection, CONNECTION_NOTES[connection]);
  }

  showMessage(text: string, milliseconds = MESSAGE_MILLISECONDS): void {
    clearTimeout(this.messageTimer);
    setText(this.message, text);
    this.messageTimer = setTimeout(() => setText(this.message, ""), milliseconds);
  }

  toggleHelp(): void {
    this.help.open = !this.help.open;
  }

  dispose(): void {
    clearTimeout(this.messageTimer);
    this.search.dispose();
    this.host.remove();
  }
}

function credit(text: string): HTMLElement {
  const link = { href: OSM_COPYRIGHT, target: "_blank", rel: "noopener" };
  return text.includes("OpenStreetMap") ? element("a", link, text) : element("span", {}, text);
}
