import type { CameraOptions } from "../api/view";
import { OrbitCamera } from "../cameras/orbit";
import type { Stage } from "../render/stage";
import type { Scenery } from "../scenery/scenery";
import type { Place } from "../service/types";

// In seconds. The camera has nobody to startle yet, so it takes the height of new ground at once.
const AT_ONCE = 10;

/** Draws the place while the service opens a view, which takes its ground and solvers. Returns what ends that. */
export function preview(
  stage: Stage,
  scenery: Scenery,
  { home, bounds }: Place,
  options: CameraOptions,
): () => void {
  const { latitude = home.latitude, longitude = home.longitude } = options;
  const start = { latitude, longitude, altitude: 0, heading: home.heading };
  const camera = new OrbitCamera(stage, scenery.tileset, bounds, start, options);
  const canvas = stage.renderer.domElement;
  let [request, drawn] = [0, 0];
  const frame = () => {
    request = requestAnimationFrame(frame);
    scenery.centreOn(camera.focus);
    camera.update(AT_ONCE);
    scenery.refine(canvas.clientHeight, undefined, false);
    const { arrivals, cover } = scenery.tileset;
    // Nothing moves, and the service needs the processor.
    if (arrivals === drawn || !cover.some((tile) => tile.visible)) return;
    if (stage.limiter?.isDue === false) return;
    camera.update(AT_ONCE);
    stage.draw(canvas);
    if (!drawn) canvas.dispatchEvent(new Event("earthviewpicture"));
    drawn = arrivals;
  };
  frame();
  return () => cancelAnimationFrame(request);
}
