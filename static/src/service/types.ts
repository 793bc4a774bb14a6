// The service's JSON. Latitude and longitude are degrees, and every other angle is in radians.

export type Mode = "orbit" | "walk" | "drive" | "fly" | "boat";
export type Kind = "car" | "aircraft" | "boat" | "walker";
export type Camera = "chase" | "cockpit";
export type Parts = Record<string, number>;
export type Controls = Record<string, number | boolean | EngineControls>;
export type EngineControls = Record<string, { power?: number; enabled?: boolean }>;

/** The id of the player among the actors. */
export const PLAYER = "player";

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
  hasImagery: boolean;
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

export interface Conditions {
  water: Required<Water>;
  wind: [east: number, south: number];
}

export interface ConditionsChange {
  water?: Water;
  wind?: Conditions["wind"];
}

export interface Binding {
  node: string;
  axis: "x" | "y" | "z" | "visible" | "opacity" | "facing";
  source: string;
  gain: number;
  offset: number;
  limits: [low: number, high: number] | null;
  lag: number;
  flicker: number;
}

/** How an engine sounds. Frequencies are in hertz. */
export interface SoundDesign {
  id: string;
  shaftRate: number;
  idle: number;
  gears: number[];
  shift: number;
  lag: number;
  level: number;
  unloaded: number;
  loadPitch: number;
  wobble: number;
  cutoff: [closed: number, open: number];
  resonances: { frequency: number; decibels: number }[];
  layers: SoundLayer[];
  rush: { level: number; speed: number; frequency: number };
  cabin: { gain: number; cutoff: number } | null;
}

export interface SoundLayer {
  rate: number;
  pulses: number[];
  width: number;
  tone: number;
  noise: number;
  noiseFrequency: number;
  fired: boolean;
}

export interface Seat {
  id: string;
  role: "driver" | "passenger";
  position: [left: number, up: number, forward: number];
}

/** Of a vehicle or a person. */
export interface BodyType {
  id: string;
  kind: Kind;
  label: string;
  model: string;
  /** Of the button that goes to it on the practice airfield. */
  airfieldLabel?: string | null;
  arcade?: boolean;
  standIn: string | null;
  seats: Seat[];
  chase: { distance: number; height: number; elevation: number };
  bindings: Binding[];
  sound: SoundDesign | null;
  spec: {
    solver?: string;
    mass?: number;
    wingArea?: number;
    liftSlope?: number;
    stallAngle?: number;
    flapLift?: number;
    retractableGear?: boolean;
    length: number;
    height?: number;
    width?: number;
    beam?: number;
    wheelRadius?: number;
    topSpeed?: number;
    hitBoxes?: Record<"centre" | "size", Seat["position"]>[];
  };
}

export interface PersonType extends BodyType {
  eyeHeight: number;
  hipHeight: number;
}

export type Behaviour =
  | { kind: "board"; vehicle: string; seat?: string }
  | ({ kind: "walk" } & Position)
  | { kind: "alight" | "idle" };

export interface TrafficSettings {
  /** Cars for each kilometre of lane. */
  density: number;
  radius: number;
  limit: number;
  ferries: boolean;
  seed: number;
}

export interface Attitude {
  heading: number;
  pitch: number;
  roll: number;
}

/** A parked or an ambient car. */
export interface LightCar extends Position, Attitude {
  id: string;
  type: string;
  color: string;
  altitude: number;
  speed: number;
}

export interface EngineStatus {
  rpm: number;
  rotorAngle: number;
  running: boolean;
  failed: boolean;
  thrust: number;
}

/** Of the middle of its runway. */
export interface AirfieldStatus extends Position {
  altitude: number;
  heading: number;
  length: number;
  /** The id of each that belongs there, by type. */
  aircraft: Record<string, string>;
}

export interface AirfieldPlan extends Position {
  altitude: number;
  heading: number;
  decks: [back: number, front: number, left: number, right: number][];
}

export interface Status extends Position, Attitude {
  kind: Kind | null;
  id: string | null;
  type: string | null;
  label: string | null;
  time: number;
  altitude: number;
  position: [x: number, y: number, z: number];
  speed: number;
  view: "orbit" | Camera;
  waitingForTerrain: boolean;
  nearEdge: boolean;
  color: string | null;
  seat: string | null;
  steers: boolean;
  riders?: Record<string, string>;
  vehicle?: string | null;
  nearby?: { id: string; label: string } | null;
  behaviour?: Behaviour;
  problem?: string | null;
  parked?: boolean;
  blocked?: boolean;
  street?: string | null;
  speedLimit?: number | null;
  speedLimitInferred?: boolean;
  headway?: number;
  onRoute?: boolean;
  anchored?: boolean;
  grounded?: boolean;
  airspeed?: number;
  altitudeAGL?: number | null;
  verticalSpeed?: number;
  power?: number;
  engine?: boolean;
  rpm?: number;
  rotorAngle?: number;
  engines?: Record<string, EngineStatus>;
  gearDown?: boolean;
  flaps?: boolean;
  stalled?: boolean;
  crashed?: boolean;
  impact?: string | null;
  phase?: "flying" | "rolling" | "landed" | "crashed";
  scale?: number;
  weapons?: { rounds: number; missiles: number; score: number } | null;
  turningBack?: boolean;
}

/** A wave's phase holds at the position and time of the status that it came with. */
export type Wave = [amplitude: number, east: number, south: number, frequency: number, phase: number];

/** A recording is `full` once it has reached its size limit. */
export type Tape = "recording" | "full" | "replaying" | null;

/** A snapshot, a recording or the stamps. It is to be stored and handed back whole. */
export interface Saved {
  format: string;
  version: number;
}

export interface State {
  /** How often the view has jumped to a saved state. */
  cuts?: number;
  tape?: Tape;
  /** The camera that was saved with an orbit. */
  orbit?: { distance: number; elevation: number } | null;
  status: Status;
  velocity: [east: number, up: number, south: number];
  parts: Parts;
  waves: Wave[];
  gallery?: {
    shots: [...Row, vEast: number, vUp: number, vSouth: number, isMissile: number][];
    targets: [...Row, radius: number, heading: number, isRing: number][];
    bursts: [...Row, radius: number][];
  };
}

/** In metres from the position of the status that it came with. */
type Row = [serial: number, east: number, up: number, south: number];

export interface Stamp extends Position, Attitude {
  id: string;
  type: string;
  altitude: number;
  scale: number;
  color: string | null;
  flyable: boolean;
}

export type CrowdRow = [
  id: string,
  type: string,
  color: string | null,
  latitude: number,
  longitude: number,
  altitude: number,
  heading: number,
  pitch: number,
  roll: number,
  east: number,
  up: number,
  south: number,
  parts?: Parts,
];

export interface CrowdState {
  time: number;
  rows: CrowdRow[];
  riders: [id: string, color: string | null, vehicle: string, seat: string][];
  airfield: AirfieldPlan | null;
  /** Rises with each change of the stamps. */
  stamps: number;
  absent: string[];
}
