import { MathUtils } from "three";
import type { BodyType, Status } from "../service/types";
import { element, setText } from "./dom";

const KNOTS = 3600 / 1852;
const FEET = 1 / 0.3048;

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
  private readonly promptText = element("span");
  private readonly street = element("span", { class: "street panel", hidden: "" });
  private readonly limit = element("span", { class: "limit", role: "img", hidden: "" });
  private readonly road = element("div", { class: "road" }, this.limit, this.street);
  readonly dashboard = element("div", { class: "dashboard" }, this.prompt, this.road, this.instruments);
  private shown = "";

  constructor() {
    this.prompt.append(element("kbd", {}, "E"), this.promptText);
  }

  update(status: Status, type: BodyType | undefined): void {
    const { nearby, street, speedLimit, speedLimitInferred } = status;
    this.dashboard.classList.toggle(
      "aside",
      status.view === "cockpit" && Boolean(status.seat) && !type?.arcade,
    );
    this.prompt.hidden = !nearby;
    setText(this.promptText, nearby ? `Get in the ${nearby.label}` : "");
    setText(this.street, street ?? "");
    setText(this.limit, speedLimit ? whole(speedLimit * 3.6) : "");
    this.limit.classList.toggle("inferred", Boolean(speedLimitInferred));
    const meaning = `${speedLimitInferred ? "Usual limit on such a road" : "Speed limit"}: ${this.limit.textContent} km/h`;
    if (this.limit.title !== meaning) this.limit.title = meaning;
    setText(this.warning, warningOf(status, type));
    const readings = readingsOf(status, type);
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

function readingsOf(status: Status, type: BodyType | undefined): Reading[] {
  const degrees = Math.round(MathUtils.radToDeg(status.heading)) % 360;
  const heading: Reading = ["Heading", `${String(degrees).padStart(3, "0")}°`];
  const height: Reading = ["Elevation", whole(status.altitude), "m"];
  if (status.kind === "car") return [["Speed", whole(status.speed * 3.6), "km/h"], heading, height];
  if (status.kind === "boat") return [["Speed", (status.speed * KNOTS).toFixed(1), "kn"], heading, height];
  if (status.kind === "walker") return [heading, height];
  if (status.kind !== "aircraft") return [];
  const { airspeed = 0, altitudeAGL, verticalSpeed = 0, power = 0 } = status;
  const [engines, isHelicopter] = [Object.entries(status.engines ?? {}), type?.spec.solver === "helicopter"];
  if (type?.arcade) {
    const { rounds, missiles, score } = status.weapons ?? {};
    const arms: Reading[] = [
      ["Rounds", `${rounds}`],
      ["Missiles", `${missiles}`],
      ["Score", `${score}`],
    ];
    return [
      ["Airspeed", whole(airspeed * KNOTS), "kn"],
      ["Above ground", typeof altitudeAGL === "number" ? whole(altitudeAGL * FEET) : "–", "ft"],
      ["Power", whole(power * 100), "%"],
      ...(status.weapons ? arms : []),
    ];
  }
  const wings: Reading[] = [
    ["Gear", status.gearDown ? "Down" : "Up"],
    ["Flaps", status.flaps ? "Down" : "Up"],
  ];
  return [
    ["Airspeed", whole(airspeed * KNOTS), "kn"],
    ["Altitude", whole(status.altitude * FEET, 10), "ft"],
    ["Above ground", typeof altitudeAGL === "number" ? whole(altitudeAGL * FEET, 10) : "–", "ft"],
    ["Climb", whole(verticalSpeed * FEET * 60, 50), "ft/min"],
    heading,
    [isHelicopter ? "Collective" : "Power", whole(power * 100), "%"],
    ...engines.map(([id, { failed, running, rpm }]): Reading => {
      const label = engines.length > 1 ? `Engine ${id}` : "Engine";
      return running ? [label, whole(rpm * 100), "% rpm"] : [label, failed ? "Failed" : "Off"];
    }),
    ...(isHelicopter ? [] : wings),
  ];
}

function warningOf(status: Status, type: BodyType | undefined): string {
  if (status.crashed) return `Crashed: ${status.impact}. Press R to fly again.`;
  if (status.waitingForTerrain) return "Waiting for terrain";
  if (type?.arcade && status.grounded) return status.phase?.toUpperCase() ?? "";
  if (status.stalled) return "Stall. Lower the nose.";
  if (status.turningBack) return "Edge of the map. Turning back.";
  if (status.nearEdge) return status.kind === "aircraft" ? "Edge of the map ahead" : "Edge of the map";
  if (status.blocked) return "Blocked. Back up, or press R for the nearest lane.";
  if (status.steers && status.grounded && status.rpm === 0)
    return "Press I to start the engine, or E to get out.";
  if (status.kind === "boat" && status.grounded) return "Aground";
  return status.anchored ? "At anchor" : "";
}

function whole(value: number, step = 1): string {
  return String(Math.round(value / step) * step);
}
