import type { Vector3 } from "three";
import { NearWater } from "./render/near-water";
import type { Stage } from "./render/stage";
import { NearTrees } from "./render/trees";
import { gaugeWater } from "./render/water-gauge";
import type { Service } from "./service/service";
import type { Bounds, Position, State } from "./service/types";
import { Tileset } from "./tiles/tileset";

// Seconds after which the ripples' clock starts over, before float32 gets too coarse for it.
const RIPPLE_PERIOD = 4096;

/** The place itself: its tiles, the detail near the camera, and the waves. */
export class Scenery {
  readonly tileset: Tileset;
  private readonly trees: NearTrees;
  private readonly water: NearWater;

  constructor(
    private readonly stage: Stage,
    service: Service,
    bounds: Bounds,
  ) {
    this.tileset = new Tileset(service, bounds, stage.materials);
    this.trees = new NearTrees(stage.materials);
    this.water = new NearWater(stage.materials);
    stage.scene.add(this.tileset, this.trees, this.water);
  }

  /** Call before the camera is placed. */
  centreOn(position: Position): void {
    this.stage.keepOriginNear(position);
    this.tileset.matrix.copy(this.stage.earthToScene);
  }

  /** Call after the camera is placed. Water is displaced around the player's boat, or a low camera. */
  refine(screenHeight: number, boat: Vector3 | undefined, isLow: boolean): void {
    const { camera, quality, earthToScene } = this.stage;
    this.tileset.update(this.stage.cameras, screenHeight, quality.pixelError);
    const { cover } = this.tileset;
    this.trees.update(camera.position, cover, earthToScene);
    this.water.update(boat ?? camera.position, boat || isLow ? cover : [], earthToScene);
  }

  /** Metres above sea level, or NaN beyond the water that is displaced. */
  drawnWaterHeights(positions: Position[]): number[] {
    const points = positions.map((position) => this.stage.pointAt({ ...position, altitude: 0 }));
    return gaugeWater(this.stage, this.water, points).map((y, i) => y - (points[i] as Vector3).y);
  }

  /** The solver's own waves, `lead` seconds after a state. */
  showWaves({ status, waves }: State, lead: number): void {
    const { uniforms } = this.stage.materials;
    const { x, z } = this.stage.pointAt(status);
    uniforms.time.value = (status.time + lead) % RIPPLE_PERIOD;
    for (const [i, slot] of uniforms.waves.value.entries()) {
      const [amplitude, east, south, frequency, phase] = waves[i] ?? [0, 0, 0, 0, 0];
      slot.set(amplitude, east, south, (phase - frequency * lead - east * x - south * z) % (2 * Math.PI));
    }
  }

  dispose(): void {
    for (const part of [this.tileset, this.trees, this.water]) part.dispose();
  }
}
