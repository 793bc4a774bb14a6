// WGS 84, in doubles. Only offsets from a nearby origin ever reach the GPU.
import { MathUtils, Matrix4, Vector3 } from "three";
import type { Position } from "../api/wire";

export const EARTH_RADIUS = 6378137;
const ECCENTRICITY_SQUARED = 0.00669437999014;

export interface Location extends Position {
  altitude: number;
}

/** From east, up and south at a location to Earth-centred coordinates. */
export function localFrame({ latitude, longitude }: Position, altitude = 0): Matrix4 {
  const [phi, lambda] = [MathUtils.degToRad(latitude), MathUtils.degToRad(longitude)];
  const east = new Vector3(-Math.sin(lambda), Math.cos(lambda), 0);
  const up = new Vector3(Math.cos(phi) * east.y, -Math.cos(phi) * east.x, Math.sin(phi));
  const normal = normalRadius(phi);
  const origin = up.clone().multiplyScalar(normal + altitude);
  origin.z -= ECCENTRICITY_SQUARED * normal * up.z;
  return new Matrix4().makeBasis(east, up, east.clone().cross(up)).setPosition(origin);
}

/** The position a short way off, in metres. */
export function moved({ latitude, longitude }: Position, east: number, south: number): Position {
  const phi = MathUtils.degToRad(latitude);
  const normal = normalRadius(phi);
  const meridian = (normal ** 3 * (1 - ECCENTRICITY_SQUARED)) / EARTH_RADIUS ** 2;
  return {
    latitude: latitude - MathUtils.radToDeg(south / meridian),
    longitude: longitude + MathUtils.radToDeg(east / (normal * Math.cos(phi))),
  };
}

function normalRadius(phi: number): number {
  return EARTH_RADIUS / Math.sqrt(1 - ECCENTRICITY_SQUARED * Math.sin(phi) ** 2);
}

/** Of an Earth-centred point, by Bowring's formula, which holds to a millimetre near the ground. */
export function locationOf({ x, y, z }: Vector3): Location {
  const [outward, squash] = [Math.hypot(x, y), Math.sqrt(1 - ECCENTRICITY_SQUARED)];
  const reduced = Math.atan2(z, outward * squash);
  const bulge = ECCENTRICITY_SQUARED * EARTH_RADIUS;
  const phi = Math.atan2(
    z + (bulge / squash) * Math.sin(reduced) ** 3,
    outward - bulge * Math.cos(reduced) ** 3,
  );
  return {
    latitude: MathUtils.radToDeg(phi),
    longitude: MathUtils.radToDeg(Math.atan2(y, x)),
    altitude: outward * Math.cos(phi) + z * Math.sin(phi) - EARTH_RADIUS ** 2 / normalRadius(phi),
  };
}

export function earthPoint(position: Position, altitude = 0): Vector3 {
  return new Vector3().setFromMatrixPosition(localFrame(position, altitude));
}

/** Metres to the horizon from a height. It is taken 500 m under the sea, since some land lies that low. */
export function horizonFrom(height: number): number {
  const above = Math.max(height + 500, 0);
  return Math.sqrt(above * (2 * EARTH_RADIUS + above));
}
