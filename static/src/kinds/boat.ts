import { type Binding, inVehicle, PEDALS, SHIFT, STEER } from "./bindings";
import { throttledEngines } from "./engines";
import { compass, isPiloted, reading, terrainWarning } from "./gauges";
import type { Kind } from "./kind";

// In m/s. A boat that is faster than this over the ground cannot be left.
const STOPPED = 0.5;

const BINDINGS: Binding[] = [
  {
    type: "axis",
    control: "throttle",
    ...PEDALS,
    opposing: ["Space", "PadA"],
    releases: "anchor",
    help: ["W S", "Ahead, astern"],
    touch: ["Ahead", "Astern"],
  },
  STEER,
  { type: "note", help: ["Space", "Take the way off"], pad: "A" },
  {
    type: "switch",
    control: "anchor",
    shownBy: "anchored",
    keys: [...SHIFT, "PadX"],
    help: ["Shift", "Drop or weigh the anchor"],
    touch: ["Anchor"],
  },
  ...inVehicle("Helm", "Back to open water"),
];

export const boat: Kind = {
  mode: "boat",
  medium: "water",
  bindings: () => BINDINGS,
  readings({ status, scales }) {
    // A boat that drifts with the current has no speed of its own, and neither has one that is held in it.
    const way = status.speed ? Math.abs(status.headway ?? 0) : 0;
    return [reading("Speed", scales.speed, way), compass(status)];
  },
  warning(gauges) {
    const { anchored, steers, speed, headway = 0, grounded } = gauges.status;
    const isDrifting =
      steers && !isPiloted(gauges.status) && speed > STOPPED && Math.abs(headway) < STOPPED / 2;
    const underWay = isDrifting
      ? `Drifting. Press ${gauges.presses.anchor} to anchor.`
      : grounded
        ? "Aground"
        : "";
    return terrainWarning(gauges) || (anchored ? "At anchor" : underWay);
  },
  mapSpan: 2500,
  // A ferry keeps its timetable with nobody aboard.
  engines: (body) => (body.riders.length || body.parts.throttle ? throttledEngines(body) : []),
  startsOn: "open water",
  onLeaving: ({ label }, next) =>
    (next === "orbit" && `The ${label} waits here. Boat takes you back to it.`) ||
    (next === "walk" && `The ${label} lies at anchor where you left it.`),
};
