import { dialog, element } from "../core/dom";
import { type Binding, codesOf, type Device } from "../kinds/bindings";

const HINTS = 3;
const HINT_MILLISECONDS = 20_000;
const PAD_NAMES: Record<string, string> = {
  Up: "D-pad ↑",
  Down: "D-pad ↓",
  Left: "D-pad ←",
  Right: "D-pad →",
};

type Layout = Map<string, string>;

/** The controls of the present role on the device in use: all in a dialog, and for a while the first few as a hint. */
export class Help {
  private readonly list = element("dl");
  readonly dialog = dialog("help", "Controls", this.list);
  readonly hint = element("p", { class: "hint panel", hidden: "" });
  private layout: Layout = new Map();
  private shown: [Binding[], Device] = [[], "keys"];
  private timer = 0;

  constructor() {
    // Keys go by position, so a French keyboard steers with Z, Q, S and D. Only some browsers tell.
    const { keyboard } = navigator as { keyboard?: { getLayoutMap(): Promise<Layout> } };
    keyboard?.getLayoutMap().then(
      (layout) => {
        this.layout = layout;
        this.write();
      },
      () => {},
    );
  }

  show(bindings: Binding[], device: Device): void {
    const isNew = bindings[0] !== this.shown[0][0] || device !== this.shown[1];
    this.shown = [bindings, device];
    this.write();
    if (!isNew) return;
    this.hint.hidden = false;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.hint.toggleAttribute("hidden", true), HINT_MILLISECONDS);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private write(): void {
    const [bindings, device] = this.shown;
    const rows = bindings
      .map((binding) => ({ keys: this.keysOf(binding, device), action: binding.help[1] }))
      .filter(({ keys }) => keys.length);
    const caps = (keys: string[]) => keys.map((key) => element("kbd", {}, key));
    this.list.replaceChildren(
      ...rows.flatMap(({ keys, action }) => [element("dt", {}, ...caps(keys)), element("dd", {}, action)]),
    );
    const hints = [...rows.slice(0, HINTS), ...(device === "keys" ? rows.slice(-1) : [])];
    this.hint.replaceChildren(...hints.map(({ keys, action }) => element("span", {}, ...caps(keys), action)));
  }

  private keysOf(binding: Binding, device: Device): string[] {
    if (device === "keys") {
      const printed = (key: string) => this.layout.get(key === "/" ? "Slash" : `Key${key}`)?.toUpperCase();
      return binding.help[0]
        .split(" ")
        .filter(Boolean)
        .map((key) => printed(key) ?? key);
    }
    if (binding.type === "note") return [(device === "pad" ? binding.pad : binding.finger) ?? []].flat();
    const codes = "more" in binding ? [...binding.more, ...binding.less] : codesOf(binding);
    // An orbit has no stick on the screen.
    const hasStick = device === "pad" || this.shown[0].some(({ touch }) => touch?.length);
    if (codes.some((code) => code.startsWith("Stick")))
      return hasStick ? [codes.includes("StickUp") ? "Stick ↕" : "Stick ↔"] : [];
    if (device === "touch") return binding.touch ?? [];
    return codes
      .filter((code) => code.startsWith("Pad"))
      .map((code) => PAD_NAMES[code.slice(3)] ?? code.slice(3));
  }
}
