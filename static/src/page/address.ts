// The page's address: what it asks for, and how it is kept up to date so that a reload or a link comes back here.
import type { EarthView, ModeOptions, MountOptions, Settings } from "../api";
import type { Mode } from "../service/types";

type Query = URLSearchParams;

// Browsers refuse an address that changes much faster.
const WRITE_MILLISECONDS = 700;
// In metres. An aircraft that is lower starts again at its usual height.
const SAFE_HEIGHT = 60;
const STATE = [
  "at",
  "heading",
  "distance",
  "elevation",
  "mode",
  "vehicle",
  "aircraft",
  "boat",
  "altitude",
  "view",
];
const MODES = { walker: "walk", car: "drive", aircraft: "fly", boat: "boat" };

export function mountOptionsOf(query: Query): Omit<MountOptions, "canvas"> {
  const [heading, distance, elevation] = ["heading", "distance", "elevation"].map((name) =>
    numberOf(query, name),
  );
  const density =
    query.get("traffic") === "off"
      ? 0
      : numberOf(query, "traffic", "off, or a number of cars for each kilometre of lane");
  return {
    camera: { ...positionOf(query.get("at")), heading, distance, elevation },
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
  return [mode as Mode, { vehicle, airfield, altitude: numberOf(query, "altitude") }];
}

export function keepAddress(view: EarthView): void {
  let isDue = false;
  let settings = view.settings();
  let hasNewTime = false;
  const outdated = new Set(STATE);
  const write = () => {
    isDue = false;
    const query = new URLSearchParams(location.search);
    // An aircraft may overshoot the place, and a page could not open there.
    if (view.vehicleStatus().nearEdge) return;
    for (const name of outdated) query.delete(name);
    for (const [name, value] of Object.entries(stateOf(view))) if (value) query.set(name, value);
    const { time } = settings;
    if (hasNewTime) query.set("time", time instanceof Date ? time.toISOString() : String(time));
    const search = `?${query}`.replaceAll("%2C", ",").replaceAll("%3A", ":");
    if (search !== location.search) history.replaceState(history.state, "", search + location.hash);
  };
  const writeSoon = () => {
    if (!isDue) setTimeout(write, WRITE_MILLISECONDS);
    isDue = true;
  };
  view.on("camera", writeSoon);
  view.on("mode", writeSoon);
  view.on("settings", (changed) => {
    hasNewTime ||= changed.time !== settings.time;
    // What is chosen in the page is remembered by the browser, and the address must not overrule that.
    for (const name of ["quality", "units", "labels"] as const)
      if (changed[name] !== settings[name]) outdated.add(name);
    settings = changed;
    writeSoon();
  });
}

function stateOf(view: EarthView): Record<string, string | false | null | undefined> {
  const [camera, status] = [view.camera(), view.vehicleStatus()];
  const { kind, type, seat } = status;
  const { latitude, longitude, heading } = kind ? status : camera;
  const place = { at: `${latitude.toFixed(6)},${longitude.toFixed(6)}`, heading: heading.toFixed(3) };
  if (!kind) {
    const elevation = Math.max(camera.elevation, 0).toFixed(3);
    return { ...place, distance: camera.distance.toFixed(0), elevation };
  }
  // One that stands on the ground comes back on an airfield, and not in the air.
  const isParked = kind === "aircraft" && status.grounded && !status.crashed && !status.weapons;
  return {
    ...place,
    mode: MODES[kind],
    [isParked ? "aircraft" : "vehicle"]: kind !== "walker" && type,
    altitude: (status.altitudeAGL ?? 0) > SAFE_HEIGHT && status.altitude.toFixed(0),
    view: status.view !== (seat ? "chase" : "cockpit") && status.view,
  };
}

async function modeOf(query: Query): Promise<string | null> {
  if (query.has("mode")) return query.get("mode");
  if (query.has("aircraft")) return "fly";
  if (query.get("boat") === "1") return "boat";
  if (!query.has("vehicle")) return null;
  const types: { id: string; kind: string }[] = await (await fetch("api/types")).json();
  return types.find(({ id }) => id === query.get("vehicle"))?.kind === "aircraft" ? "fly" : "drive";
}

function positionOf(at: string | null): MountOptions["camera"] {
  if (at === null) return {};
  const parts = at.split(",");
  if (parts.length !== 2 || !parts.every(isNumber)) {
    throw new Error(`at: should be LAT,LON in degrees, such as 62.055,-7.235, not '${at}'`);
  }
  return { latitude: Number(parts[0]), longitude: Number(parts[1]) };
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
