import type { ModeOptions } from "../api/view";
import { button, element, setHidden } from "../core/dom";
import { kindOf } from "../kinds/registry";
import type { BodyType, Mode, Status } from "../service/types";
import { type IconName, icon } from "./icons";

export const MODES: [Mode, string][] = [
  ["orbit", "Orbit"],
  ["walk", "Walk"],
  ["drive", "Drive"],
  ["fly", "Fly"],
  ["boat", "Boat"],
];

/** The buttons of the modes and of the practice airfield, and the vehicle picker. */
export class ModeBar {
  readonly bar = element("nav", { class: "panel", "aria-label": "Mode" });
  readonly picker = element("select", { class: "picker panel", "aria-label": "Vehicle" });
  private readonly buttons = new Map<Mode, HTMLButtonElement>();
  private status: Status | undefined;
  /** Arrow keys are going through the picker, and have to be able to go on. */
  isBrowsing = false;

  /** Neither callback ever rejects. */
  constructor(
    private readonly types: BodyType[],
    private readonly onMode: (mode: Mode, options?: ModeOptions) => Promise<unknown>,
    onVehicle: (type: string) => Promise<unknown>,
  ) {
    for (const [mode, label] of MODES) this.buttons.set(mode, this.add(label, mode, mode));
    for (const { id, airfieldLabel, label } of types) {
      if (!airfieldLabel) continue;
      const about = {
        className: "airfield",
        title: `${label}, parked on a practice airfield that is raised here`,
      };
      Object.assign(this.add(airfieldLabel, "runway", "fly", { vehicle: id, airfield: true }), about);
    }
    this.picker.onkeydown = ({ key }) => {
      this.isBrowsing = key.startsWith("Arrow");
    };
    this.picker.onpointerdown = this.picker.onblur = () => {
      this.isBrowsing = false;
    };
    this.picker.onchange = async () => {
      await onVehicle(this.picker.value);
      // After a refusal it goes back to the vehicle that the player still has.
      this.picker.value = this.status?.type ?? "";
    };
  }

  show(status: Status): void {
    this.status = status;
    const { mode } = kindOf(status);
    for (const [each, own] of this.buttons) own.ariaPressed = String(each === mode);
    const choices = this.types.filter((type) => kindOf(type).mode === mode);
    this.picker.replaceChildren(
      ...choices.map(({ id, label }) => new Option(label, id, false, id === status.type)),
    );
    setHidden(this.picker, !(choices.length && status.steers));
  }

  private add(label: string, image: IconName, mode: Mode, options?: ModeOptions): HTMLButtonElement {
    const own = button(
      {},
      async () => {
        own.ariaBusy = "true";
        await this.onMode(mode, options);
        own.removeAttribute("aria-busy");
      },
      icon(image),
      label,
    );
    this.bar.append(own);
    return own;
  }
}
