// The minimap's picture of a tile, painted from what the tile holds, so that it costs no request.
import { type BufferGeometry, MathUtils } from "three";
import { widthInMetres } from "../tiles/address";
import type { Tile } from "../tiles/tile";
import { heightsOf, LATTICE } from "./relief";

export const WATER = "#4a86b4";
const [BARE, ROAD, WASH] = ["#87a06b", "#fffaf0", "rgb(255 252 235 / 16%)"];
// An image that is fewer pixels across than this has no room for roads.
const SMALLEST_WITH_ROADS = 200;
const TRIANGLES_AT_ONCE = 400;

export function* paintTile(tile: Tile, size: number): Generator<void, HTMLCanvasElement> {
  const image = Object.assign(document.createElement("canvas"), { width: size, height: size });
  const pen = penOf(image);
  const colours = tile.colours?.image as ImageBitmap | undefined;
  if (colours?.width) pen.drawImage(colours, 0, 0, size, size);
  pen.fillStyle = colours?.width ? WASH : BARE;
  if (tile.parts.has("terrain")) pen.fillRect(0, 0, size, size);
  yield;
  if (tile.parts.has("terrain"))
    pen.drawImage(hillShade(tile), 0.5, 0.5, LATTICE - 1, LATTICE - 1, 0, 0, size, size);
  const pixels = size / widthInMetres(tile.address);
  pen.setTransform(pixels, 0, 0, pixels, size / 2, size / 2);
  // A line around each triangle closes the seams, and keeps a lane from being thinner than a pixel.
  Object.assign(pen, { lineWidth: 0.8 / pixels, lineJoin: "round" });
  yield* paintPart(pen, tile.parts.get("water"), WATER);
  if (size >= SMALLEST_WITH_ROADS) yield* paintPart(pen, tile.parts.get("roads"), ROAD);
  return image;
}

export function penOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  return canvas.getContext("2d") as CanvasRenderingContext2D;
}

/** Lit from the north-west, as maps are. */
function hillShade(tile: Tile): HTMLCanvasElement {
  const [heights, image] = [heightsOf(tile), new ImageData(LATTICE, LATTICE)];
  const step = widthInMetres(tile.address) / (LATTICE - 1);
  const inside = (index: number) => MathUtils.clamp(index, 1, LATTICE - 2);
  for (let i = 0; i < heights.length; i++) {
    const slot = inside(Math.floor(i / LATTICE)) * LATTICE + inside(i % LATTICE);
    const light =
      ((heights[slot + LATTICE + 1] as number) - (heights[slot - LATTICE - 1] as number)) / (3 * step);
    image.data.fill(light > 0 ? 255 : 12, 4 * i, 4 * i + 3);
    image.data[4 * i + 3] = (light > 0 ? 90 : 150) * Math.tanh(1.5 * Math.abs(light));
  }
  const canvas = Object.assign(document.createElement("canvas"), { width: LATTICE, height: LATTICE });
  penOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

function* paintPart(
  pen: CanvasRenderingContext2D,
  part: BufferGeometry | undefined,
  colour: string,
): Generator<void> {
  const [points, index] = [part?.getAttribute("position"), part?.index];
  if (!(points && index)) return;
  pen.fillStyle = pen.strokeStyle = colour;
  for (let first = 0; first < index.count; first += 3 * TRIANGLES_AT_ONCE) {
    yield;
    pen.beginPath();
    for (let i = first; i < Math.min(first + 3 * TRIANGLES_AT_ONCE, index.count); i++) {
      const corner = index.getX(i);
      if (i % 3) pen.lineTo(points.getX(corner), points.getZ(corner));
      else pen.moveTo(points.getX(corner), points.getZ(corner));
    }
    pen.fill();
    pen.stroke();
  }
}
