import {
  type BufferGeometry,
  Color,
  CylinderGeometry,
  Group,
  InstancedMesh,
  LatheGeometry,
  type Material,
  Matrix4,
  MeshBasicMaterial,
  MeshStandardMaterial,
  Quaternion,
  SplineCurve,
  TorusGeometry,
  Vector2,
  Vector3,
} from "three";
import type { Stage } from "../render/stage";
import type { State, Status } from "../service/types";
import { Sprites } from "./sprites";

const [MOST_SHOTS, MOST_TARGETS] = [128, 16];
const BALLOON_COLOURS = ["#e5383b", "#ffb703", "#2a9df4", "#b565f0", "#38b000"].map(
  (name) => new Color(name),
);
// Radius and height, from the knot to the crown.
const BALLOON = [
  [0, -1.42],
  [0.11, -1.42],
  [0.04, -1.3],
  [0.3, -1.08],
  [0.7, -0.62],
  [0.96, -0.1],
  [1, 0.2],
  [0.9, 0.58],
  [0.6, 0.92],
  [0.3, 1.05],
  [0, 1.1],
];
// In metres at full size: a tracer's and a missile's radius and length, and the gap between puffs of smoke.
const [TRACER, MISSILE, PUFF_GAP] = [new Vector3(0.16, 14, 0.16), new Vector3(0.12, 1.8, 0.12), 5];
// In radians: a tracer is never drawn thinner than this.
const THINNEST = 0.0006;
const UP = new Vector3(0, 1, 0);

/** Rings, balloons, shots, smoke and explosions, in a frame that stays where the flight began. */
export class Projectiles extends Group {
  private readonly sprites = new Sprites();
  private readonly rings = pool(
    new TorusGeometry(1, 0.045, 8, 48),
    new MeshBasicMaterial({ color: "#ffe45c" }),
    MOST_TARGETS,
  );
  private readonly haloes = pool(new TorusGeometry(1, 0.13, 8, 48), glow("#ffb020", 0.35), MOST_TARGETS);
  private readonly balloons = pool(
    new LatheGeometry(new SplineCurve(BALLOON.map(([x, y]) => new Vector2(x, y))).getPoints(30), 32),
    new MeshStandardMaterial({ roughness: 0.3 }),
    MOST_TARGETS,
  );
  private readonly tracers = pool(new CylinderGeometry(1, 0.3, 1, 5), glow("#ffd36b", 0.95), MOST_SHOTS);
  private readonly missiles = pool(
    new CylinderGeometry(0.6, 1, 1, 8),
    new MeshStandardMaterial(),
    MOST_SHOTS,
  );
  private start: Status | undefined;
  private state: State | undefined;
  /** By serial number: the bursts that have been shown, and where each missile last left smoke. */
  private seen = new Map<number, Vector3>();

  constructor(private readonly stage: Stage) {
    super();
    this.matrixAutoUpdate = false;
    this.balloons.setColorAt(0, new Color());
    this.add(this.sprites, ...this.pools);
  }

  private get pools(): InstancedMesh[] {
    return [this.rings, this.haloes, this.balloons, this.tracers, this.missiles];
  }

  /** Call for every state, so that smoke does not depend on the frame rate. */
  receive(state: State): void {
    const { status, gallery } = state;
    const hasCrashed = status.crashed && this.state?.status.id === status.id && !this.state.status.crashed;
    this.state = state;
    if (!(gallery || hasCrashed)) return;
    if (this.start?.id !== status.id) this.start = status;
    const [toOwn, old, size] = [this.fromStatus(status), this.seen, status.scale ?? 1];
    const time = status.time - this.start.time;
    this.seen = new Map();
    if (hasCrashed) this.explode(new Vector3(0, size, 0).applyMatrix4(toOwn), 7 * size, time);
    for (const [serial, east, up, south, radius] of gallery?.bursts ?? []) {
      const point = new Vector3(east, up, south).applyMatrix4(toOwn);
      if (!old.has(serial)) this.explode(point, radius, time);
      this.seen.set(serial, point);
    }
    for (const [serial, east, up, south, , , , isMissile] of gallery?.shots ?? []) {
      if (!isMissile) continue;
      const point = new Vector3(east, up, south).applyMatrix4(toOwn);
      const last = old.get(serial) ?? point.clone();
      while (last.distanceTo(point) > PUFF_GAP * size) {
        last.lerp(point, (PUFF_GAP * size) / last.distanceTo(point));
        this.sprites.emit(last, time, { life: 1.6, size: 6 * size, heat: 0 });
      }
      this.seen.set(serial, last);
    }
  }

