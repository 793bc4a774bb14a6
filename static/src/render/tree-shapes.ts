// The meshes of trees of height 1.
import {
  BufferGeometry,
  Float32BufferAttribute,
  InstancedBufferAttribute,
  InstancedBufferGeometry,
  MathUtils,
  Quaternion,
  type TypedArray,
  Vector3,
} from "three";
import { SPIRE, SPRAY, WHORL } from "./foliage";

// In metres.
const TALLEST = 30;
/** A palm's size is its height and this. A conifer's is negative. */
export const PALM = 100;
const UP = new Vector3(0, 1, 0);
const CORNERS = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
] as const;

class Shape {
  private readonly columns = {
    position: [] as number[],
    crownNormal: [] as number[],
    foliage: [] as number[],
  };
  private readonly index: number[] = [];

  /** Triangles that fan out from the first vertex. Each has a place, a normal, and its `foliage`. */
  fan(vertices: [Vector3, Vector3, number[]][]): void {
    const { position, crownNormal, foliage } = this.columns;
    const first = position.length / 3;
    for (const [i, [place, normal, leaf]] of vertices.entries()) {
      position.push(...place);
      crownNormal.push(...normal);
      foliage.push(...leaf);
      if (i > 1) this.index.push(first, first + i - 1, first + i);
    }
  }

  trunk(radius: number, top: number): void {
    const rim = around(5).map((out): [Vector3, Vector3, number[]] => [
      out.clone().multiplyScalar(radius).setY(-0.08),
      out,
      [-1, -1, 1],
    ]);
    this.fan([[new Vector3(0, top, 0), UP, [-1, -1, 1]], ...rim]);
  }

  /** A trunk that hardly tapers. */
  stem(footRadius: number, topRadius: number, top: number): void {
    const rim = around(5);
    for (let i = 1; i < rim.length; i++) {
      this.fan(
        CORNERS.map(([x, y]) => {
          const out = rim[x < 0 ? i - 1 : i] as Vector3;
          const place = out.clone().multiplyScalar(y < 0 ? footRadius : topRadius);
          return [place.setY(y < 0 ? -0.08 : top), out, [-1, -1, 1]];
        }),
      );
    }
  }

  geometry(): BufferGeometry {
    const geometry = new BufferGeometry().setIndex(this.index);
    for (const [name, values] of Object.entries(this.columns))
      geometry.setAttribute(name, new Float32BufferAttribute(values, 3));
    return geometry;
  }
}

/** Sprays of leaves on a ball, lit as the ball would be. */
export function broadleaf(): BufferGeometry {
  const [shape, middle, sprays] = [new Shape(), new Vector3(0, 0.6, 0), 17];
  MathUtils.seededRandom(3);
  const wobble = () => MathUtils.seededRandom() - 0.5;
  shape.trunk(0.03, 0.85);
  for (let i = 0; i < sprays; i++) {
    const out = new Vector3().setFromSphericalCoords(1, Math.acos(1 - (1.8 * (i + 0.5)) / sprays), 2.4 * i);
    const facing = new Vector3(wobble(), wobble(), wobble()).multiplyScalar(1.7).add(out).normalize();
    const turn = new Quaternion().setFromUnitVectors(new Vector3(0, 0, 1), facing);
    const [centre, size] = [out.multiplyScalar(0.21 + 0.1 * wobble()), 0.23 + 0.05 * wobble()];
    shape.fan(
      CORNERS.map(([x, y]) => {
        const off = new Vector3(x, y, 0).multiplyScalar(size).applyQuaternion(turn).add(centre);
        return [
          off.clone().add(middle),
          off.clone().normalize(),
          [...inCell(SPRAY, x, y), 0.95 + 0.9 * off.y],
        ];
      }),
    );
  }
  return shape.geometry();
}

