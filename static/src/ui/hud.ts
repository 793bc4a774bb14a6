import { MathUtils } from "three";
import { element, setHidden, setText } from "../core/dom";
import { scalesOf, signScale, type Units } from "../core/units";
import type { Device } from "../input/input";
import type { BodyType, Status } from "../service/types";

// In metres. Under this height every foot counts.
const LOW_FLIGHT = 30;

// In m/s. A boat that is faster than this over the ground cannot be left.
const STOPPED = 0.5;
// A narrow screen leaves these out of an aircraft's instruments, and the engines that run.
const MINOR = ["Altitude", "Climb", "Heading"];
// An airplane is pulled off the ground at this many times its stalling speed.
const ROTATION = 1.1;

type Presses = Record<"reset" | "engine" | "door" | "anchor" | "pull", string>;
const PRESS: Record<Device, Presses> = {
  keys: { reset: "R", engine: "I", door: "E", anchor: "Shift", pull: "Hold S" },
  touch: { reset: "Reset", engine: "Engine", door: "Get out", anchor: "Anchor", pull: "Pull the stick back" },
  pad: { reset: "D-pad ←", engine: "X", door: "B", anchor: "X", pull: "Pull the stick back" },
};

type Reading = [label: string, value: string, unit?: string];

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

  update(status: Status, type: BodyType | undefined, units: Units, device: Device): void {
    const { nearby, street, speedLimit, speedLimitInferred } = status;
    this.dashboard.classList.toggle(
      "aside",
      status.view === "cockpit" && Boolean(status.seat) && !type?.arcade,
    );
    setHidden(this.prompt, !nearby);
    const speed = signScale(speedLimit ?? 0, units);
    setText(this.promptKey, device === "touch" ? "" : PRESS[device].door);
    setText(this.promptText, nearby ? `Get in the ${nearby.label}` : "");
    setText(this.street, street ?? "");
    setText(this.limit, speedLimit ? whole(speedLimit * speed.factor) : "");
    const caption = speed.unit === scalesOf("car", units).speed.unit ? "" : speed.unit;
    if (this.limit.dataset.unit !== caption) this.limit.dataset.unit = caption;
    this.limit.classList.toggle("inferred", Boolean(speedLimitInferred));
    const meaning = `${speedLimitInferred ? "Usual limit on such a road" : "Speed limit"}: ${this.limit.textContent} ${speed.unit}`;
    if (this.limit.title !== meaning) this.limit.title = meaning;
    setText(this.warning, warningOf(status, type, units, PRESS[device]));
    this.showReadings(readingsOf(status, type, units));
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

function readingsOf(status: Status, type: BodyType | undefined, units: Units): Reading[] {
  if (!status.kind) return [];
  const scales = scalesOf(status.kind, units);
  const read = (
    label: string,
    scale: keyof typeof scales,
    value?: number | null,
    step = scales[scale].step,
  ): Reading => {
    const { factor, unit } = scales[scale];
    return [label, typeof value === "number" ? whole(value * factor, step) : "–", unit];
  };
  const degrees = Math.round(MathUtils.radToDeg(status.heading)) % 360;
  const heading: Reading = ["Heading", `${String(degrees).padStart(3, "0")}°`];
  const height = read("Elevation", "height", status.altitude);
  if (status.kind === "car") return [read("Speed", "speed", status.speed), heading, height];
  if (status.kind === "walker") return [heading, height];
  // A boat that drifts with the current has no speed of its own, and neither has one that is held in it.
  const way = status.speed ? Math.abs(status.headway ?? 0) : 0;
  if (status.kind === "boat") return [read("Speed", "speed", way), heading];
  const { airspeed, altitudeAGL, verticalSpeed, power = 0 } = status;
  const [engines, isHelicopter] = [Object.entries(status.engines ?? {}), type?.spec.solver === "helicopter"];
  if (type?.arcade) {
    const { rounds, missiles, score } = status.weapons ?? {};
    const arms: Reading[] = [
      ["Rounds", `${rounds}`],
      ["Missiles", `${missiles}`],
      ["Score", `${score}`],
    ];
    return [
      read("Airspeed", "speed", airspeed),
      read("Above ground", "height", altitudeAGL, 1),
      ["Power", whole(power * 100), "%"],
      ...(status.weapons ? arms : []),
    ];
  }
  const wings: Reading[] = [
    ["Gear", status.gearDown ? "Down" : "Up"],
    ["Flaps", status.flaps ? "Down" : "Up"],
  ];
  return [
    read("Airspeed", "speed", airspeed),
    read("Altitude", "height", status.altitude),
    read("Above ground", "height", altitudeAGL, (altitudeAGL ?? 0) < LOW_FLIGHT ? 1 : undefined),
    read("Climb", "climb", verticalSpeed),
    heading,
    [isHelicopter ? "Collective" : "Power", whole(power * 100), "%"],
    ...engines.map(([id, { failed, running, rpm }]): Reading => {
      const label = engines.length > 1 ? `Engine ${id}` : "Engine";
      return running ? [label, whole(rpm * 100), "% rpm"] : [label, failed ? "Failed" : "Off"];
    }),
    ...(isHelicopter ? [] : wings),
  ];
}

function warningOf(status: Status, type: BodyType | undefined, units: Units, presses: Presses): string {
  const { reset, engine, door, anchor, pull } = presses;
  if (status.crashed) return `Crashed: ${status.impact}. Press ${reset} to fly again.`;
  if (status.waitingForTerrain) return "Waiting for terrain";
  if (type?.arcade && status.grounded) return status.phase?.toUpperCase() ?? "";
  if (status.stalled) return "Stall. Lower the nose.";
  if (status.turningBack) return "Edge of the map. Turning back.";
  if (status.nearEdge) return status.kind === "aircraft" ? "Edge of the map ahead" : "Edge of the map";
  if (status.blocked) return `Blocked. Back up, or press ${reset} for the nearest lane.`;
  if (status.steers && status.grounded && status.rpm === 0)
    return `Press ${engine} to start the engine, or ${door} to get out.`;
  const rotation =
    status.steers && status.grounded && (status.power ?? 0) > 0.5 && rotationSpeed(status, type);
  if (rotation) {
    const { factor, unit } = scalesOf("aircraft", units).speed;
    return (status.airspeed ?? 0) < rotation
      ? `Take off at ${whole(rotation * factor, 5)} ${unit}`
      : `Pull up now. ${pull}.`;
  }
  if (status.anchored) return "At anchor";
  if (status.kind !== "boat") return "";
  const isDrifting = status.steers && status.speed > STOPPED && Math.abs(status.headway ?? 0) < STOPPED / 2;
  return isDrifting ? `Drifting. Press ${anchor} to anchor.` : status.grounded ? "Aground" : "";
}

/** In m/s, from the most that the wing lifts in the standard atmosphere. NaN for a helicopter. */
function rotationSpeed({ altitude, flaps }: Status, type: BodyType | undefined): number {
  const {
    mass = Number.NaN,
    wingArea = Number.NaN,
    liftSlope = 0,
    stallAngle = 0,
    flapLift = 0,
  } = type?.spec ?? {};
  const density = 1.225 * (1 - 2.25577e-5 * altitude) ** 4.25588;
  const lift = liftSlope * stallAngle + (flaps ? flapLift : 0);
  return ROTATION * Math.sqrt((2 * 9.81 * mass) / (density * wingArea * lift));
}

function whole(value: number, step = 1): string {
  return (Math.round(value / step) * step || 0).toFixed(step < 1 ? 1 : 0);
}
