import { MathUtils } from "three";
import { element } from "../core/dom";
import { type Binding, codesOf } from "../kinds/bindings";
import { type Controller, response, setStick } from "./controller";

// The share of the stick's pad that is its knob's travel from the middle.
const TRAVEL = 0.34;

/** A stick for the left thumb and buttons for the right, which press the same codes as a gamepad and keys. */
export class TouchControls {
  private readonly knob = element("span");
  private readonly stick = element(
    "div",
    { class: "stick", role: "group", "aria-label": "Stick" },
    this.knob,
  );
  private readonly buttons = element("div", {
    class: "touch-buttons",
    role: "group",
    "aria-label": "Controls",
  });
  private readonly pedals = element("div", { class: "pedals", role: "group", "aria-label": "Rudder" });
  readonly panel = element(
    "div",
    { class: "touch" },
    element("div", {}, this.pedals, this.stick),
    this.buttons,
  );
  private bindings: Binding[] = [];
  private hasPitch = false;

  constructor(private readonly controller: Controller) {
    whilePressed(this.stick, (event) => this.moveStick(event));
  }

  show(bindings: Binding[], isSteered: boolean): void {
    this.panel.hidden = !isSteered;
    // A button under a finger stays, so that the finger's release is heard.
    if (bindings.length === this.bindings.length && bindings.every((each, i) => each === this.bindings[i]))
      return;
    this.bindings = bindings;
    const codes = bindings.flatMap(codesOf);
    this.hasPitch = codes.includes("StickUp");
    this.stick.hidden = !codes.includes("StickLeft");
    for (const button of this.panel.querySelectorAll("button.pressed"))
      button.dispatchEvent(new Event("pointercancel"));
    const pedals = bindings.filter((binding) => "control" in binding && binding.control === "yaw");
    // Pairs go first, so that each has a column's top to itself.
    const rest = bindings
      .filter((each) => !pedals.includes(each))
      .sort((a, b) => Number("more" in b) - Number("more" in a));
    this.pedals.replaceChildren(...pedals.flatMap((binding) => this.buttonsOf(binding)).reverse());
    this.buttons.replaceChildren(...rest.flatMap((binding) => this.buttonsOf(binding)));
  }

  private buttonsOf(binding: Binding): HTMLElement[] {
    const codes = "more" in binding ? [binding.more[0], binding.less[0]] : codesOf(binding);
    const isMain = "control" in binding && ["throttle", "power", "guns", "run"].includes(binding.control);
    return (binding.touch ?? []).map((label, index) => {
      const button = element("button", { type: "button", class: isMain ? "main" : "" }, label);
      const code = codes[index] as string;
      whilePressed(button, (event) => this.controller.set(code, event ? 1 : 0));
      // A screen reader's click comes with no press.
      button.onclick = ({ detail }) => {
        for (const depth of detail ? [] : [1, 0]) this.controller.set(code, depth);
      };
      return button;
    });
  }

  private moveStick(event: PointerEvent | undefined): void {
    const { left, top, width } = this.stick.getBoundingClientRect();
    const along = (pixels: number) => MathUtils.clamp((pixels / width - 0.5) / TRAVEL, -1, 1);
    const right = event ? along(event.clientX - left) : 0;
    const down = event && this.hasPitch ? along(event.clientY - top) : 0;
    this.knob.style.translate = `${right * TRAVEL * width}px ${down * TRAVEL * width}px`;
    setStick(this.controller, response(right), response(down));
  }
}

/** `follow` gets each event of the finger that is on the element, and then none. */
function whilePressed(target: HTMLElement, follow: (event?: PointerEvent) => void): void {
  let finger: number | undefined;
  const report = (event?: PointerEvent) => {
    finger = event?.pointerId;
    target.classList.toggle("pressed", Boolean(event));
    follow(event);
  };
  target.onpointerdown = (event) => {
    target.setPointerCapture(event.pointerId);
    report(event);
  };
  target.onpointermove = (event) => event.pointerId === finger && report(event);
  target.onpointerup = target.onpointercancel = () => report();
  // A long press would open one.
  target.oncontextmenu = (event) => event.preventDefault();
}
