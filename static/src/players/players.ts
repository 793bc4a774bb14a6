// The other players of a shared world. This is bundled apart, and fetched when a world is shared or is about to be.
import type { SharedWorld, ViewEvents } from "../api/view";
import { button, element, setHidden, setText } from "../core/dom";
import { earthPoint } from "../core/ellipsoid";
import { distanceText } from "../navigation/words";
import type { PlayerStatus, WorldInfo } from "../service/types";
import { Blips } from "./blips";
import type { Attempt } from "./controls";
import { PlayersDialog } from "./dialog";
import type { PlayersHost } from "./host";
import { NameTags } from "./name-tags";
import styles from "./players.css";
import { Visits } from "./visits";
import { type Sighting, Whereabouts } from "./whereabouts";
import { ENDINGS, newsOf } from "./words";

// Figures that change faster than this cannot be read.
const READING_MILLISECONDS = 250;

export class Players {
  readonly visits: Visits;
  private readonly attempt: Attempt = (act) => act().then(() => {}, this.host.report);
  private readonly whereabouts: Whereabouts;
  private readonly tags: NameTags;
  private readonly blips: Blips;
  private readonly dialog: PlayersDialog;
  private readonly companion = element("span", { dir: "auto" });
  private readonly stop = button({ hidden: "" }, () => this.attempt(() => this.visits.follow(null)), "Stop");
  /** Whom the player follows, or rides with. */
  private readonly company = element(
    "div",
    { class: "company panel", role: "status", hidden: "" },
    this.companion,
    this.stop,
  );
  private world: SharedWorld | undefined;
  private sightings: Sighting[] = [];
  private readAt = 0;
  private isLeaving = false;

  constructor(private readonly host: PlayersHost) {
    const { viewport, labels, minimap } = host.annotations;
    this.visits = new Visits(host);
    this.whereabouts = new Whereabouts(host);
    this.tags = new NameTags(viewport);
    this.blips = minimap.players = new Blips(viewport);
    this.dialog = new PlayersDialog(host, this.attempt);
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(styles);
    (labels.layer.getRootNode() as ShadowRoot).adoptedStyleSheets.push(sheet);
    labels.layer.after(this.tags.layer);
    host.panels.notices.panel.append(this.company);
  }

  open(): void {
    this.dialog.open();
    this.readAt = 0;
  }

  show(world: SharedWorld): void {
    const followed = world.following ?? this.world?.following ?? null;
    const news = newsOf(this.world?.players ?? world.players, world.players, followed);
    if (news) this.host.panels.notices.showInfo(news);
    this.world = world;
    this.dialog.show(world);
    this.readAt = 0;
  }

  async list(): Promise<PlayerStatus[]> {
    return (await this.whereabouts.ask(this.shared)).players;
  }

  /** The name of another player who sits in a vehicle, by preference at its wheel. */
  riderOf(vehicle: string | undefined): string | undefined {
    return vehicle && this.sightings.find(({ body }) => body === vehicle)?.name;
  }

  async leave(): Promise<void> {
    this.isLeaving = Boolean(this.shared);
    await this.host.close().catch((error) => {
      this.isLeaving = false;
      throw error;
    });
  }

  /** The service has closed the view. Only a player who was sent away leaves a world that goes on without them. */
  async end(): Promise<void> {
    const { id, player } = this.shared;
    const found = await this.host.service.find<WorldInfo>(`api/worlds/${id}`).catch(() => undefined);
    const isOut = found?.players.every((each) => each.player !== player);
    const reason: ViewEvents["left"]["reason"] = this.isLeaving ? "left" : isOut ? "removed" : "deleted";
    this.host.panels.toolbar.toggle(undefined);
    this.world = { ...this.shared, players: [], following: null };
    this.host.onLeft({ reason, text: ENDINGS[reason] });
  }

  /** Call each frame, after the scene's update. */
  update(): void {
    const { world, dialog } = this;
    if (!world) return;
    const own = this.host.player.status.id;
    this.sightings = this.whereabouts.of(world, dialog.isOpen);
    const apart = this.sightings.filter(({ body }) => !body || body !== own);
    this.tags.update(apart);
    this.blips.show(apart);
    if (performance.now() - this.readAt < READING_MILLISECONDS) return;
    this.readAt = performance.now();
    this.showCompany(world);
    if (dialog.isOpen)
      dialog.showPlayers(
        world,
        this.sightings,
        (each) => this.describe(each),
        this.whereabouts.info?.keptFor,
      );
  }

  private get shared(): SharedWorld {
    const world = this.host.world.current();
    if (!world) throw new Error("this view's world is private: invite others to it first");
    return world;
  }

  private showCompany({ following }: SharedWorld): void {
    const { id, steers } = this.host.player.status;
    const leader = this.sightings.find(({ player }) => player === following);
    const names = this.sightings.filter(({ body }) => id && body === id).map(({ name }) => name);
    const riders = names.length > 3 ? `${names[0]} and ${names.length - 1} more` : names.join(", ");
    const text = leader
      ? `Following ${leader.name}`
      : riders && `${steers ? "Aboard:" : "Riding with"} ${riders}`;
    setText(this.companion, text);
    setHidden(this.stop, !leader);
    setHidden(this.company, !text);
  }

  private describe({ isMaker, away, location, body, type }: Sighting): string {
    const { scene, units } = this.host;
    const { subject } = scene;
    const metres = location && earthPoint(location).distanceTo(earthPoint(subject));
    const isAboard = body && body === scene.state.status.id;
    const role = type ? (type.seats.length ? type.label : "On foot") : location && "In orbit";
    const far = isAboard ? "with you" : metres !== undefined && distanceText(metres, "drive", units());
    return [isMaker && "Maker", ...(away ? ["Away"] : [role, far])].filter(Boolean).join(" · ");
  }
}
