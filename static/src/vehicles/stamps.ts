import { Box3, Matrix4, type Ray, Vector3 } from "three";
import { localFrame } from "../core/ellipsoid";
import type { Stage } from "../render/stage";
import type { Service } from "../service/service";
import type { BodyType, Position, Stamp } from "../service/types";
import type { Tileset } from "../tiles/tileset";
import type { Body } from "./body";
import { GroundClamp } from "./ground-clamp";
import { attitudeOf } from "./motion";

// In metres: stamps are fetched this far around, and again after a move of the second.
const [RADIUS, STRAY] = [6000, 2000];
const MOST_DRAWN = 3000;
// In radians: a stamp is never a smaller target for a click than this.
const SMALLEST_TARGET = 0.015;
const PARKED = { gearPosition: 1 };

interface PlacedStamp {
  stamp: Stamp;
  body: Body;
  toEarth: Matrix4;
  clamp: GroundClamp;
}

/** The stamps near the camera, as bodies to draw and to click. */
export class StampLayer {
  pending = 0;
  private standing: PlacedStamp[] = [];
  private version = 0;
  private fetched: { version: number; middle: Vector3 } | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly service: Service,
    private readonly tileset: Tileset,
    private readonly types: Map<string, BodyType>,
  ) {}

  /** The service's count of changes. */
  receive(version: number): void {
    this.version = version;
  }

  /** A service that has restarted counts its changes anew. */
  refresh(): void {
    this.fetched = undefined;
  }

  bodies(around: Position): Body[] {
    const middle = new Vector3().setFromMatrixPosition(localFrame(around));
    const isStale = this.fetched?.version !== this.version || this.fetched.middle.distanceTo(middle) > STRAY;
    if ((this.version || this.standing.length) && isStale && !this.pending) this.fetch(around, middle);
    return this.standing.map(({ stamp, body, toEarth, clamp }) => {
      body.matrix.multiplyMatrices(this.stage.earthToScene, toEarth);
      clamp.settle(body.matrix, stamp, this.tileset);
      return body;
    });
  }

  /** The nearest that a ray in the scene meets within `reach`. */
  pick(ray: Ray, reach: number): Stamp | undefined {
    let [found, nearest]: [Stamp | undefined, number] = [undefined, reach];
    for (const { stamp, body } of this.standing) {
      const { length } = body.type.spec;
      const own = ray.clone().applyMatrix4(body.matrix.clone().invert());
      const box = boundsOf(body.type);
      box.expandByScalar(Math.max(SMALLEST_TARGET * own.origin.length() - length / 2, 0));
      const distance =
        (own.intersectBox(box, new Vector3())?.distanceTo(own.origin) ?? Number.NaN) * stamp.scale;
      if (distance < nearest) [found, nearest] = [stamp, distance];
    }
    return found;
  }

  private async fetch({ latitude, longitude }: Position, middle: Vector3): Promise<void> {
    this.fetched = { version: this.version, middle };
    this.pending++;
    try {
      const stamps = await this.service.get<Stamp[]>(
        `api/stamps?lat=${latitude}&lon=${longitude}&radius=${RADIUS}`,
      );
      this.standing = stamps.slice(0, MOST_DRAWN).flatMap((stamp) => this.stand(stamp));
    } catch {
      // The stream says when the connection is lost, and the next change or move tries again.
    } finally {
      this.pending--;
    }
  }

  private stand(stamp: Stamp): PlacedStamp[] {
    const type = this.types.get(stamp.type);
    if (!type) return [];
    const pose = new Matrix4().compose(
      new Vector3(),
      attitudeOf(stamp),
      new Vector3().setScalar(stamp.scale),
    );
    const id = `${stamp.id} ${stamp.color}`;
    const body = { id, type, color: stamp.color, matrix: new Matrix4(), speed: 0, parts: PARKED, riders: [] };
    return [
      { stamp, body, toEarth: localFrame(stamp, stamp.altitude).multiply(pose), clamp: new GroundClamp() },
    ];
  }
}

/** In a body's frame. An aircraft's origin is well forward of its middle. */
function boundsOf({ spec }: BodyType): Box3 {
  const { length, width, beam, height = length / 3 } = spec;
  const parts = spec.hitBoxes ?? [
    { centre: [0, height / 2, 0], size: [width ?? beam ?? length, height, length] },
  ];
  const bounds = new Box3().expandByPoint(new Vector3());
  for (const { centre, size } of parts) {
    bounds.union(new Box3().setFromCenterAndSize(new Vector3(...centre), new Vector3(...size)));
  }
  return bounds;
}
