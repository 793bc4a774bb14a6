import { DoubleSide, GreaterDepth, Matrix4, type Mesh, type ShaderMaterial, Vector3 } from "three";
import { localFrame } from "../core/ellipsoid";
import type { RaceCourse, RaceGate } from "../service/types";
import shader from "./gates.glsl";
import type { RaceHost } from "./host";

// A racer sees so many gates ahead. More would mislead where a course comes back on itself.
const SHOWN = 3;
const HIDDEN_OPACITY = 0.3;
const [SIDES, RING_PIECES, CORNER_PIECES] = [8, 40, 5];
// In metres: posts reach so far under the ground, for the sake of slopes.
const FOOTING = 1;

type Flat = [right: number, up: number];

/** A course's arches or rings, as one mesh. */
export class Gates {
  private readonly uniforms = { numbers: { value: [0, 0, 0] }, screenHeight: { value: 1 } };
  private readonly meshes: Mesh[];

  constructor(
    private readonly host: Pick<RaceHost, "three" | "stage" | "viewport">,
    private readonly course: RaceCourse,
  ) {
    const { three, stage } = host;
    const toEarth = localFrame(course.gates[course.gates.length >> 1] as RaceGate);
    const { index, ...attributes } = tubesOf(course, toEarth.clone().invert());
    const geometry = new three.BufferGeometry().setIndex(index);
    for (const [name, values] of Object.entries(attributes))
      geometry.setAttribute(
        name,
        new three.BufferAttribute(new Float32Array(values), name === "place" ? 4 : 3),
      );
    const layer = (opacity: number, settings = {}) => {
      const material = new three.ShaderMaterial({
        uniforms: { ...this.uniforms, opacity: { value: opacity } },
        vertexShader: `#define VERTEX\n${shader}`,
        fragmentShader: shader,
        ...{ side: DoubleSide, forceSinglePass: true, ...settings },
      });
      const mesh = new three.Mesh(geometry, material);
      // The scene's origin may have moved since the last update.
      mesh.onBeforeRender = () => mesh.matrixWorld.multiplyMatrices(stage.earthToScene, toEarth);
      return Object.assign(mesh, { frustumCulled: false, matrixWorldAutoUpdate: false });
    };
    this.meshes = [
      layer(1),
      layer(HIDDEN_OPACITY, { depthFunc: GreaterDepth, transparent: true, depthWrite: false }),
    ];
    stage.scene.add(...this.meshes);
    this.update(undefined);
  }

  /** Without a `next` gate, all are shown. */
  update(next: number | undefined): void {
    const finish = this.course.gates.length - 1;
    this.uniforms.numbers.value =
      next === undefined ? [-1, finish, finish] : [next, next + SHOWN - 1, finish];
    this.uniforms.screenHeight.value = this.host.viewport.height;
  }

  dispose(): void {
    for (const mesh of this.meshes) {
      mesh.removeFromParent();
      mesh.geometry.dispose();
      (mesh.material as ShaderMaterial).dispose();
    }
  }
}

/** The middle of its tube, which lies outside the opening. */
function outlineOf({ width, height }: RaceGate, isRing: boolean, radius: number): Flat[] {
  const [half, top] = [width / 2 + radius, height + radius];
  const arc = (pieces: number, angle: number) =>
    Array.from(
      { length: pieces + 1 },
      (_, i): Flat => [Math.cos((angle * i) / pieces), Math.sin((angle * i) / pieces)],
    );
  if (isRing) return arc(RING_PIECES, 2 * Math.PI).map(([x, y]) => [half * x, half * y]);
  const bend = Math.min(half, top) / 3;
  const right = arc(CORNER_PIECES, Math.PI / 2).map(
    ([x, y]): Flat => [half - bend * (1 - x), top - bend * (1 - y)],
  );
  right.unshift([half, -FOOTING]);
  return [...right, ...right.toReversed().map(([x, y]): Flat => [-x, y])];
}

/** Each vertex is at the middle of its tube. The shader moves it out, by no less than a pixel. */
function tubesOf({ gates, mode }: RaceCourse, fromEarth: Matrix4) {
  const [position, side, place, index]: [number[], number[], number[], number[]] = [[], [], [], []];
  for (const [number, gate] of gates.entries()) {
    const frame = localFrame(gate, gate.altitude)
      .premultiply(fromEarth)
      .multiply(new Matrix4().makeRotationY(-gate.heading));
    const isEnd = number === 0 || number === gates.length - 1;
    const radius = gate.height * (mode === "fly" ? 0.025 : 0.05) * (isEnd ? 1.5 : 1);
    const outline = outlineOf(gate, mode === "fly", radius).map(([x, y]) => new Vector3(x, y, 0));
    let along = 0;
    for (const [i, point] of outline.entries()) {
      const [before, after] = [outline[i - 1] ?? point, outline[i + 1] ?? point];
      const { x, y } = after
        .clone()
        .sub(point)
        .normalize()
        .add(point.clone().sub(before).normalize())
        .normalize();
      along += point.distanceTo(before) / (radius * (number === gates.length - 1 ? 1.6 : 5));
      for (let corner = 0; corner <= SIDES; corner++) {
        const [angle, own] = [(2 * Math.PI * corner) / SIDES, position.length / 3];
        position.push(...point.clone().applyMatrix4(frame));
        side.push(
          ...new Vector3(y * Math.cos(angle), -x * Math.cos(angle), Math.sin(angle)).transformDirection(
            frame,
          ),
        );
        place.push(number, along, (4 * corner) / SIDES, radius);
        if (i && corner) index.push(own, own - 1, own - SIDES - 2, own, own - SIDES - 2, own - SIDES - 1);
      }
    }
  }
  return { position, side, place, index };
}
