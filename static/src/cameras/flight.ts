import { MathUtils } from "three";
import type { OrbitSettings } from "../api/view";
import { shortWay, wrapHeading } from "../core/angles";
import { earthPoint, type Location, locationOf } from "../core/ellipsoid";

/** All that fixes an orbit's picture. */
export type OrbitPose = Location & Required<OrbitSettings>;

// The ρ of van Wijk and Nuij's "Smooth and efficient zooming and panning": how much a flight climbs.
const ARCH = 1.4;
// Of their path's length for each second, and the fewest and most seconds.
const [PACE, SHORTEST, LONGEST] = [1.5, 0.8, 4.5];
// In metres. A longer way is begun this far from its end, since nothing of the rest could load in time.
const LONGEST_WAY = 200_000;
// In radians. The top of a long flight looks down this steeply, which clears the mountains on its way.
const STEEP = 0.8;

/** A camera's way between two orbits, on which the picture seems to move at an even speed. */
export class Flight {
  readonly seconds: number;
  private readonly from: OrbitPose;
  private readonly way: number;
  private readonly start: number;
  private readonly end: number;

  constructor(
    from: OrbitPose,
    readonly to: OrbitPose,
    seconds?: number,
  ) {
    const way = earthPoint(from).distanceTo(earthPoint(to));
    this.way = Math.min(way, LONGEST_WAY);
    this.from =
      way > LONGEST_WAY
        ? { ...to, ...between(to, from, LONGEST_WAY / way), distance: LONGEST_WAY / 2 }
        : from;
    const [near, far] = [this.from.distance, to.distance];
    // The formula divides by the way, and a tiny one gives the plain zoom that is its limit.
    const stretch = ARCH ** 2 * Math.max(this.way, 1e-3);
    this.start = -Math.asinh((far ** 2 - near ** 2 + stretch ** 2) / (2 * near * stretch));
    this.end = -Math.asinh((far ** 2 - near ** 2 - stretch ** 2) / (2 * far * stretch));
    this.seconds =
      seconds ?? MathUtils.clamp(Math.abs(this.end - this.start) / ARCH / PACE, SHORTEST, LONGEST);
  }

  at(seconds: number): OrbitPose {
    const { from, to, start, end } = this;
    if (seconds >= this.seconds) return to;
    const share = MathUtils.smoothstep(seconds, 0, this.seconds);
    const phase = MathUtils.lerp(start, end, share);
    const along = (Math.sinh(phase - start) * Math.cosh(end)) / (Math.sinh(end - start) * Math.cosh(phase));
    const distance = (from.distance * Math.cosh(start)) / Math.cosh(phase);
    const elevation = MathUtils.lerp(from.elevation, to.elevation, share);
    const climb = Math.max(1 - Math.max(from.distance, to.distance) / distance, 0);
    return {
      ...between(from, to, along),
      altitude: MathUtils.lerp(from.altitude, to.altitude, along),
      heading: wrapHeading(from.heading + shortWay(to.heading - from.heading) * share),
      distance,
      elevation: MathUtils.lerp(elevation, Math.max(elevation, STEEP), climb),
    };
  }
}

/** Through space, so that neither a pole nor the antimeridian is in the way. */
function between(from: Location, to: Location, share: number): Pick<Location, "latitude" | "longitude"> {
  const { latitude, longitude } = locationOf(earthPoint(from).lerp(earthPoint(to), share));
  return { latitude, longitude };
}
