import { type BufferGeometry, Group, type Matrix4, Mesh, Vector3 } from "three";
import type { Materials } from "../render/materials";
import { broadleaf, conifer, forest, PALM, palm } from "../render/tree-shapes";
import type { Tile } from "../tiles/tile";
import { Neighbourhood } from "./neighbourhood";

// In metres: how far the camera may move before the near trees are gathered anew.
const SLACK = 25;

/** The trees around the camera, in full. */
export class NearTrees extends Group {
  private readonly neighbourhood = new Neighbourhood("trees", SLACK);
  private readonly kinds: { shape: BufferGeometry; mesh: Mesh }[];

  constructor(private readonly materials: Materials) {
    super();
    this.kinds = [broadleaf(), conifer(), palm()].map((shape) => {
      const mesh = new Mesh(undefined, materials.nearTrees);
      Object.assign(mesh, { customDepthMaterial: materials.treeShadows, receiveShadow: true });
      mesh.frustumCulled = mesh.visible = false;
      this.add(mesh);
      return { shape, mesh };
    });
  }

  setShadows(castsShadows: boolean): void {
    for (const { mesh } of this.kinds) mesh.castShadow = castsShadows;
  }

  update(centre: Vector3, radius: number, tiles: Tile[], earthToScene: Matrix4): void {
    const sources = this.neighbourhood.ifChanged(centre, radius, tiles, earthToScene);
    if (!sources) return;
    const found = this.kinds.map(() => ({ feet: [] as number[], heights: [] as number[] }));
    const foot = new Vector3();
    for (const { geometry, toScene } of sources) {
      const [points, sizes] = [geometry.getAttribute("position").array, geometry.getAttribute("_tree").array];
      for (let i = 0; i < sizes.length; i++) {
        foot.fromArray(points, 3 * i).applyMatrix4(toScene);
        if ((foot.x - centre.x) ** 2 + (foot.z - centre.z) ** 2 > radius ** 2) continue;
        const size = sizes[i] as number;
        const own = found[size > PALM ? 2 : Number(size < 0)];
        own?.feet.push(foot.x, foot.y, foot.z);
        own?.heights.push(size);
      }
    }
    for (const [i, { shape, mesh }] of this.kinds.entries()) {
      const { feet = [], heights = [] } = found[i] ?? {};
      mesh.geometry.dispose();
      mesh.geometry = forest(shape, new Float32Array(feet), new Float32Array(heights));
      mesh.visible = heights.length > 0;
    }
    this.materials.uniforms.nearTrees.value.set(centre.x, centre.z, sources.length ? radius : 0);
  }

  override dispose(): void {
    for (const { mesh } of this.kinds) mesh.geometry.dispose();
  }
}
