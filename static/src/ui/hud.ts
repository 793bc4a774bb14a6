import { MathUtils } from "three";
import type { Status } from "../service/types";
import { element, setText } from "./dom";

const KNOTS = 3600 / 1852;
const FEET = 1 / 0.3048;

type Reading = [label: string, value: string, unit?: string];

/** The instruments, the road's signs, the prompt to get in, and the one warning that matters most. */
export class Hud {
  readonly instruments = element("dl", { class: "hud panel", "aria-label": "Instruments", hidden: "" });
  readonly warning = element("div", { class: "warning", role: "status", hidden: "" });
  readonly prompt = element("button", { type: "button", class: "prompt panel", hidden: "" });
  private readonly promptText = element("span");
  private readonly street = element("span", { class: "street panel", hidden: "" });
  private readonly limit = element("span", { class: "limit", role: "img", hidden: "" });
  readonly road = element("div", { class: "road" }, this.limit, this.street);
  private shown = "";

  constructor() {
    this.prompt.append(element("kbd", {}, "E"), this.promptText);
  }

  update(status: Status): void {
    const { nearby, street, speedLimit, speedLimitInferred } = status;
    this.prompt.hidden = !nearby;
    setText(this.promptText, nearby ? `Get in the ${nearby.label}` : "");
    setText(this.street, street ?? "");
    setText(this.limit, speedLimit ? whole(speedLimit * 3.6) : "");
    this.limit.classList.toggle("inferred", Boolean(speedLimitInferred));
    const meaning = `${speedLimitInferred ? "Usual limit on such a road" : "Speed limit"}: ${this.limit.textContent} km/h`;
    if (this.limit.title !== meaning) this.limit.title = meaning;
    setText(this.warning, warningOf(status));
    const readings = readingsOf(status);
    if (this.shown === readings.join()) return;
    this.shown = readings.join();
    this.instruments.hidden = !readings.length;
    this.instruments.replaceChildren(
      ...readings.map(([label, value, unit = ""]) =>
        element("div", {}, element("dt", {}, label), element("dd", {}, value, element("small", {}, unit))),
      ),
    );
  }
}

function readingsOf(status: Status): Reading[] {
  const degrees = Math.round(MathUtils.radToDeg(status.heading)) % 360;
  const heading: Reading = ["Heading", `${String(degrees).padStart(3, "0")}°`];
  const height: Reading = ["Elevation", whole(status.altitude), "m"];
  if (status.kind === "car") return [["Speed", whole(status.speed * 3.6), "km/h"], heading, height];
  if (status.kind === "boat") return [["Speed", (status.speed * KNOTS).toFixed(1), "kn"], heading, height];
  if (status.kind === "walker") return [heading, height];
  if (status.kind !== "aircraft") return [];
  const { airspeed = 0, altitudeAGL, verticalSpeed = 0, power = 0 } = status;
  return [
    ["Airspeed", whole(airspeed * KNOTS), "kn"],
    ["Altitude", whole(status.altitude * FEET, 10), "ft"],
    ["Above ground", typeof altitudeAGL === "number" ? whole(altitudeAGL * FEET, 10) : "–", "ft"],
    ["Climb", whole(verticalSpeed * FEET * 60, 50), "ft/min"],
    heading,
    status.engine ? ["Power", whole(power * 100), "%"] : ["Power", "Off"],
    ["Gear", status.gearDown ? "Down" : "Up"],
    ["Flaps", status.flaps ? "Down" : "Up"],
  ];
}

function warningOf(status: Status): string {
  if (status.crashed) return "Crashed. Press R to fly again.";
  if (status.waitingForTerrain) return "Waiting for terrain";
  if (status.stalled) return "Stall. Lower the nose.";
  if (status.turningBack) return "Edge of the map. Turning back.";
  if (status.nearEdge) return status.kind === "aircraft" ? "Edge of the map ahead" : "Edge of the map";
  if (status.kind === "boat" && status.grounded) return "Aground";
  return status.anchored ? "At anchor" : "";
}

function whole(value: number, step = 1): string {
  return String(Math.round(value / step) * step);
}
