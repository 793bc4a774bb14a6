import {
  type BufferGeometry,
  Float32BufferAttribute,
  InstancedBufferAttribute,
  InstancedBufferGeometry,
  type Matrix4,
  Mesh,
  type TypedArray,
  Vector3,
} from "three";
import type { Tile } from "../tiles/tile";
import type { Materials } from "./materials";
import { Neighbourhood } from "./neighbourhood";

/** A ring of vertices, as its radius and height on a broadleaf and on a conifer of height 1. */
type Ring = [radius: number, height: number, coniferRadius: number, coniferHeight: number];

const TRUNK: Ring[] = [
  [0.03, -0.08, 0.024, -0.08],
  [0.018, 0.36, 0.014, 0.3],
];
const CROWN: Ring[] = [
  [0, 0.3, 0, 0.2],
  [0.22, 0.27, 0.26, 0.12],
  [0.35, 0.42, 0.13, 0.38],
  [0.37, 0.58, 0.2, 0.36],
  [0.31, 0.75, 0.075, 0.64],
  [0.19, 0.92, 0.13, 0.62],
  [0, 1, 0, 1.08],
];
const DISTANT_CROWN: Ring[] = [
  [0.16, 0.12, 0.27, 0.08],
  [0.41, 0.56, 0.19, 0.4],
  [0.14, 0.98, 0, 1.08],
  [0, 1, 0, 1.08],
];
const NEAR_RADIUS = 240;
const TALLEST = 25;

/** A tile's trees as seen from afar. The shader leaves out those that `NearTrees` draws. */
export function distantTrees(points: BufferGeometry): InstancedBufferGeometry {
  const [feet, heights] = [points.getAttribute("position").array, points.getAttribute("_tree").array];
  const geometry = forest([DISTANT_CROWN], 5, feet, heights);
  geometry.boundingSphere = points.boundingSphere?.clone() ?? null;
  if (geometry.boundingSphere) geometry.boundingSphere.radius += TALLEST;
  return geometry;
}

/** The trees around the camera, in full and with shadows. */
export class NearTrees extends Mesh {
  private readonly neighbourhood = new Neighbourhood("trees", NEAR_RADIUS, 30);

  constructor(private readonly materials: Materials) {
    super(undefined, materials.nearTrees);
    this.customDepthMaterial = materials.treeShadows;
    this.castShadow = this.receiveShadow = true;
    this.frustumCulled = this.visible = false;
  }

  update(centre: Vector3, tiles: Tile[], earthToScene: Matrix4): void {
    const sources = this.neighbourhood.ifChanged(centre, tiles, earthToScene);
    if (!sources) return;
    const feet: number[] = [];
    const heights: number[] = [];
    const foot = new Vector3();
    for (const { geometry, toScene } of sources) {
      const [points, sizes] = [geometry.getAttribute("position"), geometry.getAttribute("_tree")];
      for (let i = 0; i < points.count; i++) {
        foot.fromBufferAttribute(points, i).applyMatrix4(toScene);
        if (Math.hypot(foot.x - centre.x, foot.z - centre.z) > NEAR_RADIUS) continue;
        feet.push(foot.x, foot.y, foot.z);
        heights.push(sizes.getX(i));
      }
    }
    this.geometry.dispose();
    this.geometry = forest([CROWN, TRUNK], 8, new Float32Array(feet), new Float32Array(heights));
    this.visible = heights.length > 0;
    this.materials.uniforms.nearTrees.value.set(centre.x, centre.z, this.visible ? NEAR_RADIUS : 0);
  }

  override dispose(): void {
    this.geometry.dispose();
  }
}

function forest(
  shapes: Ring[][],
  sides: number,
  feet: TypedArray,
  heights: TypedArray,
): InstancedBufferGeometry {
  const [broadleaf, conifer, isTrunk, index]: [number[], number[], number[], number[]] = [[], [], [], []];
  for (const rings of shapes) {
    for (const [level, [radius, height, coniferRadius, coniferHeight]] of rings.entries()) {
      const first = isTrunk.length;
      for (let side = 0; side < sides; side++) {
        const angle = (2 * Math.PI * (side + level / 2)) / sides;
        const lump = Math.sin(side * 12.9 + level * 7.3);
        const [x, z] = [Math.sin(angle) * (1 + 0.14 * lump), Math.cos(angle) * (1 + 0.14 * lump)];
        broadleaf.push(radius * x, height + 0.1 * radius * lump, radius * z);
        conifer.push(coniferRadius * x, coniferHeight - 0.1 * coniferRadius * lump, coniferRadius * z);
        isTrunk.push(Number(rings === TRUNK));
        const [here, next] = [first + side, first + ((side + 1) % sides)];
        if (level > 0) index.push(here - sides, next - sides, here);
        if (level > 0 && radius > 0) index.push(next - sides, next, here);
      }
    }
  }
  const geometry = new InstancedBufferGeometry().setIndex(index);
  geometry.setAttribute("position", new Float32BufferAttribute(broadleaf, 3));
  geometry.setAttribute("conifer", new Float32BufferAttribute(conifer, 3));
  geometry.setAttribute("isTrunk", new Float32BufferAttribute(isTrunk, 1));
  geometry.setAttribute("foot", new InstancedBufferAttribute(feet, 3));
  geometry.setAttribute("height", new InstancedBufferAttribute(heights, 1));
  geometry.instanceCount = heights.length;
  return geometry;
}
