import { button, element, setHidden } from "../core/dom";
import { type IconName, icon } from "./icons";

export interface MenuItem {
  label: string;
  icon?: IconName;
  act(): void;
  staysOpen?: boolean;
}

// In pixels: a menu's size without its items, and an item's height, which together keep it on the canvas.
const [WIDTH, HEAD, ITEM] = [196, 54, 36];
// In pixels: from the point that was clicked, and from the canvas's edge.
const [GAP, MARGIN] = [14, 4];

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
    const [left, top] = cornerBeside(
      x,
      y,
      HEAD + ITEM * items.length,
      this.panel.parentElement ?? this.panel,
    );
    this.list.style.cssText = `left: ${left}px; top: ${top}px; width: ${WIDTH}px`;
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

/** To the right of a point, or to its left. Where a phone has room for neither, below or above it. */
function cornerBeside(x: number, y: number, height: number, within: HTMLElement): [number, number] {
  const [mostLeft, mostTop] = [within.clientWidth - WIDTH - MARGIN, within.clientHeight - height - MARGIN];
  const beside = [x + GAP, x - GAP - WIDTH].find((left) => left >= MARGIN && left <= mostLeft);
  const [left, top] =
    beside === undefined
      ? [x - WIDTH / 2, y + GAP <= mostTop ? y + GAP : y - GAP - height]
      : [beside, y - GAP];
  return [Math.max(Math.min(left, mostLeft), MARGIN), Math.max(Math.min(top, mostTop), MARGIN)];
}
