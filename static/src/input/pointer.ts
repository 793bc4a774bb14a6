import type { CameraControl } from "../cameras/camera";

const ZOOM_PER_PIXEL = 0.0015;
const PIXELS_PER_LINE = 33;
// It opens the browser's menu.
const RIGHT_BUTTON = 2;
// A press that moves fewer pixels than this is a click.
const CLICK_PIXELS = 4;
// A captured mouse turns the camera like a drag of one screen height in this many pixels.
const CAPTURED_PIXELS = 1400;

export interface PointerListener {
  camera(): CameraControl;
  wantsCapture(): boolean;
  /** Whether the mouse's buttons are triggers, and so neither look around nor open a menu. */
  isArmed(): boolean;
  /** A plain click: no drag, and no key held. */
  onClick(event: PointerEvent): void;
  onDrag(): void;
}

/** Drags, pinches and the wheel, passed on to whichever camera is in use. */
export class Pointer {
  private readonly touching = new Map<number, PointerEvent>();
  private readonly abort = new AbortController();
  private travel = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly listener: PointerListener,
  ) {
    const { signal } = this.abort;
    canvas.addEventListener("pointerdown", (event) => this.start(event), { signal });
    canvas.addEventListener("pointermove", (event) => this.move(event), { signal });
    canvas.addEventListener("pointercancel", (event) => this.touching.delete(event.pointerId), { signal });
    canvas.addEventListener("pointerup", (event) => this.release(event), { signal });
    canvas.addEventListener("contextmenu", (event) => listener.isArmed() && event.preventDefault(), {
      signal,
    });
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

  private release(event: PointerEvent): void {
    // The press may have been a trigger's, or have begun off the canvas.
    if (!this.touching.delete(event.pointerId)) return;
    const isModified = event.button > 0 || event.ctrlKey || event.shiftKey || event.altKey || event.metaKey;
    if (this.travel > CLICK_PIXELS || isModified) return;
    this.listener.onClick(event);
    if (event.pointerType !== "mouse" || !this.listener.wantsCapture()) return;
    // Where the browser refuses, as in a sandboxed frame, dragging still looks around.
    Promise.resolve(this.canvas.requestPointerLock()).catch(() => {});
  }

  private start(event: PointerEvent): void {
    if (
      this.isCaptured ||
      event.button === RIGHT_BUTTON ||
      (event.pointerType === "mouse" && this.listener.isArmed())
    )
      return;
    this.travel = 0;
    this.canvas.setPointerCapture(event.pointerId);
    this.touching.set(event.pointerId, event);
  }

  private move(event: PointerEvent): void {
    if (this.isCaptured) {
      this.listener.camera().drag(event.movementX / CAPTURED_PIXELS, event.movementY / CAPTURED_PIXELS, true);
      return;
    }
    const last = this.touching.get(event.pointerId);
    if (!last) return;
    this.travel += gap(last, event);
    if (this.travel > CLICK_PIXELS) this.listener.onDrag();
    this.touching.set(event.pointerId, event);
    const other = [...this.touching.values()].find((touch) => touch !== event);
    if (other) this.listener.camera().zoom(gap(last, other) / gap(event, other));
    const isTurning = Boolean(other) || event.buttons > 1 || event.ctrlKey || event.shiftKey;
    const pixels = this.canvas.clientHeight * this.touching.size;
    this.listener
      .camera()
      .drag((event.clientX - last.clientX) / pixels, (event.clientY - last.clientY) / pixels, isTurning);
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    this.listener.onDrag();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
    this.listener.camera().zoom(Math.exp(pixels * ZOOM_PER_PIXEL));
  }
}

function gap(a: PointerEvent, b: PointerEvent): number {
  return Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1);
}
