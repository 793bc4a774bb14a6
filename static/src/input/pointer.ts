import type { CameraControl } from "../cameras/camera";

const ZOOM_PER_PIXEL = 0.0015;
const PIXELS_PER_LINE = 33;
// A press that moves fewer pixels than this is a click.
const CLICK_PIXELS = 4;
// A captured mouse turns the camera like a drag of one screen height in this many pixels.
const CAPTURED_PIXELS = 1400;

/** Drags, pinches and the wheel, passed on to whichever camera is in use. */
export class Pointer {
  private readonly touching = new Map<number, PointerEvent>();
  private readonly abort = new AbortController();
  private travel = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly camera: () => CameraControl,
    private readonly wantsCapture: () => boolean,
  ) {
    const { signal } = this.abort;
    canvas.addEventListener("pointerdown", (event) => this.start(event), { signal });
    canvas.addEventListener("pointermove", (event) => this.move(event), { signal });
    for (const name of ["pointerup", "pointercancel"] as const) {
      canvas.addEventListener(name, (event) => this.touching.delete(event.pointerId), { signal });
    }
    canvas.addEventListener("pointerup", (event) => this.click(event), { signal });
    canvas.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
    canvas.addEventListener("wheel", (event) => this.wheel(event), { signal, passive: false });
  }

  /** Give back a mouse that a click has captured. */
  free(): void {
    if (this.isCaptured) document.exitPointerLock();
  }

  dispose(): void {
    this.free();
    this.abort.abort();
  }

  private get isCaptured(): boolean {
    return (this.canvas.getRootNode() as Document | ShadowRoot).pointerLockElement === this.canvas;
  }

  private click({ pointerType }: PointerEvent): void {
    if (pointerType !== "mouse" || this.travel > CLICK_PIXELS || !this.wantsCapture()) return;
    // Where the browser refuses, as in a sandboxed frame, dragging still looks around.
    Promise.resolve(this.canvas.requestPointerLock()).catch(() => {});
  }

  private start(event: PointerEvent): void {
    if (this.isCaptured) return;
    this.travel = 0;
    this.canvas.setPointerCapture(event.pointerId);
    this.touching.set(event.pointerId, event);
  }

  private move(event: PointerEvent): void {
    if (this.isCaptured) {
      this.camera().drag(event.movementX / CAPTURED_PIXELS, event.movementY / CAPTURED_PIXELS, true);
      return;
    }
    const last = this.touching.get(event.pointerId);
    if (!last) return;
    this.travel += gap(last, event);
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
