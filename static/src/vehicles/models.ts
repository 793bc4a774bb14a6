import { Group, type Material, Matrix4, Mesh, type Object3D } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { Service } from "../service/service";
import type { VehicleType } from "../service/types";
import type { Pose } from "./motion";

/** The vehicle's model. Each type's is fetched once. */
export class Models extends Group {
  private readonly loading = new Map<string, Promise<void>>();
  private readonly loaded = new Map<string, Object3D>();

  constructor(private readonly service: Service) {
    super();
    this.matrixAutoUpdate = false;
  }

  load(type: VehicleType): Promise<void> {
    const promise = this.loading.get(type.id) ?? this.fetch(type);
    this.loading.set(type.id, promise);
    return promise;
  }

  /** `frame` leads from east, up and south at the pose to the scene. */
  show(type: VehicleType | undefined, frame: Matrix4, pose: Pose, parts: Record<string, number>): void {
    for (const [id, model] of this.loaded) model.visible = id === type?.id;
    this.matrix.multiplyMatrices(frame, new Matrix4().makeRotationFromQuaternion(pose.attitude));
    for (const { node, axis, source, gain } of type?.bindings ?? []) {
      const part = type && this.loaded.get(type.id)?.getObjectByName(node);
      const value = parts[source] ?? 0;
      if (part && axis === "visible") part.visible = value !== 0;
      else if (part && axis !== "visible") part.rotation[axis] = gain * value;
    }
  }

  override dispose(): void {
    this.traverse((part) => {
      if (!(part instanceof Mesh)) return;
      part.geometry.dispose();
      (part.material as Material).dispose();
    });
  }

  private async fetch(type: VehicleType): Promise<void> {
    const response = await this.service.fetch(`models/${type.model}`).catch((error: unknown) => {
      this.loading.delete(type.id);
      throw error;
    });
    const { scene } = await new GLTFLoader().parseAsync(await response.arrayBuffer(), "");
    scene.traverse((part) => {
      // A front wheel is steered first, and then rolls.
      part.rotation.reorder("YXZ");
      part.castShadow = true;
    });
    scene.visible = false;
    this.loaded.set(type.id, scene);
    this.add(scene);
  }
}
