import { MathUtils, Vector3 } from "three";
import { shortWay, wrapHeading } from "../core/angles";
import { type Location, locationOf } from "../core/ellipsoid";
import type { Stage } from "../render/stage";
import type { Tileset } from "../tiles/tileset";
import type { Body } from "../vehicles/body";
import { Boom } from "./boom";
import { FreeLook } from "./camera";
import type { OrbitPose } from "./flight";

// In seconds: of the turn behind the other player, and of the way to a place that has jumped.
const [TURN_LAG, GAP_LAG] = [0.6, 0.35];
// In metres: a longer jump is cut to.
const LONGEST_GAP = 500;
// It keeps this many times as far as the player's own camera, and this many radians higher.
const [FARTHER, HIGHER] = [1.6, 0.12];
// Of a player who is not drawn, as one in orbit is not.
const UNSEEN = { distance: 100, elevation: 0.35, height: 3 };

/** Follows another player from behind. */
export class FollowCamera extends FreeLook {
  private boom: Boom | undefined;
  private chase: object | undefined;
  private heading: number | undefined;
  /** Earth-centred: the point that it looked at, and the way from the player to that. */
  private focus: Vector3 | undefined;
  private readonly gap = new Vector3();

  constructor(
    private readonly stage: Stage,
    private readonly tileset: Tileset,
  ) {
    super();
  }

  override zoom(factor: number): void {
    this.boom?.zoom(factor);
  }

  /** Without a body it looks at `reported`, which moves in steps. Returns the orbit that has its picture. */
  update(body: Body | undefined, reported: Location & { heading: number }, elapsed: number): OrbitPose {
    const { stage, gap } = this;
    const [chase, scale] = [body?.type.chase ?? UNSEEN, body?.matrix.getMaxScaleOnAxis() ?? 1];
    const foot = body ? new Vector3().setFromMatrixPosition(body.matrix) : stage.pointAt(reported);
    const target = stage.toEarth(foot.setY(foot.y + chase.height * scale));
    if (this.focus && (!body || chase !== this.chase)) gap.subVectors(this.focus, target);
    if (!this.boom || chase !== this.chase)
      this.boom = new Boom(stage, this.tileset, FARTHER * chase.distance, scale);
    gap.multiplyScalar(gap.length() < LONGEST_GAP ? Math.exp(-elapsed / GAP_LAG) : 0);
    [this.chase, this.focus] = [chase, target.add(gap)];
    const ahead = body && new Vector3(0, 0, 1).transformDirection(body.matrix);
    const course = ahead ? Math.atan2(ahead.x, -ahead.z) : (this.heading ?? reported.heading);
    this.heading ??= course;
    this.heading += MathUtils.damp(0, shortWay(course - this.heading), 1 / TURN_LAG, elapsed);
    this.recentre(body?.speed ?? 0, elapsed);
    const [heading, elevation] = [
      wrapHeading(this.heading + this.right),
      chase.elevation + HIGHER + this.down,
    ];
    this.boom.aim(stage.toScene(target), heading, elevation, elapsed);
    const distance = Math.max(this.boom.length, 1);
    return { ...locationOf(target), heading, distance, elevation: MathUtils.clamp(elevation, 0, 1.4) };
  }
}