/** Drooping whorls, one over another. */
export function conifer(): BufferGeometry {
  const [shape, whorls] = [new Shape(), 7];
  shape.trunk(0.022, 0.95);
  for (let i = 0; i < whorls; i++) {
    const share = i / (whorls - 1);
    const [radius, bottom] = [MathUtils.lerp(0.31, 0.07, share), MathUtils.lerp(0.09, 0.85, share)];
    const rim = around(6).map((out): [Vector3, Vector3, number[]] => {
      const turned = out.clone().applyAxisAngle(UP, 2.4 * i);
      const place = turned.clone().multiplyScalar(radius).setY(bottom);
      return [place, turned.setY(0.5), [...inCell(WHORL, out.x, out.z), 0.8 + 0.45 * share]];
    });
    const peak = new Vector3(0, bottom + MathUtils.lerp(0.33, 0.21, share), 0);
    shape.fan([[peak, UP, [...inCell(WHORL, 0, 0), 0.6 + 0.9 * share]], ...rim]);
  }
  return shape.geometry();
}

/** Fronds that arch from the top of a bare trunk. Each is the picture of a conifer, which is as feathery. */
export function palm(): BufferGeometry {
  const [shape, fronds, top] = [new Shape(), 21, new Vector3(0, 0.88, 0)];
  shape.stem(0.024, 0.017, top.y);
  for (let i = 0; i < fronds; i++) {
    const [out, lift] = [new Vector3().setFromCylindricalCoords(1, 2.4 * i, 0), 1.1 - (1.35 * i) / fronds];
    const side = new Vector3().crossVectors(UP, out).multiplyScalar(0.11);
    const onward = (from: Vector3, angle: number) =>
      from
        .clone()
        .addScaledVector(out, 0.19 * Math.cos(angle))
        .addScaledVector(UP, 0.19 * Math.sin(angle));
    const ribs = [top, onward(top, lift), onward(onward(top, lift), lift - 0.85)];
    for (const piece of [0, 1]) {
      shape.fan(
        CORNERS.map(([x, y]) => {
          const rib = piece + (y + 1) / 2;
          const place = (ribs[rib] as Vector3).clone().addScaledVector(side, x);
          return [place, out.clone().setY(1.2), [...inCell(SPIRE, x, rib - 1), 1.1 + 0.25 * lift]];
        }),
      );
    }
  }
  return shape.geometry();
}

function card(): BufferGeometry {
  const corners = CORNERS.flatMap(([x, y]) => [x, y, 0]);
  return new BufferGeometry()
    .setIndex([0, 1, 2, 0, 2, 3])
    .setAttribute("position", new Float32BufferAttribute(corners, 3));
}

/** Level unit vectors, with the first once more at the end. */
function around(sides: number): Vector3[] {
  return Array.from({ length: sides + 1 }, (_, i) =>
    new Vector3().setFromCylindricalCoords(1, (2 * Math.PI * i) / sides, 0),
  );
}

function inCell([left = 0, bottom = 0]: number[], x: number, y: number): number[] {
  return [left + 0.25 + 0.25 * x, bottom + 0.25 + 0.25 * y];
}

/** A tile's trees as cards that face the eye. The shader leaves out those that `NearTrees` draws. */
export function distantTrees(points: BufferGeometry): InstancedBufferGeometry {
  const geometry = forest(card(), points.getAttribute("position").array, points.getAttribute("_tree").array);
  geometry.boundingSphere = points.boundingSphere?.clone() ?? null;
  if (geometry.boundingSphere) geometry.boundingSphere.radius += TALLEST;
  return geometry;
}

export function forest(
  shape: BufferGeometry,
  feet: TypedArray,
  heights: TypedArray,
): InstancedBufferGeometry {
  const geometry = new InstancedBufferGeometry().setIndex(shape.index);
  for (const [name, attribute] of Object.entries(shape.attributes)) geometry.setAttribute(name, attribute);
  geometry.setAttribute("foot", new InstancedBufferAttribute(feet, 3));
  geometry.setAttribute("height", new InstancedBufferAttribute(heights, 1));
  geometry.instanceCount = heights.length;
  return geometry;
}
