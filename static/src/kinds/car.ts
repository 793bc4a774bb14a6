import type { Status } from "../service/types";
import { axis, hold, inVehicle, PEDALS, STEER } from "./bindings";
import { throttledEngines } from "./engines";
import { basicReadings, isPiloted, terrainWarning } from "./gauges";
import type { Kind } from "./kind";

const BINDINGS = [
  axis("throttle", PEDALS, "W S", "Accelerate, reverse", "Go", "Back"),
  STEER,
  hold("brake", ["Space", "PadA"], "Space", "Brake", "Brake"),
  ...inVehicle("Cockpit", "Back to the nearest lane"),
];

// For how long a red light that was run is told of.
const RED_LIGHT_SECONDS = 4;

function redLightWarning({ time, ranRedLightAt, redLightsRun = 0 }: Status): string {
  if (time - (ranRedLightAt ?? -Infinity) > RED_LIGHT_SECONDS) return "";
  return redLightsRun > 1 ? `You ran a red light. That makes ${redLightsRun}.` : "You ran a red light.";
}

export const car: Kind = {
  mode: "drive",
  medium: "land",
  hugsGround: true,
  bindings: () => BINDINGS,
  readings: basicReadings,
  warning: (gauges) =>
    terrainWarning(gauges) ||
    (gauges.status.blocked && gauges.status.steers && !isPiloted(gauges.status)
      ? `Blocked. Back up, or press ${gauges.presses.reset} for the nearest lane.`
      : "") ||
    redLightWarning(gauges.status),
  mapSpan: 900,
  pitchShare: 1,
  engines: (body) => (body.riders.length ? throttledEngines(body) : []),
  restart: ({ altitude }) => ({ altitude }),
  startsOn: "road",
  onLeaving: ({ label }, next) => next === "orbit" && `The ${label} waits here. Drive takes you back to it.`,
};
