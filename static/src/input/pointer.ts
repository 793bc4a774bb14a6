import { Vector2 } from "three";
import { type CameraControl, TURN_PER_DRAG } from "../cameras/camera";
import { shortWay } from "../core/angles";

const ZOOM_PER_PIXEL = 0.0015;
// A trackpad's pinch comes as a wheel with Ctrl, in steps that are much smaller than a mouse's.
const [PINCH_GAIN, LARGEST_PINCH] = [6, 40];
const PIXELS_PER_LINE = 33;
const RIGHT_BUTTON = 2;
// In pixels: a press that moves less is a click, and two fingers have shown what they mean after this far.
const [CLICK_PIXELS, TAP_PIXELS, DECIDING_PIXELS] = [4, 10, 16];
// A captured mouse turns the camera like a drag of one screen height in this many pixels.
const CAPTURED_PIXELS = 1400;
// A drag glides on if it ends with this many moves within these milliseconds, at up to these heights a second.
const [FLICK_MOVES, FLICK_MILLISECONDS, FASTEST_GLIDE] = [3, 80, 3];

export interface PointerListener {
  camera(): CameraControl;
  wantsCapture(): boolean;
  /** Whether the mouse's buttons are triggers, and so neither look around nor open a menu. */
  isArmed(): boolean;
  /** A plain click: no drag, and no key held. In pixels from the canvas's top left. */
  onClick(x: number, y: number): void;
  onDrag(): void;
}

interface Press {
  start: Vector2;
  now: Vector2;
}

