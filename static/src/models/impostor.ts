import { BoxGeometry, Group, Mesh, MeshStandardMaterial, type Object3D, PlaneGeometry } from "three";

/** Any car from so far off that it is a few pixels: a body, windows and a roof, in a cube of one metre. */
export function impostor(): Object3D {
  const paint = new MeshStandardMaterial({ name: "paint", roughness: 0.4 });
  const glass = new MeshStandardMaterial({ color: "#161b21", roughness: 0.4 });
  const cabin = new BoxGeometry(0.86, 0.38, 0.54).translate(0, 0.81, -0.08);
  // Without its top and bottom, which are the third and fourth faces.
  cabin.setIndex([...(cabin.index?.array ?? [])].filter((_, i) => i < 12 || i >= 24));
  const roof = new PlaneGeometry(0.86, 0.54).rotateX(-Math.PI / 2).translate(0, 1, -0.08);
  const body = new BoxGeometry(1, 0.54, 1).translate(0, 0.35, 0);
  return new Group().add(new Mesh(body, paint), new Mesh(cabin, glass), new Mesh(roof, paint));
}
