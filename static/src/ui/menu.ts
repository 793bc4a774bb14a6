import { button, element, setHidden } from "./dom";
import { type IconName, icon } from "./icons";

export interface MenuItem {
  label: string;
  icon?: IconName;
  act(): void;
  staysOpen?: boolean;
}

// In pixels: a menu's size without its items, and an item's height, which together keep it on the canvas.
const [WIDTH, HEAD, ITEM] = [196, 62, 36];

/** What can be done at a point of the picture that was clicked. */
export class Menu {
  private readonly list = element("div", { class: "panel", role: "group" });
  private readonly spot = element("i");
  readonly panel = element("div", { class: "menu", hidden: "" }, this.spot, this.list);

  constructor(private readonly onDone: () => void) {}

  get isOpen(): boolean {
    return !this.panel.hidden;
  }

  /** At so many pixels from the canvas's top left. */
  open(x: number, y: number, title: string, items: MenuItem[], note = ""): void {
    this.list.ariaLabel = title;
    this.list.replaceChildren(
      element("strong", {}, title, element("small", {}, note)),
      ...items.map((item) =>
        button({}, () => this.choose(item), ...(item.icon ? [icon(item.icon)] : []), item.label),
      ),
    );
    const left = x + 14 + WIDTH > (this.panel.parentElement?.clientWidth ?? 0) ? x - 14 - WIDTH : x + 14;
    const top = `clamp(4px, ${y - 20}px, 100% - ${HEAD + ITEM * items.length + 24}px)`;
    this.list.style.cssText = `left: ${Math.max(left, 4)}px; top: ${top}; width: ${WIDTH}px`;
    this.spot.style.cssText = `left: ${x}px; top: ${y}px`;
    setHidden(this.panel, false);
  }

  close(): void {
    setHidden(this.panel, true);
  }

  private choose({ act, staysOpen }: MenuItem): void {
    if (!staysOpen) {
      this.close();
      this.onDone();
    }
    act();
  }
}
