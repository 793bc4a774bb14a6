import type { SharedWorld } from "../api/view";
import { button, element, setText } from "../core/dom";
import { type Attempt, actButton, copy, graveButton, nameForm } from "./controls";
import type { PlayersHost } from "./host";
import { PlayerList } from "./player-list";
import type { Sighting } from "./whereabouts";
import { keptText, obstacleOf } from "./words";

const COPIED_MILLISECONDS = 2000;

/** What the toolbar's button opens: first the way to invite, and then the link and the players. */
export class PlayersDialog {
  private readonly dialog: HTMLElement;
  private readonly opener: HTMLElement;
  private readonly title = element("h2");
  private readonly closed = note("This world is closed to newcomers.");
  private readonly obstacle = element("p", { class: "obstacle", hidden: "" });
  private readonly kept = note("");
  private readonly door = actButton("", () =>
    this.attempt(() => this.host.world.setOpen(!this.host.world.current()?.isOpen)),
  );
  private readonly players: PlayerList;
  private field: HTMLInputElement | undefined;
  private hasProbed = false;

  constructor(
    private readonly host: PlayersHost,
    private readonly attempt: Attempt,
  ) {
    const { panels, world, name } = host;
    this.dialog = panels.players;
    this.opener = panels.toolbar.openerOf(this.dialog);
    this.players = new PlayerList(world, attempt, () => panels.toolbar.toggle(undefined));
    this.dialog.append(
      note("Get a link with which others join you here, in the same traffic, weather and time of day."),
      nameForm(name, "Get a link", (chosen) => attempt(() => world.invite(chosen))),
    );
  }

  get isOpen(): boolean {
    return !this.dialog.hidden && this.dialog.isConnected;
  }

  /** Call when it has been opened. */
  open(): void {
    const world = this.host.world.current();
    if (world) this.probe(world.link);
    else this.dialog.querySelector("input")?.focus();
  }

  show(world: SharedWorld): void {
    if (!this.field) this.build(world);
    const here = world.players.filter(({ away }) => !away).length;
    const away = world.players.length - here;
    this.opener.dataset.count = `${here}`;
    setText(this.title, `Players: ${here} here${away ? `, ${away} away` : ""}`);
    setText(this.door, world.isOpen ? "Close to newcomers" : "Open to newcomers");
    this.closed.hidden = world.isOpen;
    // A name that is being typed stays.
    const [field, own] = [
      this.field as HTMLInputElement,
      world.players.find((x) => x.player === world.player),
    ];
    if (own && own.name !== field.defaultValue) field.value = field.defaultValue = own.name;
  }

  showPlayers(
    world: SharedWorld,
    sightings: Sighting[],
    describe: (each: Sighting) => string,
    keptFor?: number,
  ): void {
    this.players.show(world, sightings, describe);
    setText(this.kept, keptFor ? keptText(keptFor) : "");
  }

  private build({ link, isMaker }: SharedWorld): void {
    const [{ world }, { attempt }] = [this.host, this];
    const address = element("input", { readonly: "", value: link, "aria-label": "Link to this world" });
    address.onfocus = () => address.select();
    const copyLink = async () => {
      copier.textContent = (await copy(address)) ? "Copied" : "Press Ctrl+C";
      setTimeout(() => setText(copier, "Copy link"), COPIED_MILLISECONDS);
    };
    const copier = button({ class: "main" }, copyLink, "Copy link");
    const renaming = nameForm("", "Rename", (name) => attempt(() => world.rename(name)));
    const parting = isMaker ? "Leave it without a maker?" : "Leave for good?";
    const deleter = graveButton("Delete world", "Delete it for all?", () => attempt(world.delete));
    this.field = renaming.querySelector("input") as HTMLInputElement;
    this.dialog.ariaLabel = this.opener.ariaLabel = this.opener.title = "Players";
    this.dialog.replaceChildren(
      this.title,
      element("div", { class: "line" }, address, copier),
      this.obstacle,
      this.closed,
      this.players.list,
      element("h2", {}, isMaker ? "You, the maker" : "You"),
      renaming,
      element(
        "div",
        { class: "line" },
        ...(isMaker ? [this.door, deleter] : []),
        graveButton("Leave", parting, () => attempt(world.leave)),
      ),
      this.kept,
    );
    if (!this.isOpen) return;
    copier.focus();
    this.probe(link);
  }

  /** The token is in a cookie that no script can read, so this asks as a newcomer would. */
  private async probe(link: string): Promise<void> {
    if (this.hasProbed) return;
    this.hasProbed = true;
    const reply = await fetch(this.host.service.url("api/person"), {
      credentials: "omit",
      cache: "no-store",
    }).catch(() => {});
    setText(this.obstacle, obstacleOf(link, reply?.status === 401));
  }
}

function note(text: string): HTMLElement {
  return element("p", { class: "note" }, text);
}
