import type { CameraControl } from "../cameras/camera";

const ZOOM_PER_PIXEL = 0.0015;
const PIXELS_PER_LINE = 33;

/** Drags, pinches and the wheel, passed on to whichever camera is in use. */
export class Pointer {
  private readonly touching = new Map<number, PointerEvent>();
  private readonly abort = new AbortController();

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly camera: () => CameraControl,
  ) {
    const { signal } = this.abort;
    canvas.addEventListener("pointerdown", (event) => this.start(event), { signal });
    canvas.addEventListener("pointermove", (event) => this.move(event), { signal });
    for (const name of ["pointerup", "pointercancel"] as const) {
      canvas.addEventListener(name, (event) => this.touching.delete(event.pointerId), { signal });
    }
    canvas.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
    canvas.addEventListener("wheel", (event) => this.wheel(event), { signal, passive: false });
  }

  dispose(): void {
    this.abort.abort();
  }

  private start(event: PointerEvent): void {
    this.canvas.setPointerCapture(event.pointerId);
    this.touching.set(event.pointerId, event);
  }

  private move(event: PointerEvent): void {
    const last = this.touching.get(event.pointerId);
    if (!last) return;
    this.touching.set(event.pointerId, event);
    const other = [...this.touching.values()].find((touch) => touch !== event);
    if (other) this.camera().zoom(gap(last, other) / gap(event, other));
    const isTurning = Boolean(other) || event.buttons > 1 || event.ctrlKey || event.shiftKey;
    const pixels = this.canvas.clientHeight * this.touching.size;
    this.camera().drag(
      (event.clientX - last.clientX) / pixels,
      (event.clientY - last.clientY) / pixels,
      isTurning,
    );
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
    this.camera().zoom(Math.exp(pixels * ZOOM_PER_PIXEL));
  }
}

function gap(a: PointerEvent, b: PointerEvent): number {
  return Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1);
}
