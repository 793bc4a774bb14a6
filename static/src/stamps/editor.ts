import type { Stamps } from "../handles";
import type { BodyType, Position, Stamp } from "../service/types";
import { element, setText } from "../ui/dom";

const MODEL_SCALE = 0.09;

/** What lies under a point of the canvas. */
export interface Pick {
  stamp?: Stamp;
  ground?: Position;
  /** Of the camera. */
  heading: number;
}

export interface EditorListener {
  onFly(stamp: Stamp): void;
  onError(error: Error): void;
  /** The keys can go back to the canvas. */
  onDone(): void;
}

/** The palette, the tools, and the menu of a stamp that was clicked. */
export class StampEditor {
  readonly menu = element("div", { class: "stamp-menu panel", role: "group", hidden: "" });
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

  constructor(
    private readonly types: BodyType[],
    private readonly stamps: Stamps,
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
    this.search.oninput = () => this.filter();
    this.panel.ontoggle = () => this.panel.open || this.choose("select");
    this.choose("select");
  }

  set isEnabled(isEnabled: boolean) {
    this.panel.hidden = !isEnabled;
    this.closeMenu();
  }

  /** A plain click, at so many pixels from the canvas's top left. */
  click({ stamp, ground, heading }: Pick, x: number, y: number): void {
    const { tool, stamps, listener } = this;
    this.closeMenu();
    if (stamp && tool === "erase") stamps.remove(stamp.id).catch(listener.onError);
    else if (stamp) this.openMenu(stamp, x, y);
    else if (typeof tool === "string") return;
    else if (!ground) listener.onError(new Error("A stamp needs open ground or water."));
    else {
      stamps
        .add({ type: tool.id, ...ground, heading, scale: Number(this.size.value) })
        .catch(listener.onError);
    }
  }

  closeMenu(): void {
    this.menu.hidden = true;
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
    this.closeMenu();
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
    const item = (label: string, act: () => Promise<unknown> | undefined, stays = false) => {
      const button = element("button", { type: "button" }, label);
      button.onclick = () => {
        this.menu.hidden = !stays;
        listener.onDone();
        act()?.catch(listener.onError);
      };
      return button;
    };
    const turn = () => {
      heading += Math.PI / 8;
      return stamps.change(stamp.id, { heading });
    };
    const label = this.types.find(({ id }) => id === stamp.type)?.label ?? stamp.type;
    this.menu.ariaLabel = label;
    this.menu.replaceChildren(
      element("strong", {}, label),
      ...(stamp.flyable ? [item("Enter / Fly", () => void listener.onFly(stamp))] : []),
      item("Turn", turn, true),
      item(scale === 1 ? "Make a model" : "Make full size", () =>
        stamps.change(stamp.id, { scale: scale === 1 ? MODEL_SCALE : 1 }),
      ),
      item("Remove", () => stamps.remove(stamp.id)),
    );
    this.menu.style.cssText = `left: min(${x + 10}px, 100% - 150px); top: min(${y + 10}px, 100% - 180px);`;
    this.menu.hidden = false;
  }
}
