// The service's own page: one host of the embeddable module.
import type { EarthView, MountOptions, Settings } from "../api/view";
import { given } from "../core/checks";
import { mountEarthView } from "../earth-view";
import { Service } from "../service/service";
import type { Camera } from "../service/types";
import { airfieldOf, mountOptionsOf, startOf, type Trip, tripOf } from "./address";
import { keepAddress } from "./bookmark";
import { join, keepMembership, meet, rememberedName } from "./joining";
import { notice, showEnd } from "./notice";
import { findSeat, holdSeat } from "./seats";
import { recall, remember } from "./storage";

declare global {
  interface Window {
    earthView?: EarthView;
  }
}

// What holds for a whole world is its maker's to choose, and no link's.
const SHARED = ["sea", "current", "wind", "traffic", "airfield"];

const query = new URLSearchParams(location.search);
const world = query.get("world")?.trim();
if (world !== undefined) for (const name of SHARED) query.delete(name);

/** Those that the address does not give come from the last visit. */
function rememberSettings(view: EarthView, asked: Partial<Settings>): void {
  const setters = {
    quality: view.setQuality,
    units: view.setUnits,
    labels: view.setLabels,
    muted: view.setMuted,
  };
  const names = Object.keys(setters) as (keyof typeof setters)[];
  for (const name of names.filter((each) => !(each in asked))) {
    try {
      setters[name](recall(`settings ${name}`) as never);
    } catch {
      // There is none, or it is another version's.
    }
  }
  let known = view.settings();
  view.on("settings", (settings) => {
    for (const name of names.filter((each) => settings[each] !== known[each])) {
      remember(`settings ${name}`, settings[name]);
    }
    known = settings;
  });
}

async function mount(
  canvas: HTMLCanvasElement,
  options: Partial<MountOptions>,
): Promise<[EarthView, isResumed: boolean]> {
  const service = new Service(new URL(".", location.href));
  const { resume, hasLost } = await findSeat(service, world);
  const camera = resume && world !== undefined ? (history.state?.camera ?? {}) : options.camera;
  const water = world === undefined ? options.water : undefined;
  const mountAs = (who: Pick<MountOptions, "name">) =>
    mountEarthView({ ...options, canvas, camera, water, world, resume, keep: true, ...who });
  const view = await (world === undefined || resume
    ? mountAs({ name: rememberedName() || undefined })
    : join(service, world, { name: query.get("name"), hasLost }, mountAs));
  return [view, view.id === resume];
}

/** Puts a new view as the address asks. */
async function begin(view: EarthView, start: Awaited<ReturnType<typeof startOf>>): Promise<void> {
  // An airfield would be raised for all.
  if (start && world !== undefined) start[1].airfield = undefined;
  if (world !== undefined && !query.has("at") && query.get("mode") !== "orbit") await meet(view, start);
  else if (start) await view.setMode(...start);
  if (start && query.has("view")) await view.setView(query.get("view") as Camera);
}

async function open(): Promise<void> {
  const canvas = document.querySelector("canvas") as HTMLCanvasElement;
  const [options, airfield, start] = [given(mountOptionsOf(query)), airfieldOf(query), await startOf(query)];
  const kept: Trip | undefined = history.state?.trip;
  const asked = tripOf(query, kept);
  canvas.addEventListener("earthviewpicture", () => notice.classList.add("over-picture"));
  const [view, isResumed] = await mount(canvas, options);
  notice.remove();
  canvas.focus();
  holdSeat(view.id);
  keepMembership(view);
  rememberSettings(view, options);
  const beginWriting = keepAddress(view);
  const trip = isResumed ? kept : asked;
  try {
    if (airfield && !isResumed) await view.airfield.build(airfield);
    if (!isResumed) await begin(view, start);
    // An autopilot that has gone on shows its own trip, but does not know the goal's name.
    if (trip && (trip.label || !view.vehicleStatus().autopilot))
      await view.directions.show(trip.waypoints, trip);
    if (trip?.autopilot && !isResumed) await view.directions.engage();
  } catch {
    // The view shows a refusal itself, and stays as it is.
  }
  beginWriting();
  window.earthView = view;
}

open().catch((error: Error) =>
  showEnd(error.message, { [world === undefined ? "Start again" : "Explore alone"]: "." }),
);
