import type { Settings } from "../api/view";

export type Units = Settings["units"];
export type Medium = "land" | "water" | "air";
export type Scales = Record<"speed" | "height" | "climb", Scale>;

/** What a value in metres and seconds is multiplied by, and the step that it is rounded to. */
interface Scale {
  factor: number;
  unit: string;
  step: number;
}

export const [FOOT, MILE, NAUTICAL_MILE] = [0.3048, 1609.344, 1852];
export const KNOTS = 3600 / NAUTICAL_MILE;

/** Sailors and pilots go by knots and feet, unless everything is to be metric. */
export function scalesOf(medium: Medium, units: Units): Scales {
  const [isOnLand, step] = [medium === "land", medium === "water" ? 0.1 : 1];
  if (units === "metric" || (units === "mixed" && isOnLand)) {
    return {
      speed: { factor: 3.6, unit: "km/h", step },
      height: { factor: 1, unit: "m", step: 1 },
      climb: { factor: 1, unit: "m/s", step: 0.1 },
    };
  }
  return {
    speed: isOnLand ? { factor: 3600 / MILE, unit: "mph", step } : { factor: KNOTS, unit: "kn", step },
    height: { factor: 1 / FOOT, unit: "ft", step: isOnLand ? 1 : 10 },
    climb: { factor: 60 / FOOT, unit: "ft/min", step: 50 },
  };
}

/** That of the road's own signs, in which its limit is a whole number. */
export function signScale(limit: number, units: Units): Scale {
  const [own, ...others] = ([units, "metric", "imperial"] as const).map(
    (each) => scalesOf("land", each).speed,
  );
  const isWhole = ({ factor }: Scale) => Math.abs(limit * factor - Math.round(limit * factor)) < 0.01;
  return ([own, ...others] as Scale[]).find(isWhole) ?? (own as Scale);
}

export function formatRounded(value: number, step = 1): string {
  return (Math.round(value / step) * step || 0).toFixed(step < 1 ? 1 : 0);
}

export function heightText(metres: number, units: Units): string {
  const { factor, unit } = scalesOf("land", units).height;
  return `${(Math.round(metres * factor) || 0).toLocaleString("en")} ${unit}`;
}

/** The longest round length that is no longer than so many metres. */
export function roundLength(most: number, units: Units): { text: string; metres: number } {
  const imperial = most < MILE ? ([FOOT, "ft"] as const) : ([MILE, "mi"] as const);
  const [size, unit] = units === "imperial" ? imperial : most < 1000 ? [1, "m"] : [1000, "km"];
  const power = 10 ** Math.floor(Math.log10(most / size));
  const count = power * ([5, 2].find((digit) => digit * power * size <= most) ?? 1);
  return { text: `${count} ${unit}`, metres: count * size };
}
