import { DataTexture, LinearFilter, LinearMipmapLinearFilter, MathUtils, RepeatWrapping } from "three";

const SIZE = 256;
const OCTAVES = [8, 16, 32, 64];

/** Noise that tiles. Red and green are two fields about one half, and blue and alpha are red's slopes. */
export function noiseTexture(): DataTexture {
  MathUtils.seededRandom(1);
  const [first, second] = [field(), field()];
  const data = new Uint8ClampedArray(SIZE * SIZE * 4);
  for (let i = 0; i < SIZE * SIZE; i++) {
    const [x, y] = [i % SIZE, Math.floor(i / SIZE)];
    const slopes = [first(x + 1, y) - first(x - 1, y), first(x, y + 1) - first(x, y - 1)];
    const values = [first(x, y), second(x, y), ...slopes.map((slope) => 2 * slope)];
    data.set(
      values.map((value) => 127.5 + 127.5 * value),
      4 * i,
    );
  }
  const texture = new DataTexture(new Uint8Array(data.buffer), SIZE, SIZE);
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.magFilter = LinearFilter;
  texture.minFilter = LinearMipmapLinearFilter;
  texture.generateMipmaps = texture.needsUpdate = true;
  texture.anisotropy = 4;
  return texture;
}

/** Octaves of gradient noise, within about ±1. */
function field(): (x: number, y: number) => number {
  const values = new Float32Array(SIZE * SIZE);
  for (const [octave, cells] of OCTAVES.entries()) {
    const angles = Array.from({ length: cells * cells }, () => 2 * Math.PI * MathUtils.seededRandom());
    const [cosines, sines] = [angles.map(Math.cos), angles.map(Math.sin)];
    const ramp = (column: number, row: number, u: number, v: number) => {
      const corner = (row % cells) * cells + (column % cells);
      return (cosines[corner] as number) * (u - column) + (sines[corner] as number) * (v - row);
    };
    for (let i = 0; i < values.length; i++) {
      const [u, v] = [((i % SIZE) * cells) / SIZE, (Math.floor(i / SIZE) * cells) / SIZE];
      const [column, row] = [Math.floor(u), Math.floor(v)];
      const [s, t] = [MathUtils.smootherstep(u - column, 0, 1), MathUtils.smootherstep(v - row, 0, 1)];
      const above = MathUtils.lerp(ramp(column, row, u, v), ramp(column + 1, row, u, v), s);
      const below = MathUtils.lerp(ramp(column, row + 1, u, v), ramp(column + 1, row + 1, u, v), s);
      values[i] = (values[i] as number) + 0.65 ** octave * MathUtils.lerp(above, below, t);
    }
  }
  return (x, y) => values[(y & (SIZE - 1)) * SIZE + (x & (SIZE - 1))] as number;
}
