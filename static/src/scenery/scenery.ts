import type { Object3D, Vector3 } from "three";
import type { Location } from "../core/ellipsoid";
import { RotorWind } from "../render/rotor-wind";
import type { Backdrop, Stage } from "../render/stage";
import type { Service } from "../service/service";
import type { Bounds, Position, State } from "../service/types";
import { Tileset } from "../tiles/tileset";
import { FarShadows } from "./far-shadows";
import { NearTrees } from "./near-trees";
import { NearWater } from "./near-water";
import { Overview } from "./overview";
import { StreetLights } from "./street-lights";
import { readWaterHeights } from "./water-readback";

// Seconds after which the ripples' clock starts over, before float32 gets too coarse for it.
const RIPPLE_PERIOD = 4096;
// Likewise for the traffic lights, all of whose cycles divide it.
const SIGNAL_PERIOD = 3600;
// In metres. Farther off, paint on a road is under a pixel wide. A runway's is wider, and has few corners.
const [MARKING_RANGE, FEW_CORNERS] = [400, 12_000];
// In metres. Farther off, a post is a fraction of a pixel wide.
const FURNITURE_RANGE = 300;

/** The place itself: its tiles, the detail near the camera, and the waves. */
export class Scenery implements Backdrop {
  readonly tileset: Tileset;
  readonly wind = new RotorWind();
  private readonly trees: NearTrees;
  private readonly water: NearWater;
  private readonly lights: StreetLights;
  private readonly farShadows: FarShadows;
  private readonly overview: Overview;
  private subject: Location = { latitude: 0, longitude: 0, altitude: 0 };

  constructor(
    private readonly stage: Stage,
    service: Service,
    bounds: Bounds,
    hasImagery: boolean,
  ) {
    this.tileset = new Tileset(service, bounds, stage.materials, hasImagery);
    this.trees = new NearTrees(stage.materials);
    this.water = new NearWater(stage.materials);
    stage.scene.add(this.tileset, this.trees, this.water);
    this.lights = new StreetLights(stage.materials.lamps);
    stage.scene.add(this.lights);
    this.farShadows = new FarShadows(stage);
    this.overview = new Overview(stage);
    stage.backdrop = this;
  }

  /** Call before the camera is placed. */
  centreOn(position: Location): void {
    this.subject = position;
    this.stage.keepOriginNear(position);
    this.tileset.matrix.copy(this.stage.earthToScene);
  }

  /** Call after the camera is placed. Water is displaced around the player's boat, or a low camera. */
  refine(screenHeight: number, boat: Vector3 | undefined, isLow: boolean): void {
    const { camera, quality, earthToScene } = this.stage;
    this.tileset.update(this.stage.cameras, screenHeight, quality.pixelError, this.subject);
    this.stage.materials.uniforms.screenHeight.value = screenHeight;
    const { cover } = this.tileset;
    this.trees.update(camera.position, quality.treeRange, cover, earthToScene);
    this.lights.update(this.stage.pointAt(this.subject), this.tileset.withOverlay, earthToScene);
    this.water.update(boat ?? camera.position, boat || isLow ? cover : [], earthToScene);
  }

  prepare(isStill: boolean): void {
    const [{ stage, tileset }, { sun }] = [this, this.stage];
    const [eye, lit] = [stage.toEarth(stage.camera.position), stage.toEarth(sun.target.position)];
    const tiles = tileset.withOverlay;
    for (const tile of tiles) {
      const [structures, markings] = [tile.meshes.get("structures"), tile.meshes.get("markings")];
      if (structures) structures.castShadow = sun.shadesScenery && tile.distanceTo(lit) < 1.5 * sun.radius;
      const furniture = tile.meshes.get("furniture");
      if (furniture) {
        furniture.visible = tile.distanceTo(eye) < FURNITURE_RANGE;
        furniture.castShadow = sun.shadesScenery && tile.distanceTo(lit) < sun.radius;
      }
      const isCheap = (markings?.geometry.index?.count ?? 0) < FEW_CORNERS;
      if (markings) markings.visible = isCheap || tile.distanceTo(eye) < MARKING_RANGE;
    }
    this.trees.setShadows(sun.shadesScenery);
    const ground = tileset.tileAt(this.subject)?.meanHeight ?? 0;
    this.overview.update(tileset, ground, isStill);
    this.farShadows.update(tiles, ground, tileset.version, isStill);
  }

  within(metres: number, draw: () => void): void {
    const eye = this.stage.toEarth(this.stage.camera.position);
    const hidden = this.tileset.cover.flatMap<Object3D>((tile) =>
      tile.distanceTo(eye) > metres ? [tile] : (tile.meshes.get("trees") ?? []),
    );
    const shown = hidden.filter((part) => part.visible);
    for (const part of shown) part.visible = false;
    draw();
    for (const part of shown) part.visible = true;
  }

  /** Metres above sea level, or NaN beyond the water that is displaced. */
  drawnWaterHeights(positions: Position[]): number[] {
    const points = positions.map((position) => this.stage.pointAt({ ...position, altitude: 0 }));
    return readWaterHeights(this.stage, this.water, points).map((y, i) => y - (points[i] as Vector3).y);
  }

  /** The solver's own waves, `lead` seconds after a state. */
  showWaves({ status, waves }: State, lead: number): void {
    const { uniforms } = this.stage.materials;
    const { x, z } = this.stage.pointAt(status);
    uniforms.time.value = (status.time + lead) % RIPPLE_PERIOD;
    uniforms.signalTime.value = (status.time + lead) % SIGNAL_PERIOD;
    this.wind.show(status.time + lead, uniforms.rotorWind.value);
    for (const [i, slot] of uniforms.waves.value.entries()) {
      const [amplitude, east, south, frequency, phase] = waves[i] ?? [0, 0, 0, 0, 0];
      slot.set(amplitude, east, south, (phase - frequency * lead - east * x - south * z) % (2 * Math.PI));
    }
  }

  dispose(): void {
    this.lights.dispose();
    for (const part of [this.tileset, this.trees, this.water, this.farShadows, this.overview]) part.dispose();
  }
}
