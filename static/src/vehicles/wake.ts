import { Vector3 } from "three";
import { type Location, moved } from "../ellipsoid";
import type { Stage } from "../render/stage";
import type { BodyType, Status } from "../service/types";

const LIFETIME = 4.5;
// The wake widens by this many metres a second on each side, and is whitest from this speed on.
const SPREAD = 0.8;
const FULL_SPEED = 7;

interface Mark extends Location {
  time: number;
  strength: number;
}

/** The foam that a boat leaves, as the water shader's `wake`. */
export class Wake {
  private marks: Mark[] = [];

  constructor(private readonly stage: Stage) {}

  /** Called for every state, so that the track does not depend on the frame rate. */
  record(status: Status, type: BodyType): void {
    const count = this.stage.materials.uniforms.wake.value.length - 1;
    if (status.time - (this.marks[0]?.time ?? -LIFETIME) >= LIFETIME / count) {
      this.marks = [markAt(status, status, type), ...this.marks].slice(0, count);
    }
  }

  clear(): void {
    this.marks = [];
  }

  show(location: Location, status: Status, type: BodyType): void {
    const marks = [markAt(location, status, type), ...this.marks];
    let point = new Vector3();
    for (const [i, slot] of this.stage.materials.uniforms.wake.value.entries()) {
      const mark = marks[i];
      const age = mark ? Math.min(status.time - mark.time, LIFETIME) : LIFETIME;
      point = mark ? this.stage.pointAt(mark) : point;
      const halfWidth = 0.7 * (type.spec.beam ?? 1) + SPREAD * age;
      slot.set(point.x, point.z, halfWidth, (mark?.strength ?? 0) * (1 - age / LIFETIME));
    }
  }
}

/** A little aft of the middle, where a moving hull sits deepest. */
function markAt(location: Location, { heading, speed, time }: Status, type: BodyType): Mark {
  const aft = type.spec.length / 6;
  const position = moved(location, -aft * Math.sin(heading), aft * Math.cos(heading));
  return { ...position, altitude: location.altitude, time, strength: 0.85 * Math.min(speed / FULL_SPEED, 1) };
}
