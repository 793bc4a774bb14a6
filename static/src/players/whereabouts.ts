import { Vector3 } from "three";
import type { SharedWorld } from "../api/view";
import { earthPoint, type Location, locationOf } from "../core/ellipsoid";
import type { BodyType, Member, PlayerStatus, WorldInfo } from "../service/types";
import type { PlayersHost } from "./host";

// The service is asked at most this often, and by all of a world's pages together ten times a second.
const [SHORTEST_WAIT, WAIT_PER_PLAYER] = [2000, 100];
// In metres above a body.
const HEADROOM = 0.35;

/** Another player, as far as this page knows. */
export interface Sighting extends Member {
  /** Earth-centred, just above the player. */
  point?: Vector3;
  location?: Location;
  /** Of the vehicle or the walker. An orbit has neither. */
  body?: string;
  type?: BodyType;
  drives?: boolean;
}

/** Where the others are: those nearby as they are drawn, and the rest as the service says when it is asked. */
export class Whereabouts {
  /** The latest reply. */
  info: WorldInfo | undefined;
  private asked = { at: Number.NEGATIVE_INFINITY, isPending: false };
  private reported = new Map<string, PlayerStatus>();

  constructor(private readonly host: PlayersHost) {}

  async ask(world: SharedWorld): Promise<WorldInfo> {
    this.asked = { at: performance.now(), isPending: true };
    try {
      this.info = await this.host.service.get<WorldInfo>(`api/worlds/${world.id}`);
      this.reported = new Map(this.info.players.map((each) => [each.player, each]));
      return this.info;
    } finally {
      this.asked.isPending = false;
    }
  }

  /** Drivers come first. Call it after the scene's update. It asks again only for what the stream does not bring. */
  of(world: SharedWorld, isListed: boolean): Sighting[] {
    const { scene, stage, types } = this.host;
    let isWanted = isListed && !this.info;
    const others = world.players.filter(({ player }) => player !== world.player);
    const sightings = others.map((member): Sighting => {
      const [body, status] = [scene.bodyOf(member.player), this.reported.get(member.player)];
      if (body) {
        const top = new Vector3().setFromMatrixPosition(body.matrix);
        top.y += (heightOf(body.type) + HEADROOM) * body.matrix.getMaxScaleOnAxis();
        const point = stage.toEarth(top);
        const seat = body.riders.find(({ id }) => id === member.player)?.seat;
        const drives = body.type.seats.some(({ id, role }) => id === seat && role === "driver");
        return { ...member, point, location: locationOf(point), body: body.id, type: body.type, drives };
      }
      isWanted ||= !member.away;
      if (!status || member.away) return member;
      const type = types.get(status.type ?? "");
      const point = earthPoint(status, status.altitude + (type ? heightOf(type) : 0));
      return { ...member, point, location: status, body: type && (status.vehicle ?? status.player), type };
    });
    const wait = Math.max(SHORTEST_WAIT, WAIT_PER_PLAYER * others.filter(({ away }) => !away).length);
    const isDue = !this.asked.isPending && performance.now() - this.asked.at > wait;
    // The stream says when the service does not answer.
    if (isWanted && isDue && scene.isConnected) this.ask(world).catch(() => {});
    return sightings.sort((a, b) => Number(b.drives ?? 0) - Number(a.drives ?? 0));
  }
}

function heightOf({ spec }: BodyType): number {
  return spec.height ?? Math.min(spec.length / 4, 12);
}
