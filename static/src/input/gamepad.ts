import { type Controller, response, setStick } from "./controller";

// In the order of the standard layout.
const BUTTONS = "A B X Y LB RB LT RT Back Start LS RS Up Down Left Right".split(" ");
const TRIGGERS = ["LT", "RT"];

/** Gamepads, which like the keys steer the view whose canvas has the focus. They have to be polled. */
export class Gamepads {
  /** The right stick, from -1 to 1. */
  look: [right: number, down: number] = [0, 0];
  private wasActive = false;

  constructor(
    private readonly canvas: HTMLElement,
    private readonly controller: Controller,
    private readonly onUse: () => void,
  ) {}

  poll(): void {
    const pad = this.hasFocus ? connectedPads().find(isActive) : undefined;
    // One at rest says nothing, since a touch screen shares its stick's codes.
    if (!pad && !this.wasActive) return;
    this.wasActive = Boolean(pad);
    if (pad) this.onUse();
    const [right = 0, down = 0, lookRight = 0, lookDown = 0] = pad?.axes.map(response) ?? [];
    this.look = [lookRight, lookDown];
    setStick(this.controller, right, down);
    for (const [index, name] of BUTTONS.entries()) {
      const { value = 0, pressed = false } = pad?.buttons[index] ?? {};
      this.controller.set(`Pad${name}`, TRIGGERS.includes(name) ? response(value) : Number(pressed));
    }
  }

  private get hasFocus(): boolean {
    return (
      (this.canvas.getRootNode() as Document | ShadowRoot).activeElement === this.canvas &&
      document.hasFocus()
    );
  }
}

/** Those of another layout are left out, since a throttle or a pedal rests at the end of its axis. */
function connectedPads(): Gamepad[] {
  try {
    return [...navigator.getGamepads()].filter((pad): pad is Gamepad => pad?.mapping === "standard");
  } catch {
    // An insecure page, or a frame without the permission, has none.
    return [];
  }
}

function isActive({ axes, buttons }: Gamepad): boolean {
  return axes.slice(0, 4).some(response) || buttons.some(({ pressed, value }) => pressed || response(value));
}
