// The module's public types. The build joins this file and those that it imports into `earth-view.d.ts`.
import type {
  AirfieldStatus,
  AutopilotStatus,
  Behaviour,
  Camera,
  Conditions,
  ConditionsChange,
  Controls,
  LidarScan,
  LidarSettings,
  LightCar,
  LineOfSight,
  Member,
  Mode,
  PedestrianStatus,
  PlayerStatus,
  Position,
  RaceCourse,
  RaceGhost,
  RaceResult,
  RaceStatus,
  Route,
  RouteStep,
  Saved,
  SightPoint,
  SignalStatus,
  Stamp,
  Start,
  Status,
  Tape,
  TrafficSettings,
  Water,
  Waypoint,
} from "./wire";

/** Puts a view on a canvas. Rejects with the cause, such as a browser without WebGL 2. */
export declare function mountEarthView(options: MountOptions): Promise<EarthView>;

export interface MountOptions extends Partial<Settings> {
  canvas: HTMLCanvasElement;
  /** Where the view starts, in orbit. By default it is the place's home. */
  camera?: CameraOptions;
  /** Start at the edge of the data if `camera` lies up to 5 km beyond it, which is otherwise refused. */
  clamp?: boolean;
  water?: Water;
  wind?: [east: number, south: number];
  traffic?: Partial<TrafficSettings>;
  /** False hides the search box, the buttons, the instruments and the notices. The data's credit stays. */
  panels?: boolean;
  /** With `demand`, nothing is drawn until `render` is called. */
  render?: "continuous" | "demand";
  /** By default, the service that this module came from. */
  server?: string | URL;
  /** That of a service which was started with `--token`. */
  token?: string;
  /** The id of a shared world to join. Without one, the view's world is private. */
  world?: string;
  /** What the other players see this one as. */
  name?: string;
  /** Keep the view on the service when it is disposed of, or its page is left, so that it can be resumed. */
  keep?: boolean;
  /** The `id` of a view that was kept, to go on with. If that is gone, a new one is opened. */
  resume?: string;
}

export interface Settings {
  quality: "low" | "medium" | "high" | "auto";
  /** Local solar hours from 0 to 24 on a summer day, an instant, or the sun as it moves now. */
  time: number | Date | "now";
  /** `mixed` is metric on land, and knots and feet at sea and in the air. */
  units: "mixed" | "metric" | "imperial";
  /** Whether towns, lakes and peaks are named. */
  labels: boolean;
  muted: boolean;
}

export interface OrbitSettings {
  heading?: number;
  /** Metres from the point that the camera looks at. */
  distance?: number;
  /** Radians above the horizon, as seen from that point. */
  elevation?: number;
}

/** What is left out stays as it is. */
export interface CameraOptions extends Partial<Position>, OrbitSettings {}

export interface FlightOptions extends CameraOptions {
  /** In seconds. By default it goes by the distance. */
  duration?: number;
}

/** The position is that of the point, or the vehicle, that the camera is on. */
export interface CameraState extends Position, Required<OrbitSettings> {
  altitude: number;
  /** `orbit`, `chase`, `cockpit` or `observer`. */
  feed: string;
  /** In degrees. */
  fov: number;
  /** Of the camera itself, in Earth-centred metres. */
  position: number[];
}

export interface ModeOptions extends CameraOptions {
  /** A type's id, or true for the mode's default. */
  vehicle?: string | true;
  /** The same as `vehicle`. */
  aircraft?: string | true;
  /** Of a flight. A start on the ground is then on the very spot, on the surface at that height. */
  altitude?: number;
  speed?: number;
  power?: number;
  /** False starts cold on the nearest mapped runway or helipad. */
  airborne?: boolean;
  /** Start cold on the practice airfield, which is raised here unless it is near. */
  airfield?: boolean;
  /** The id of a stamp to fly from, which sets the type, the position and the scale. */
  stamp?: string;
  scale?: number;
  /** The id of another player, by whom to start. */
  near?: string;
  /** Leave a vehicle that is moving or airborne. */
  force?: boolean;
}

export type Connection = "open" | "lost" | "closed";

