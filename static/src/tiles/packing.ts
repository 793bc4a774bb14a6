// Decodes the compact form of a mesh tile, which `earth_view/tiles/products/packing.py` describes.
import { Vector3 } from "three";
import { localFrame, locationOf } from "../core/ellipsoid";
import type { Position } from "../service/types";
import { type Address, FINEST_ZOOM, mapPoint } from "./address";

const VERSION = 3;
/** A fallback can be cut from a tile down to one of so many squares across. */
export const SQUARES = 8;

/** Arrays that can pass between threads. Those of 16 bits hold shares of 1. */
export interface PartData {
  name: string;
  attributes: Record<string, { array: Float32Array | Uint16Array; size: number }>;
  index?: Uint16Array | Uint32Array;
  /** The square that each triangle or point lies in, row by row. A finest tile has none. */
  squares?: Uint8Array;
}

export interface TileData {
  origin: Position;
  geometricError: number;
  snowLine: number;
  /** Whether traffic does. */
  keepsLeft?: boolean;
  /** How many a finest tile has, if any. */
  mooredBoats?: number;
  parts: PartData[];
  /** The colours, the relief and the masks, if it has land. */
  images: ImageBitmap[];
}

/** Some columns of an attribute, with the byte planes of each, and of how far back a vertex finds them. */
interface ColumnGroup {
  columns: number[];
  planes: number[];
  backPlanes: number;
}

interface IndexLayout {
  count: number;
  planes: number;
  /** An index that is this far under the highest is taken from a list of its own. */
  far: number;
  farPlanes: number;
}

interface Header extends Omit<TileData, "parts" | "images"> {
  version: number;
  images: number[];
  parts: {
    name: string;
    count: number;
    attributes: { name: string; steps: number[]; groups: ColumnGroup[] }[];
    indices?: IndexLayout;
  }[];
}

/** Reads the next so many numbers, which are stored in so many byte planes. */
type Read = (count: number, planes: number) => Uint32Array;

export async function unpack(address: Address, data: ArrayBuffer): Promise<TileData> {
  let read = 4;
  const take = (length: number) => {
    read += length;
    return new Uint8Array(data, read - length, length);
  };
  const next: Read = (count, planes) => numbersOf(take(count * planes), count);
  const header: Header = JSON.parse(new TextDecoder().decode(take(new DataView(data).getUint32(0, true))));
  if (header.version !== VERSION)
    throw new Error("the service's tiles are of another version than this page: reload it");
  const options = { premultiplyAlpha: "none", colorSpaceConversion: "none" } as const;
  const images = header.images.map((length) => createImageBitmap(new Blob([take(length)]), options));
  const parts = header.parts.map(({ name, count, attributes, indices }) => {
    const part: PartData = { name, attributes: {} };
    for (const { name, steps, groups } of attributes) {
      const array = new (name === "color" ? Uint16Array : Float32Array)(count * steps.length);
      for (const group of groups) readGroup(next, group, steps, array);
      part.attributes[name] = { array, size: steps.length };
    }
    if (indices) part.index = readIndex(next, indices, count);
    if (name === "terrain" || address.z < FINEST_ZOOM) locate(part, address, header.origin);
    return part;
  });
  return { ...header, parts, images: await Promise.all(images) };
}

function readGroup(next: Read, group: ColumnGroup, steps: number[], array: Float32Array | Uint16Array): void {
  const [size, count] = [steps.length, array.length / steps.length];
  const [backs, sums] = [next(count, group.backPlanes), new Int32Array(count)];
  const fresh = countOf(backs, 0);
  for (const [number, column] of group.columns.entries()) {
    const [zigzags, step] = [next(fresh, group.planes[number] as number), steps[column] as number];
    for (let i = 0, taken = 0, sum = 0; i < count; i++) {
      const back = backs[i] as number;
      sum = back ? (sums[i - back] as number) : sum + signed(zigzags[taken++] as number);
      sums[i] = sum;
      array[i * size + column] = sum * step;
    }
  }
}

function readIndex(next: Read, layout: IndexLayout, vertices: number): Uint16Array | Uint32Array {
  const drops = next(layout.count, layout.planes);
  const zigzags = next(countOf(drops, layout.far), layout.farPlanes);
  const index = new (vertices < 0xffff ? Uint16Array : Uint32Array)(layout.count);
  for (let i = 0, unused = 0, taken = 0, far = 0; i < drops.length; i++) {
    const drop = drops[i] as number;
    if (drop === layout.far) far += signed(zigzags[taken++] as number);
    index[i] = drop === layout.far ? far : unused - drop;
    if (!drop) unused++;
  }
  return index;
}

const signed = (zigzag: number) => (zigzag >>> 1) ^ -(zigzag & 1);

function countOf(numbers: Uint32Array, wanted: number): number {
  let count = 0;
  for (let i = 0; i < numbers.length; i++) if (numbers[i] === wanted) count++;
  return count;
}

function numbersOf(planes: Uint8Array, count: number): Uint32Array {
  const numbers = new Uint32Array(count);
  for (let start = 0, shift = 0; start < planes.length; start += count, shift += 8)
    for (let i = 0; i < count; i++)
      numbers[i] = (numbers[i] as number) | ((planes[start + i] as number) << shift);
  return numbers;
}

/** Works out where in its tile each vertex lies. */
function locate(part: PartData, { z, x, y }: Address, origin: Position): void {
  const [frame, point] = [localFrame(origin), new Vector3()];
  const positions = part.attributes.position?.array as Float32Array;
  const uv = new Uint16Array((2 * positions.length) / 3);
  const share = (value: number) => Math.round(0xffff * Math.min(Math.max(value, 0), 1));
  for (let i = 0; i < uv.length / 2; i++) {
    const location = locationOf(point.fromArray(positions, 3 * i).applyMatrix4(frame));
    const [across, down] = mapPoint(location);
    // A vertex on the antimeridian may come out on its other side.
    const turns = Math.round((location.longitude - origin.longitude) / 360);
    uv[2 * i] = share((across - turns) * 2 ** z - x);
    uv[2 * i + 1] = share(down * 2 ** z - y);
  }
  if (part.name === "terrain") part.attributes.uv = { array: uv, size: 2 };
  if (z === FINEST_ZOOM) return;
  const { index } = part;
  const corners = index ? 3 : 1;
  part.squares = new Uint8Array((index ?? positions).length / 3);
  for (let i = 0; i < part.squares.length; i++) {
    let [u, v] = [0, 0];
    for (let corner = 0; corner < corners; corner++) {
      const vertex = index?.[3 * i + corner] ?? i;
      u += uv[2 * vertex] as number;
      v += uv[2 * vertex + 1] as number;
    }
    const square = (sum: number) => Math.floor((sum / corners / 0x10000) * SQUARES);
    part.squares[i] = square(v) * SQUARES + square(u);
  }
}
