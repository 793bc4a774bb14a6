import { type BufferGeometry, Matrix4, Vector3 } from "three";
import { ALL_ROUND, Glows } from "../render/glows";
import type { LampGrid } from "../render/lamplight";
import { FINEST_ZOOM } from "../tiles/address";
import type { Tile } from "../tiles/tile";

// In metres: how far the subject may move before the lights are gathered anew, and how far off tunnels count.
const [SLACK, TUNNEL_RANGE] = [120, 350];
// A runway's end lights show on one side of their bar.
const ONE_SIDE = 0;
const GAMMA = 1 / 2.2;
const [point, axis] = [new Vector3(), new Vector3()];

/** The lights of the tiles: their glows, and their places in the grid by which they light the ground. */
export class StreetLights extends Glows {
  private readonly centre = new Vector3();
  private readonly earthToScene = new Matrix4();
  private key = "";

  constructor(private readonly grid: LampGrid) {
    super();
  }

  /** By day only the tunnels close by are looked for, in which cars turn their headlights on. */
  update(centre: Vector3, tiles: Tile[], earthToScene: Matrix4): void {
    this.level.value = this.grid.uniforms.lampLevel.value;
    const isDark = this.level.value > 0;
    const lit = tiles.filter(
      (tile) => tile.parts.has("lights") && (isDark || tile.address.z === FINEST_ZOOM),
    );
    const key = [isDark, ...lit.map((tile) => tile.id)].join();
    if (key === this.key && centre.distanceTo(this.centre) < SLACK && earthToScene.equals(this.earthToScene))
      return;
    this.key = key;
    this.centre.copy(centre);
    this.earthToScene.copy(earthToScene);
    this.grid.centreOn(centre);
    for (const tile of lit)
      this.gather(tile.parts.get("lights") as BufferGeometry, tile.toScene(earthToScene), isDark);
    if (isDark) this.grid.upload();
    this.flush();
  }

  /** `terrain/scenery/lights.py` says what a light's figures are. */
  private gather(lights: BufferGeometry, toScene: Matrix4, isDark: boolean): void {
    const [positions, colours] = [lights.getAttribute("position"), lights.getAttribute("color")];
    const figures = lights.getAttribute("_light");
    for (let i = 0; i < positions.count; i++) {
      const [glow, facing, mount] = [figures.getX(i), figures.getY(i), figures.getZ(i)];
      if (!isDark && mount >= 0) continue;
      point.fromBufferAttribute(positions, i).applyMatrix4(toScene);
      if (mount < 0 && point.distanceTo(this.centre) < TUNNEL_RANGE) this.grid.noteTunnel(point);
      if (!isDark) continue;
      if (mount) this.grid.add(point, Math.abs(mount));
      if (!glow) continue;
      axis.set(Math.sin(facing), 0, -Math.cos(facing)).transformDirection(toScene);
      const tint = [colours.getX(i) ** GAMMA, colours.getY(i) ** GAMMA, colours.getZ(i) ** GAMMA] as const;
      this.put(point, tint, glow, axis, facing < 0 ? ALL_ROUND : ONE_SIDE);
    }
  }
}
