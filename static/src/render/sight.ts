// Between the picture, the scene and the Earth. A point of the picture runs from -1 to 1, with y up.
import { type Ray, Raycaster, type Vector2, type Vector3 } from "three";
import type { Stage } from "./stage";

/** In metres. */
export const FARTHEST_SIGHT = 500_000;

export function rayThrough({ camera }: Stage, at: Vector2): Ray {
  const caster = new Raycaster();
  caster.setFromCamera(at, camera);
  return caster.ray;
}

export function toEarth({ earthToScene }: Stage, point: Vector3): Vector3 {
  return point.clone().applyMatrix4(earthToScene.clone().invert());
}

export function toScene({ earthToScene }: Stage, point: Vector3): Vector3 {
  return point.clone().applyMatrix4(earthToScene);
}
