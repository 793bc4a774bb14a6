import { Vector3 } from "three";

/** What the pointer and the keys can ask of a camera. Drags are in screen heights. */
export interface CameraControl {
  drag(right: number, down: number, isTurning: boolean): void;
  zoom(factor: number): void;
}

/** The unit vector from a subject to a camera that looks along `heading`, from `elevation` above it. */
export function towardCamera(heading: number, elevation: number): Vector3 {
  return new Vector3().setFromSphericalCoords(1, Math.PI / 2 - elevation, -heading);
}
