import { MathUtils, Matrix4, Quaternion, Vector3 } from "three";
import { type Location, localFrame } from "../core/ellipsoid";
import { kindOf } from "../kinds/registry";
import { isOfRailway } from "../models/rolling-stock";
import type { Stage } from "../render/stage";
import type { BodyType, CrowdState, Parts } from "../service/types";
import { FINEST_ZOOM } from "../tiles/address";
import type { Tileset } from "../tiles/tileset";
import type { Body, Rider } from "./body";
import { GroundClamp } from "./ground-clamp";
import { attitudeOf } from "./motion";
import { sideOf } from "./seats";

// In seconds: the longest that motion is guessed for, and the time in which a wrong guess fades.
const [LONGEST_GUESS, CORRECTION_LAG] = [0.3, 0.12];
// A guess that is wrong by more metres than this was a jump, and is not smoothed.
const JUMP = 4;
const PEDESTRIAN = "pedestrian-";
const JACKETS = ["#3d5a80", "#8a3b3b", "#4f6f52", "#30343b", "#b9a37e", "#6b4f8a", "#d8d8d4"];

type CrowdRow = ReturnType<typeof named>;

/** A car of a train, or a boom, whose `pitch` is that of its arm. */
export interface RailwayPiece {
  type: string;
  length: number;
  color: string | null;
  matrix: Matrix4;
  pitch: number;
}

/** An ambient person, who is no actor. */
export interface Pedestrian {
  number: number;
  color: string | null;
  matrix: Matrix4;
  speed: number;
}

/** The vehicles and people that the service reports besides the player, moved smoothly between reports. */
export class Crowd {
  /** The parked cars whose bays are to be drawn empty. */
  absent = new Set<string>();
  private remotes = new Map<string, RemoteBody<BodyType>>();
  private pieces = new Map<string, RemoteBody<string>>();
  private walkers = new Map<string, RemoteBody<number>>();
  private riders = new Map<string, Rider[]>();

  constructor(
    private readonly stage: Stage,
    private readonly tileset: Tileset,
    private readonly types: Map<string, BodyType>,
    /** The id of this page's player among the actors. */
    private readonly player: string,
  ) {}

  receive({ time, rows, riders, absent }: CrowdState): void {
    const [known, pieces, walkers] = [this.remotes, this.pieces, this.walkers];
    [this.remotes, this.pieces, this.walkers] = [new Map(), new Map(), new Map()];
    for (const row of rows.map(named)) {
      if (!row.parts && row.id.startsWith(PEDESTRIAN)) {
        const walker = walkers.get(row.id) ?? new RemoteBody(Number(row.id.slice(PEDESTRIAN.length)));
        this.walkers.set(row.id, walker.receive(row, time));
        continue;
      }
      if (isOfRailway(row.type) && !this.types.has(row.type)) {
        const piece = pieces.get(row.id) ?? new RemoteBody(row.type);
        // A boom's post stays upright.
        this.pieces.set(row.id, piece.receive(row.type === "boom" ? { ...row, pitch: 0 } : row, time));
        piece.pitch = row.pitch;
      }
      const [id, type] = [row.id, this.types.get(row.type)];
      if (!type || id === this.player) continue;
      // In another region of a shared world, an ambient car's id is another car's.
      const remote = known.get(id);
      this.remotes.set(id, (remote?.type === type ? remote : new RemoteBody(type)).receive(row, time));
    }
    this.riders = new Map();
    for (const [id, color, vehicle, seat] of riders)
      if (id !== this.player) this.riders.set(vehicle, [...this.ridersOf(vehicle), { id, color, seat }]);
    this.absent = new Set(absent);
  }

  ridersOf(vehicle: string): Rider[] {
    return this.riders.get(vehicle) ?? [];
  }

  railway(time: number, elapsed: number): RailwayPiece[] {
    return [...this.pieces.values()].flatMap((piece) => {
      const { type, color, location, parts, pitch } = piece;
      const matrix = piece.advance(time, elapsed).premultiply(this.stage.earthToScene);
      // Coarse tiles have no track for a train to be on.
      if ((this.tileset.tileAt(location)?.address.z ?? 0) < FINEST_ZOOM - 1) return [];
      return [{ type, color, matrix, pitch, length: parts?.length ?? 0 }];
    });
  }