/** What each event passes to its listeners. */
export interface ViewEvents {
  /** The player has another mode, vehicle or seat. `vehicle` is a type's id. */
  mode: { mode: Mode; vehicle: string | null };
  /** At most once a frame, when it has moved. */
  camera: CameraState;
  /** Up to 60 times a second. */
  status: Status;
  /** What the view tells its user: a refusal, a lost connection, lost graphics. */
  message: { text: string };
  connection: Connection;
  pause: boolean;
  /** A recording or a replay has begun or ended. */
  tape: Tape;
  settings: Settings;
  /** This page or the maker of its world has set them, or has loaded a save. */
  conditions: Conditions;
  traffic: TrafficSettings;
  /** The middle and the heading of the practice airfield, when that is raised or removed. */
  airfield: Required<Start> | null;
  /** On the ground, in orbit. */
  click: Position & { altitude: number };
  /** A marker was clicked. */
  marker: Marker;
  /** They have been asked for, planned, refused or cleared, or a turn, a waypoint or the goal has been reached. */
  directions: Directions | null;
  /** That of the player's vehicle has been switched on or off, has arrived, or is blocked or free again. */
  autopilot: AutopilotStatus | null;
  /** The world has been shared, or its players, its settings or the player who is followed have changed. */
  world: SharedWorld;
  /** The view is in its shared world no longer, and is closed. `text` says why, in words that are fit to show. */
  left: { reason: "left" | "removed" | "deleted"; text: string };
  /** The world's race has been set up or removed, or somebody has entered, started, passed a gate or finished. */
  race: RaceStatus | null;
}

export interface EarthView {
  /** The view's id in the service's routes. */
  readonly id: string;
  readonly paused: boolean;
  readonly vehicles: Vehicles;
  readonly actors: Actors;
  readonly airfield: Airfield;
  readonly stamps: Stamps;
  readonly traffic: Traffic;
  readonly markers: Markers;
  readonly saves: Saves;
  readonly directions: DirectionsHandle;
  readonly world: WorldHandle;
  readonly race: RaceHandle;
  /** Returns a function that removes the listener. */
  on<Type extends keyof ViewEvents>(type: Type, listener: (event: ViewEvents[Type]) => void): () => void;
  vehicleStatus(): Status;
  /** The stop lines with traffic lights within 300 m of the player, the nearest first. */
  signals(): Promise<SignalStatus[]>;
  /** The metres that beams travel from the player, clockwise from straight ahead. Rejects in orbit. */
  lidar(settings?: LidarSettings): Promise<LidarScan>;
  /** Whether one point can be seen from another, and if not, what is in the way. */
  lineOfSight(from: SightPoint, to: SightPoint, options?: { refraction?: number }): Promise<LineOfSight>;
  /** Start near what the camera looks at, or at the position given. A refusal is shown, and changes nothing. */
  setMode(mode: Mode, options?: ModeOptions): Promise<Status>;
  /** Look through the player's eyes, or from behind. */
  setView(view: Camera): Promise<Status>;
  /** Start afresh near here: in the nearest lane, on open water, or in the air. */
  recover(): Promise<Status>;
  fireMissile(): Promise<Status>;
  /** Find the way through some points, and show nothing. Rejects with why there is none. */
  route(points: [latitude: number, longitude: number][], options?: RouteOptions): Promise<Route>;
  /** Engage the autopilot, and show its trip. It steers until a control is touched. */
  goTo(goal: Waypoint & AutopilotOptions): Promise<Status>;
  follow(waypoints: Waypoint[], options?: AutopilotOptions): Promise<Status>;
  /** Switch off the autopilot of the player's vehicle, or of the one with that id. */
  disengage(vehicle?: string): Promise<Status>;
  camera(): CameraState;
  /** Leave any vehicle and glide to an orbit. Resolves to true on arrival, or to false if it was cut short. */
  flyTo(options: FlightOptions): Promise<boolean>;
  /** Leave any vehicle and cut to an orbit. */
  jumpTo(options: CameraOptions): Promise<void>;
  /** The surface at so many CSS pixels from the canvas's top left, or null for the sky. */
  pick(x: number, y: number): (Position & { altitude: number }) | null;
  /** Stops the view's clock on the service. The camera stays free. */
  setPaused(paused: boolean): Promise<void>;
  settings(): Settings;
  setQuality(quality: Settings["quality"]): void;
  setTime(time: Settings["time"]): void;
  setUnits(units: Settings["units"]): void;
  setLabels(labels: boolean): void;
  setMuted(muted: boolean): void;
  conditions(): Promise<Conditions>;
  /** What is left out keeps its value. */
  setConditions(change: ConditionsChange): Promise<Conditions>;
  /** The heights of the displaced water, read back from the shader, and the time that it shows. */
  drawnWaterHeights(positions: Position[]): { time: number; heights: number[] };
  /** Resolves once every tile, model and name that the camera needs has come or failed. */
  whenLoaded(): Promise<void>;
  /** Draw now, and say what that took. Only a view mounted with `render: "demand"` needs it. */
  render(): { drawCalls: number; triangles: number };
  /** Frees everything, and closes the view on the service unless it is kept. The canvas can be mounted again. */
  dispose(): void;
}

