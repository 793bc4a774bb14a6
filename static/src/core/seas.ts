// The sea states that the settings and the page's address offer.
import type { Water } from "../api/wire";

type Waves = Required<Water>["waves"];

const GRAVITY = 9.81;
// The amplitude and the length of each sea's chief wave, in metres.
export const SEAS: [label: string, amplitude: number, wavelength: number][] = [
  ["Calm", 0, 0],
  ["Mild chop", 0.11, 17],
  ["Choppy", 0.3, 22],
  ["Swell", 0.7, 70],
  ["Rough", 1.3, 55],
];
// The lesser waves' shares of the chief one's amplitude and length, and the way that each travels.
const SPECTRUM = [
  [1, 1, 0.9],
  [0.5, 0.55, 1.6],
  [0.27, 0.3, 0.3],
] as const;

/** Each at its deep-water speed, √(gλ / 2π). */
export function wavesOf(sea: number): Waves {
  const [, amplitude = 0, length = 0] = SEAS[sea] ?? [];
  return (amplitude ? SPECTRUM : []).map(([height, share, direction]) => ({
    amplitude: height * amplitude,
    wavelength: share * length,
    direction,
    speed: Math.sqrt((GRAVITY * share * length) / (2 * Math.PI)),
  }));
}

/** The index of the one that is nearest in height. */
export function seaOf(waves: Waves): number {
  const highest = Math.max(0, ...waves.map(({ amplitude }) => amplitude));
  const misses = SEAS.map(([, amplitude]) => Math.abs(amplitude - highest));
  return misses.indexOf(Math.min(...misses));
}
