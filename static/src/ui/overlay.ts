import { element } from "../core/dom";
import type { Box } from "../map/viewport";
import type { Place } from "../service/types";
import { Alignment } from "./alignment";
import dialogs from "./styles/dialogs.css";
import hud from "./styles/hud.css";
import layout from "./styles/layout.css";
import map from "./styles/map.css";
import overlay from "./styles/overlay.css";
import search from "./styles/search.css";
import stamps from "./styles/stamps.css";
import touch from "./styles/touch.css";

const OSM_COPYRIGHT = "https://www.openstreetmap.org/copyright";
// Nothing reports that a canvas has been moved, as it does a new size, so its place is checked this often.
const FIT_MILLISECONDS = 400;
// The panels that stay long enough for names to make way.
const LASTING =
  ".search, header > *, nav, .picker, .toolbar, .palette, .minimap, .hud, .road > *, .paused, .directions, .company, .race, .touch > *, footer";

/** The box over the canvas that holds all else. It has a shadow root, so no style passes in or out. */
export class Overlay {
  /** Its classes tell the styles which device is in use, and whether the panels are hidden. */
  readonly frame = element("div", { class: "frame" });
  readonly credits: HTMLElement;
  private readonly host = element("div", { class: "earth-view-overlay" });
  private readonly observer = new ResizeObserver(() => this.fit());
  private readonly timer = setInterval(() => this.fit(), FIT_MILLISECONDS);
  private readonly alignment: Alignment;
  private layout = "";

  constructor(
    private readonly canvas: HTMLCanvasElement,
    place: Place,
    private readonly signal: AbortSignal,
    private readonly onLayout: (width: number, height: number, covered: Box[]) => void,
  ) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync([overlay, hud, search, dialogs, stamps, map, touch, layout].join("\n"));
    const root = this.host.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.frame);
    this.credits = element("footer", {}, ...place.attribution.map(credit));
    // A click on a panel gives the keys to the canvas, unless it is on a field that needs them.
    this.host.onmousedown = (event) => {
      const target = event.composedPath()[0] as Element;
      if (target.closest("select, input")) return;
      event.preventDefault();
      if (!target.closest("form")) this.focusCanvas();
    };
    // So does a choice that was made with the mouse.
    this.frame.onchange = ({ target }) =>
      (target as Element).matches(":is(select, [type=range]):hover") && this.focusCanvas();
    this.ringOnTab();
    canvas.after(this.host);
    this.alignment = new Alignment(canvas, this.host);
    // For a sticky canvas.
    addEventListener("scroll", () => this.alignment.update(), { signal, capture: true });
    this.observer.observe(canvas);
    this.fit();
  }

  focusCanvas(): void {
    this.canvas.focus({ preventScroll: true });
  }

  dispose(): void {
    this.observer.disconnect();
    clearInterval(this.timer);
    // Chromium's autofill holds on to a field, and thus the whole view, until it sees it leave its own root.
    this.frame.replaceChildren();
    this.host.remove();
    this.alignment.dispose();
  }

  fit(): void {
    this.alignment.update();
    const { clientWidth, clientHeight } = this.canvas;
    this.frame.classList.toggle("small", clientWidth < 700 || clientHeight < 420);
    const { x, y, width: shownWidth } = this.frame.getBoundingClientRect();
    const unscaled = (pixels: number) => Math.round((pixels * clientWidth) / shownWidth);
    const covered = [...this.frame.querySelectorAll(LASTING)]
      .map((panel) => panel.getBoundingClientRect())
      .filter(({ width }) => width)
      .map(({ left, top, right, bottom }) => [left - x, top - y, right - x, bottom - y].map(unscaled) as Box);
    const layout = `${clientWidth} ${clientHeight} ${covered}`;
    if (layout !== this.layout) this.onLayout(clientWidth, clientHeight, covered);
    this.layout = layout;
  }

  /** `:focus-visible` would ring the picture for as long as keys steer, so the ring lasts only until then. */
  private ringOnTab(): void {
    const { signal } = this;
    const ring = (event: Event) =>
      this.frame.classList.toggle(
        "focused",
        event.type === "keyup" && (event as KeyboardEvent).key === "Tab",
      );
    for (const type of ["keyup", "blur", "pointerdown"]) this.canvas.addEventListener(type, ring, { signal });
  }
}

function credit(text: string): HTMLElement {
  const link = { href: OSM_COPYRIGHT, target: "_blank", rel: "noopener" };
  return text.includes("OpenStreetMap") ? element("a", link, text) : element("span", {}, text);
}
