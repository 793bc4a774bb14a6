import {
  Box3,
  Float32BufferAttribute,
  InstancedBufferGeometry,
  InstancedInterleavedBuffer,
  InterleavedBufferAttribute,
  type Matrix4,
  Mesh,
  Vector3,
} from "three";
import type { Materials } from "../render/materials";
import type { Tile } from "../tiles/tile";
import { Neighbourhood } from "./neighbourhood";

const RADIUS = 70;
const SLACK = 10;
// Each side of a tile's triangle is cut into this many pieces, of about a metre.
const PIECES = 16;

/** The water around the camera or a boat, divided finely enough to rise and fall with the waves. */
export class NearWater extends Mesh {
  private readonly neighbourhood = new Neighbourhood("water", SLACK);

  constructor(private readonly materials: Materials) {
    super(undefined, materials.nearWater);
    this.receiveShadow = true;
    this.frustumCulled = this.visible = false;
  }

  update(centre: Vector3, tiles: Tile[], earthToScene: Matrix4): void {
    const sources = this.neighbourhood.ifChanged(centre, RADIUS + SLACK, tiles, earthToScene);
    if (sources) {
      const corners: number[] = [];
      const points = [new Vector3(), new Vector3(), new Vector3()];
      const box = new Box3();
      for (const { geometry, toScene } of sources) {
        const [positions, shore] = [geometry.getAttribute("position"), geometry.getAttribute("_shore")];
        const index = geometry.index?.array ?? [];
        const local = centre.clone().applyMatrix4(toScene.clone().invert());
        for (let first = 0; first < index.length; first += 3) {
          const vertex = (corner: number) => index[first + corner] as number;
          for (const [i, point] of points.entries()) point.fromBufferAttribute(positions, vertex(i));
          box.setFromPoints(points);
          // Water far above or below still lies in the circle that the flat surface leaves out.
          if (box.distanceToPoint(local.setY(box.max.y)) > RADIUS + SLACK + 1) continue;
          for (const [i, point] of points.entries())
            corners.push(...point.applyMatrix4(toScene), shore.getX(vertex(i)));
        }
      }
      this.geometry.dispose();
      this.geometry = dividedTriangles(new Float32Array(corners));
      this.visible = corners.length > 0;
    }
    this.materials.uniforms.nearWater.value.set(centre.x, centre.z, this.visible ? RADIUS : 0);
  }

  override dispose(): void {
    this.geometry.dispose();
  }
}

function dividedTriangles(corners: Float32Array): InstancedBufferGeometry {
  const [weights, index]: [number[], number[]] = [[], []];
  for (let row = 0; row <= PIECES; row++) {
    for (let column = 0; column <= row; column++) {
      const here = weights.length / 3;
      weights.push(1 - row / PIECES, (row - column) / PIECES, column / PIECES);
      if (column > 0) index.push(here - row - 1, here - 1, here);
      if (column > 0 && column < row) index.push(here - row - 1, here, here - row);
    }
  }
  const geometry = new InstancedBufferGeometry().setIndex(index);
  geometry.setAttribute("position", new Float32BufferAttribute(weights, 3));
  const instances = new InstancedInterleavedBuffer(corners, 12);
  for (const [i, name] of ["cornerA", "cornerB", "cornerC"].entries()) {
    geometry.setAttribute(name, new InterleavedBufferAttribute(instances, 4, 4 * i));
  }
  geometry.instanceCount = instances.count;
  return geometry;
}