export interface SharedWorld {
  /** Whoever has it can join. */
  id: string;
  /** The address of the service's page that joins it. */
  link: string;
  /** The id of this view's own player. */
  player: string;
  isMaker: boolean;
  /** Whether new players may join. */
  isOpen: boolean;
  players: Member[];
  /** The id of the player whom the camera follows. */
  following: string | null;
}

/** Sharing a view's world with other players. A `player` is an id from `players`. */
export interface WorldHandle {
  /** Null while the world is private. */
  current(): SharedWorld | null;
  /** Let others join, as the world's maker. It can never be made private again. */
  invite(name?: string): Promise<SharedWorld>;
  /** Where each player is now, and in what. */
  players(): Promise<PlayerStatus[]>;
  /** Start beside a player, by default in the mode that this player is in. */
  goTo(player: string, options?: ModeOptions & { mode?: Mode }): Promise<Status>;
  /** Leave any vehicle and follow a player with the camera. Null stops that, as any change of mode does. */
  follow(player: string | null): Promise<void>;
  /** Walk to a player's vehicle, which has to stand still, and take a passenger's seat. */
  ride(player: string): Promise<Status>;
  /** A name that another player has gets a number. */
  rename(name: string): Promise<void>;
  /** For good, with all that is this player's. */
  leave(): Promise<void>;
  /** Only the maker may do these. */
  sendAway(player: string): Promise<void>;
  setOpen(isOpen: boolean): Promise<void>;
  delete(): Promise<void>;
}

export interface Saves {
  /** The view's whole state, without the stamps. */
  snapshot(): Promise<Saved>;
  stamps(): Promise<Saved>;
  startRecording(): Promise<void>;
  stopRecording(): Promise<Saved>;
  /** Restore a snapshot, replay a recording, or add saved stamps to the place's. A refusal changes nothing. */
  load(saved: Saved | Blob): Promise<void>;
  /** Where the player has been. */
  track(format: "gpx" | "geojson" | "csv"): Promise<string>;
}

export interface RouteOptions {
  mode?: "drive" | "walk" | "boat";
  /** A type's id, whose size and weight the way has to allow. */
  vehicle?: string;
  /** Of the vehicle at the first point. The altitude tells a bridge from the road under it. */
  heading?: number;
  altitude?: number;
  ferries?: boolean;
  heights?: boolean;
}

export interface AutopilotOptions {
  /** An aircraft lands on the runway or helipad that is nearest to the goal. */
  land?: boolean;
  /** The id of a vehicle other than the player's. Its trip is not shown. */
  vehicle?: string;
}

export interface DirectionsOptions {
  /** The goal's name, which is shown as text. */
  label?: string;
  /** Whether an aircraft's autopilot is to land there. */
  land?: boolean;
}

export interface Directions extends Required<DirectionsOptions> {
  /** Those that have not been passed. The last is the goal. */
  waypoints: Waypoint[];
  mode: Exclude<Mode, "orbit">;
  state: "planning" | "ready" | "refused" | "arrived";
  /** Why there is no way. */
  problem: string | null;
  /** Null for an aircraft, whose way is a straight line. */
  route: Route | null;
  /** The metres and the seconds that are left, where they are known. */
  remaining: number | null;
  duration: number | null;
  /** The next turn, and the metres to it. */
  next: { step: RouteStep; distance: number } | null;
}

/** The way to a goal, on the ground and on the minimap. It is planned again as the player strays or changes vehicle. */
export interface DirectionsHandle {
  /**
   * Show the way to a goal, or through waypoints. An autopilot that is engaged goes there instead.
   * If there is no way it rejects, and the goal stays for another vehicle to try.
   */
  show(goal: Waypoint | Waypoint[], options?: DirectionsOptions): Promise<Directions>;
  current(): Directions | null;
  /** Hand over to the autopilot. From an orbit, a vehicle is taken at the route's start. */
  engage(): Promise<Status>;
  /** This also switches the autopilot off. */
  clear(): Promise<void>;
}

export interface RacePoint extends Position {
  /** Of a ring, unless that is too low. At a car's start it tells a bridge from the road under it. */
  altitude?: number;
}

export interface RaceOptions {
  mode?: RaceCourse["mode"];
  /** The id of the type that the course is laid out for. */
  vehicle?: string;
  /** The way that cars face at the first waypoint. */
  heading?: number;
  /** How many places the grid should have. */
  slots?: number;
  /** Whether guests may start it while the maker is present. */
  anyoneStarts?: boolean;
}

