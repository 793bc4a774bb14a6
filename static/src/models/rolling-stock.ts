import { BoxGeometry, Group, Mesh, MeshStandardMaterial, type Object3D } from "three";

// In metres: the width and the height of each kind's boxes in the service, and its floor over the rails.
const SECTIONS: Record<string, [number, number, number]> = {
  train: [2.8, 3.9, 0.75],
  railcar: [2.4, 3.5, 0.6],
  tram: [2.3, 3.3, 0.25],
};
// In metres.
const [GANGWAY, NOSE, PROUD, PIVOT_HEIGHT, STRIPE] = [0.25, 1.3, 0.02, 1, 0.6];

type Span = [number, number];

const finish = (color: string, more = {}) => new MeshStandardMaterial({ color, roughness: 0.5, ...more });
const PAINT = finish("white", { name: "paint", roughness: 0.35 });
const [GLASS, DARK, ROOF] = [finish("#141a21", { roughness: 0.15 }), finish("#232426"), finish("#8d9094")];
const [WHITE, RED] = [finish("#e4e4e0"), finish("#c4201c")];
const LAMP = finish("#fff6dc", { emissive: "#fff0c8" });

/** Whether a row of the crowd is of something that `railwayModel` makes. */
export function isOfRailway(type: string): boolean {
  return type === "boom" || /^(train|railcar|tram)-(cab|car)$/.test(type);
}

/** With +Z ahead. A car's origin is on the rails under its middle, and a boom's on the ground under its pivot. */
export function railwayModel(type: string, length: number): Object3D {
  const [kind = "", end] = type.split("-");
  const section = SECTIONS[kind];
  return new Group().add(...(section ? car(section, length, end === "cab") : boom(length)));
}

function block(material: MeshStandardMaterial, across: Span, up: Span, along: Span): Mesh<BoxGeometry> {
  const spans = [across, up, along];
  const [x = 0, y = 0, z = 0] = spans.map(([low, high]) => (low + high) / 2);
  return new Mesh(new BoxGeometry(...spans.map(([low, high]) => high - low)).translate(x, y, z), material);
}

function car([width, height, floor]: [number, number, number], length: number, isCab: boolean): Mesh[] {
  const wide = (more: number): Span => [-width / 2 - more, width / 2 + more];
  const [back, front, eaves] = [GANGWAY - length / 2, length / 2 - (isCab ? 0 : GANGWAY), height - 0.45];
  const [sill, lintel] = [eaves - 1.45, eaves - 0.35];
  const last = front - (isCab ? NOSE : 0);
  const parts = [
    block(PAINT, wide(-PROUD), [floor, eaves], [back, last]),
    block(ROOF, wide(-0.25), [eaves, eaves + 0.2], [back, last]),
    block(ROOF, wide(-0.6), [eaves + 0.2, height], [back / 2, last / 3]),
    block(DARK, wide(-0.3), [floor, eaves - 0.1], [-length / 2, isCab ? 0 : length / 2]),
    ...[-0.35, 0.35].map((at) =>
      block(DARK, wide(-0.25), [0, floor], [at * length - 1.2, at * length + 1.2]),
    ),
  ];
  const bays = Math.round((last - back) / 1.8);
  const bay = (last - back) / bays;
  for (let i = 0; i < bays; i++) {
    const isDoor = i === 1 || (bays > 5 && i === bays - 2);
    const span = (inset: number): Span => [back + i * bay + inset, back + (i + 1) * bay - inset];
    if (isDoor) parts.push(block(WHITE, wide(-PROUD / 2), [floor + 0.05, lintel + 0.1], span(0.15)));
    parts.push(block(GLASS, wide(0), [sill, lintel], span(isDoor ? 0.35 : 0.12)));
  }
  if (!isCab) return parts;
  const nose = [
    block(PAINT, wide(-PROUD), [floor, sill], [last, front]),
    block(GLASS, wide(-PROUD), [sill, lintel], [last, front]),
    block(PAINT, wide(-PROUD), [lintel, eaves], [last, front]),
  ];
  // The front narrows, and leans back over the sill.
  for (const { geometry } of nose) {
    const corners = geometry.getAttribute("position");
    for (let i = 0; i < corners.count; i++) {
      if (corners.getZ(i) < last + NOSE / 2) continue;
      const lean = Math.max(corners.getY(i) - sill, 0) / (eaves - sill);
      corners.setXYZ(i, 0.75 * corners.getX(i), corners.getY(i), front - PROUD - 0.6 * NOSE * lean);
    }
    geometry.computeVertexNormals();
  }
  const lamps = [-0.26, 0.26].map((side) =>
    block(LAMP, [side * width - 0.13, side * width + 0.13], [sill - 0.65, sill - 0.5], [front - 0.1, front]),
  );
  return [...parts, ...nose, ...lamps];
}

/** Its arm is the node `arm`, which turns about X. */
function boom(length: number): Object3D[] {
  const arm = new Group();
  arm.userData.name = "arm";
  arm.position.y = PIVOT_HEIGHT;
  const stripes = Math.max(Math.round(length / STRIPE), 1);
  for (let i = 0; i < stripes; i++) {
    const span: Span = [(i * length) / stripes, ((i + 1) * length) / stripes];
    arm.add(block(i % 2 ? WHITE : RED, [-0.05, 0.05], [-0.07, 0.07], span));
  }
  return [block(ROOF, [-0.15, 0.15], [-0.5, PIVOT_HEIGHT + 0.2], [-0.15, 0.15]), arm];
}