  pedestrians(time: number, elapsed: number): Pedestrian[] {
    return [...this.walkers.values()].flatMap((walker) => {
      // On coarser tiles their feet would be off the ground.
      if (this.tileset.tileAt(walker.location)?.address.z !== FINEST_ZOOM) return [];
      const matrix = walker.advance(time, elapsed).premultiply(this.stage.earthToScene);
      return [{ number: walker.type, color: walker.color, matrix, speed: walker.speed }];
    });
  }

  /** At a time on the service's clock. */
  bodies(time: number, elapsed: number): Body[] {
    return [...this.remotes].flatMap(([id, remote]) => {
      const { type, color, speed, location, parts, clamp } = remote;
      const matrix = remote.advance(time, elapsed).premultiply(this.stage.earthToScene);
      if (parts) {
        matrix.scale(new Vector3().setScalar(parts.scale ?? 1));
        if (!speed && parts.grounded) clamp.settle(matrix, location, this.tileset, kindOf(type).hugsGround);
        return [{ id, type, color, matrix, speed, parts, riders: this.ridersOf(id) }];
      }
      // Coarse tiles have no roads for ambient cars to be on.
      const tile = this.tileset.tileAt(location);
      if (!tile || tile.address.z < FINEST_ZOOM - 1) return [];
      remote.side ??= sideOf(type, tile.keepsLeft);
      const wheelAngle = remote.odometer / (type.spec.wheelRadius ?? 1);
      return [
        { id, type, color, matrix, speed, parts: { wheelAngle, ...remote.side }, riders: driverOf(id, type) },
      ];
    });
  }
}

class RemoteBody<Type> {
  readonly clamp = new GroundClamp();
  color: string | null = null;
  location!: Location;
  /** An ambient car has none. */
  parts: Parts | null = null;
  /** An ambient car keeps that of where it was first seen. */
  side: Parts | undefined;
  speed = 0;
  pitch = 0;
  odometer = 0;
  private frame = new Matrix4();
  private velocity = new Vector3();
  private time = 0;
  private reported = new Quaternion();
  private attitude: Quaternion | undefined;
  private drawnAt: number | undefined;
  /** Earth-centred, from where it is thought to be to where it is drawn. */
  private readonly error = new Vector3();

  constructor(readonly type: Type) {}

  receive(row: CrowdRow, time: number): this {
    const { color, latitude, longitude, altitude, east, up, south, parts } = row;
    const before = this.drawnAt === undefined ? undefined : this.guess(this.drawnAt).add(this.error);
    Object.assign(this, { color, parts, time, location: { latitude, longitude, altitude } });
    this.frame = localFrame(this.location, altitude);
    this.velocity.set(east, up, south);
    this.speed = Math.hypot(east, south);
    this.reported = attitudeOf(row);
    if (before) this.error.subVectors(before, this.guess(this.drawnAt ?? time));
    if (this.error.length() > JUMP) this.error.setScalar(0);
    return this;
  }

  /** From body axes to Earth-centred coordinates. */
  advance(time: number, elapsed: number): Matrix4 {
    const kept = Math.exp(-elapsed / CORRECTION_LAG);
    this.drawnAt = time;
    this.attitude = (this.attitude ?? this.reported.clone()).slerp(this.reported, 1 - kept);
    this.odometer += this.speed * elapsed;
    return new Matrix4()
      .makeRotationFromQuaternion(this.attitude)
      .premultiply(this.frame)
      .setPosition(this.guess(time).add(this.error.multiplyScalar(kept)));
  }

  private guess(time: number): Vector3 {
    const lead = MathUtils.clamp(time - this.time, -LONGEST_GUESS, LONGEST_GUESS);
    return this.velocity.clone().multiplyScalar(lead).applyMatrix4(this.frame);
  }
}

function named(row: CrowdState["rows"][number]) {
  const [
    id,
    type,
    color,
    latitude,
    longitude,
    altitude,
    heading,
    pitch,
    roll,
    east,
    up,
    south,
    parts = null,
  ] = row;
  return { id, type, color, latitude, longitude, altitude, heading, pitch, roll, east, up, south, parts };
}

/** Ambient cars are drawn with someone at the wheel, who is no actor. */
function driverOf(car: string, type: BodyType): Rider[] {
  const color = JACKETS[Number(car.replace(/\D/g, "")) % JACKETS.length] ?? null;
  return type.seats
    .filter((seat) => seat.role === "driver")
    .map((seat) => ({ id: car, color, seat: seat.id }));
}
