// The embeddable module.
import type { OrbitSettings } from "./cameras/orbit";
import type { QualityName } from "./quality";
import { Stage } from "./render/stage";
import { Service } from "./service/service";
import type { BodyType, PersonType, Place, Start, Status, TrafficSettings, Water } from "./service/types";
import { EarthView } from "./view";

export type { Actors, Airfield, Stamps, Traffic, Vehicles } from "./handles";
export type { Behaviour, Mode, Status, TrafficSettings, Water } from "./service/types";
export type { EarthView, ModeOptions } from "./view";

export interface MountOptions {
  canvas: HTMLCanvasElement;
  /** Where the view starts, in orbit. By default it is the place's home. */
  camera?: Partial<Start> & OrbitSettings;
  water?: Water;
  wind?: [east: number, south: number];
  traffic?: Partial<TrafficSettings>;
  quality?: QualityName;
  /** With `demand`, nothing is drawn until `render` is called. */
  render?: "continuous" | "demand";
  /** By default, the service that this module came from. */
  server?: string | URL;
}

export async function mountEarthView(options: MountOptions): Promise<EarthView> {
  const { canvas, camera = {}, water, wind, traffic, quality = "auto", render } = options;
  if (!(canvas instanceof HTMLCanvasElement)) throw new Error("canvas: should be a <canvas> element");
  const service = new Service(options.server ?? new URL("..", import.meta.url));
  const [place, vehicles, person] = await Promise.all([
    service.get<Place>("api/place"),
    service.get<BodyType[]>("api/types"),
    service.get<PersonType>("api/person"),
  ]);
  const types = new Map([...vehicles, person].map((type) => [type.id, type]));
  const stage = new Stage(canvas, place, quality);
  try {
    const { latitude, longitude, heading } = camera;
    const { id } = await service.send<{ id: string }>("POST", "api/views", {
      latitude,
      longitude,
      heading,
      water,
      wind,
      traffic,
    });
    const status = await service.get<Status>(`api/views/${id}/vehicleStatus`);
    prepareCanvas(canvas);
    const drawsEveryFrame = render !== "demand";
    return new EarthView({
      canvas,
      service,
      stage,
      place,
      world: { bounds: place.bounds, types, person },
      id,
      status,
      orbit: camera,
      drawsEveryFrame,
    });
  } catch (error) {
    stage.dispose();
    throw error;
  }
}

function prepareCanvas(canvas: HTMLCanvasElement): void {
  if (canvas.tabIndex < 0) canvas.tabIndex = 0;
  canvas.style.touchAction = "none";
  // A canvas with no CSS size would grow each time that its buffer is fitted to a dense screen.
  const { clientWidth, clientHeight, width, height } = canvas;
  Object.assign(canvas, { width: 2 * width, height: 2 * height });
  if (canvas.clientWidth !== clientWidth) canvas.style.width = `${clientWidth}px`;
  if (canvas.clientHeight !== clientHeight) canvas.style.height = `${clientHeight}px`;
}
