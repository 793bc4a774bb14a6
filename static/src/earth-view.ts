// The embeddable module. Its types are in `api/view.ts`.

import type { EarthView, MountOptions } from "./api/view";
import { checkOrbit } from "./cameras/orbit";
import { checkChoice, given } from "./core/checks";
import { learnKind } from "./kinds/registry";
import { Stage } from "./render/stage";
import { preview } from "./scene/preview";
import { Scenery } from "./scenery/scenery";
import { Service } from "./service/service";
import type { BodyType, PersonType, Place, Status, WorldInfo } from "./service/types";
import { closeView, openView } from "./view/opening";
import { checkSettings, DEFAULT_SETTINGS } from "./view/preferences";
import { createView } from "./view/view";

const mounted = new WeakSet<HTMLCanvasElement>();

export async function mountEarthView(options: MountOptions): Promise<EarthView> {
  const canvas = options?.canvas;
  if (!(canvas instanceof HTMLCanvasElement)) throw new Error("canvas: should be a <canvas> element");
  if (!canvas.isConnected) throw new Error("canvas: should be in the page");
  if (mounted.has(canvas))
    throw new Error("canvas: it has a view already, which has to be disposed of first");
  const lifetime = new AbortController();
  mounted.add(canvas);
  lifetime.signal.addEventListener("abort", () => mounted.delete(canvas));
  try {
    return await mount(options, lifetime);
  } catch (error) {
    lifetime.abort();
    throw error;
  }
}

/** Whatever it makes is undone when `lifetime` ends, also if it fails half-way. */
async function mount(options: MountOptions, lifetime: AbortController): Promise<EarthView> {
  const { canvas, camera = {}, keep = false, panels = true, render = "continuous" } = options;
  const { quality, time, units, labels, muted, token } = options;
  const settings = { ...DEFAULT_SETTINGS, ...given({ quality, time, units, labels, muted }) };
  checkSettings(settings);
  checkOrbit(camera);
  checkChoice("panels", panels, [true, false]);
  checkChoice("keep", keep, [true, false]);
  checkChoice("render", render, ["continuous", "demand"]);
  const { signal } = lifetime;
  const server = options.server ?? new URL("..", import.meta.url);
  const service = new Service(server, token, signal);
  const [place, vehicles, person] = await Promise.all([
    service.get<Place>("api/place"),
    service.get<BodyType[]>("api/types"),
    service.get<PersonType>("api/person"),
  ]);
  if (place.hasQuotas) service.identify();
  for (const [kind, mode] of Object.entries(place.modes)) learnKind(kind, mode);
  const types = new Map([...vehicles, person].map((type) => [type.id, type]));
  const stage = new Stage(canvas, place, settings);
  const scenery = new Scenery(stage, service, place.bounds, place.hasImagery);
  let endPreview = () => {};
  try {
    signal.addEventListener("abort", prepareCanvas(canvas));
    if (render === "continuous") endPreview = preview(stage, scenery, place, camera);
    const seat = await openView(service, options);
    const { id, player } = seat;
    signal.addEventListener("abort", () => closeView(new Service(server, token), seat, keep).catch(() => {}));
    addEventListener("pagehide", ({ persisted }) => persisted || lifetime.abort(), { signal });
    const status = await service.get<Status>(`api/views/${id}/vehicleStatus`);
    const shared = seat.world ? await service.get<WorldInfo>(`api/worlds/${seat.world}`) : undefined;
    const isResumed = id === options.resume;
    // The service knows only roughly where an orbit was.
    if (isResumed && !status.kind)
      Object.assign(status, given({ latitude: camera.latitude, longitude: camera.longitude }));
    const world = { bounds: place.bounds, types, person, player };
    const shown = { orbit: camera, settings, hasPanels: panels, drawsEveryFrame: render === "continuous" };
    const opened = {
      id,
      status,
      seat,
      shared,
      name: options.name,
      isKept: keep,
      isNew: !(isResumed || shared),
    };
    return createView({ canvas, service, stage, scenery, place, world, lifetime, ...opened, ...shown });
  } finally {
    endPreview();
    // Last, since the picture's parts free themselves through its renderer.
    for (const part of [scenery, stage]) signal.addEventListener("abort", () => part.dispose());
  }
}

/** Returns what puts the canvas back as it was. */
function prepareCanvas(canvas: HTMLCanvasElement): () => void {
  const { clientWidth, clientHeight, width, height } = canvas;
  const { touchAction, width: styleWidth, height: styleHeight } = canvas.style;
  const defaults = { tabindex: "0", role: "application", "aria-label": "A 3D view of the place" };
  const added = Object.entries(defaults).filter(([name]) => !canvas.hasAttribute(name));
  for (const [name, value] of added) canvas.setAttribute(name, value);
  canvas.style.touchAction = "none";
  // A canvas with no CSS size would grow each time that its buffer is fitted to a dense screen.
  Object.assign(canvas, { width: 2 * width, height: 2 * height });
  if (canvas.clientWidth !== clientWidth) canvas.style.width = `${clientWidth}px`;
  if (canvas.clientHeight !== clientHeight) canvas.style.height = `${clientHeight}px`;
  return () => {
    // The last is three.js's.
    for (const name of [...added.map(([each]) => each), "data-engine"]) canvas.removeAttribute(name);
    Object.assign(canvas, { width, height });
    Object.assign(canvas.style, { touchAction, width: styleWidth, height: styleHeight });
    if (!canvas.style.length) canvas.removeAttribute("style");
  };
}
