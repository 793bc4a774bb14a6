// The service's own page: one host of the embeddable module.
import type { EarthView, Settings } from "../api/view";
import { given } from "../core/checks";
import { mountEarthView } from "../earth-view";
import type { Camera } from "../service/types";
import { airfieldOf, mountOptionsOf, startOf, tripOf } from "./address";
import { keepAddress } from "./bookmark";

declare global {
  interface Window {
    earthView?: EarthView;
  }
}

const STORED = "earth-view settings";

const query = new URLSearchParams(location.search);
const notice = document.querySelector("#notice") as HTMLElement;

/** A browser may refuse its storage, and what is in it may be another version's. */
function attempt(act: () => void): void {
  try {
    act();
  } catch {}
}

/** Those that the address does not give come from the last visit. */
function rememberSettings(view: EarthView, asked: Partial<Settings>): void {
  const setters = {
    quality: view.setQuality,
    units: view.setUnits,
    labels: view.setLabels,
    muted: view.setMuted,
  };
  const names = Object.keys(setters) as (keyof typeof setters)[];
  for (const name of names) {
    const restore = () => setters[name](JSON.parse(localStorage.getItem(`${STORED} ${name}`) ?? "") as never);
    if (!(name in asked)) attempt(restore);
  }
  let known = view.settings();
  view.on("settings", (settings) => {
    for (const name of names.filter((each) => settings[each] !== known[each])) {
      attempt(() => localStorage.setItem(`${STORED} ${name}`, JSON.stringify(settings[name])));
    }
    known = settings;
  });
}

async function open(): Promise<void> {
  const canvas = document.querySelector("canvas") as HTMLCanvasElement;
  const [options, airfield, start] = [given(mountOptionsOf(query)), airfieldOf(query), await startOf(query)];
  const trip = tripOf(query, history.state?.trip);
  canvas.addEventListener("earthviewpicture", () => notice.classList.add("over-picture"));
  const view = await mountEarthView({ canvas, ...options });
  notice.remove();
  canvas.focus();
  rememberSettings(view, options);
  const beginWriting = keepAddress(view);
  try {
    if (airfield) await view.airfield.build(airfield);
    if (start) await view.setMode(...start);
    if (start && query.has("view")) await view.setView(query.get("view") as Camera);
    if (trip) await view.directions.show(trip.waypoints, trip);
    if (trip?.autopilot) await view.directions.engage();
  } catch {
    // The view shows a refusal itself, and stays as it is.
  }
  beginWriting();
  window.earthView = view;
}

open().catch((error: Error) => {
  const home = Object.assign(document.createElement("a"), { href: ".", textContent: "Start again" });
  notice.className = "";
  notice.role = "alert";
  notice.replaceChildren(error.message, home);
});
