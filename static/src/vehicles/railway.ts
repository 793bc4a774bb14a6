import { Group, MathUtils, Vector3 } from "three";
import { InstancedModel } from "../models/instanced-model";
import { rigOf } from "../models/rig";
import { railwayModel } from "../models/rolling-stock";
import type { RailwayPiece } from "./crowd";

// In metres. Booms within this of each other's length share a model, and farther off than that none is drawn.
const [LENGTH_STEP, BOOM_RANGE] = [0.5, 300];

/** Draws trains, trams and the booms of level crossings. */
export class RailwayRenderer extends Group {
  private readonly instanced = new Map<string, InstancedModel>();
  private readonly place = new Vector3();

  show(pieces: RailwayPiece[], camera: Vector3): void {
    for (const { type, length, color, matrix, pitch } of pieces) {
      const isBoom = type === "boom";
      if (isBoom && this.place.setFromMatrixPosition(matrix).distanceTo(camera) > BOOM_RANGE) continue;
      const instances = this.instancedOf(type, Math.floor(length / LENGTH_STEP) * LENGTH_STEP);
      for (const arm of instances.joints("arm")) arm.turn.x = -MathUtils.clamp(pitch, 0, Math.PI / 2);
      instances.put(matrix, color, camera);
    }
    for (const instances of this.instanced.values()) instances.flush();
  }

  override dispose(): void {
    for (const instances of this.instanced.values()) instances.dispose();
  }

  private instancedOf(type: string, length: number): InstancedModel {
    const key = `${type} ${length}`;
    let instances = this.instanced.get(key);
    if (!instances) {
      instances = new InstancedModel(rigOf(railwayModel(type, length), new Set(["arm"])));
      this.instanced.set(key, instances);
      this.add(instances);
    }
    return instances;
  }
}
