// The service's JSON. Latitude and longitude are degrees, and every other angle is in radians.

export type Mode = "orbit" | "drive" | "fly" | "boat";
export type Kind = "car" | "aircraft" | "boat";
export type Controls = Record<string, number | boolean>;

export interface Position {
  latitude: number;
  longitude: number;
}

export interface Start extends Position {
  heading?: number;
}

export interface Place {
  name: string;
  bounds: Bounds;
  home: Start;
  attribution: string[];
  hasSea: boolean;
  notice: string | null;
}

export interface SearchResult extends Position {
  name: string;
  kind?: string;
  near?: string;
  /** Roughly how many metres it is across. */
  span?: number;
}

export type Bounds = [west: number, south: number, east: number, north: number];

export interface Water {
  waves?: { amplitude: number; wavelength: number; direction?: number; speed: number }[];
  current?: [east: number, south: number];
}

export interface Binding {
  node: string;
  axis: "x" | "y" | "z" | "visible";
  source: string;
  gain: number;
}

export interface VehicleType {
  id: string;
  kind: Kind;
  label: string;
  model: string;
  chase: { distance: number; height: number; elevation: number };
  bindings: Binding[];
  spec: { length: number; beam?: number };
}

export interface Status extends Position {
  kind: Kind | null;
  id: string | null;
  type: string | null;
  label: string | null;
  time: number;
  altitude: number;
  position: [x: number, y: number, z: number];
  heading: number;
  pitch: number;
  roll: number;
  speed: number;
  view: "orbit" | "chase";
  waitingForTerrain: boolean;
  nearEdge: boolean;
  anchored?: boolean;
  grounded?: boolean;
  airspeed?: number;
  altitudeAGL?: number | null;
  verticalSpeed?: number;
  power?: number;
  engine?: boolean;
  rpm?: number;
  gearDown?: boolean;
  flaps?: boolean;
  stalled?: boolean;
  crashed?: boolean;
  turningBack?: boolean;
}

/** A wave's phase holds at the position and time of the status that it came with. */
export type Wave = [amplitude: number, east: number, south: number, frequency: number, phase: number];

export interface State {
  status: Status;
  velocity: [east: number, up: number, south: number];
  parts: Record<string, number>;
  waves: Wave[];
}