  /** `lead` seconds after the latest state. */
  show(lead: number): void {
    for (const mesh of this.pools) mesh.count = 0;
    const { start, state } = this;
    this.visible = Boolean(start && start.id === state?.status.id);
    if (!(start && state && this.visible)) return;
    const { status, gallery } = state;
    this.matrix.copy(this.stage.frameAt(start));
    this.sprites.setTime(status.time + lead - start.time);
    const [toOwn, size] = [this.fromStatus(status), status.scale ?? 1];
    const put = (mesh: InstancedMesh, point: Vector3, turn: Quaternion, scale: Vector3) => {
      if (mesh.count < mesh.instanceMatrix.count)
        mesh.setMatrixAt(mesh.count++, new Matrix4().compose(point, turn, scale).premultiply(toOwn));
    };
    for (const [serial, east, up, south, radius, heading, isRing] of gallery?.targets ?? []) {
      if (!isRing)
        this.balloons.setColorAt(
          this.balloons.count,
          BALLOON_COLOURS[serial % BALLOON_COLOURS.length] as Color,
        );
      const turn = new Quaternion().setFromAxisAngle(UP, -heading);
      for (const mesh of isRing ? [this.rings, this.haloes] : [this.balloons]) {
        put(mesh, new Vector3(east, up, south), turn, new Vector3().setScalar(radius));
      }
    }
    for (const [, east, up, south, vx, vy, vz, isMissile] of gallery?.shots ?? []) {
      const velocity = new Vector3(vx, vy, vz);
      const point = new Vector3(east, up, south).addScaledVector(velocity, lead);
      const scale = (isMissile ? MISSILE : TRACER).clone().multiplyScalar(size);
      scale.x = scale.z = Math.max(scale.x, THINNEST * point.length());
      velocity.normalize();
      if (!isMissile) point.addScaledVector(velocity, scale.y / 2);
      put(
        isMissile ? this.missiles : this.tracers,
        point,
        new Quaternion().setFromUnitVectors(UP, velocity),
        scale,
      );
    }
    for (const mesh of this.pools) mesh.instanceMatrix.needsUpdate = true;
    if (this.balloons.instanceColor) this.balloons.instanceColor.needsUpdate = true;
  }

  override dispose(): void {
    this.sprites.dispose();
    for (const mesh of this.pools)
      for (const part of [mesh, mesh.geometry, mesh.material as Material]) part.dispose();
  }

  private fromStatus(status: Status): Matrix4 {
    return this.stage
      .frameAt(this.start ?? status)
      .invert()
      .multiply(this.stage.frameAt(status));
  }

  private explode(point: Vector3, radius: number, time: number): void {
    for (let i = 0; i < 7; i++) {
      const offset = new Vector3().randomDirection().multiplyScalar(i && 0.6 * radius);
      this.sprites.emit(offset.add(point), time + 0.02 * i, {
        life: 0.8 + 0.12 * i,
        size: 2.2 * radius,
        heat: 1,
      });
    }
  }
}

function pool(geometry: BufferGeometry, material: Material, capacity: number): InstancedMesh {
  return Object.assign(new InstancedMesh(geometry, material, capacity), { frustumCulled: false, count: 0 });
}

function glow(color: string, opacity: number): Material {
  return new MeshBasicMaterial({ color, opacity, transparent: true, depthWrite: false });
}
