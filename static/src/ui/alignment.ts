// Keeps the overlay on a canvas in whatever layout the host page has given that.

const SHARED = ["transform", "transform-origin", "translate", "rotate", "scale", "visibility"];

export class Alignment {
  private style = "";
  private scroller: HTMLElement | undefined;
  private left = 0;
  private top = 0;

  /** `host` is the canvas's next sibling. */
  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly host: HTMLElement,
  ) {}

  update(): void {
    const { canvas, host } = this;
    const own = getComputedStyle(canvas);
    if (own.position !== "fixed" && own.position !== "absolute") this.enterScroller();
    const style = [
      `position: ${own.position === "fixed" ? "fixed" : "absolute"}`,
      `z-index: ${own.position === "static" && Number(own.zIndex) < 0 ? "auto" : own.zIndex}`,
      `width: ${canvas.clientWidth}px; height: ${canvas.clientHeight}px`,
      `border: solid transparent; border-width: ${["Top", "Right", "Bottom", "Left"].map((side) => own[`border${side}Width` as "borderTopWidth"]).join(" ")}`,
      ...SHARED.map((name) => `${name}: ${own.getPropertyValue(name)}`),
    ].join("; ");
    if (style !== this.style) host.style.cssText = `${style}; left: ${this.left}px; top: ${this.top}px`;
    this.style = style;
    if (!canvas.clientWidth) return;
    const [[x, y], [hostX, hostY]] = [layoutPosition(canvas), layoutPosition(host)];
    if (x === hostX && y === hostY) return;
    [this.left, this.top] = [this.left + x - hostX, this.top + y - hostY];
    Object.assign(host.style, { left: `${this.left}px`, top: `${this.top}px` });
  }

  dispose(): void {
    this.scroller?.style.removeProperty("position");
  }

  /** An absolute box neither scrolls with an ancestor that has no position, nor is clipped by it. */
  private enterScroller(): void {
    for (let box = this.canvas.parentElement; box && box !== document.body; box = box.parentElement) {
      const { position, overflow } = getComputedStyle(box);
      if (position !== "static") return;
      if (overflow !== "visible") {
        this.dispose();
        [this.scroller, box.style.position] = [box, "relative"];
        return;
      }
    }
  }
}

/** Before any transform or scroll. A table cell counts as an offset parent of the canvas, and not of the overlay. */
function layoutPosition(box: HTMLElement): [number, number] {
  const parent = box.offsetParent;
  if (!(parent instanceof HTMLElement)) return [box.offsetLeft, box.offsetTop];
  const [x, y] = layoutPosition(parent);
  return [x + parent.clientLeft + box.offsetLeft, y + parent.clientTop + box.offsetTop];
}