/** Drags, pinches and the wheel, passed on to whichever camera is in use. */
export class Pointer {
  private readonly presses = new Map<number, Press>();
  /** With `hold` the ground follows the pointer, and with `slide` there is none under it. */
  private gesture: "hold" | "slide" | "turn" | "pinch" | "tilt" | undefined;
  private trail: { at: Vector2; time: number }[] = [];
  private hasDragged = false;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    signal: AbortSignal,
    private readonly listener: PointerListener,
  ) {
    canvas.addEventListener("pointerdown", (event) => this.start(event), { signal });
    canvas.addEventListener("pointermove", (event) => this.move(event), { signal });
    canvas.addEventListener("pointercancel", (event) => this.end(event), { signal });
    canvas.addEventListener("pointerup", (event) => this.release(event), { signal });
    canvas.addEventListener("contextmenu", (event) => this.guardMenu(event), { signal });
    canvas.addEventListener("wheel", (event) => this.wheel(event), { signal, passive: false });
  }

  /** Give back a mouse that a click has captured. */
  free(): void {
    if (this.isCaptured) document.exitPointerLock();
  }

  private get isCaptured(): boolean {
    return (this.canvas.getRootNode() as Document | ShadowRoot).pointerLockElement === this.canvas;
  }

  private start(event: PointerEvent): void {
    if (this.isCaptured || (event.pointerType === "mouse" && this.listener.isArmed())) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.canvas.focus({ preventScroll: true });
    this.hasDragged = this.presses.size > 0;
    this.presses.set(event.pointerId, { start: pixelsOf(event), now: pixelsOf(event) });
    this.startOver();
    if (event.button > 0 || event.ctrlKey || event.shiftKey) this.gesture = "turn";
    else if (this.presses.size === 1) this.takeHold(pixelsOf(event));
  }

  /** After a finger has come or gone. */
  private startOver(glide = new Vector2()): void {
    this.listener.camera().letGo?.(glide.x, glide.y);
    for (const press of this.presses.values()) press.start = press.now;
    [this.gesture, this.trail] = [undefined, []];
  }

  private takeHold(at: Vector2): void {
    this.gesture = this.listener.camera().grab?.(this.inPicture(at)) ? "hold" : "slide";
  }

  private move(event: PointerEvent): void {
    const camera = this.listener.camera();
    if (this.isCaptured) {
      camera.drag(event.movementX / CAPTURED_PIXELS, event.movementY / CAPTURED_PIXELS, true);
      return;
    }
    const press = this.presses.get(event.pointerId);
    // The browser's menu swallows the release of the button that opened it.
    if (press && !event.buttons) this.end(event);
    if (!(press && event.buttons)) return;
    const [last, now] = [press.now, pixelsOf(event)];
    press.now = now;
    this.hasDragged ||=
      now.distanceTo(press.start) > (event.pointerType === "mouse" ? CLICK_PIXELS : TAP_PIXELS);
    if (this.hasDragged) this.listener.onDrag();
    const other = [...this.presses.values()].find((each) => each !== press);
    if (other) {
      this.moveTwo(press, other, last);
      return;
    }
    if (!this.gesture) this.takeHold(last);
    const { x, y } = now.clone().sub(last).divideScalar(this.canvas.clientHeight);
    if (this.gesture === "hold") camera.pull?.(this.inPicture(now));
    else camera.drag(x, y, this.gesture === "turn");
    this.trail = [...this.recentTrail(event), { at: now, time: event.timeStamp }];
  }

  /** Two fingers that go up or down together tilt. Otherwise they zoom, twist and move. */
  private moveTwo(press: Press, other: Press, last: Vector2): void {
    const camera = this.listener.camera();
    const middle = this.inPicture(press.now.clone().lerp(other.now, 0.5));
    if (!this.gesture) {
      const [one, two] = [press.now.clone().sub(press.start), other.now.clone().sub(other.start)];
      if (one.length() + two.length() < DECIDING_PIXELS) return;
      const isUpright = [one, two].every(({ x, y }) => Math.abs(y) > Math.abs(x));
      // The fingers are reported in turn, so the other may only seem to rest.
      if (!two.length() && one.length() < 2 * DECIDING_PIXELS) return;
      this.gesture = isUpright && one.y * two.y > 0 ? "tilt" : "pinch";
      if (this.gesture === "pinch") camera.grab?.(middle);
    }
    if (this.gesture === "tilt") {
      camera.drag(0, (press.now.y - last.y) / this.canvas.clientHeight / 2, true);
      return;
    }
    const [before, after] = [last.clone().sub(other.now), press.now.clone().sub(other.now)];
    camera.zoom(Math.max(before.length(), 1) / Math.max(after.length(), 1), middle);
    camera.drag(-shortWay(after.angle() - before.angle()) / TURN_PER_DRAG, 0, true);
    camera.pull?.(middle);
  }

  private release(event: PointerEvent): void {
    // The press may have been a trigger's, or have begun off the canvas.
    if (!this.presses.has(event.pointerId)) return;
    this.end(event);
    const isModified = event.button > 0 || event.ctrlKey || event.shiftKey || event.altKey || event.metaKey;
    if (this.hasDragged || isModified) return;
    this.listener.onClick(event.offsetX, event.offsetY);
    if (event.pointerType !== "mouse" || !this.listener.wantsCapture()) return;
    // Where the browser refuses, as in a sandboxed frame, dragging still looks around.
    Promise.resolve(this.canvas.requestPointerLock()).catch(() => {});
  }

  private end(event: PointerEvent): void {
    if (!this.presses.delete(event.pointerId)) return;
    const trail = this.recentTrail(event);
    const isFlick = this.hasDragged && this.gesture !== "turn" && trail.length >= FLICK_MOVES;
    const glide = new Vector2();
    if (isFlick && trail[0] && !matchMedia("(prefers-reduced-motion)").matches) {
      const seconds = Math.max(event.timeStamp - trail[0].time, 1) / 1000;
      glide.subVectors(pixelsOf(event), trail[0].at).divideScalar(seconds * this.canvas.clientHeight);
    }
    this.startOver(glide.clampLength(0, FASTEST_GLIDE));
  }

  private recentTrail({ timeStamp }: PointerEvent): Pointer["trail"] {
    return this.trail.filter(({ time }) => timeStamp - time < FLICK_MILLISECONDS);
  }

  /** Windows opens the menu on release, so there a right drag can turn the camera without it. */
  private guardMenu(event: MouseEvent): void {
    if (this.listener.isArmed() || (event.button === RIGHT_BUTTON && this.hasDragged)) event.preventDefault();
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    this.listener.onDrag();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
    const gain = event.ctrlKey && Math.abs(pixels) < LARGEST_PINCH ? PINCH_GAIN : 1;
    this.listener.camera().zoom(Math.exp(pixels * gain * ZOOM_PER_PIXEL), this.inPicture(pixelsOf(event)));
  }

  private inPicture({ x, y }: Vector2): Vector2 {
    return new Vector2((2 * x) / this.canvas.clientWidth - 1, 1 - (2 * y) / this.canvas.clientHeight);
  }
}

function pixelsOf({ offsetX, offsetY }: MouseEvent): Vector2 {
  return new Vector2(offsetX, offsetY);
}
