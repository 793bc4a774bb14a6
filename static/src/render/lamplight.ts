// What `lamplight.glsl` reads: a grid that lists the lamps about each spot, and the nearest headlights.
import {
  DataTexture,
  FloatType,
  RGBAFormat,
  RGBAIntegerFormat,
  UnsignedIntType,
  Vector3,
  Vector4,
} from "three";
import shader from "./shaders/lamplight.glsl";

export const MOST_BEAMS = 8;
export const LAMPLIGHT = `#define MOST_BEAMS ${MOST_BEAMS}\n${shader}`;
// The grid has so many cells across, of so many metres, and each lists up to so many lamps.
const [CELLS, CELL, SLOTS] = [192, 16, 8];
/** Metres from the grid's middle within which lamps light the ground. */
export const LIT_RADIUS = (CELLS * CELL) / 2;
// A lamp lights the ground out to this many times its height.
const REACH = 3.2;
const TABLE_SIDE = 128;
// A tunnel's lamps are 12 m apart. One is overhead within these metres across, and between these heights.
const [OVERHEAD, LOWEST_VAULT, HIGHEST_VAULT] = [8, 3, 6.5];

/** The lamps about a point of the scene, by the cells that they light. */
export class LampGrid {
  private readonly slots = new Uint16Array(CELLS * CELLS * SLOTS);
  private readonly table = new Float32Array(4 * TABLE_SIDE ** 2);
  readonly uniforms = {
    lampLevel: { value: 0 },
    lampCells: {
      value: new DataTexture(
        new Uint32Array(this.slots.buffer),
        CELLS,
        CELLS,
        RGBAIntegerFormat,
        UnsignedIntType,
      ),
    },
    lampTable: { value: new DataTexture(this.table, TABLE_SIDE, TABLE_SIDE, RGBAFormat, FloatType) },
    lampGrid: { value: new Vector4(0, 0, CELL, REACH) },
    beamStarts: { value: Array.from({ length: MOST_BEAMS }, () => new Vector3()) },
    beamAxes: { value: Array.from({ length: MOST_BEAMS }, () => new Vector4()) },
    beamCount: { value: 0 },
  };
  private count = 0;
  private inTunnels: Vector3[] = [];

  constructor() {
    this.upload();
  }

  /** Empties it, and moves it by whole cells, so that each goes on listing the same lamps. */
  centreOn({ x, z }: Vector3): void {
    const corner = (middle: number) => CELL * Math.round(middle / CELL) - LIT_RADIUS;
    this.uniforms.lampGrid.value.setX(corner(x)).setY(corner(z));
    if (this.count) this.slots.fill(0);
    [this.count, this.inTunnels] = [0, []];
  }

  /** `height` is in metres over the ground that it lights. */
  add({ x, y, z }: Vector3, height: number): void {
    const { x: west, y: north } = this.uniforms.lampGrid.value;
    const [u, v, reach] = [(x - west) / CELL, (z - north) / CELL, (REACH * height) / CELL];
    if (Math.hypot(u - CELLS / 2, v - CELLS / 2) > CELLS / 2 - reach || this.count === TABLE_SIDE ** 2)
      return;
    this.table.set([x, y, z, height], 4 * this.count++);
    for (let row = Math.floor(v - reach); row <= v + reach; row++) {
      for (let column = Math.floor(u - reach); column <= u + reach; column++) {
        const [across, down] = [Math.max(column - u, u - column - 1, 0), Math.max(row - v, v - row - 1, 0)];
        if (across ** 2 + down ** 2 < reach ** 2) this.list(column, row);
      }
    }
  }

  /** Nothing else on the page knows where the tunnels are. */
  noteTunnel(lamp: Vector3): void {
    this.inTunnels.push(lamp.clone());
  }

  /** Of a point on a road. */
  isInTunnel(point: Vector3): boolean {
    return this.inTunnels.some(
      ({ x, y, z }) =>
        y > point.y + LOWEST_VAULT &&
        y < point.y + HIGHEST_VAULT &&
        (x - point.x) ** 2 + (z - point.z) ** 2 < OVERHEAD ** 2,
    );
  }

  upload(): void {
    this.uniforms.lampCells.value.needsUpdate = this.uniforms.lampTable.value.needsUpdate = true;
  }

  dispose(): void {
    for (const { value } of [this.uniforms.lampCells, this.uniforms.lampTable]) value.dispose();
  }

  /** The latest lamp. A full cell keeps those that light its middle most. */
  private list(column: number, row: number): void {
    const [{ slots, table }, first] = [this, SLOTS * (row * CELLS + column)];
    for (let slot = first; slot < first + SLOTS; slot++) {
      if (slots[slot]) continue;
      slots[slot] = this.count;
      return;
    }
    const { x: west, y: north } = this.uniforms.lampGrid.value;
    const remoteness = (number: number) => {
      const [x = 0, , z = 0, height = 1] = table.subarray(4 * number - 4, 4 * number);
      return Math.hypot(x - west - CELL * (column + 0.5), z - north - CELL * (row + 0.5)) / height;
    };
    let [worst, most] = [-1, remoteness(this.count)];
    for (let slot = first; slot < first + SLOTS; slot++) {
      const own = remoteness(slots[slot] as number);
      if (own > most) [worst, most] = [slot, own];
    }
    if (worst >= 0) slots[worst] = this.count;
  }
}
