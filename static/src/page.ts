// The service's own page: one host of the embeddable module.
import { type EarthView, type Mode, type MountOptions, mountEarthView } from "./earth-view.js";

declare global {
  interface Window {
    earthView?: EarthView;
  }
}

// Half a knot, so that a boat left alone is seen to drift.
const GENTLE_CURRENT: [number, number] = [0.2, 0.15];

const query = new URLSearchParams(location.search);
const notice = document.querySelector("#notice") as HTMLElement;

function cameraOf(at: string | null): MountOptions["camera"] {
  if (at === null) return {};
  const parts = at.split(",");
  if (parts.length !== 2 || parts.some((part) => !part.trim() || !Number.isFinite(Number(part)))) {
    throw new Error(`at: should be LAT,LON in degrees, such as 62.055,-7.235, not '${at}'`);
  }
  return { latitude: Number(parts[0]), longitude: Number(parts[1]) };
}

function trafficOf(density: string | null): MountOptions["traffic"] {
  if (density === null) return undefined;
  if (density === "off") return { density: 0 };
  if (!density.trim() || !Number.isFinite(Number(density))) {
    throw new Error(
      `traffic: should be off, or a number of cars for each kilometre of lane, not '${density}'`,
    );
  }
  return { density: Number(density) };
}

async function modeOf(): Promise<string | null> {
  if (query.has("mode")) return query.get("mode");
  if (query.has("aircraft")) return "fly";
  if (query.get("boat") === "1") return "boat";
  if (!query.has("vehicle")) return null;
  const types: { id: string; kind: string }[] = await (await fetch("api/types")).json();
  return types.find(({ id }) => id === query.get("vehicle"))?.kind === "aircraft" ? "fly" : "drive";
}

async function start(): Promise<void> {
  const canvas = document.querySelector("canvas") as HTMLCanvasElement;
  const view = await mountEarthView({
    canvas,
    camera: cameraOf(query.get("at")),
    water: { current: GENTLE_CURRENT },
    traffic: trafficOf(query.get("traffic")),
    quality: (query.get("quality") ?? undefined) as MountOptions["quality"],
    render: query.get("render") === "demand" ? "demand" : "continuous",
  });
  notice.remove();
  canvas.focus();
  const mode = await modeOf();
  const vehicle = query.get("aircraft") || query.get("vehicle") || undefined;
  const airfield = (mode === "fly" && query.has("aircraft")) || undefined;
  // The view shows a refusal itself, and stays in orbit.
  if (mode) await view.setMode(mode as Mode, { vehicle, airfield }).catch(() => {});
  window.earthView = view;
}

start().catch((error: Error) => {
  const home = Object.assign(document.createElement("a"), { href: ".", textContent: "Start again" });
  notice.role = "alert";
  notice.replaceChildren(error.message, home);
});
// Leaving the page closed its view, so one that the browser kept has to start over.
addEventListener("pageshow", (event) => event.persisted && location.reload());
