import { earthPoint, type Location } from "../core/ellipsoid";
import { widthInMetres } from "../tiles/address";
import type { Tile } from "../tiles/tile";
import type { Tileset } from "../tiles/tileset";
import type { Course } from "./course";
import { chooseLevels, type Level, levelsIn, type Station } from "./levels";
import type { TravelMode } from "./trip";

export interface DrapedPoint extends Location {
  along: number;
  slope: Level["slope"];
}

type Sample = Station & { location: Location };

const SURFACES = ["roads", "terrain", "water"];
const PREFERRED: Partial<Record<TravelMode, string>> = { drive: "roads", boat: "water" };
// A tile is sampled so many times across, which is every 3 m or so at the finest. Without one, every so many metres.
const [SAMPLES_ACROSS, BLIND_STEP] = [256, 200];
// No way has a step of more metres than the first, beyond the grade of the second.
const [HIGHEST_STEP, STEEPEST] = [1.5, 0.8];

/** Lays a course on the tiles as they are drawn, and remembers what it has found on each. */
export class Drape {
  private readonly known = new WeakMap<Tile, Map<number, Level[]>>();

  constructor(
    private readonly course: Course,
    private readonly mode: TravelMode,
    private readonly tileset: Pick<Tileset, "tileAt">,
  ) {}

  /** The unbroken stretches from so many metres on. */
  *lay(from: number): Generator<void, DrapedPoint[][]> {
    const samples: Sample[] = [];
    const unknown = new Map<Tile, Sample[]>();
    for (const [location, along, tile] of this.walk(from)) {
      const levels = tile && this.known.get(tile)?.get(along);
      const sample = { location, along, hint: location.altitude, levels: levels ?? [] };
      if (samples.push(sample) % 256 === 0) yield;
      if (tile && !levels) (unknown.get(tile) ?? unknown.set(tile, []).get(tile))?.push(sample);
    }
    for (const [tile, own] of unknown) yield* this.probe(tile, own);
    const levels =
      this.mode === "fly"
        ? samples.map(({ levels }) => highest(levels))
        : chooseLevels(samples, PREFERRED[this.mode]);
    yield;
    const points = samples.flatMap(({ location, along }, i) => {
      const level = levels[i];
      return level ? [{ ...location, altitude: level.height, along, slope: level.slope }] : [];
    });
    return this.mode === "fly" ? [points] : stretchesOf(points);
  }

  /** At each corner that the tile there can show, and at whole steps between, which thus come again. */
  private *walk(from: number): Generator<[Location, number, Tile | undefined]> {
    const { course } = this;
    for (let along = course.distanceOf(course.pieceAt(from)); ; ) {
      const location = course.locationAt(along);
      const tile = this.tileset.tileAt(location);
      yield [location, along, tile];
      if (along >= course.length) return;
      const step = tile ? widthInMetres(tile.address) / SAMPLES_ACROSS : BLIND_STEP;
      const corner = course.distanceOf(course.pieceAt(along + step / 3) + 1);
      const next = (Math.floor(along / step + 0.5) + 1) * step;
      along = corner < next + step / 2 ? corner : next;
    }
  }

  private *probe(tile: Tile, samples: Sample[]): Generator<void> {
    const points = samples.map(({ location, hint }) =>
      earthPoint(location, hint).applyMatrix4(tile.fromEarth),
    );
    const known = this.known.get(tile) ?? new Map<number, Level[]>();
    for (const part of SURFACES) {
      const geometry = tile.parts.get(part);
      const found = geometry ? yield* levelsIn(geometry, part, points) : [];
      for (const [i, { hint, levels }] of samples.entries()) {
        const datum = hint - (points[i]?.y ?? 0);
        for (const level of found[i] ?? []) levels.push({ ...level, height: level.height + datum });
      }
    }
    for (const { along, levels } of samples) known.set(along, levels);
    this.known.set(tile, known);
  }
}

/** A step, as from a tunnel onto a coarser tile that has none, breaks the line. */
function stretchesOf(points: DrapedPoint[]): DrapedPoint[][] {
  const stretches: DrapedPoint[][] = [];
  for (const [i, point] of points.entries()) {
    const last = points[i - 1];
    const step = last && Math.abs(point.altitude - last.altitude) - STEEPEST * (point.along - last.along);
    if (step !== undefined && step < HIGHEST_STEP) stretches.at(-1)?.push(point);
    else stretches.push([point]);
  }
  return stretches.filter((stretch) => stretch.length > 1);
}

function highest(levels: Level[]): Level | undefined {
  return levels.toSorted((a, b) => b.height - a.height)[0];
}
