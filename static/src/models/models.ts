import { Mesh, type Object3D } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { RETRY_MILLISECONDS, type Service } from "../service/service";
import { texturesOf } from "./rig";

/** The packs' models, by file name. Each is fetched once, and never drawn itself. */
export class Models {
  /** How many are on their way. */
  pending = 0;
  /** Told once of a model that cannot be read, or that lacks a node. */
  onProblem: (message: string) => void = console.warn;
  private readonly loading = new Map<string, Promise<void>>();
  private readonly loaded = new Map<string, Object3D>();

  constructor(private readonly service: Pick<Service, "fetch">) {}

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
    for (const model of this.loaded.values()) {
      model.traverse((part) => {
        if (part instanceof Mesh) for (const texture of texturesOf(part.material)) texture.dispose();
      });
    }
  }

  private async fetch(file: string): Promise<void> {
    this.pending++;
    try {
      const bytes = await (await this.service.fetch(`models/${encodeURIComponent(file)}`)).arrayBuffer();
      await this.parse(file, bytes);
    } catch (error) {
      setTimeout(() => this.loading.delete(file), RETRY_MILLISECONDS);
      throw error;
    } finally {
      this.pending--;
    }
  }

  /** Fetching a faulty file again would not help, so its vehicles go on without a model. */
  private async parse(file: string, bytes: ArrayBuffer): Promise<void> {
    try {
      const { scene } = await new GLTFLoader().parseAsync(bytes, "");
      if (!scene) throw new Error("it has no scene");
      this.loaded.set(file, scene);
    } catch (error) {
      const cause = error instanceof Error ? error.message : error;
      this.onProblem(`${file} cannot be drawn. It should be a GLB without compression: ${cause}`);
    }
  }
}
