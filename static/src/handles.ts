// `view.vehicles`, `actors`, `airfield`, `stamps` and `traffic`: the routes of those names, as methods.
import type { Service } from "./service/service";
import type {
  AirfieldStatus,
  Behaviour,
  Controls,
  LightCar,
  Position,
  Stamp,
  Start,
  Status,
  TrafficSettings,
} from "./service/types";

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

/** What changes the player goes through the view, which shows the outcome. */
export interface Player {
  change(route: string, body: object): Promise<Status>;
  /** The first status at which the player has no errand. */
  whenIdle(): Promise<Status>;
}

export class Vehicles {
  readonly #service: Service;
  readonly #player: Player;

  constructor(service: Service, player: Player) {
    this.#service = service;
    this.#player = player;
  }

  /** Put a vehicle exactly there. Resolves to its id. */
  async spawn(options: SpawnOptions): Promise<string> {
    return (await this.#service.send<{ id: string }>("POST", "vehicles", options)).id;
  }

  /** On the nearest clear ground under open sky. */
  async spawnNear(options: SpawnNearOptions): Promise<string> {
    return (await this.#service.send<{ id: string }>("POST", "vehicles/near", options)).id;
  }

  /** Resolves once the terrain is there and the vehicle on it, or rejects with why it could not be placed. */
  whenPlaced(id: string): Promise<Status> {
    return this.status(id);
  }

  status(id: string): Promise<Status> {
    return this.#service.get(`vehicles/${encodeURIComponent(id)}`);
  }

  list(): Promise<Status[]> {
    return this.#service.get("vehicles");
  }

  control(id: string, controls: Controls): Promise<Controls> {
    return this.#service.send("PATCH", `vehicles/${encodeURIComponent(id)}/controls`, controls);
  }

  /** Fail or repair an aircraft's engine. */
  setEngineFailed(id: string, engine: string, failed = true): Promise<Status> {
    const path = `vehicles/${encodeURIComponent(id)}/engines/${encodeURIComponent(engine)}`;
    return this.#service.send("PUT", path, { failed });
  }

  /** Its riders are set down. */
  async remove(id: string): Promise<void> {
    await this.#service.fetch(`vehicles/${encodeURIComponent(id)}`, { method: "DELETE" });
  }

  /** Seat the player, by default in the vehicle in reach. One that is out of reach is walked to first. */
  async board(id?: string, options: BoardOptions = {}): Promise<Status> {
    const reply = await this.#player.change("board", { vehicle: id, ...options });
    const status = reply.seat ? reply : await this.#player.whenIdle();
    if (!status.seat) throw new Error(status.problem ?? "the walk to the vehicle was broken off");
    return status;
  }

  /** Get the player out of a vehicle that stands still. */
  alight(): Promise<Status> {
    return this.#player.change("alight", {});
  }

  /** Put the player on foot, without the checks of `alight`. */
  release(): Promise<Status> {
    return this.#player.change("release", {});
  }
}

export class Actors {
  readonly #service: Service;

  constructor(service: Service) {
    this.#service = service;
  }

  /** Stand a person there. Resolves to the id. */
  async spawn(options: ActorOptions): Promise<string> {
    return (await this.#service.send<{ id: string }>("POST", "actors", options)).id;
  }

  status(id: string): Promise<Status> {
    return this.#service.get(`actors/${encodeURIComponent(id)}`);
  }

  list(): Promise<Status[]> {
    return this.#service.get("actors");
  }

  async remove(id: string): Promise<void> {
    await this.#service.fetch(`actors/${encodeURIComponent(id)}`, { method: "DELETE" });
  }

  setBehaviour(id: string, behaviour: Behaviour): Promise<Status> {
    return this.#service.send("PUT", `actors/${encodeURIComponent(id)}/behaviour`, behaviour);
  }
}

export class Airfield {
  readonly #service: Service;

  constructor(service: Service) {
    this.#service = service;
  }

  /** Centred on a point, by default the view's, in place of any earlier one. */
  build(options: Partial<Start> = {}): Promise<AirfieldStatus> {
    return this.#service.send("PUT", "airfield", options);
  }

  status(): Promise<AirfieldStatus> {
    return this.#service.get("airfield");
  }

  async remove(): Promise<void> {
    await this.#service.fetch("airfield", { method: "DELETE" });
  }
}

export interface StampOptions extends Start {
  type: string;
  scale?: number;
  color?: string;
}

/** They belong to the service, and every view sees them. */
export class Stamps {
  readonly #service: Service;

  constructor(service: Service) {
    this.#service = service;
  }

  add(options: StampOptions): Promise<Stamp> {
    return this.#service.send("POST", "api/stamps", options);
  }

  list(): Promise<Stamp[]> {
    return this.#service.get("api/stamps");
  }

  change(id: string, changes: Partial<Omit<StampOptions, "type">>): Promise<Stamp> {
    return this.#service.send("PATCH", `api/stamps/${encodeURIComponent(id)}`, changes);
  }

  async remove(id: string): Promise<void> {
    await this.#service.fetch(`api/stamps/${encodeURIComponent(id)}`, { method: "DELETE" });
  }
}

export class Traffic {
  readonly #service: Service;
  readonly #onChange: (settings: TrafficSettings) => void;

  constructor(service: Service, onChange: (settings: TrafficSettings) => void) {
    this.#service = service;
    this.#onChange = onChange;
  }

  settings(): Promise<TrafficSettings> {
    return this.#service.get("traffic");
  }

  /** The traffic starts over. A density of 0 turns it off. */
  async set(changes: Partial<TrafficSettings>): Promise<TrafficSettings> {
    const settings = await this.#service.send<TrafficSettings>("PATCH", "traffic", changes);
    this.#onChange(settings);
    return settings;
  }

  cars(): Promise<LightCar[]> {
    return this.#service.get("traffic/cars");
  }
}
