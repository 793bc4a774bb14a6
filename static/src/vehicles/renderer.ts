import { Frustum, Group, Matrix4, Sphere, Vector3 } from "three";
import { kindOf } from "../kinds/registry";
import { impostor } from "../models/impostor";
import { InstancedModel } from "../models/instanced-model";
import type { Models } from "../models/models";
import { rigOf } from "../models/rig";
import type { Stage } from "../render/stage";
import type { BodyType, PersonType } from "../service/types";
import { type AnimationState, bind, PERSON_JOINTS, sit, walk } from "./animation";
import type { Body } from "./body";
import { seatPosition } from "./seats";

// In metres: how far a car's full model and its stand-in are worth drawing, and how far out of sight a
// shadow can come from.
const [FULL_DETAIL, SOME_DETAIL, SHADOW_REACH] = [60, 300, 4];
// What is farther off than this many times its length is under a pixel.
const OUT_OF_SIGHT = 600;
// Through a longer lens than of these degrees, things count as nearer.
const USUAL_FOV = 55;
// The most that are drawn, the nearest first. Cars beyond the last are impostors.
const [MOST_IN_FULL, MOST_STAND_INS] = [100, 130];
// No more cars are drawn in full once they have taken this many. Shadows double it.
const CAR_TRIANGLES = 90_000;
// A moored boat is drawn in full within so many of its lengths, until those have taken so many triangles.
const [FULL_BOAT, BOAT_TRIANGLES] = [6, 70_000];

interface VisibleBody {
  body: Body;
  distance: number;
}

/** Draws vehicles and people: those nearest to the camera in full, and other cars as stand-ins or impostors. */
export class VehicleRenderer extends Group {
  /** By type, or for a stand-in by file. */
  private readonly instanced = new Map<BodyType | string, InstancedModel>();
  private readonly impostors = new InstancedModel(rigOf(impostor(), new Set()));
  private memories = new Map<string, AnimationState>();
  private readonly scratch = { matrix: new Matrix4(), size: new Vector3() };

  constructor(
    private readonly stage: Pick<Stage, "camera" | "cameras" | "quality">,
    private readonly models: Models,
    private readonly person: PersonType,
  ) {
    super();
    this.add(this.impostors);
  }

  show(bodies: Body[], elapsed: number): void {
    const [remembered, all] = [this.memories, this.inSight(bodies)];
    const seen = all.filter(({ body }) => !body.parts.moored);
    this.memories = new Map();
    const isFar = ({ body, distance }: VisibleBody) => distance > SOME_DETAIL && carStandIn(body.type);
    let [fullCars, triangles, standIns] = [this.stage.quality.fullCars, CAR_TRIANGLES, MOST_STAND_INS];
    for (const { body, distance } of seen.filter((x) => !isFar(x)).sort((a, b) => a.distance - b.distance)) {
      const standIn = carStandIn(body.type);
      const isNear = distance < FULL_DETAIL && fullCars > 0 && triangles > 0;
      const isFull = standIn ? isNear : this.memories.size < MOST_IN_FULL;
      if (isFull && this.showInFull(body, remembered.get(body.id) ?? [], elapsed)) {
        if (!standIn) continue;
        fullCars--;
        triangles -= this.instancedOf(body.type)?.triangles ?? 0;
      } else if (standIn) {
        const instances = standIns-- > 0 && this.instancedOf(standIn);
        if (instances) instances.put(body.matrix, body.color, this.stage.camera.position);
        else this.showImpostor(body);
      }
    }
    for (const visible of seen) if (isFar(visible)) this.showImpostor(visible.body);
    this.showMoored(all.filter(({ body }) => body.parts.moored));
    for (const instances of [this.impostors, ...this.instanced.values()]) instances.flush();
  }

  override dispose(): void {
    for (const instances of [this.impostors, ...this.instanced.values()]) instances.dispose();
  }

