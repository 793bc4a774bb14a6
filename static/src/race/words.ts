import type { Units } from "../core/units";
import { distanceText } from "../navigation/words";
import type { RaceCourse, RaceResult, RaceStanding, RaceStatus } from "../service/types";

/** What the card says. */
export interface RaceWording {
  headline: string;
  detail: string;
  /** How the last gate compares with the ghost's, in seconds. */
  gap?: number;
}

const BY_MODE = { drive: "by car", boat: "by boat", fly: "by air" };
const ORDINALS = new Intl.PluralRules("en", { type: "ordinal" });
const SUFFIXES: Record<string, string> = { one: "st", two: "nd", few: "rd" };
// In seconds.
const GO_SHOWN = 1.2;

/** As `1:02.35`. It is cut short, and never rounded up. */
export function timeText(seconds: number, digits = 2): string {
  const ticks = Math.floor(Math.max(seconds, 0) * 10 ** digits + 1e-6);
  const [minutes, rest] = [Math.floor(ticks / 10 ** digits / 60), ticks % (60 * 10 ** digits)];
  return `${minutes}:${(rest / 10 ** digits).toFixed(digits).padStart(3 + digits, "0")}`;
}

export function gapText(seconds: number): string {
  return `${seconds < 0 ? "−" : "+"}${Math.abs(seconds).toFixed(2)}`;
}

export function isInRun(standing: RaceStanding | null): boolean {
  return standing !== null && standing.state !== "finished" && standing.state !== "retired";
}

/** The large figure, for a racer or for one who watches. */
export function countdownText({ own, order }: RaceStatus, now: number): string {
  const shown = isInRun(own) ? own : order.find(({ state }) => state === "countdown");
  if (shown?.startsAt == null) return "";
  // The service has the last word on when it is over.
  if (shown.state === "countdown") return String(Math.max(Math.ceil(shown.startsAt - now), 1));
  return now - shown.startsAt < GO_SHOWN ? "Go!" : "";
}

export function raceWording(
  { own, entered, waiting, mayStart, best }: RaceStatus,
  course: RaceCourse,
  ghost: RaceResult | undefined,
  now: number,
  units: Units,
): RaceWording {
  const joined = (...parts: (string | false)[]) => parts.filter(Boolean).join(" · ");
  if (!own) {
    const headline = `Race: ${distanceText(course.distance, course.mode, units)} ${BY_MODE[course.mode]}`;
    const record = best !== null && `best ${timeText(best)}`;
    return {
      headline,
      detail: joined(`${course.gates.length} gates`, waiting > 0 && `${waiting} on the grid`, record),
    };
  }
  const { state, gates, split, beganAt, penalty } = own;
  const place = entered > 1 && `${own.place}${SUFFIXES[ORDINALS.select(own.place)] ?? "th"} of ${entered}`;
  const [added, rival] = [penalty > 0 && `${penalty} s added`, ghost?.splits[gates - 1]];
  const isGhost = state === "finished" && ghost?.player === own.player && ghost.time === split;
  const gap = gates > 1 && split !== null && rival !== undefined && !isGhost ? split - rival : undefined;
  if (state === "retired") return { headline: "Out of the race", detail: own.problem ?? "" };
  if (state === "finished")
    return {
      headline: timeText(split ?? 0),
      detail: joined(isGhost ? "Best time" : "Finished", place, added),
      gap,
    };
  if (state === "racing" && beganAt !== null) {
    const next = gates === course.gates.length - 1 ? "Finish" : `Gate ${gates} of ${course.gates.length - 1}`;
    return { headline: timeText(now - beganAt, 1), detail: joined(next, place, added), gap };
  }
  if (state !== "waiting") return { headline: timeText(0, 1), detail: "Your time starts at the green gate" };
  return {
    headline: "On the grid",
    detail: joined(waiting > 1 && `${waiting} are ready`, !mayStart && "the host starts"),
  };
}
