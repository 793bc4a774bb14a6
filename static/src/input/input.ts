import { OrbitCamera } from "../cameras/orbit";
import { WalkingCamera } from "../cameras/walking";
import type { Binding, Command, Device } from "../kinds/bindings";
import { bindingsOf, kindOf } from "../kinds/registry";
import type { SceneView } from "../scene/scene-view";
import type { Controls, Status } from "../service/types";
import { Controller } from "./controller";
import { Gamepads } from "./gamepad";
import { listenToKeys } from "./keyboard";
import { Pointer } from "./pointer";
import { TouchControls } from "./touch";

// Keys and sticks move a camera like a drag of this many screen heights a second, and zoom at this many times that.
const [KEY_DRAG, KEY_ZOOM] = [0.5, 3];

export interface InputListener {
  onControls(controls: Controls): void;
  onCommand(command: Command): void;
  onClick(x: number, y: number): void;
  onDrag(): void;
  /** The bindings, or the device that was last used, have changed. */
  onChange(bindings: Binding[], device: Device): void;
}

/** The keyboard, the pointer, gamepads and the touch controls, as one source of controls and commands. */
export class Input {
  readonly touch: TouchControls;
  private readonly controller: Controller;
  private readonly pointer: Pointer;
  private readonly gamepads: Gamepads;
  private bindings: Binding[] = [];
  private itinerary: number | undefined;
  private device: Device = matchMedia("(pointer: coarse)").matches ? "touch" : "keys";

  constructor(
    canvas: HTMLCanvasElement,
    private readonly scene: SceneView,
    signal: AbortSignal,
    private readonly listener: InputListener,
  ) {
    this.controller = new Controller({
      status: () => scene.state.status,
      onControls: (controls) => this.steer(controls),
      onCommand: listener.onCommand,
    });
    listenToKeys(canvas, this.controller, signal, () => this.use("keys"));
    this.gamepads = new Gamepads(canvas, this.controller, () => this.use("pad"));
    this.touch = new TouchControls(this.controller);
    this.pointer = new Pointer(canvas, signal, {
      camera: () => scene.control,
      wantsCapture: () => scene.camera instanceof WalkingCamera,
      isArmed: () => Boolean(scene.state.status.weapons) && this.device !== "touch",
      onClick: listener.onClick,
      onDrag: listener.onDrag,
    });
    const onPress = ({ pointerType }: PointerEvent) => this.use(pointerType === "mouse" ? "keys" : "touch");
    canvas.addEventListener("pointerdown", onPress, { signal, capture: true });
    // The mouse events that follow a tap would fire the guns.
    canvas.addEventListener("touchend", (event) => event.cancelable && event.preventDefault(), { signal });
    addEventListener("beforeunload", (event) => this.guardFlight(event), { signal });
  }

  /** Whether a click with the device in use does that. */
  get capturesMouse(): boolean {
    return this.device !== "touch" && this.scene.camera instanceof WalkingCamera;
  }

  /** Take over what the player is in now. */
  adopt(): void {
    const { state, type } = this.scene;
    [this.bindings, this.itinerary] = [bindingsOf(state.status, type), state.itinerary];
    this.controller.adopt(this.bindings);
    this.touch.show(this.bindings, Boolean(state.status.kind));
    if (!state.status.kind) this.pointer.free();
    this.listener.onChange(this.bindings, this.device);
  }

  /** After a lost connection, a load or a replay, the service holds other controls than the hands do. */
  resend(): void {
    this.controller.adopt(this.bindings);
    this.controller.sendHeld();
  }

  /** Call with each new status. */
  follow(): void {
    const { controller } = this;
    const { itinerary } = this.scene.state;
    if (itinerary !== this.itinerary) controller[itinerary === undefined ? "resume" : "letGo"]();
    this.itinerary = itinerary;
    controller.follow();
  }

  /** Hands are off from before `engage` asks, and a control that is touched before its answer wins. */
  async handOver(engage: () => Promise<Status>): Promise<Status> {
    const { controller } = this;
    const { takeOvers } = controller;
    controller.handOver();
    try {
      const status = await engage();
      if (controller.takeOvers !== takeOvers) controller.takeOver();
      return status;
    } catch (error) {
      if (!this.scene.state.status.autopilot) controller.resume();
      throw error;
    }
  }

  update(elapsed: number): void {
    this.gamepads.poll();
    const { camera, control } = this.scene;
    const reach = KEY_DRAG * Math.min(elapsed, 1);
    const held = this.controller.heldControls();
    const along = (name: string) => Number(held[name] ?? 0) * reach;
    const [right, down] = this.gamepads.look;
    const [turn, tilt] = [along("turn") + right * reach, along("tilt") + down * reach];
    if (turn || tilt) control.drag(turn, tilt, true);
    if (camera instanceof OrbitCamera) {
      if (along("right") || along("ahead")) control.drag(-along("right"), along("ahead"), false);
      control.zoom(Math.exp(-KEY_ZOOM * along("zoom")));
    } else if (camera instanceof WalkingCamera) {
      const heading = camera.takeTurn();
      if (heading !== undefined) this.steer({ heading });
    }
  }

  dispose(): void {
    this.pointer.free();
    this.controller.dispose();
  }

  private use(device: Device): void {
    if (device === this.device) return;
    this.device = device;
    this.listener.onChange(this.bindings, device);
  }

  /** `turn` is the camera's, which the walker follows. */
  private steer({ turn: _, ...controls }: Controls): void {
    if (this.scene.state.status.steers && Object.keys(controls).length) this.listener.onControls(controls);
  }

  /** Ctrl lowers the power and W the nose, and together they would close the tab. */
  private guardFlight(event: BeforeUnloadEvent): void {
    const { status } = this.scene.state;
    if (kindOf(status).medium === "air" && !status.grounded && this.device === "keys") event.preventDefault();
  }
}
