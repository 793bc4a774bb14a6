import { Vector3 } from "three";
import { kindOf } from "../kinds/registry";
import { MOST_WAKES, WAKE_POINTS } from "../render/materials";
import type { Stage } from "../render/stage";
import type { Body } from "./body";

// Seconds for which the foam of a boat of this many metres lasts. A longer hull's lasts longer.
const [LIFETIME, LENGTH] = [4.5, 6.6];
// A wake widens by this many metres a second on each side, and is whitest from this speed on.
const SPREAD = 0.8;
const FULL_SPEED = 5;

interface Mark {
  /** Earth-centred. */
  point: Vector3;
  time: number;
  strength: number;
}

/** The foam that the nearest boats leave, as the water shader's `wakes`. */
export class Wakes {
  private tracks = new Map<string, Mark[]>();

  constructor(private readonly stage: Stage) {}

  show(bodies: Body[], time: number): void {
    const { camera, earthToScene, materials } = this.stage;
    const distanceOf = ({ matrix, type }: Body) =>
      new Vector3().setFromMatrixPosition(matrix).distanceTo(camera.position) / type.spec.length;
    const boats = bodies
      .filter(({ type, parts }) => kindOf(type).medium === "water" && !parts.moored)
      .sort((a, b) => distanceOf(a) - distanceOf(b))
      .slice(0, MOST_WAKES);
    const [old, toEarth] = [this.tracks, earthToScene.clone().invert()];
    this.tracks = new Map();
    for (const bound of materials.uniforms.wakeBounds.value) bound.setScalar(0);
    for (const [number, boat] of boats.entries()) {
      const { length } = boat.type.spec;
      const lifetime = LIFETIME * (length / LENGTH) ** 0.65;
      const strength = 0.85 * Math.min(Math.abs(boat.parts.headway ?? 0) / FULL_SPEED, 1) ** 0.6;
      // From where the bow has parted the water.
      const point = new Vector3(0, 0, length / 5).applyMatrix4(boat.matrix).applyMatrix4(toEarth);
      const marks = [{ point, time, strength }, ...(old.get(boat.id) ?? [])];
      const isDue = time - (marks[1]?.time ?? Number.NEGATIVE_INFINITY) >= lifetime / (WAKE_POINTS - 1);
      const isJump = (marks[1]?.point.distanceTo(point) ?? 0) > 2 * boat.speed * lifetime + length;
      this.tracks.set(boat.id, isJump ? [] : marks.slice(isDue ? 0 : 1, WAKE_POINTS));
      if (!isJump) this.draw(number, marks, (boat.type.spec.beam ?? 1) * 0.7, time, lifetime);
    }
  }

  private draw(number: number, marks: Mark[], halfWidth: number, time: number, lifetime: number): void {
    const { wakes, wakeBounds } = this.stage.materials.uniforms;
    const bound = wakeBounds.value[number] as Vector3;
    let point = new Vector3();
    for (const [i, slot] of wakes.value.slice(number * WAKE_POINTS, (number + 1) * WAKE_POINTS).entries()) {
      const mark = marks[i];
      const age = mark ? Math.min(time - mark.time, lifetime) : lifetime;
      point = mark?.point.clone().applyMatrix4(this.stage.earthToScene) ?? point;
      slot.set(point.x, point.z, halfWidth + SPREAD * age, (mark?.strength ?? 0) * (1 - age / lifetime));
      if (!i) bound.set(point.x, point.z, 0);
      if (slot.w > 0.01 || i)
        bound.z = Math.max(bound.z, Math.hypot(point.x - bound.x, point.z - bound.y) + slot.z);
    }
  }
}
