import type { Directions } from "../api/view";
import { FOOT, MILE, NAUTICAL_MILE, type Units } from "../core/units";
import type { AutopilotStatus, RouteStep } from "../service/types";

/** What the card says. */
export interface Wording {
  sign: RouteStep["turn"] | "none";
  /** Which of a roundabout's. */
  exit?: string;
  /** The large figure, or word. */
  headline: string;
  instruction: string;
  /** The time and the distance left. */
  summary: string;
  /** How the autopilot stands, or why there is no way. */
  note: string;
}

const NO_BREAK = "\u00a0";
const BY_MODE = { drive: "by car", walk: "on foot", boat: "by boat", fly: "by air" };

/** No finer than can be read while it counts down. */
export function distanceText(metres: number, mode: Directions["mode"], units: Units): string {
  const isNautical = units !== "metric" && (mode === "boat" || mode === "fly");
  const [small, smallUnit] = units === "imperial" ? [FOOT, "ft"] : [1, "m"];
  const [large, largeUnit] = isNautical
    ? [NAUTICAL_MILE, "NM"]
    : units === "imperial"
      ? [MILE, "mi"]
      : [1000, "km"];
  const step = metres / small < 300 ? 10 : 50;
  const rounded = Math.round(metres / small / step) * step;
  if (rounded < 1000) return `${rounded} ${smallUnit}`;
  return `${(metres / large).toFixed(metres / large < 9.95 ? 1 : 0)} ${largeUnit}`;
}

export function durationText(seconds: number): string {
  if (seconds < 55) return `${Math.ceil(seconds / 5) * 5} s`;
  const minutes = Math.round(seconds / 60);
  return [minutes >= 60 && `${Math.floor(minutes / 60)} h`, minutes % 60 && `${minutes % 60} min`]
    .filter(Boolean)
    .join(" ");
}

export function wordingOf(directions: Directions, autopilot: AutopilotStatus | null, units: Units): Wording {
  const { state, mode, label, remaining, duration, next, problem } = directions;
  const goal = label || "the goal";
  const piloting =
    autopilot && `Autopilot: ${[autopilot.state, autopilot.problem].filter(Boolean).join(", ")}`;
  const note = piloting ?? problem ?? "";
  if (state === "arrived")
    return { sign: "arrive", headline: "Arrived", instruction: label, summary: "", note };
  const far = (metres: number) => distanceText(metres, mode, units);
  const left = [duration !== null && durationText(duration), remaining !== null && far(remaining)];
  const summary = left.flatMap((text) => (text ? text.replaceAll(" ", NO_BREAK) : [])).join(" · ");
  if (state !== "ready") {
    const headline = state === "planning" ? "Finding a way…" : `No way ${BY_MODE[mode]}`;
    return { sign: "none", headline, instruction: `To ${goal}`, summary, note };
  }
  if (next) {
    const instruction = next.step.turn === "arrive" && label ? `Arrive at ${label}` : next.step.instruction;
    const { turn, exit } = next.step;
    const headline = turn === "uturn" && !next.distance ? "Wrong way" : far(next.distance);
    return { sign: turn, exit: exit?.toString(), headline, instruction, summary, note };
  }
  const instruction = directions.land ? `Land near ${goal}` : `Fly to ${goal}`;
  return { sign: "arrive", headline: far(remaining ?? 0), instruction, summary: left[0] || "", note };
}
