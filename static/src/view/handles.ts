// `view.vehicles`, `actors`, `airfield`, `stamps` and `traffic`: the routes of those names, as methods.
import type { Actors, Airfield, Stamps, Traffic, Vehicles } from "../api/view";
import type { Service } from "../service/service";
import type { Post, Status, TrafficSettings } from "../service/types";
import type { Player } from "./player";

/** What changes the player goes through `player`, which shows the outcome. */
export function vehiclesOf(routes: Service, player: Player): Vehicles {
  const status = (id: string) => routes.get<Status>(member("vehicles", id));
  return {
    spawn: (options) => create(routes, "vehicles", options),
    spawnNear: (options) => create(routes, "vehicles/near", options),
    whenPlaced: status,
    status,
    list: () => routes.get("vehicles"),
    control: (id, controls) => routes.send("PATCH", `${member("vehicles", id)}/controls`, controls),
    setEngineFailed: (id, engine, failed = true) =>
      routes.send("PUT", member(`${member("vehicles", id)}/engines`, engine), { failed }),
    remove: (id) => routes.delete(member("vehicles", id)),
    async board(id, options = {}) {
      const reply = await player.change(
        "board",
        () => ({ vehicle: id, ...options }) satisfies Post<"/api/views/{view_id}/board">,
      );
      const seated = reply.seat ? reply : await player.whenIdle();
      if (!seated.seat) throw new Error(seated.problem ?? "the walk to the vehicle was broken off");
      return seated;
    },
    alight: () => player.change("alight"),
    release: () => player.change("release"),
  };
}

export function actorsOf(routes: Service): Actors {
  return {
    spawn: (options) => create(routes, "actors", options),
    status: (id) => routes.get(member("actors", id)),
    list: () => routes.get("actors"),
    remove: (id) => routes.delete(member("actors", id)),
    setBehaviour: (id, behaviour) => routes.send("PUT", `${member("actors", id)}/behaviour`, behaviour),
  };
}

export function airfieldOf(routes: Service): Airfield {
  return {
    build: (options = {}) => routes.send("PUT", "airfield", options),
    status: () => routes.get("airfield"),
    remove: () => routes.delete("airfield"),
  };
}

export function stampsOf(service: Service): Stamps {
  return {
    add: (options) => service.send("POST", "api/stamps", options),
    list: () => service.get("api/stamps"),
    change: (id, changes) => service.send("PATCH", member("api/stamps", id), changes),
    remove: (id) => service.delete(member("api/stamps", id)),
  };
}

export function trafficOf(routes: Service, onChange: (settings: TrafficSettings) => void): Traffic {
  return {
    settings: () => routes.get("traffic"),
    async set(changes) {
      const settings = await routes.send<TrafficSettings>("PATCH", "traffic", changes);
      onChange(settings);
      return settings;
    },
    cars: () => routes.get("traffic/cars"),
    pedestrians: () => routes.get("traffic/pedestrians"),
  };
}

function member(path: string, id: string): string {
  return `${path}/${encodeURIComponent(id)}`;
}

async function create(routes: Service, path: string, options: object): Promise<string> {
  return (await routes.send<{ id: string }>("POST", path, options)).id;
}
