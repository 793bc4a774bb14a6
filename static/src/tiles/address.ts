// The Web-Mercator quadtree.
import { MathUtils } from "three";
import { EARTH_RADIUS } from "../core/ellipsoid";
import type { Bounds, Position } from "../service/types";

export const FINEST_ZOOM = 15;

export interface Address {
  z: number;
  x: number;
  y: number;
}

/** The few tiles that cover some bounds, at the zoom where a tile is about half as large as they are. */
export function rootsOf(bounds: Bounds): Address[] {
  const [left, top, right, bottom] = mapBox(bounds);
  const size = Math.max(right - left, bottom - top);
  const z = MathUtils.clamp(Math.round(-Math.log2(size)), 1, FINEST_ZOOM);
  const [x, y] = [Math.floor(left * 2 ** z), Math.floor(top * 2 ** z)];
  return block({ z, x, y }, 3).filter((address) => touches(address, bounds));
}

export function childrenOf({ z, x, y }: Address, bounds: Bounds): Address[] {
  return block({ z: z + 1, x: 2 * x, y: 2 * y }, 2).filter((address) => touches(address, bounds));
}

export function widthInMetres({ z, y }: Address): number {
  return (2 * Math.PI * EARTH_RADIUS) / 2 ** z / Math.cosh(Math.PI * (1 - (2 * y + 1) / 2 ** z));
}

export function holds({ z, x, y }: Address, [across, down]: [number, number]): boolean {
  return Math.floor(across * 2 ** z) === x && Math.floor(down * 2 ** z) === y;
}

/** On a map of size 1 that starts in the north-west. */
export function mapPoint({ latitude, longitude }: Position): [across: number, down: number] {
  const down = 0.5 - Math.asinh(Math.tan(MathUtils.degToRad(latitude))) / (2 * Math.PI);
  return [MathUtils.clamp(longitude / 360 + 0.5, 0, 1), MathUtils.clamp(down, 0, 1)];
}

function block({ z, x, y }: Address, across: number): Address[] {
  return Array.from({ length: across ** 2 }, (_, i) => ({
    z,
    x: x + (i % across),
    y: y + Math.floor(i / across),
  }));
}

function touches({ z, x, y }: Address, bounds: Bounds): boolean {
  const [left, top, right, bottom] = mapBox(bounds);
  const across = 2 ** z;
  return x < right * across && x + 1 > left * across && y < bottom * across && y + 1 > top * across;
}

function mapBox([west, south, east, north]: Bounds): [number, number, number, number] {
  return [
    ...mapPoint({ latitude: north, longitude: west }),
    ...mapPoint({ latitude: south, longitude: east }),
  ];
}
