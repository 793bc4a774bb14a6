import { element, setHidden, setText } from "../core/dom";
import { formatRounded, scalesOf, signScale, type Units } from "../core/units";
import type { Device } from "../kinds/bindings";
import type { Gauges, Reading } from "../kinds/gauges";
import { kindOf } from "../kinds/registry";
import type { BodyType, Status } from "../service/types";

// A narrow screen leaves these out of an aircraft's instruments, and the engines that run.
const MINOR = ["Altitude", "Climb", "Heading"];
const PRESS: Record<Device, Gauges["presses"]> = {
  keys: { reset: "R", engine: "I", door: "E", anchor: "Shift", pull: "Hold S" },
  touch: { reset: "Reset", engine: "Engine", door: "Get out", anchor: "Anchor", pull: "Pull the stick back" },
  pad: { reset: "D-pad ←", engine: "X", door: "B", anchor: "X", pull: "Pull the stick back" },
};

/** The instruments, the road's signs, the prompt to get in, and the one warning that matters most. */
export class Hud {
  private readonly instruments = element("dl", {
    class: "hud panel",
    "aria-label": "Instruments",
    hidden: "",
  });
  readonly warning = element("div", { class: "warning", role: "status", hidden: "" });
  readonly prompt = element("button", { type: "button", class: "prompt panel", hidden: "" });
  private readonly promptKey = element("kbd");
  private readonly promptText = element("span");
  private readonly street = element("span", { class: "street panel", hidden: "" });
  private readonly limit = element("span", { class: "limit", role: "img", hidden: "" });
  private readonly road = element("div", { class: "road" }, this.limit, this.street);
  private readonly gauges = element("div", { class: "gauges" }, this.road, this.instruments);
  readonly dashboard = element("div", { class: "dashboard" }, this.prompt, this.gauges);
  private cells: { label: HTMLElement; value: Text; unit: HTMLElement }[] = [];

  constructor() {
    this.prompt.append(this.promptKey, this.promptText);
  }

  /** `rider` is the name of another player, who sits in the vehicle that is in reach. */
  update(status: Status, type: BodyType | undefined, units: Units, device: Device, rider?: string): void {
    const { nearby, street, speedLimit, speedLimitInferred } = status;
    this.dashboard.classList.toggle(
      "aside",
      status.view === "cockpit" && Boolean(status.seat) && !type?.arcade,
    );
    setHidden(this.prompt, !nearby);
    const speed = signScale(speedLimit ?? 0, units);
    setText(this.promptKey, device === "touch" ? "" : PRESS[device].door);
    setText(this.promptText, nearby ? (rider ? `Ride with ${rider}` : `Get in the ${nearby.label}`) : "");
    setText(this.street, street ?? "");
    setText(this.limit, speedLimit ? formatRounded(speedLimit * speed.factor) : "");
    const caption = speed.unit === scalesOf("land", units).speed.unit ? "" : speed.unit;
    if (this.limit.dataset.unit !== caption) this.limit.dataset.unit = caption;
    this.limit.classList.toggle("inferred", Boolean(speedLimitInferred));
    const meaning = `${speedLimitInferred ? "Usual limit on such a road" : "Speed limit"}: ${this.limit.textContent} ${speed.unit}`;
    if (this.limit.title !== meaning) this.limit.title = meaning;
    const kind = kindOf(status);
    const gauges = { status, type, scales: scalesOf(kind.medium, units), presses: PRESS[device] };
    setText(this.warning, kind.warning(gauges));
    this.showReadings(kind.readings(gauges));
  }

  private showReadings(readings: Reading[]): void {
    setHidden(this.instruments, !readings.length);
    if (readings.length !== this.cells.length) {
      this.cells = readings.map(() => ({ label: element("dt"), value: new Text(), unit: element("small") }));
      this.instruments.replaceChildren(
        ...this.cells.map(({ label, value, unit }) =>
          element("div", {}, label, element("dd", {}, value, unit)),
        ),
      );
    }
    for (const [index, cell] of this.cells.entries()) {
      const [label, value, unit = ""] = readings[index] as Reading;
      setText(cell.label, label);
      cell.label.parentElement?.classList.toggle("minor", MINOR.includes(label) || unit === "% rpm");
      if (cell.value.data !== value) cell.value.data = value;
      setText(cell.unit, unit);
    }
  }
}
