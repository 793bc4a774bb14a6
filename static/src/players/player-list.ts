import type { SharedWorld, WorldHandle } from "../api/view";
import { button, element, setHidden, setText } from "../core/dom";
import { type Attempt, actButton, graveButton } from "./controls";
import type { Sighting } from "./whereabouts";

interface Row {
  item: HTMLElement;
  opener: HTMLElement;
  name: HTMLElement;
  detail: HTMLElement;
  acts: HTMLElement;
  buttons: Record<"go" | "follow" | "ride", HTMLElement>;
}

/** The other players. A row opens to what can be done with its player. */
export class PlayerList {
  readonly list = element("ul", { "aria-label": "Other players" });
  private readonly rows = new Map<string, Row>();
  private chosen: string | undefined;

  constructor(
    private readonly handle: WorldHandle,
    private readonly attempt: Attempt,
    /** The picture now matters more than the list. */
    private readonly onVisit: () => void,
  ) {}

  /** Rows are kept, so that neither the focus nor a press is lost. */
  show(world: SharedWorld, sightings: Sighting[], describe: (each: Sighting) => string): void {
    const sorted = sightings.toSorted(
      (a, b) =>
        +b.isMaker - +a.isMaker ||
        +a.away - +b.away ||
        a.name.localeCompare(b.name, undefined, { numeric: true }),
    );
    for (const [player, { item }] of this.rows) {
      if (sorted.some((each) => each.player === player)) continue;
      item.remove();
      this.rows.delete(player);
    }
    for (const [index, each] of sorted.entries()) {
      const { item, name, detail, buttons } = this.rows.get(each.player) ?? this.add(each, world.isMaker);
      if (this.list.children[index] !== item) this.list.insertBefore(item, this.list.children[index] ?? null);
      item.classList.toggle("away", each.away);
      setText(name, each.name);
      setText(detail, describe(each));
      setHidden(buttons.follow, each.away);
      setHidden(buttons.ride, each.away || (each.type?.seats.length ?? 0) < 2);
    }
  }

  private add({ player, color }: Sighting, isMaker: boolean): Row {
    const { handle, attempt } = this;
    const visit = (label: string, act: () => Promise<unknown>) =>
      actButton(label, () => {
        this.onVisit();
        return attempt(act);
      });
    const buttons = {
      go: visit("Go to", () => handle.goTo(player)),
      follow: visit("Follow", () => handle.follow(player)),
      ride: visit("Ride along", () => handle.ride(player)),
    };
    const acts = element("div", { class: "line", hidden: "" }, ...Object.values(buttons));
    if (isMaker)
      acts.append(graveButton("Send away", "For good?", () => attempt(() => handle.sendAway(player))));
    const [name, detail, dot] = [element("b", { dir: "auto" }), element("small"), element("i")];
    dot.style.background = color;
    const opener = button({ "aria-expanded": "false" }, () => this.choose(player), dot, name, detail);
    const row = { item: element("li", {}, opener, acts), opener, name, detail, acts, buttons };
    this.rows.set(player, row);
    return row;
  }

  private choose(player: string): void {
    this.chosen = player === this.chosen ? undefined : player;
    for (const [own, { opener, acts }] of this.rows) {
      opener.ariaExpanded = String(own === this.chosen);
      setHidden(acts, own !== this.chosen);
    }
    this.rows.get(player)?.item.scrollIntoView({ block: "nearest" });
  }
}
