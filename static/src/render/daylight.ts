// Where the sun stands, and the colours that it gives the sky. Colours are linear.
import { getPosition } from "suncalc";
import { Color, MathUtils, Vector3 } from "three";
import type { Position } from "../service/types";

/** Hours of mean solar time on a summer's day, or a real instant. */
export type Time = number | Date;

const HOUR = 3_600_000;
// A month and a half after midsummer, north and south of the equator.
const [NORTHERN_SUMMER, SOUTHERN_SUMMER] = [Date.UTC(2025, 7, 10), Date.UTC(2025, 1, 6)];
// In degrees: the sun's elevation under which a full moon takes over, and the least of that moon.
const [DUSK, MOON] = [-2, 28];

const TONES = ["sunColour", "zenith", "horizon", "glow", "skyLight", "groundLight"] as const;
type Tones = Record<(typeof TONES)[number], { value: Color }>;

/** The sun's elevation in degrees, then red, green and blue for each of the tones. */
// biome-ignore format: a table
const PALETTE = [
  [-12,  .09,.12,.2,    .002,.004,.013,  .012,.02,.04,   0,0,0,        .035,.05,.1,   .018,.022,.04],
  [-6,   .03,.04,.07,   .008,.02,.07,    .07,.08,.16,    .5,.16,.05,   .1,.125,.24,   .05,.055,.08],
  [DUSK, 0,0,0,         .025,.06,.19,    .27,.24,.33,    1,.33,.08,    .26,.27,.42,   .14,.12,.14],
  [1.5,  1.3,.46,.16,   .045,.11,.3,     .5,.41,.44,     1.1,.44,.12,  .34,.34,.47,   .22,.18,.17],
  [7,    1.85,1.1,.52,  .055,.16,.42,    .58,.58,.62,    .8,.46,.18,   .35,.39,.51,   .28,.24,.2],
  [18,   1.7,1.38,.98,  .06,.19,.52,     .55,.66,.79,    .4,.31,.19,   .35,.41,.52,   .34,.31,.25],
  [45,   1.5,1.36,1.13, .06,.2,.56,      .53,.67,.83,    .25,.22,.16,  .32,.38,.49,   .37,.34,.27],
];

export interface Sky extends Tones {
  /** Toward whichever lights the land: the sun, or the moon. */
  sunDirection: { value: Vector3 };
  /** Toward the sun, also under the horizon. */
  glowDirection: { value: Vector3 };
  /** From 0 by day to 1. */
  darkness: { value: number };
}

export function newSky(): Sky {
  return {
    ...(Object.fromEntries(TONES.map((name) => [name, { value: new Color() }])) as Tones),
    sunDirection: { value: new Vector3() },
    glowDirection: { value: new Vector3() },
    darkness: { value: 0 },
  };
}

export function solarHour(time: Time, { longitude }: Position): number {
  return time instanceof Date ? MathUtils.euclideanModulo(+time / HOUR + longitude / 15, 24) : time;
}

export function paintSky(sky: Sky, time: Time, { latitude, longitude }: Position): void {
  const day = latitude >= 0 ? NORTHERN_SUMMER : SOUTHERN_SUMMER;
  const instant = time instanceof Date ? time : new Date(day + (time - longitude / 15) * HOUR);
  const { altitude, azimuth } = getPosition(instant, latitude, longitude);
  point(sky.glowDirection.value, altitude, azimuth);
  if (altitude > DUSK) sky.sunDirection.value.copy(sky.glowDirection.value);
  else point(sky.sunDirection.value, Math.max(-altitude, MOON), azimuth + 180);
  sky.darkness.value = 1 - MathUtils.smoothstep(altitude, -9, 2);

  const next = PALETTE.findIndex((row) => (row[0] as number) > altitude);
  const [low, high] = [next < 0 ? -1 : Math.max(next - 1, 0), next].map((i) => PALETTE.at(i)) as [
    number[],
    number[],
  ];
  const share = MathUtils.inverseLerp(low[0] as number, high[0] as number, altitude);
  for (const [i, name] of TONES.entries())
    sky[name].value.fromArray(low, 1 + 3 * i).lerp(new Color().fromArray(high, 1 + 3 * i), share);
}

function point(direction: Vector3, altitude: number, azimuth: number): void {
  direction.setFromSphericalCoords(1, MathUtils.degToRad(90 - altitude), MathUtils.degToRad(180 - azimuth));
}
