// A fallback is the share of a coarser tile that lies where a finer one has not come.
import type { Address } from "./address";
import { type PartData, SQUARES } from "./packing";

/** What a part of the tile `whole` has in `area`, which is at most three zooms finer. */
export function partIn(part: PartData, whole: Address, area: Address): PartData | undefined {
  const across = 2 ** (area.z - whole.z);
  const [side, { squares = [], index }] = [SQUARES / across, part];
  const [left, top] = [(area.x % across) * side, (area.y % across) * side];
  const [chosen, vertices, corners]: [number[], number[], number[]] = [[], [], []];
  const numbers = new Map<number, number>();
  for (let i = 0; i < squares.length; i++) {
    const square = squares[i] as number;
    const [column, row] = [(square % SQUARES) - left, Math.floor(square / SQUARES) - top];
    if (column < 0 || column >= side || row < 0 || row >= side) continue;
    chosen.push(square);
    if (!index) vertices.push(i);
    for (let corner = 3 * i; index && corner < 3 * i + 3; corner++) {
      const vertex = index[corner] as number;
      if (!numbers.has(vertex)) numbers.set(vertex, vertices.push(vertex) - 1);
      corners.push(numbers.get(vertex) as number);
    }
  }
  if (!chosen.length) return undefined;
  return { ...withVertices(part, vertices, index && corners), squares: Uint8Array.from(chosen) };
}

/** Walls that hang from a part's outline, and hide the gap to a neighbour of another zoom. */
export function skirtOf(part: PartData, depth: number): PartData {
  const [index, open] = [part.index ?? [], new Set<number>()];
  const count = (part.attributes.position?.array.length ?? 0) / 3;
  for (let i = 0; i < index.length; i++) {
    const [start, end] = [index[i] as number, index[i % 3 === 2 ? i - 2 : i + 1] as number];
    if (!open.delete(end * count + start)) open.add(start * count + end);
  }
  const ends = [...open].flatMap((edge) => [Math.floor(edge / count), edge % count]);
  const corners = [...open].flatMap((_, i) => {
    const [top, foot] = [2 * i, 2 * i + ends.length];
    return [foot, foot + 1, top + 1, foot, top + 1, top];
  });
  const skirt = withVertices(part, [...ends, ...ends], corners);
  const positions = skirt.attributes.position?.array as Float32Array;
  for (let i = 3 * ends.length + 1; i < positions.length; i += 3)
    positions[i] = (positions[i] as number) - depth;
  return skirt;
}

function withVertices({ name, attributes }: PartData, vertices: number[], corners?: number[]): PartData {
  const copies = Object.entries(attributes).map(([key, { array, size }]) => {
    const copy = new (array.constructor as Float32ArrayConstructor)(vertices.length * size);
    for (let i = 0; i < copy.length; i++)
      copy[i] = array[(vertices[Math.floor(i / size)] as number) * size + (i % size)] as number;
    return [key, { array: copy, size }];
  });
  const index = corners && new (vertices.length < 0xffff ? Uint16Array : Uint32Array)(corners);
  return { name, attributes: Object.fromEntries(copies), index };
}
