import { Frustum, Group, Matrix4, Sphere, Vector3 } from "three";
import type { Stage } from "../render/stage";
import type { BodyType, Parts, PersonType } from "../service/types";
import type { Models } from "./models";
import { Puppet } from "./puppet";
import { StandIns } from "./stand-ins";

// In metres: how far a car's full model is worth drawing, and how far out of sight a shadow can come from.
const [FULL_DETAIL, SHADOW_REACH] = [60, 4];
// What is farther off than this many times its length is under a pixel.
const OUT_OF_SIGHT = 600;
// Through a longer lens than of these degrees, things count as nearer.
const USUAL_FOV = 55;
// Models with no stand-in, such as people, are drawn up to this number, the nearest first.
const MOST_PUPPETS = 100;
const MOST_STAND_INS = 2000;

export interface Rider {
  id: string;
  color: string | null;
  seat: string;
  hasHead?: boolean;
}

/** A vehicle or a walker, as it is to be drawn now. */
export interface Body {
  id: string;
  type: BodyType;
  color: string | null;
  /** From body axes to the scene. */
  matrix: Matrix4;
  speed: number;
  parts: Parts;
  riders: Rider[];
  isPlayer?: boolean;
}

/** Draws vehicles and people: those nearest to the camera in full, and other cars as stand-ins. */
export class Cast extends Group {
  private readonly standIns = new Map<string, StandIns>();
  private puppets = new Map<string, Puppet>();
  private spare = new Map<string, Puppet>();

  constructor(
    private readonly stage: Stage,
    private readonly models: Models,
    private readonly person: PersonType,
  ) {
    super();
  }

  show(bodies: Body[], elapsed: number): void {
    [this.spare, this.puppets] = [this.puppets, new Map()];
    let fullCars = 0;
    for (const { body, distance } of this.inSight(bodies)) {
      const { standIn } = body.type;
      const isNear = distance < FULL_DETAIL && fullCars < this.stage.quality.fullCars;
      const isFull = body.isPlayer || (standIn ? isNear : this.puppets.size < MOST_PUPPETS);
      if (isFull && this.showInFull(body, elapsed)) fullCars += Number(Boolean(standIn));
      else if (standIn) this.standInsOf(standIn)?.put(body.matrix, body.color);
    }
    for (const standIns of this.standIns.values()) standIns.flush();
    for (const puppet of this.spare.values()) puppet.dispose();
  }

  override dispose(): void {
    for (const part of [...this.puppets.values(), ...this.standIns.values()]) part.dispose();
  }

  private inSight(bodies: Body[]): { body: Body; distance: number }[] {
    const eyes = this.stage.cameras.map(({ position, projectionMatrix, matrixWorldInverse, fov }) => ({
      position,
      zoom: Math.max(USUAL_FOV / fov, 1),
      frustum: new Frustum().setFromProjectionMatrix(projectionMatrix.clone().multiply(matrixWorldInverse)),
    }));
    const sphere = new Sphere(new Vector3());
    return bodies
      .flatMap((body) => {
        const { length, height = 0 } = body.type.spec;
        const size = Math.max(length, height) * body.matrix.getMaxScaleOnAxis();
        sphere.center.setFromMatrixPosition(body.matrix);
        sphere.radius = size + SHADOW_REACH;
        const seeing = eyes.filter(({ frustum }) => frustum.intersectsSphere(sphere));
        const distance = Math.min(
          ...seeing.map(({ position, zoom }) => position.distanceTo(sphere.center) / zoom),
        );
        return body.isPlayer || distance < OUT_OF_SIGHT * size
          ? [{ body, distance: body.isPlayer ? 0 : distance }]
          : [];
      })
      .sort((a, b) => a.distance - b.distance);
  }

  /** False until its model has come. */
  private showInFull(body: Body, elapsed: number): boolean {
    const { type, matrix } = body;
    const puppet = this.puppetFor(body.id, type.model, body.color);
    if (!puppet) return false;
    puppet.matrix.copy(matrix);
    if (type.kind === "walker") puppet.walk(body.speed, elapsed);
    else puppet.bind(type.bindings, body.parts);
    for (const { id, color, seat: seatId, hasHead = true } of body.riders) {
      const seat = type.seats.find((candidate) => candidate.id === seatId);
      const rider = seat && this.puppetFor(`${id} seated`, this.person.model, color);
      if (!rider) continue;
      const [x, y, z] = seat.position;
      rider.matrix.multiplyMatrices(matrix, new Matrix4().makeTranslation(x, y - this.person.hipHeight, z));
      rider.sit(seat.role === "driver", hasHead);
    }
    return true;
  }

  private puppetFor(id: string, file: string, color: string | null): Puppet | undefined {
    const model = this.models.get(file);
    if (!model) return undefined;
    const puppet = this.spare.get(id) ?? new Puppet(model, color);
    this.spare.delete(id);
    this.puppets.set(id, puppet);
    if (!puppet.parent) this.add(puppet);
    return puppet;
  }

  private standInsOf(file: string): StandIns | undefined {
    const model = this.models.get(file);
    if (model && !this.standIns.has(file)) {
      const standIns = new StandIns(model, MOST_STAND_INS);
      this.standIns.set(file, standIns);
      this.add(standIns);
    }
    return this.standIns.get(file);
  }
}
