// The models of pedestrians: the pack's person in other colours, and a plain figure for those who are far
// off.
import {
  type BufferGeometry,
  CylinderGeometry,
  Group,
  Mesh,
  MeshStandardMaterial,
  type Object3D,
  SphereGeometry,
} from "three";

/** The colours of a person's materials, by their names. */
export type Outfit = Record<"skin" | "hair" | "trousers", string>;

export const OUTFITS: Outfit[] = [
  { skin: "#e3b898", hair: "#8a6a3f", trousers: "#3d5273" },
  { skin: "#c9946e", hair: "#2b1e17", trousers: "#a89a80" },
  { skin: "#7b5138", hair: "#17120f", trousers: "#26272b" },
];

/** A copy that shares its geometry. Materials of other names stay as they are. */
export function dressed(person: Object3D, outfit: Outfit): Object3D {
  const copy = person.clone();
  copy.traverse((part) => {
    if (!(part instanceof Mesh && Object.hasOwn(outfit, part.material.name))) return;
    part.material = part.material.clone();
    part.material.color.set(outfit[part.material.name as keyof Outfit]);
  });
  return copy;
}

/** 1.75 m tall, in about 150 triangles, with the joints of a person who walks. */
export function figure({ skin, hair, trousers }: Outfit): Object3D {
  const cloth = (color: string, name = "") => new MeshStandardMaterial({ color, name, roughness: 0.85 });
  const [jacket, legs] = [cloth("white", "paint"), cloth(trousers)];
  const limb = (upper: number, lower: number, length: number) =>
    new CylinderGeometry(upper, lower, length, 4, 1, true).translate(0, -length / 2, 0);
  const joint = (
    name: string,
    x: number,
    y: number,
    shape: BufferGeometry,
    material: MeshStandardMaterial,
  ) => {
    const node = new Group().add(new Mesh(shape, material));
    node.userData.name = name;
    node.position.set(x, y, 0);
    return node;
  };
  const limbs = Object.entries({ left: 1, right: -1 }).flatMap(([side, x]) => [
    joint(`arm_${side}`, 0.22 * x, 1.44, limb(0.06, 0.04, 0.64), jacket),
    joint(`thigh_${side}`, 0.09 * x, 0.94, limb(0.1, 0.07, 0.47), legs).add(
      joint(`shin_${side}`, 0, -0.44, limb(0.07, 0.06, 0.5), legs),
    ),
  ]);
  const crown = new SphereGeometry(0.112, 6, 2, 0, 2 * Math.PI, 0, 1.7).rotateX(-0.6);
  return new Group().add(
    new Mesh(new CylinderGeometry(0.21, 0.18, 0.58, 6).scale(1, 1, 0.65).translate(0, 1.19, 0), jacket),
    new Mesh(new SphereGeometry(0.1, 6, 4).scale(0.9, 1.3, 1).translate(0, 1.6, 0), cloth(skin)),
    new Mesh(crown.scale(0.9, 1.1, 1).translate(0, 1.63, 0), cloth(hair)),
    ...limbs,
  );
}
