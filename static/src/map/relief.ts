// The land's heights on a lattice, which is far cheaper to make and to ask than a tile's triangles.
import { MathUtils, Ray, Vector3 } from "three";
import { EARTH_RADIUS, earthPoint, type Location, locationOf } from "../core/ellipsoid";
import type { Position } from "../service/types";
import { holds, mapPoint, widthInMetres } from "../tiles/address";
import { GROUND_PARTS, type Tile } from "../tiles/tile";
import type { Tileset } from "../tiles/tileset";

export const LATTICE = 65;
const SIGHT_STEPS = 40;
// In metres, and as a share of the distance: how deep a line of sight may cut through the coarse lattice.
const [SLACK, SLACK_SHARE] = [4, 0.003];
// In metres. Buildings are tested this far, and only from this near the ground.
const [STREET_LENGTH, STREET_HEIGHT] = [250, 60];

const lattices = new WeakMap<Tile, Float32Array>();

/** Metres above sea level, in rows from the north-west corner. */
export function heightsOf(tile: Tile): Float32Array {
  const known = lattices.get(tile);
  if (known) return known;
  const heights = new Float32Array(LATTICE ** 2).fill(Number.NaN);
  const width = widthInMetres(tile.address);
  const node = (metres: number) =>
    MathUtils.clamp(Math.round((metres / width + 0.5) * (LATTICE - 1)), 0, LATTICE - 1);
  for (const name of GROUND_PARTS) {
    const points = tile.parts.get(name)?.getAttribute("position");
    for (let i = 0; points && i < points.count; i++) {
      const [x, z] = [points.getX(i), points.getZ(i)];
      const [slot, height] = [
        node(z) * LATTICE + node(x),
        points.getY(i) + (x * x + z * z) / (2 * EARTH_RADIUS),
      ];
      // The highest, since a tunnel or a tile's skirt lies under it.
      if (!((heights[slot] as number) > height)) heights[slot] = height;
    }
  }
  let last = heights.find(Number.isFinite) ?? 0;
  for (let i = 0; i < heights.length; i++)
    heights[i] = last = Number.isNaN(heights[i]) ? last : (heights[i] as number);
  lattices.set(tile, heights);
  return heights;
}

/** Undefined beyond the tiles. */
export function heightAt(tileset: Tileset, position: Position): number | undefined {
  const tile = tileset.tileAt(position);
  return tile && heightIn(tile.whole, mapPoint(position));
}

/** Whether neither land nor a nearby building is between an Earth-centred eye and a target. */
export function* isInSight(tileset: Tileset, eye: Vector3, target: Location): Generator<void, boolean> {
  const [from, end] = [locationOf(eye), earthPoint(target, target.altitude)];
  const [start, goal, distance] = [mapPoint(from), mapPoint(target), eye.distanceTo(end)];
  let tile: Tile | undefined;
  for (let step = 1; step < SIGHT_STEPS; step++) {
    // Closer together near the eye, where a small rise hides much.
    const share = (step / SIGHT_STEPS) ** 1.5;
    const point: [number, number] = [
      MathUtils.lerp(start[0], goal[0], share),
      MathUtils.lerp(start[1], goal[1], share),
    ];
    if (!(tile && holds(tile.area, point))) {
      yield;
      tile = tileset.cover.find(({ area }) => holds(area, point));
    }
    const sag = (share * (1 - share) * distance ** 2) / (2 * EARTH_RADIUS);
    const line = MathUtils.lerp(from.altitude, target.altitude, share) - sag;
    if (tile && heightIn(tile.whole, point) > line + SLACK + SLACK_SHARE * share * distance) return false;
  }
  if (from.altitude - (heightAt(tileset, from) ?? 0) > STREET_HEIGHT) return true;
  const ray = new Ray(eye.clone(), new Vector3().subVectors(end, eye).normalize()).applyMatrix4(
    tileset.matrix,
  );
  return !Number.isFinite(
    tileset.distanceAlong(ray, Math.min(STREET_LENGTH, distance - SLACK), ["structures"]),
  );
}

function heightIn(tile: Tile, [across, down]: [number, number]): number {
  const [{ z, x, y }, heights] = [tile.address, heightsOf(tile)];
  const [column, row] = [(across * 2 ** z - x) * (LATTICE - 1), (down * 2 ** z - y) * (LATTICE - 1)];
  const along = (at: number) => {
    const slot = at * LATTICE + Math.floor(column);
    return MathUtils.lerp(heights[slot] as number, heights[slot + 1] as number, column % 1);
  };
  return MathUtils.lerp(along(Math.floor(row)), along(Math.floor(row) + 1), row % 1);
}
