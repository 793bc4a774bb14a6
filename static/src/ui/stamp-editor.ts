import type { StampOptions, Stamps } from "../api/view";
import { wrapHeading } from "../core/angles";
import { element, setText } from "../core/dom";
import type { PickResult } from "../scene/scene-view";
import type { BodyType, Stamp } from "../service/types";
import type { Menu } from "./menu";

const MODEL_SCALE = 0.09;
const [DOUBLE_CLICK_MILLISECONDS, DOUBLE_CLICK_PIXELS] = [500, 5];

export interface EditorListener {
  onFly(stamp: Stamp): void;
  onError(error: Error): void;
  /** The keys can go back to the canvas. */
  onDone(): void;
}

/** The palette, the tools, and the menu of a stamp that was clicked. */
export class StampEditor {
  readonly panel = element("details", { class: "palette panel" }, element("summary", {}, "Stamps"));
  private readonly buttons = new Map<BodyType | "select" | "erase", HTMLButtonElement>();
  private readonly search = element("input", {
    type: "search",
    placeholder: "Find a model",
    "aria-label": "Find a model",
  });
  private readonly size = element(
    "select",
    { "aria-label": "Scale" },
    new Option("Full size", "1"),
    new Option("Model size", String(MODEL_SCALE)),
  );
  private readonly nothing = element("p", { hidden: "" });
  private tool: BodyType | "select" | "erase" = "select";
  private lastUse = { time: Number.NEGATIVE_INFINITY, x: 0, y: 0 };

  constructor(
    private readonly types: BodyType[],
    private readonly stamps: Stamps,
    private readonly menu: Menu,
    private readonly listener: EditorListener,
  ) {
    const tools = element(
      "div",
      { class: "tools" },
      this.toolButton("select", "Select"),
      this.toolButton("erase", "Eraser"),
      this.size,
    );
    const models = element(
      "div",
      { class: "models" },
      ...types.map((type) => this.toolButton(type, type.label)),
    );
    this.panel.append(tools, this.search, models, this.nothing);
    this.panel.onkeydown = ({ key }) => void (key === "Escape" && this.putToolDown());
    this.search.oninput = () => this.filter();
    this.panel.ontoggle = () => this.panel.open || this.choose("select");
    this.choose("select");
  }

  set isEnabled(isEnabled: boolean) {
    this.panel.hidden = !isEnabled;
    if (!isEnabled) this.putToolDown();
  }

  putToolDown(): void {
    if (this.tool !== "select") this.choose("select");
  }

  /** A plain click, at so many pixels from the canvas's top left. False if it was not for a stamp or a tool. */
  click({ stamp, surface, isGround, isUnderDeck, heading }: PickResult, x: number, y: number): boolean {
    const { tool, stamps, listener, lastUse } = this;
    if (tool !== "select") {
      this.lastUse = { time: performance.now(), x, y };
      const isSoon = this.lastUse.time - lastUse.time < DOUBLE_CLICK_MILLISECONDS;
      if (isSoon && Math.hypot(x - lastUse.x, y - lastUse.y) < DOUBLE_CLICK_PIXELS) return true;
    }
    if (stamp?.isOwn === false && tool === "erase") listener.onError(new Error("This stamp is not yours."));
    else if (stamp && tool === "erase") stamps.remove(stamp.id).catch(listener.onError);
    else if (stamp) this.openMenu(stamp, x, y);
    else if (typeof tool === "string") return tool === "erase";
    else if (isUnderDeck)
      listener.onError(
        new Error("Stamps are everyone's, and this airfield is only yours: choose the ground beside it."),
      );
    else if (!(surface && isGround)) listener.onError(new Error("A stamp needs open ground or water."));
    else {
      const { latitude, longitude } = surface;
      const scale = Number(this.size.value);
      stamps.add({ type: tool.id, latitude, longitude, heading, scale }).catch(listener.onError);
    }
    return true;
  }

  private toolButton(tool: BodyType | "select" | "erase", label: string): HTMLButtonElement {
    const button = element("button", { type: "button" }, label);
    button.onclick = () => {
      this.choose(tool);
      this.listener.onDone();
    };
    this.buttons.set(tool, button);
    return button;
  }

  private choose(tool: BodyType | "select" | "erase"): void {
    this.tool = tool;
    for (const [own, button] of this.buttons) button.ariaPressed = String(own === tool);
    this.menu.close();
  }

  private filter(): void {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const found = this.types.filter(({ id, label, kind }) =>
      words.every((word) => `${id} ${label} ${kind}`.toLowerCase().includes(word)),
    );
    for (const type of this.types) this.buttons.get(type)?.toggleAttribute("hidden", !found.includes(type));
    setText(this.nothing, found.length ? "" : "No model has that name.");
  }

  private openMenu(stamp: Stamp, x: number, y: number): void {
    const { stamps, listener } = this;
    const { scale } = stamp;
    let { heading } = stamp;
    const change = (changes: Partial<StampOptions>) =>
      stamps.change(stamp.id, changes).catch(listener.onError);
    const turn = () => {
      heading = wrapHeading(heading + Math.PI / 8);
      change({ heading });
    };
    const label = this.types.find(({ id }) => id === stamp.type)?.label ?? stamp.type;
    const flight = stamp.flyable ? [{ label: "Enter / Fly", act: () => listener.onFly(stamp) }] : [];
    if (stamp.isOwn === false) {
      this.menu.open(x, y, label, flight, "Not yours");
      return;
    }
    this.menu.open(x, y, label, [
      ...flight,
      { label: "Turn", act: turn, staysOpen: true },
      {
        label: scale === 1 ? "Make a model" : "Make full size",
        act: () => change({ scale: scale === 1 ? MODEL_SCALE : 1 }),
      },
      { label: "Remove", act: () => stamps.remove(stamp.id).catch(listener.onError) },
    ]);
  }
}