/** The world's race. Without one, all but `set` and `current` reject. */
export interface RaceHandle {
  /** As the world's maker, lay out a race in place of any other and its results. */
  set(waypoints: RacePoint[], options?: RaceOptions): Promise<RaceCourse>;
  remove(): Promise<void>;
  /** Take a new vehicle on the grid, by default of the race's type. */
  enter(vehicle?: string): Promise<Status>;
  /** Leave the grid or give up a run, and keep the vehicle. */
  withdraw(): Promise<Status>;
  /** Let all who wait on the grid go after so many seconds, by default five. */
  start(countdown?: number): Promise<RaceStatus>;
  /** What the last `race` event gave. Its order has only the leaders. */
  current(): RaceStatus | null;
  status(): Promise<RaceStatus>;
  course(): Promise<RaceCourse>;
  /** Each player's best run, the fastest first. */
  results(): Promise<RaceResult[]>;
  /** Rejects until somebody has finished. */
  ghost(): Promise<RaceGhost>;
}

export interface MarkerOptions extends Position {
  /** By default it stands on the ground. */
  altitude?: number;
  /** Shown as text. */
  label?: string;
  /** Any CSS colour. */
  color?: string;
}

export interface Marker extends MarkerOptions {
  id: string;
}

/** Pins over the picture and on the minimap. They belong to this page, and the service knows nothing of them. */
export interface Markers {
  /** Returns its id. */
  add(options: MarkerOptions): string;
  change(id: string, changes: Partial<MarkerOptions>): void;
  list(): Marker[];
  remove(id: string): void;
  clear(): void;
}

export interface ActorOptions extends Start {
  /** Picks the level: the highest surface at or under it. */
  altitude?: number;
  /** As `#rrggbb`. */
  color?: string;
}

export interface SpawnOptions extends ActorOptions {
  type: string;
}

export interface SpawnNearOptions extends Omit<SpawnOptions, "altitude"> {
  avoid?: (Position & { radius?: number })[];
}

export interface BoardOptions {
  seat?: string;
  /** Skip the walk and the checks. */
  force?: boolean;
}

export interface Vehicles {
  /** Put a vehicle exactly there. Resolves to its id. */
  spawn(options: SpawnOptions): Promise<string>;
  /** On the nearest clear ground under open sky. */
  spawnNear(options: SpawnNearOptions): Promise<string>;
  /** Resolves once the terrain is there and the vehicle on it, or rejects with why it could not be placed. */
  whenPlaced(id: string): Promise<Status>;
  status(id: string): Promise<Status>;
  list(): Promise<Status[]>;
  control(id: string, controls: Controls): Promise<Controls>;
  /** Fail or repair an aircraft's engine. */
  setEngineFailed(id: string, engine: string, failed?: boolean): Promise<Status>;
  /** Its riders are set down. */
  remove(id: string): Promise<void>;
  /** Seat the player, by default in the vehicle in reach. One that is out of reach is walked to first. */
  board(id?: string, options?: BoardOptions): Promise<Status>;
  /** Get the player out of a vehicle that stands still. */
  alight(): Promise<Status>;
  /** Put the player on foot, without the checks of `alight`. */
  release(): Promise<Status>;
}

export interface Actors {
  /** Stand a person there. Resolves to the id. */
  spawn(options: ActorOptions): Promise<string>;
  status(id: string): Promise<Status>;
  list(): Promise<Status[]>;
  remove(id: string): Promise<void>;
  setBehaviour(id: string, behaviour: Behaviour): Promise<Status>;
}

export interface Airfield {
  /** Centred on a point, by default the view's, in place of any earlier one. */
  build(options?: Partial<Start>): Promise<AirfieldStatus>;
  status(): Promise<AirfieldStatus>;
  remove(): Promise<void>;
}

export interface StampOptions extends Start {
  type: string;
  scale?: number;
  color?: string;
}

/** They belong to the service, and every view sees them. */
export interface Stamps {
  add(options: StampOptions): Promise<Stamp>;
  list(): Promise<Stamp[]>;
  change(id: string, changes: Partial<Omit<StampOptions, "type">>): Promise<Stamp>;
  remove(id: string): Promise<void>;
}

export interface Traffic {
  settings(): Promise<TrafficSettings>;
  /** The traffic starts over. A density of 0 turns it off, unless `pedestrians` is a number. */
  set(changes: Partial<TrafficSettings>): Promise<TrafficSettings>;
  cars(): Promise<LightCar[]>;
  pedestrians(): Promise<PedestrianStatus[]>;
}
