import type { Settings, SharedWorld, Vehicles, WorldHandle } from "../api/view";
import { kindOf } from "../kinds/registry";
import type { Annotations } from "../map/annotations";
import type { Players } from "../players/players";
import type { SceneView } from "../scene/scene-view";
import type { Service } from "../service/service";
import type { Roster, WorldInfo } from "../service/types";
import type { Panels } from "../ui/panels";
import { importBundle } from "./bundles";
import type { ViewContext } from "./context";
import type { Events } from "./events";
import type { Player } from "./player";
import type { Preferences } from "./preferences";

type Members = Pick<Roster, "id" | "players" | "isOpen" | "timeOfDay">;

export interface SharingParts {
  scene: SceneView;
  player: Player;
  preferences: Preferences;
  events: Events;
  vehicles: Vehicles;
  panels: Panels;
  annotations: Annotations;
  report(error?: Error): void;
}

/** A view's part in a shared world. The code that shows its players is fetched when it is first needed. */
export class Sharing {
  private members: Members | undefined;
  private players: Players | undefined;
  private loading: Promise<Players> | undefined;
  private following: string | null = null;
  /** The maker's times are sent one after another, and meanwhile their echoes are not shown. */
  private sendingTime: Promise<void> | undefined;
  private readonly routes: Service;

  readonly handle: WorldHandle = {
    current: () => this.current(),
    invite: (name = this.context.name) => this.invite(name),
    players: async () => (await this.load()).list(),
    goTo: async (player, options) => (await this.load()).visits.goTo(player, options),
    follow: async (player) => (await this.load()).visits.follow(player),
    ride: async (player) => (await this.load()).visits.ride(player),
    rename: async (name) => void (await this.routes.send("PATCH", `../${this.context.id}`, { name })),
    leave: async () => (await this.load()).leave(),
    sendAway: (player) => this.routes.delete(`players/${encodeURIComponent(player)}`),
    setOpen: async (isOpen) => void (await this.routes.send("PATCH", "world", { isOpen })),
    delete: () => this.routes.delete("world"),
  };

  constructor(
    private readonly context: ViewContext,
    private readonly parts: SharingParts,
  ) {
    const { panels, events, scene } = parts;
    this.routes = context.service.under(`api/views/${context.id}`);
    panels.toolbar.openerOf(panels.players).addEventListener("click", () => this.tell((all) => all.open()));
    events.on("connection", (state) => state === "closed" && this.members && this.tell((all) => all.end()));
    events.on("status", () => (scene.state.following ?? null) !== this.following && this.announce());
  }

  /** Why this player may not change what holds for all. It is empty for one who may. */
  get refusal(): string {
    if (!this.members || this.context.seat.isMaker) return "";
    const maker = this.members.players.find(({ isMaker }) => isMaker);
    return `Only the maker of this world${maker ? `, ${maker.name},` : ""} can pause it or change it for all.`;
  }

  get riderInReach(): string | undefined {
    return this.players?.riderOf(this.parts.player.status.nearby?.id);
  }

  get isComplete(): boolean {
    return Boolean(this.players || !this.loading);
  }

  receive(members: Members): void {
    const [before, { timeOfDay }] = [this.members, members];
    this.members = members;
    this.context.seat.world = members.id;
    if (timeOfDay !== null && timeOfDay !== before?.timeOfDay && !this.sendingTime) {
      const isInstant = typeof timeOfDay === "string" && timeOfDay !== "now";
      this.parts.preferences.change({ time: isInstant ? new Date(timeOfDay) : timeOfDay });
    }
    this.parts.panels.showRights(this.refusal, timeOfDay !== null);
    this.announce();
  }

  /** The maker's time of day is everyone's. */
  setTime(time: Settings["time"]): void {
    if (this.refusal && this.members?.timeOfDay !== null)
      throw new Error("time: only the maker of this world may change it");
    this.parts.preferences.change({ time });
    if (this.members && !this.refusal) this.sendingTime ??= this.sendTime();
  }

  update(): void {
    this.players?.update();
  }

  private current(): SharedWorld | null {
    if (!this.members) return null;
    const [{ id, isOpen, players }, { player, isMaker }] = [this.members, this.context.seat];
    const link = this.context.service.url(`?${new URLSearchParams({ world: id })}`).href;
    const named = players.map(({ player, name, color, isMaker, away }) => ({
      player,
      name,
      color,
      isMaker,
      away,
    }));
    return {
      id,
      link,
      player,
      isMaker,
      isOpen,
      players: named,
      following: this.parts.scene.state.following ?? null,
    };
  }

  private announce(): void {
    const world = this.current();
    if (!world) return;
    this.following = world.following;
    this.tell((players) => players.show(world));
    this.parts.events.emit("world", world);
  }

  private async invite(name?: string): Promise<SharedWorld> {
    const wasPrivate = !this.members;
    const world = await this.routes.send<WorldInfo>("POST", "world", { name });
    if (!this.members) this.receive(world);
    if (wasPrivate) this.sendingTime ??= this.sendTime();
    await this.sendingTime;
    return this.current() as SharedWorld;
  }

  private async sendTime(): Promise<void> {
    const { preferences, report } = this.parts;
    for (let sent: Settings["time"] | undefined; sent !== preferences.current.time; ) {
      sent = preferences.current.time;
      await this.routes.send("PATCH", "world", { timeOfDay: sent }).catch(report);
    }
    this.sendingTime = undefined;
  }

  /** A failure to load has been reported. */
  private tell(act: (players: Players) => void): void {
    if (this.players) act(this.players);
    else this.load().then(act, () => {});
  }

  private load(): Promise<Players> {
    const { context, parts } = this;
    this.loading ??= importBundle<typeof import("../players/players")>(
      context,
      "players",
      "shared worlds",
    ).then(
      ({ Players }) => {
        this.players = new Players({
          ...parts,
          kindOf,
          service: context.service,
          stage: context.stage,
          types: context.world.types,
          name: context.name ?? context.seat.name,
          world: this.handle,
          units: () => parts.preferences.current.units,
          close: () => context.service.delete(`api/views/${context.id}`),
          onLeft: (event) => parts.events.emit("left", event),
        });
        return this.players;
      },
      (error: Error) => {
        this.loading = undefined;
        parts.report(error);
        throw error;
      },
    );
    return this.loading;
  }
}
