// Keeps the page's address up to date, so that a reload or a link comes back here.

import type { CameraOptions, EarthView } from "../api/view";
import { wrapHeading } from "../core/angles";
import { seaOf } from "../core/seas";
import { kindOf, learnKind, restartOf } from "../kinds/registry";
import { GENTLE_CURRENT, goalOf, SEA_NAMES, type Trip } from "./address";

/** What has no value is taken out of the address. */
type Entries = Record<string, string | false | null | undefined>;

// Browsers refuse an address that changes much faster.
const WRITE_MILLISECONDS = 700;
// What the page starts with needs no entry.
const USUAL: Entries = { sea: "mild-chop", current: String(GENTLE_CURRENT), wind: "0,0", traffic: "6" };
const STARTS = [
  "distance",
  "elevation",
  "mode",
  "vehicle",
  "aircraft",
  "boat",
  "altitude",
  "airborne",
  "scale",
  "view",
];

// In a shared world the address is an invitation, and keeps only these, which say how one page looks.
const OWN = ["render", "panels", "quality", "units", "labels"];

/** The address of a private view that starts where this one is. */
export function addressOf(view: EarthView): string {
  return searchOf(ownPart(), stateOf(view));
}

/** Returns what starts the writing. Until then it only listens. */
export function keepAddress(view: EarthView): () => void {
  let isHeld = true;
  let settings = view.settings();
  const noted: Entries = Object.fromEntries(STARTS.map((name) => [name, null]));
  const write = () => {
    isHeld = false;
    const trip = tripIn(view);
    const way: Entries = {
      to: trip && goalOf(trip),
      land: trip?.land && "on",
      autopilot: trip?.autopilot && "on",
    };
    const world = view.world.current();
    const search = world
      ? searchOf(ownPart(), { world: world.id })
      : searchOf(new URLSearchParams(location.search), { ...noted, ...stateOf(view), ...way });
    const state = { ...history.state, trip, camera: world ? cameraOf(view) : undefined };
    if (search !== location.search || JSON.stringify(state) !== JSON.stringify(history.state))
      history.replaceState(state, "", search + location.hash);
  };
  const note = (entries: Entries = {}) => {
    Object.assign(noted, entries);
    if (!isHeld) setTimeout(write, WRITE_MILLISECONDS);
    isHeld = true;
  };
  const flow = (speeds: number[]) => String(speeds.map((speed) => Number(speed.toFixed(3))));
  for (const type of ["camera", "directions", "autopilot"] as const) view.on(type, () => note());
  // At once, since until then a reload would not know that the view is a shared world's.
  view.on("world", ({ id }) => new URLSearchParams(location.search).get("world") !== id && write());
  view.on("mode", ({ mode }) => {
    // This bundle has a table of its own.
    learnKind(view.vehicleStatus().kind, mode);
    note();
  });
  view.on("traffic", ({ density }) => note({ traffic: density ? String(density) : "off" }));
  view.on("conditions", ({ water, wind }) =>
    note({ sea: SEA_NAMES[seaOf(water.waves)], current: flow(water.current), wind: flow(wind) }),
  );
  view.on("airfield", (at) =>
    note({
      airfield:
        at && `${at.latitude.toFixed(7)},${at.longitude.toFixed(7)},${wrapHeading(at.heading).toFixed(5)}`,
    }),
  );
  view.on("settings", (changed) => {
    const { time } = changed;
    if (time !== settings.time) note({ time: time instanceof Date ? time.toISOString() : String(time) });
    // What is chosen in the page is remembered by the browser, and the address must not overrule that.
    for (const name of ["quality", "units", "labels"] as const)
      if (changed[name] !== settings[name]) note({ [name]: null });
    settings = changed;
  });
  return () => {
    isHeld = false;
    note();
  };
}

function ownPart(): URLSearchParams {
  return new URLSearchParams(
    [...new URLSearchParams(location.search)].filter(([name]) => OWN.includes(name)),
  );
}

function searchOf(query: URLSearchParams, entries: Entries): string {
  for (const [name, value] of Object.entries(entries)) {
    if (value && value !== USUAL[name]) query.set(name, value);
    else query.delete(name);
  }
  return `?${query}`.replaceAll("%2C", ",").replaceAll("%3A", ":");
}

function cameraOf(view: EarthView): CameraOptions | undefined {
  const { latitude, longitude, heading, distance, elevation } = view.camera();
  const orbit = { latitude, longitude, heading, distance, elevation: Math.max(elevation, 0) };
  return view.vehicleStatus().kind ? undefined : orbit;
}

function tripIn(view: EarthView): Trip | undefined {
  const [directions, { autopilot, steers }] = [view.directions.current(), view.vehicleStatus()];
  if (!directions || directions.state === "arrived") return undefined;
  const { waypoints, label, land } = directions;
  return { waypoints, label, land, autopilot: Boolean(autopilot && steers) };
}

function stateOf(view: EarthView): Entries {
  const [camera, status] = [view.camera(), view.vehicleStatus()];
  const { latitude, longitude, heading } = status.kind ? status : camera;
  const place = {
    at: `${latitude.toFixed(6)},${longitude.toFixed(6)}`,
    heading: wrapHeading(heading).toFixed(3),
  };
  if (!status.kind) {
    const elevation = Math.max(camera.elevation, 0).toFixed(3);
    return { ...place, distance: camera.distance.toFixed(0), elevation };
  }
  const { vehicle, altitude, airborne, scale } = restartOf(status);
  return {
    ...place,
    mode: kindOf(status).mode,
    vehicle: vehicle as string | undefined,
    altitude: altitude?.toFixed(1),
    airborne: airborne === false && "off",
    scale: scale?.toString(),
    view: status.view !== (status.seat ? "chase" : "cockpit") && status.view,
  };
}
