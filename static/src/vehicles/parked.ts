import { Matrix4, Vector3 } from "three";
import { localFrame } from "../core/ellipsoid";
import { kindOf } from "../kinds/registry";
import type { Stage } from "../render/stage";
import { RETRY_MILLISECONDS, type Service } from "../service/service";
import type { BodyType, LightCar, PointTile } from "../service/types";
import { FINEST_ZOOM } from "../tiles/address";
import type { Tile } from "../tiles/tile";
import type { Tileset } from "../tiles/tileset";
import type { Body } from "./body";
import { attitudeOf } from "./motion";
import { sideOf } from "./seats";

type ParkedTile = PointTile<Omit<LightCar, "latitude" | "longitude" | "speed">>;

interface Parked {
  body: Body;
  toEarth: Matrix4;
  position: Vector3;
  isAfloat: boolean;
  /** The scene's, as it was when the body was placed. */
  origin?: Matrix4;
}

/**
 * The cars that stand in the bays of the finest tiles, which are the ones whose ground they fit, and the boats
 * that are moored there. Those are drawn at any distance, until a coarser tile's own plain hulls take over.
 */
export class ParkedCars {
  pending = 0;
  /** They go when their tile does. */
  private readonly lots = new WeakMap<Tile, Parked[]>();
  private origin = new Matrix4();

  constructor(
    private readonly stage: Stage,
    private readonly service: Service,
    private readonly tileset: Tileset,
    private readonly types: Map<string, BodyType>,
  ) {}

  bodies(absent: Set<string>): Body[] {
    const { camera, earthToScene, quality } = this.stage;
    const eye = this.stage.toEarth(camera.position);
    const bodies: Body[] = [];
    if (!this.origin.equals(earthToScene)) this.origin = earthToScene.clone();
    for (const tile of this.tileset.cover) {
      if (tile.address.z < FINEST_ZOOM) continue;
      const distance = tile.box.distanceToPoint(eye.clone().applyMatrix4(tile.fromEarth));
      if (distance > quality.parkedRange && !tile.hasBoats) continue;
      // One at a time, since the terrain takes most of the connections.
      if (!(this.lots.has(tile) || this.pending)) this.load(tile);
      for (const parked of this.lots.get(tile) ?? []) {
        const { body, toEarth, position, isAfloat } = parked;
        if ((!isAfloat && position.distanceTo(eye) > quality.parkedRange) || absent.has(body.id)) continue;
        if (parked.origin !== this.origin) body.matrix.multiplyMatrices(earthToScene, toEarth);
        parked.origin = this.origin;
        bodies.push(body);
      }
    }
    return bodies;
  }

  private async load(tile: Tile): Promise<void> {
    this.lots.set(tile, []);
    this.pending++;
    try {
      const { z, x, y } = tile.address;
      const { features } = await this.service.get<ParkedTile>(`tiles/parked/${z}/${x}/${y}.geojson`);
      const cars = features.flatMap((feature) => this.parse(feature, tile));
      this.lots.set(tile, cars);
    } catch {
      setTimeout(() => this.lots.delete(tile), RETRY_MILLISECONDS);
    } finally {
      this.pending--;
    }
  }

  private parse({ geometry, properties }: ParkedTile["features"][0], tile: Tile): Parked[] {
    const [longitude, latitude] = geometry.coordinates;
    const { id, color, altitude } = properties;
    const type = this.types.get(properties.type);
    if (!type) return [];
    const toEarth = localFrame({ latitude, longitude }, altitude).multiply(
      new Matrix4().makeRotationFromQuaternion(attitudeOf(properties)),
    );
    const isAfloat = kindOf(type).medium === "water";
    const parts: Body["parts"] = isAfloat ? { moored: 1 } : sideOf(type, tile.keepsLeft);
    const body = { id, type, color, matrix: new Matrix4(), speed: 0, parts, riders: [] };
    return [{ body, toEarth, isAfloat, position: new Vector3().setFromMatrixPosition(toEarth) }];
  }
}
