import type { ModeOptions } from "../api/view";
import { button, element, setHidden } from "../core/dom";
import type { BodyType, Kind, Mode, Status } from "../service/types";
import { type IconName, icon } from "./icons";

export const MODES: [Mode, Kind | null, string][] = [
  ["orbit", null, "Orbit"],
  ["walk", "walker", "Walk"],
  ["drive", "car", "Drive"],
  ["fly", "aircraft", "Fly"],
  ["boat", "boat", "Boat"],
];

/** The buttons of the modes and of the practice airfield, and the vehicle picker. */
export class ModeBar {
  readonly bar = element("nav", { class: "panel", "aria-label": "Mode" });
  readonly picker = element("select", { class: "picker panel", "aria-label": "Vehicle" });
  private readonly buttons = new Map<Kind | null, HTMLButtonElement>();
  private status: Status | undefined;
  /** Arrow keys are going through the picker, and have to be able to go on. */
  isBrowsing = false;

  /** Neither callback ever rejects. */
  constructor(
    private readonly types: BodyType[],
    private readonly onMode: (mode: Mode, options?: ModeOptions) => Promise<unknown>,
    onVehicle: (type: string) => Promise<unknown>,
  ) {
    for (const [mode, kind, label] of MODES) this.buttons.set(kind, this.add(label, mode, mode));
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
    for (const [kind, own] of this.buttons) own.ariaPressed = String(kind === status.kind);
    const choices = this.types.filter(({ kind }) => kind === status.kind);
    this.picker.replaceChildren(
      ...choices.map(({ id, label }) => new Option(label, id, false, id === status.type)),
    );
    setHidden(this.picker, !choices.length);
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
