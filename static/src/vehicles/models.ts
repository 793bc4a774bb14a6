import { type Material, Mesh, type Object3D } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { Service } from "../service/service";

const RETRY_MILLISECONDS = 4000;

/** The packs' models, by file name. Each is fetched once, and never drawn itself. */
export class Models {
  /** How many are on their way. */
  pending = 0;
  private readonly loading = new Map<string, Promise<void>>();
  private readonly loaded = new Map<string, Object3D>();

  constructor(private readonly service: Service) {}

  load(file: string): Promise<void> {
    const promise = this.loading.get(file) ?? this.fetch(file);
    this.loading.set(file, promise);
    return promise;
  }

  /** One that is not there yet is sent for. */
  get(file: string): Object3D | undefined {
    if (!this.loading.has(file)) this.load(file).catch(() => {});
    return this.loaded.get(file);
  }

  dispose(): void {
    for (const mesh of [...this.loaded.values()].flatMap(meshesOf)) {
      mesh.geometry.dispose();
      mesh.material.dispose();
    }
  }

  private async fetch(file: string): Promise<void> {
    this.pending++;
    try {
      const response = await this.service.fetch(`models/${file}`);
      const { scene } = await new GLTFLoader().parseAsync(await response.arrayBuffer(), "");
      // A front wheel is steered first, and then rolls.
      scene.traverse((part) => part.rotation.reorder("YXZ"));
      for (const mesh of meshesOf(scene)) mesh.castShadow = mesh.receiveShadow = !mesh.material.transparent;
      this.loaded.set(file, scene);
    } catch (error) {
      setTimeout(() => this.loading.delete(file), RETRY_MILLISECONDS);
      throw error;
    } finally {
      this.pending--;
    }
  }
}

/** The name of the material that `color` paints. */
export const PAINT = "paint";

export function meshesOf(model: Object3D): (Mesh & { material: Material })[] {
  const meshes: (Mesh & { material: Material })[] = [];
  model.traverse((part) => part instanceof Mesh && meshes.push(part));
  return meshes;
}