  private inSight(bodies: Body[]): VisibleBody[] {
    const eyes = this.stage.cameras.map(({ position, projectionMatrix, matrixWorldInverse, fov }) => ({
      position,
      zoom: Math.max(USUAL_FOV / fov, 1),
      frustum: new Frustum().setFromProjectionMatrix(projectionMatrix.clone().multiply(matrixWorldInverse)),
    }));
    const sphere = new Sphere(new Vector3());
    const seen: VisibleBody[] = [];
    for (const body of bodies) {
      const { length, height = 0 } = body.type.spec;
      const size = Math.max(length, height) * body.matrix.getMaxScaleOnAxis();
      sphere.center.setFromMatrixPosition(body.matrix);
      sphere.radius = size + SHADOW_REACH;
      let distance = body.isPlayer ? 0 : Infinity;
      for (const { position, zoom, frustum } of eyes) {
        if (frustum.intersectsSphere(sphere))
          distance = Math.min(distance, position.distanceTo(sphere.center) / zoom);
      }
      if (distance < OUT_OF_SIGHT * size) seen.push({ body, distance });
    }
    return seen;
  }

  /** A harbour has hundreds, so all but the nearest are stand-ins. */
  private showMoored(boats: VisibleBody[]): void {
    let triangles = BOAT_TRIANGLES;
    for (const { body, distance } of boats.sort((a, b) => a.distance - b.distance)) {
      const { standIn, spec } = body.type;
      const isFull = triangles > 0 && (distance < FULL_BOAT * spec.length || !standIn);
      if (isFull && this.showInFull(body, [], 0)) triangles -= this.instancedOf(body.type)?.triangles ?? 0;
      else if (standIn) this.instancedOf(standIn)?.put(body.matrix, body.color, this.stage.camera.position);
    }
  }

  /** False until its model has come. */
  private showInFull(body: Body, memory: AnimationState, elapsed: number): boolean {
    const { type, matrix, riders } = body;
    const isPerson = type.kind === this.person.kind;
    const instances = this.instancedOf(isPerson ? this.person : type);
    if (!instances) return false;
    const camera = this.stage.camera.position;
    this.memories.set(body.id, memory);
    if (isPerson) walk(instances, body.speed, memory, elapsed);
    else bind(instances, body, memory, elapsed);
    instances.put(matrix, body.color, camera);
    for (const { color, seat: seatId, hasHead = true } of riders) {
      const seat = type.seats.find((candidate) => candidate.id === seatId);
      const people = seat && this.instancedOf(this.person);
      if (!people) continue;
      const [x, y, z] = seatPosition(type, seat, body.parts);
      sit(people, seat.role === "driver", hasHead);
      const hips = this.scratch.matrix.makeTranslation(x, y - this.person.hipHeight, z);
      people.put(hips.premultiply(matrix), color, camera);
    }
    return true;
  }

  private showImpostor({ type, matrix, color }: Body): void {
    const { length, width = length / 2, height = length / 3 } = type.spec;
    const fitted = this.scratch.matrix.copy(matrix).scale(this.scratch.size.set(width, height, length));
    this.impostors.put(fitted, color, this.stage.camera.position);
  }

  private instancedOf(subject: BodyType | string): InstancedModel | undefined {
    const known = this.instanced.get(subject);
    if (known) return known;
    const [file, bindings] = typeof subject === "string" ? [subject, []] : [subject.model, subject.bindings];
    const model = this.models.get(file);
    if (!model) return undefined;
    const moving = new Set(subject === this.person ? PERSON_JOINTS : bindings.map(({ node }) => node));
    const fading = new Set(bindings.filter(({ axis }) => axis === "opacity").map(({ node }) => node));
    const instances = new InstancedModel(rigOf(model, moving, fading));
    const missing = [...moving].filter((name) => !instances.joints(name).length);
    if (missing.length)
      this.models.onProblem(`${file} has no node named ${missing.join(", ")}, so it will not move`);
    this.instanced.set(subject, instances);
    this.add(instances);
    return instances;
  }
}

/** A boat's stand-in is only for when it is moored. */
function carStandIn(type: BodyType): BodyType["standIn"] {
  return type.standIn && kindOf(type).medium !== "water" ? type.standIn : null;
}
