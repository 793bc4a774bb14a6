import type { ModeOptions } from "../api/view";
import { given } from "../core/checks";
import { earthPoint } from "../core/ellipsoid";
import type { Mode, PlayerStatus, Status } from "../service/types";
import type { PlayersHost } from "./host";

// In m/s. Nobody gets into a vehicle that is faster.
const STANDING = 0.5;
// In metres. A walker who is farther from a vehicle is first put down by it.
const SHORT_WALK = 25;
// In metres, from the point that an orbit looks at.
const CLOSE_ORBIT = 150;

/** Going to another player, following one, and riding with one. */
export class Visits {
  constructor(private readonly host: PlayersHost) {}

  async goTo(id: string, { mode: asked, ...options }: ModeOptions & { mode?: Mode } = {}): Promise<Status> {
    const [other, { player, kindOf }] = [await this.find(id), this.host];
    const { status } = player;
    const mode = asked ?? kindOf(other.kind ? other : status).mode;
    const own = kindOf(status).mode === mode && status.steers && status.seat ? status.type : null;
    // Only the same aircraft keeps up with another.
    const vehicle = own ?? (mode === "fly" && kindOf(other).mode === mode ? other.type : null) ?? undefined;
    const usual = mode === "orbit" ? { distance: CLOSE_ORBIT } : { vehicle };
    return player.setMode(mode, { ...usual, ...given(options), near: id, force: true });
  }

  async follow(id: string | null): Promise<void> {
    const { player, scene } = this.host;
    if (id === null) {
      if (scene.state.following)
        await player.startFlight({ distance: Math.max(scene.orbitPose.distance, CLOSE_ORBIT) });
      return;
    }
    const { name, away } = await this.find(id);
    if (away) throw new Error(`${name} is away`);
    await player.follow(id);
  }

  /** What can be seen to fail is refused before the player's own vehicle is left. */
  async ride(id: string): Promise<Status> {
    const [{ name, away, vehicle }, { player, vehicles, types }] = [await this.find(id), this.host];
    if (away || !vehicle) throw new Error(`${name} is ${away ? "away" : "in no vehicle"}`);
    if (player.status.id === vehicle) return player.status;
    const found = await vehicles.status(vehicle);
    const seats = types.get(found.type ?? "")?.seats ?? [];
    const seat = seats.find(({ id, role }) => role !== "driver" && !found.riders?.[id])?.id;
    if (!seat) throw new Error(`the ${found.label} has no free seat for a passenger`);
    if (found.speed > STANDING) throw new Error(`${name} has to stop before you can get in`);
    const isNear = earthPoint(player.status).distanceTo(earthPoint(found)) < SHORT_WALK;
    if (!(isNear && player.status.kind && !player.status.seat)) {
      // On the vehicle's own level, which may be a tunnel's.
      await player.setMode("walk", { near: id, force: true, altitude: found.altitude + 1 });
    }
    return vehicles.board(vehicle);
  }

  private async find(id: string): Promise<PlayerStatus> {
    const found = (await this.host.world.players()).find(({ player }) => player === id);
    if (!found) throw new Error(`no player has the id '${id}'`);
    return found;
  }
}
