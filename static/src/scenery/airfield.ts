import { type Mesh, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { Stage } from "../render/stage";
import { RETRY_MILLISECONDS, type Service } from "../service/service";
import type { AirfieldPlan, Position } from "../service/types";
import type { PartData, TileData } from "../tiles/packing";
import { Tile } from "../tiles/tile";
import type { Tileset } from "../tiles/tileset";

// Trees keep this many metres from a deck.
const CROWN = 7;

/** A view's practice airfield, drawn over the tiles. */
export class AirfieldScenery {
  pending = 0;
  onChange = (_: AirfieldPlan | null): void => {};
  private plan: AirfieldPlan | null = null;
  private key = "null";
  private retry = 0;

  constructor(
    private readonly stage: Stage,
    private readonly routes: Service,
    private readonly tileset: Tileset,
  ) {}

  receive(plan: AirfieldPlan | null): void {
    if (JSON.stringify(plan) === this.key) return;
    [this.plan, this.key] = [plan, JSON.stringify(plan)];
    clearTimeout(this.retry);
    this.tileset.setOverlay(undefined);
    if (plan) this.load(this.key);
    this.onChange(plan);
  }

  /** Tells the trees' shader where the decks are. Call once the scene's origin is set. */
  clearTrees(): void {
    const { plan } = this;
    const { clearing, clearedPatches } = this.stage.materials.uniforms;
    for (const [i, patch] of clearedPatches.value.entries()) {
      const [back, front, left, right] = plan?.decks[i] ?? [CROWN, -CROWN, 0, 0];
      patch.set(back - CROWN, front + CROWN, left - CROWN, right + CROWN);
    }
    if (!plan) return;
    const frame = this.stage.frameAt(plan);
    const middle = new Vector3().setFromMatrixPosition(frame);
    const ahead = new Vector3(Math.sin(plan.heading), 0, -Math.cos(plan.heading)).transformDirection(frame);
    clearing.value.set(middle.x, middle.z, ahead.x, ahead.z);
  }

  /** Whether a deck lies at a position. */
  covers(position: Position): boolean {
    const { plan, stage } = this;
    if (!plan) return false;
    const { x, z } = stage
      .pointAt({ ...position, altitude: plan.altitude })
      .applyMatrix4(stage.frameAt(plan).invert());
    const [sin, cos] = [Math.sin(plan.heading), Math.cos(plan.heading)];
    const [along, across] = [x * sin - z * cos, x * cos + z * sin];
    return plan.decks.some(
      ([back, front, left, right]) => along > back && along < front && across > left && across < right,
    );
  }

  dispose(): void {
    this.receive(null);
  }

  private async load(key: string): Promise<void> {
    this.pending++;
    try {
      const data = await (await this.routes.fetch("airfield.glb")).arrayBuffer();
      const tile = new Tile({ z: 0, x: 0, y: 0 }, await fromGlb(data), this.stage.materials);
      if (key === this.key) this.tileset.setOverlay(tile);
      else tile.dispose();
    } catch {
      if (key === this.key) this.retry = setTimeout(() => this.load(key), RETRY_MILLISECONDS);
    } finally {
      this.pending--;
    }
  }
}

async function fromGlb(data: ArrayBuffer): Promise<TileData> {
  const { scene } = await new GLTFLoader().parseAsync(data, "");
  const parts = (scene.children as Mesh[]).map(({ name, geometry: { attributes, index } }) => {
    const own = Object.entries(attributes).map(([key, { array, itemSize }]) => [
      key,
      { array, size: itemSize },
    ]);
    return { name, attributes: Object.fromEntries(own), index: index?.array } as PartData;
  });
  return { ...(scene.userData as TileData), parts, images: [] };
}
