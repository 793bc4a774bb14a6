import { formatRounded, type Scales } from "../core/units";
import type { BodyType, Status } from "../service/types";

export type Reading = [label: string, value: string, unit?: string];

/** What a kind's instruments and warnings are made from. */
export interface Gauges {
  status: Status;
  type?: BodyType;
  scales: Scales;
  /** What to press on the device in use. */
  presses: Record<"reset" | "engine" | "door" | "anchor" | "pull", string>;
}

/** Of a value in metres and seconds. */
export function reading(
  label: string,
  scale: Scales["speed"],
  value?: number | null,
  step = scale.step,
): Reading {
  return [label, typeof value === "number" ? formatRounded(value * scale.factor, step) : "–", scale.unit];
}

export function compass({ heading }: Status): Reading {
  return ["Heading", `${String(Math.round((heading * 180) / Math.PI) % 360).padStart(3, "0")}°`];
}

export function basicReadings({ status, scales }: Gauges): Reading[] {
  const { speed, altitude } = status;
  return [
    reading("Speed", scales.speed, speed),
    compass(status),
    reading("Elevation", scales.height, altitude),
  ];
}

export function terrainWarning({ status }: Gauges): string {
  if (status.waitingForTerrain) return "Waiting for terrain";
  return status.nearEdge ? "Edge of the map" : "";
}

/** Advice is then left out, since to follow it would be to take over. */
export function isPiloted({ autopilot }: Status): boolean {
  return autopilot?.state === "following";
}
