// Reads the compact format of a view's stream, which docs/http.md describes.
import { moved } from "../core/ellipsoid";
import type { CrowdChanges, CrowdState, Parts, State } from "./types";

type Occupant = NonNullable<CrowdChanges["added"]>[number];
type Triple = [number, number, number];

interface Reported {
  time: number;
  latitude: number;
  longitude: number;
  altitude: number;
  attitude: Triple;
  velocity: Triple;
  parts?: Parts;
}

const SYMBOLS = "0123456789.-e,tf";
const FLAGS: Record<string, string> = { t: "true", f: "false" };
const TOKENS = /"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*|true|false|./g;
const [HEAD_BYTES, POSE_BYTES] = [10, 26];
const [DEGREE, RADIAN, SPEED] = [1e-7, Math.PI / 2 ** 15, 1 / 32];

/** It holds what one socket has been told, and makes whole states and crowds of that. */
export class CompactReader {
  private tokens: string[] = [];
  /** Which of those are numbers or flags. */
  private values: number[] = [];
  private readonly occupants = new Map<number, Occupant>();
  private readonly poses = new Map<number, Reported>();
  private readonly absent = new Set<string>();
  private scenery: Pick<CrowdState, "airfield" | "stamps"> = { airfield: null, stamps: 0 };

  /** The text of a state that came whole, to which later ones refer. */
  noteState(text: string): void {
    this.tokens = text.match(TOKENS) ?? [];
    this.values = this.tokens.flatMap((token, index) => (/^(-?\d|true|false)/.test(token) ? [index] : []));
  }

  noteChanges({ removed = [], added = [], absent = [], present = [], ...scenery }: CrowdChanges): void {
    for (const slot of removed) for (const bySlot of [this.occupants, this.poses]) bySlot.delete(slot);
    for (const occupant of added) this.occupants.set(occupant[0], occupant);
    for (const id of absent) this.absent.add(id);
    for (const id of present) this.absent.delete(id);
    Object.assign(this.scenery, scenery);
  }

  read(message: ArrayBuffer): { state?: State; crowd?: CrowdState } {
    const length = new DataView(message).getUint16(0, true);
    const rest = new DataView(message, 2 + length);
    return {
      state: length ? this.readState(new Uint8Array(message, 2, length)) : undefined,
      crowd: rest.byteLength ? this.readCrowd(rest) : undefined,
    };
  }

  private readState(bytes: Uint8Array): State {
    let text = "";
    for (const byte of bytes) text += SYMBOLS.charAt(byte >> 4) + SYMBOLS.charAt(byte & 15);
    const changed = text.split(",");
    for (const [number, index] of this.values.entries()) {
      const value = changed[number];
      if (value) this.tokens[index] = FLAGS[value] ?? value;
    }
    return JSON.parse(this.tokens.join(""));
  }

  private readCrowd(data: DataView): CrowdState {
    const [time, count] = [data.getFloat64(0, true), data.getUint16(8, true)];
    const end = HEAD_BYTES + count * POSE_BYTES;
    let partsAt = end - 2;
    for (let at = HEAD_BYTES; at < end; at += POSE_BYTES) {
      const triple = (offset: number, unit: number) =>
        [0, 2, 4].map((each) => data.getInt16(at + offset + each, true) * unit) as Triple;
      const slot = data.getUint16(at, true);
      const parts = this.occupants.get(slot)?.[4]?.map((name) => {
        partsAt += 2;
        return [name, halfFloat(data.getUint16(partsAt, true))];
      });
      this.poses.set(slot, {
        time,
        latitude: data.getInt32(at + 2, true) * DEGREE,
        longitude: data.getInt32(at + 6, true) * DEGREE,
        altitude: data.getFloat32(at + 10, true),
        attitude: triple(14, RADIAN),
        velocity: triple(20, SPEED),
        parts: parts && Object.fromEntries(parts),
      });
    }
    return this.crowdAt(time);
  }

  /** What was not told again has gone on as it was, to within a pixel or two. */
  private crowdAt(time: number): CrowdState {
    const crowd: CrowdState = { time, rows: [], riders: [], absent: [...this.absent], ...this.scenery };
    for (const [slot, id, type, color, , riders] of this.occupants.values()) {
      const pose = this.poses.get(slot);
      if (!pose) continue;
      const { attitude, velocity, parts } = pose;
      const [east, up, south] = velocity.map((speed) => speed * (time - pose.time)) as Triple;
      const { latitude, longitude } = moved(pose, east, south);
      const position: Triple = [latitude, longitude, pose.altitude + up];
      const row = [id, type, color, ...position, ...attitude, ...velocity] as const;
      crowd.rows.push(parts ? [...row, parts] : [...row]);
      for (const [rider, jacket, seat] of riders) crowd.riders.push([rider, jacket, id, seat]);
    }
    return crowd;
  }
}

function halfFloat(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  return (bits >> 15 ? -1 : 1) * (exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24);
}
