import { MathUtils, Vector3 } from "three";
import { earthPoint, type Location, localFrame, locationOf } from "../core/ellipsoid";
import type { Position } from "../service/types";

// A point of the line counts as so much farther off for each metre that it lies ahead, and by these metres
// if it runs against the traveller. A line that comes back on itself is thus followed in its order.
const [AHEAD_COST, AGAINST_COST] = [0.1, 12];
// In metres. A chord of this length keeps within a metre of the Earth's curve.
const LONGEST_CHORD = 5000;

/** A line that is measured on the level, in metres from its start. */
export class Course {
  /** To each of its corners. */
  readonly distances = [0];
  readonly length: number;
  /** Earth-centred, at sea level. */
  private readonly points: Vector3[];

  /** There are at least two. */
  constructor(readonly corners: Location[]) {
    this.points = corners.map((corner) => earthPoint(corner));
    for (let i = 1; i < corners.length; i++)
      this.distances.push(this.distanceOf(i - 1) + this.pointOf(i).distanceTo(this.pointOf(i - 1)));
    this.length = this.distanceOf(corners.length - 1);
  }

  /** By great circles. `stops` are the metres to each position after the first. */
  static straight(positions: Position[]): { course: Course; stops: number[] } {
    const points = positions.map((position) => earthPoint(position));
    const corners = [{ ...locationOf(points[0] as Vector3), altitude: 0 }];
    const ends = points.slice(1).map((to, i) => {
      const from = points[i] as Vector3;
      const pieces = Math.max(Math.ceil(from.distanceTo(to) / LONGEST_CHORD), 1);
      for (let piece = 1; piece <= pieces; piece++)
        corners.push({ ...locationOf(from.clone().lerp(to, piece / pieces)), altitude: 0 });
      return corners.length - 1;
    });
    const course = new Course(corners);
    return { course, stops: ends.map((end) => course.distanceOf(end)) };
  }

  /** The index of the corner that starts the piece with that point. */
  pieceAt(along: number): number {
    let [low, high] = [0, this.corners.length - 2];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.distanceOf(middle) <= along) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  locationAt(along: number): Location {
    const i = this.pieceAt(along);
    const share = this.shareOf(i, along);
    const [from, to] = this.corners.slice(i, i + 2) as [Location, Location];
    const point = new Vector3().lerpVectors(this.pointOf(i), this.pointOf(i + 1), share);
    return { ...locationOf(point), altitude: MathUtils.lerp(from.altitude, to.altitude, share) };
  }

  /** The true heading in which it runs at a point. */
  headingAt(along: number): number {
    const i = this.pieceAt(along);
    const toLocal = localFrame(this.corners[i] as Location).invert();
    const { x: east, z: south } = this.pointOf(i + 1)
      .clone()
      .applyMatrix4(toLocal);
    return Math.atan2(east, -south);
  }

  /** Where a traveller is along a stretch of it, and how many metres off. `motion` is Earth-centred. */
  locate(position: Position, from: number, reach: number, motion?: Vector3): { along: number; off: number } {
    const [point, span, foot] = [earthPoint(position), new Vector3(), new Vector3()];
    let best = { along: from, off: Number.POSITIVE_INFINITY, cost: Number.POSITIVE_INFINITY };
    for (let i = this.pieceAt(from); i < this.points.length - 1 && this.distanceOf(i) <= from + reach; i++) {
      const start = this.pointOf(i);
      span.subVectors(this.pointOf(i + 1), start);
      const nearest = foot.subVectors(point, start).dot(span) / span.lengthSq() || 0;
      const share = MathUtils.clamp(nearest, this.shareOf(i, from), 1);
      const along = Math.max(this.distanceOf(i) + share * span.length(), from);
      const off = foot.copy(start).addScaledVector(span, share).distanceTo(point);
      const cost = off + AHEAD_COST * (along - from) + (motion && motion.dot(span) < 0 ? AGAINST_COST : 0);
      if (cost < best.cost) best = { along, off, cost };
    }
    return best;
  }

  distanceOf(corner: number): number {
    return this.distances[corner] as number;
  }

  private pointOf(corner: number): Vector3 {
    return this.points[corner] as Vector3;
  }

  private shareOf(piece: number, along: number): number {
    const [start, end] = [this.distanceOf(piece), this.distanceOf(piece + 1)];
    return MathUtils.clamp((along - start) / (end - start) || 0, 0, 1);
  }
}

/** On the level. */
export function metresBetween(a: Position, b: Position): number {
  return earthPoint(a).distanceTo(earthPoint(b));
}
