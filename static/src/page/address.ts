// What the page's address asks for.

import type { ModeOptions, MountOptions, Settings } from "../api/view";
import { wrapHeading } from "../core/angles";
import { SEAS, wavesOf } from "../core/seas";
import type { BodyType, Mode, Place, Start, Waypoint } from "../service/types";

type Query = URLSearchParams;

export const SEA_NAMES = SEAS.map(([label]) => label.toLowerCase().replace(" ", "-"));
// Half a knot, so that a boat left alone is seen to drift.
export const GENTLE_CURRENT: [number, number] = [0.2, 0.15];
const FLOW = "EAST,SOUTH in m/s, such as 3,-1.5";

export function mountOptionsOf(query: Query): Omit<MountOptions, "canvas"> {
  const [heading, distance, elevation] = ["heading", "distance", "elevation"].map((name) =>
    numberOf(query, name),
  );
  const density =
    query.get("traffic") === "off"
      ? 0
      : numberOf(query, "traffic", "off, or a number of cars for each kilometre of lane");
  const [latitude, longitude] = pairOf(query, "at", "LAT,LON in degrees, such as 62.055,-7.235") ?? [];
  return {
    camera: { latitude, longitude, heading: heading && wrapHeading(heading), distance, elevation },
    clamp: true,
    water: { waves: seaOf(query.get("sea")), current: pairOf(query, "current", FLOW) ?? GENTLE_CURRENT },
    wind: pairOf(query, "wind", FLOW),
    traffic: density === undefined ? undefined : { density },
    quality: (query.get("quality") ?? undefined) as Settings["quality"],
    units: (query.get("units") ?? undefined) as Settings["units"],
    time: timeOf(query.get("time")),
    labels: switchOf(query, "labels"),
    panels: switchOf(query, "panels"),
    render: query.get("render") === "demand" ? "demand" : "continuous",
  };
}

/** Undefined for an orbit, which the view starts in. */
export async function startOf(query: Query): Promise<[Mode, ModeOptions] | undefined> {
  const mode = await modeOf(query);
  if (!mode || mode === "orbit") return undefined;
  const vehicle = query.get("aircraft") || query.get("vehicle") || undefined;
  const airfield = (mode === "fly" && query.has("aircraft")) || undefined;
  const [altitude, scale] = [numberOf(query, "altitude"), numberOf(query, "scale")];
  return [mode as Mode, { vehicle, airfield, altitude, scale, airborne: switchOf(query, "airborne") }];
}

export function airfieldOf(query: Query): Start | undefined {
  const [latitude, longitude, heading = 0] = listOf(query, "airfield", 3, "LAT,LON,HEADING") ?? [];
  return latitude === undefined
    ? undefined
    : ({ latitude, longitude, heading: wrapHeading(heading) } as Start);
}

export interface Trip {
  waypoints: Waypoint[];
  label?: string;
  land?: boolean;
  autopilot?: boolean;
}

/** An address holds only the goal. After a reload, `kept` has its name and the waypoints before it too. */
export function tripOf(query: Query, kept?: Trip): Trip | undefined {
  const [latitude, longitude] = pairOf(query, "to", "LAT,LON in degrees, such as 62.055,-7.235") ?? [];
  if (latitude === undefined || longitude === undefined) return undefined;
  const isSame = Array.isArray(kept?.waypoints) && goalOf(kept) === query.get("to");
  const { waypoints, label } = isSame ? kept : { waypoints: [{ latitude, longitude }], label: undefined };
  return { waypoints, label, land: switchOf(query, "land"), autopilot: switchOf(query, "autopilot") };
}

export function goalOf({ waypoints }: Trip): string | undefined {
  const goal = waypoints.at(-1);
  return goal && `${goal.latitude.toFixed(6)},${goal.longitude.toFixed(6)}`;
}

async function modeOf(query: Query): Promise<string | null> {
  if (query.has("mode")) return query.get("mode");
  if (query.has("aircraft")) return "fly";
  if (query.get("boat") === "1") return "boat";
  if (!query.has("vehicle")) return null;
  const get = async (path: string) => (await fetch(path)).json();
  const [types, { modes }]: [BodyType[], Place] = await Promise.all([get("api/types"), get("api/place")]);
  return modes[types.find(({ id }) => id === query.get("vehicle"))?.kind ?? ""] ?? "drive";
}

function listOf(query: Query, name: string, count: number, meaning: string): number[] | undefined {
  const parts = query.get(name)?.split(",");
  if (parts && (parts.length !== count || !parts.every(isNumber)))
    throw new Error(`${name}: should be ${meaning}, not '${query.get(name)}'`);
  return parts?.map(Number);
}

function pairOf(query: Query, name: string, meaning: string): [number, number] | undefined {
  return listOf(query, name, 2, meaning) as [number, number] | undefined;
}

function seaOf(name: string | null): ReturnType<typeof wavesOf> | undefined {
  if (name !== null && !SEA_NAMES.includes(name))
    throw new Error(`sea: should be one of ${SEA_NAMES.join(", ")}, not '${name}'`);
  return name === null ? undefined : wavesOf(SEA_NAMES.indexOf(name));
}

function timeOf(text: string | null): Settings["time"] | undefined {
  if (text === null || text === "now") return text ?? undefined;
  const [, hours, minutes] = /^(\d\d?):([0-5]\d)$/.exec(text) ?? [];
  if (hours) return Number(hours) + Number(minutes) / 60;
  if (isNumber(text)) return Number(text);
  // An address turns the plus of an offset into a space.
  const date = new Date(/^\d{4}-\d\d-\d\d/.test(text) ? text.replace(/(T\S+) /, "$1+") : Number.NaN);
  if (Number.isFinite(date.getTime())) return date;
  throw new Error(
    `time: should be now, an hour such as 18:30, or a date such as 2025-06-21T16:00Z, not '${text}'`,
  );
}

function numberOf(query: Query, name: string, meaning = "a number"): number | undefined {
  const text = query.get(name);
  if (text !== null && !isNumber(text)) throw new Error(`${name}: should be ${meaning}, not '${text}'`);
  return text === null ? undefined : Number(text);
}

function switchOf(query: Query, name: string): boolean | undefined {
  const text = query.get(name);
  if (text !== null && text !== "on" && text !== "off")
    throw new Error(`${name}: should be on or off, not '${text}'`);
  return text === null ? undefined : text === "on";
}

function isNumber(text: string): boolean {
  return Boolean(text.trim()) && Number.isFinite(Number(text));
}
