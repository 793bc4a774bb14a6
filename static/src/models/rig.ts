import {
  BufferAttribute,
  BufferGeometry,
  Color,
  type Material,
  Matrix4,
  Mesh,
  MeshStandardMaterial,
  type Object3D,
  Quaternion,
  Texture,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

// The material that a vehicle's `color` replaces. Blender numbers its copies.
const PAINT = /^paint(\.\d+)?$/;
// Glass that refracts would have the scene drawn twice. It is blended instead, and loses this much.
const CLEAREST = 0.75;

/** A node that moves. The first is the whole model, and each comes after its parent. */
export interface Joint {
  name: string;
  parent: number;
  /** From its axes to its parent's, without scale. */
  rest: Matrix4;
}

/** What one draw call draws. Each vertex names its joint, and carries its material's figures. */
export interface Batch {
  geometry: BufferGeometry;
  material: MeshStandardMaterial;
  castsShadow: boolean;
}

export interface Rig {
  joints: Joint[];
  batches: Batch[];
  ownColor: Color;
}

/** Merges a model's meshes, whatever their nesting. The nodes in `moving` stay free, and `fading` blend. */
export function rigOf(model: Object3D, moving: Set<string>, fading = new Set<string>()): Rig {
  const joints: Joint[] = [{ name: "", parent: -1, rest: new Matrix4() }];
  const groups = new Map<string, { pieces: BufferGeometry[] } & Omit<Batch, "geometry">>();
  const ownColor = new Color();
  const visit = (node: Object3D, joint: number, toJoint: Matrix4, fades: boolean) => {
    // The loader takes spaces and dots out of `name`.
    const name: string = node.userData.name ?? "";
    if (moving.has(name)) {
      const frame = withoutScale(node.matrixWorld);
      joint = joints.push({ name, parent: joint, rest: toJoint.clone().multiply(frame) }) - 1;
      [toJoint, fades] = [frame.invert(), fades || fading.has(name)];
    }
    if (node instanceof Mesh) {
      const given = standardOf(node.material);
      const isSolid = !given.transparent;
      const key = [hasTextures(given) ? node.material.uuid : given.side, isSolid, isSolid && fades];
      const group = groups.get(key.join()) ?? {
        pieces: [],
        material: sharedOf(given, fades),
        castsShadow: isSolid,
      };
      groups.set(key.join(), group);
      group.pieces.push(pieceOf(node, given, joint, toJoint.clone().multiply(node.matrixWorld)));
      if (PAINT.test(given.name)) ownColor.copy(given.color);
    }
    for (const child of node.children) visit(child, joint, toJoint, fades);
  };
  model.updateMatrixWorld();
  visit(model, 0, new Matrix4(), false);
  const batches = [...groups.values()].map(({ pieces, ...rest }) => ({
    geometry: mergeGeometries(pieces),
    ...rest,
  }));
  return { joints, batches, ownColor };
}

export function texturesOf(material: Material): Texture[] {
  return Object.values(material).filter((value) => value instanceof Texture);
}

function hasTextures(material: Material): boolean {
  return texturesOf(material).length > 0;
}

function withoutScale(matrix: Matrix4): Matrix4 {
  const [position, turn] = [new Vector3(), new Quaternion()];
  matrix.decompose(position, turn, new Vector3());
  return new Matrix4().compose(position, turn.normalize(), new Vector3(1, 1, 1));
}

/** glTF's unlit and physical materials, as the one kind that vehicles are drawn with. */
function standardOf(given: Material & { transmission?: number }): MeshStandardMaterial {
  const material = new MeshStandardMaterial();
  if (given instanceof MeshStandardMaterial) material.copy(given);
  else {
    const { name, color, map, side, opacity, transparent, alphaTest } = given as MeshStandardMaterial;
    material.setValues({ name, color, map, side, opacity, transparent, alphaTest });
  }
  if (given.transmission)
    material.setValues({
      transparent: true,
      opacity: material.opacity * (1 - CLEAREST * given.transmission),
    });
  return material;
}

/** The figures are the vertices', and multiply these. Only textures and blending are left. */
function sharedOf(given: MeshStandardMaterial, fades: boolean): MeshStandardMaterial {
  const material = given.clone();
  material.setValues({ color: "white", emissive: "white", emissiveIntensity: 1, roughness: 1, metalness: 1 });
  material.setValues({ opacity: 1, vertexColors: true, flatShading: false, forceSinglePass: true });
  material.setValues({ transparent: given.transparent || fades, depthWrite: !given.transparent });
  return material;
}

function pieceOf(
  mesh: Mesh,
  material: MeshStandardMaterial,
  joint: number,
  toJoint: Matrix4,
): BufferGeometry {
  const { attributes, index } = mesh.geometry;
  const count = attributes.position?.count ?? 0;
  const piece = new BufferGeometry();
  /** As plain floats, each times its factor. A component that the mesh lacks is the factor itself. */
  const fill = (name: string, factors: number[], from = attributes[name]) => {
    const size = factors.length;
    const values = new Float32Array(count * size);
    for (const [k, factor] of factors.entries()) {
      const isGiven = from && k < from.itemSize;
      for (let i = 0; i < count; i++)
        values[i * size + k] = isGiven ? factor * from.getComponent(i, k) : factor;
    }
    piece.setAttribute(name, new BufferAttribute(values, size));
  };
  const isPaint = PAINT.test(material.name);
  fill("position", [1, 1, 1]);
  fill("normal", [1, 1, 1]);
  fill("color", [...(isPaint ? [1, 1, 1] : material.color.toArray()), material.opacity]);
  fill("finish", [material.roughness, material.metalness, Number(isPaint), joint]);
  fill("glow", material.emissive.clone().multiplyScalar(material.emissiveIntensity).toArray());
  for (const { channel } of texturesOf(material)) fill(channel ? `uv${channel}` : "uv", [1, 1]);
  const corners = index ? Uint32Array.from(index.array) : Uint32Array.from({ length: count }, (_, i) => i);
  piece.setIndex(new BufferAttribute(corners, 1));
  const whole = attributes.normal ? piece : faceted(piece);
  // A mirror turns triangles inside out.
  if (toJoint.determinant() < 0) whole.index?.array.reverse();
  return whole.applyMatrix4(toJoint);
}

/** A mesh without normals is flat-shaded. */
function faceted(piece: BufferGeometry): BufferGeometry {
  const apart = piece.toNonIndexed();
  apart.computeVertexNormals();
  return apart.setIndex([...Array(piece.index?.count).keys()]);
}
