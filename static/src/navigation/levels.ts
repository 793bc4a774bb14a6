// Every drawn surface above and below some points, and the one among them that a way runs on.
import type { BufferGeometry, Vector3 } from "three";

export interface Level {
  height: number;
  /** Its rise for each metre east and south. */
  slope: [east: number, south: number];
  /** That of the tile. */
  part: string;
}

export interface Station {
  /** Metres along the way. */
  along: number;
  /** The elevation model's, which may be some metres off, and says little of a tunnel. */
  hint: number;
  levels: Level[];
}

/** The cheapest way that ends on a level. */
interface Way {
  cost: number;
  station: number;
  along: number;
  level: Level;
  before: Way | undefined;
}

const CELLS = 64;
const TRIANGLES_AT_ONCE = 4096;
// A steeper triangle is a wall or a skirt.
const STEEPEST = 5;
// What counts against a level: each metre of a step, each metre off the hint up to a limit, and a wrong part.
// The last two are for each metre of the way.
const [STEP_COST, HINT_COST, MOST_OFF, PART_COST] = [6, 0.01, 20, 0.4];
// Points that just miss a deck are left out, at this cost for each metre, and for no more metres than that.
const [GAP_COST, LONGEST_GAP] = [3, 12];
// A way rises by no more than this for each metre without a step.
const GRADE = 0.15;

/** The levels of one part at each of some points, in the geometry's frame. One pass needs no search tree. */
export function* levelsIn(
  geometry: BufferGeometry,
  part: string,
  points: Vector3[],
): Generator<void, Level[][]> {
  const found = points.map((): Level[] => []);
  const [across, down] = (["x", "z"] as const).map((axis) => {
    const least = points.reduce((low, point) => Math.min(low, point[axis]), Number.POSITIVE_INFINITY);
    const size = points.reduce((most, point) => Math.max(most, point[axis] - least), 1) / (CELLS - 1);
    return (metres: number) => Math.floor((metres - least) / size);
  }) as [(x: number) => number, (z: number) => number];
  const cells = Array.from({ length: CELLS ** 2 }, (): number[] | undefined => undefined);
  for (const [i, { x, z }] of points.entries()) {
    const cell = down(z) * CELLS + across(x);
    cells[cell] ??= [];
    cells[cell].push(i);
  }
  const [position, { index }] = [geometry.getAttribute("position"), geometry];
  const corner = (i: number) => (index ? index.getX(i) : i);
  for (let i = 0; i < (index ?? position).count; i += 3) {
    if (i % (3 * TRIANGLES_AT_ONCE) === 0) yield;
    const a = corner(i);
    const b = corner(i + 1);
    const c = corner(i + 2);
    const ax = position.getX(a);
    const az = position.getZ(a);
    const bx = position.getX(b) - ax;
    const bz = position.getZ(b) - az;
    const cx = position.getX(c) - ax;
    const cz = position.getZ(c) - az;
    const area = bx * cz - bz * cx;
    const firstColumn = Math.max(across(ax + Math.min(0, bx, cx)), 0);
    const lastColumn = Math.min(across(ax + Math.max(0, bx, cx)), CELLS - 1);
    const lastRow = Math.min(down(az + Math.max(0, bz, cz)), CELLS - 1);
    for (let row = Math.max(down(az + Math.min(0, bz, cz)), 0); area && row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++) {
        const cell = cells[row * CELLS + column];
        if (!cell) continue;
        for (const k of cell) {
          const x = (points[k] as Vector3).x - ax;
          const z = (points[k] as Vector3).z - az;
          const u = (x * cz - z * cx) / area;
          const v = (bx * z - bz * x) / area;
          if (u < -1e-6 || v < -1e-6 || u + v > 1 + 1e-6) continue;
          const ay = position.getY(a);
          const [by, cy] = [position.getY(b) - ay, position.getY(c) - ay];
          const slope: Level["slope"] = [(by * cz - cy * bz) / area, (cy * bx - by * cx) / area];
          if (Math.hypot(...slope) < STEEPEST) found[k]?.push({ height: ay + u * by + v * cy, slope, part });
        }
      }
    }
  }
  return found;
}

/**
 * The level at each station that makes the smoothest way, by Viterbi's algorithm. It keeps to the `preferred`
 * part where it can. So it goes into a tunnel and over a bridge, and not onto what crosses above or below.
 */
export function chooseLevels(stations: Station[], preferred?: string): (Level | undefined)[] {
  let recent: Way[] = [];
  for (const [station, { along, hint, levels }] of stations.entries()) {
    const previous = recent.at(-1)?.along ?? along - 1;
    const ways = levels.map((level): Way => {
      let [least, before]: [number, Way | undefined] = [0, undefined];
      for (const way of recent) {
        const step = Math.max(Math.abs(level.height - way.level.height) - GRADE * (along - way.along), 0);
        const cost = way.cost + STEP_COST * step + GAP_COST * (previous - way.along);
        if (!before || cost < least) [least, before] = [cost, way];
      }
      const off = HINT_COST * Math.min(Math.abs(level.height - hint), MOST_OFF);
      const wrong = preferred && level.part !== preferred ? PART_COST : 0;
      return { cost: least + (along - previous) * (off + wrong), station, along, level, before };
    });
    if (ways.length) recent = [...recent.filter((way) => along - way.along < LONGEST_GAP), ...ways];
  }
  const chosen = stations.map((): Level | undefined => undefined);
  const ends = recent.filter(({ station }) => station === recent.at(-1)?.station);
  for (let way = ends.sort((a, b) => a.cost - b.cost)[0]; way; way = way.before)
    chosen[way.station] = way.level;
  return chosen;
}
