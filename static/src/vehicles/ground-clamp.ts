import { Matrix4, Quaternion, Ray, Vector3 } from "three";
import { type Location, localFrame } from "../core/ellipsoid";
import { FINEST_ZOOM } from "../tiles/address";
import { GROUND_PARTS, type Tile } from "../tiles/tile";
import type { Tileset } from "../tiles/tileset";

// In metres: how far from its middle a body feels for the slope, and how far a coarse tile can be off.
const [FOOT, FARTHEST] = [1.5, 3000];
// Ground up to this many metres above a body is its own, and not a bridge over it.
const OWN_LEVEL = 3;

/** Keeps a standing body on the ground as drawn, which on a coarse tile is not where the solver has it. */
export class GroundClamp {
  private key = "";
  private ground: { rise: number; normal: Vector3 } | undefined;

  /** Changes `matrix`, which leads from body axes to the scene. */
  settle(matrix: Matrix4, location: Location, tileset: Tileset, tilts = false): void {
    const tile = tileset.tileAt(location);
    if (!tile || tile.address.z === FINEST_ZOOM) return;
    const key = [tile.id, tileset.overlay?.id, location.latitude, location.longitude].join();
    if (key !== this.key) {
      const isOnOverlay =
        tileset.overlay && Math.abs(groundAt(tileset.overlay, location)?.rise ?? FOOT) < FOOT;
      [this.key, this.ground] = [key, isOnOverlay ? undefined : groundAt(tile, location)];
    }
    if (!this.ground) return;
    const position = new Vector3().setFromMatrixPosition(matrix);
    const up = new Vector3().setFromMatrixColumn(matrix, 1);
    const tilt = new Quaternion().setFromUnitVectors(up, this.ground.normal);
    if (tilts) matrix.premultiply(new Matrix4().makeRotationFromQuaternion(tilt));
    matrix.setPosition(position.setY(position.y + this.ground.rise));
  }
}

function groundAt(tile: Tile, location: Location): { rise: number; normal: Vector3 } | undefined {
  const frame = localFrame(location, location.altitude);
  const riseAt = (east: number, south: number) =>
    [OWN_LEVEL, FARTHEST]
      .map((above) => {
        const ray = new Ray(new Vector3(east, above, south), new Vector3(0, -1, 0)).applyMatrix4(frame);
        return above - tile.raycastSurface(ray, 2 * FARTHEST, GROUND_PARTS);
      })
      .find(Number.isFinite);
  const rise = riseAt(0, 0);
  if (rise === undefined) return undefined;
  const [east = rise, south = rise] = [riseAt(FOOT, 0), riseAt(0, FOOT)];
  return { rise, normal: new Vector3(rise - east, FOOT, rise - south).normalize() };
}
