import { Frustum, Group, Matrix4, type Object3D, Sphere, Vector3 } from "three";
import { dressed, figure, OUTFITS, type Outfit } from "../models/figures";
import { InstancedModel } from "../models/instanced-model";
import type { Models } from "../models/models";
import { rigOf } from "../models/rig";
import type { Stage } from "../render/stage";
import type { PersonType } from "../service/types";
import { type AnimationState, PERSON_JOINTS, walk } from "./animation";
import type { Pedestrian } from "./crowd";

// In metres: how far the full model and the plain figure are drawn, and how far out of sight a shadow comes
// from.
const [FULL_DETAIL, IN_SIGHT, SHADOW_REACH] = [30, 400, 4];
// The most that are drawn in full, and at all, the nearest first.
const [MOST_IN_FULL, MOST_DRAWN] = [9, 120];
// People are between these shares of the model's height.
const [SHORTEST, TALLEST] = [0.89, 1.06];
const GOLDEN = 0.618034;

/** Draws the ambient pedestrians. Each has an outfit and a height by their number. */
export class PedestrianRenderer extends Group {
  private readonly full = new Map<Outfit, InstancedModel>();
  private readonly plain = new Map<Outfit, InstancedModel>();
  private strides = new Map<number, AnimationState>();
  private readonly scratch = { matrix: new Matrix4(), size: new Vector3(), frustum: new Frustum() };

  constructor(
    private readonly stage: Pick<Stage, "camera">,
    private readonly models: Models,
    private readonly person: PersonType,
  ) {
    super();
  }

  show(people: Pedestrian[], elapsed: number): void {
    const strides = this.strides;
    this.strides = new Map();
    for (const [rank, { pedestrian, distance }] of this.inSight(people).entries()) {
      const { number, matrix, color, speed } = pedestrian;
      const outfit = OUTFITS[number % OUTFITS.length] as Outfit;
      const model = distance < FULL_DETAIL && rank < MOST_IN_FULL && this.models.get(this.person.model);
      const instances = model
        ? this.instancedOf(this.full, outfit, () => dressed(model, outfit))
        : this.instancedOf(this.plain, outfit, () => figure(outfit));
      const stride = strides.get(number) ?? [number];
      this.strides.set(number, stride);
      walk(instances, speed, stride, elapsed);
      matrix.scale(this.scratch.size.setScalar(SHORTEST + (TALLEST - SHORTEST) * ((number * GOLDEN) % 1)));
      instances.put(matrix, color, this.stage.camera.position);
    }
    for (const instances of [...this.full.values(), ...this.plain.values()]) instances.flush();
  }

  override dispose(): void {
    for (const instances of [...this.full.values(), ...this.plain.values()]) instances.dispose();
  }

  private inSight(people: Pedestrian[]): { pedestrian: Pedestrian; distance: number }[] {
    const [{ position, projectionMatrix, matrixWorldInverse }, { matrix, frustum }] = [
      this.stage.camera,
      this.scratch,
    ];
    frustum.setFromProjectionMatrix(matrix.multiplyMatrices(projectionMatrix, matrixWorldInverse));
    const sphere = new Sphere(new Vector3(), SHADOW_REACH);
    return people
      .flatMap((pedestrian) => {
        const distance = sphere.center.setFromMatrixPosition(pedestrian.matrix).distanceTo(position);
        return distance < IN_SIGHT && frustum.intersectsSphere(sphere) ? [{ pedestrian, distance }] : [];
      })
      .sort((a, b) => a.distance - b.distance)
      .slice(0, MOST_DRAWN);
  }

  private instancedOf(
    known: Map<Outfit, InstancedModel>,
    outfit: Outfit,
    make: () => Object3D,
  ): InstancedModel {
    let instances = known.get(outfit);
    if (!instances) {
      instances = new InstancedModel(rigOf(make(), new Set(PERSON_JOINTS)));
      known.set(outfit, instances);
      this.add(instances);
    }
    return instances;
  }
}
