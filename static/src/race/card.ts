import { button, element, setHidden, setText } from "../core/dom";
import { icon, strokes } from "../ui/icons";
import styles from "./card.css";
import { gapText, type RaceWording } from "./words";

const ARROW = "M12 21V4M6 10l6-6 6 6";

/** A button of the card. Its label tells it from the others. */
export interface Offer {
  label: string;
  act(): unknown;
  isMain?: boolean;
  isPressed?: boolean;
}

/** A table's caption, and its rows of a place, a name, a remark and a time. */
export interface Listing {
  caption: string;
  rows: { cells: [string, string, string, string]; isOwn: boolean }[];
}

export interface CardContent extends RaceWording {
  /** For the styles. */
  mood: string;
  note: string;
  offers: Offer[];
  /** The next gate: the radians to its right of the camera's heading, and how far it is. */
  pointer?: { angle: number; text: string };
  listing?: Listing;
  countdown?: string;
}

/** All that is written of a race. Only what has changed is written again. */
export class RaceCard {
  private readonly flag = icon("flag");
  private readonly arrow = strokes(ARROW);
  private readonly texts = {
    headline: element("strong"),
    gap: element("b"),
    detail: element("span", { class: "detail" }),
    range: element("small"),
    note: element("p", { class: "note", role: "status" }),
  };
  private readonly acts = element("div", { class: "acts" });
  private readonly listing = element("div", { class: "listing", hidden: "" });
  private readonly countdown = element("div", {
    class: "countdown",
    role: "timer",
    "aria-live": "assertive",
    hidden: "",
  });
  private readonly panel: HTMLElement;
  private readonly buttons = new Map<string, HTMLButtonElement>();
  private offers: Offer[] = [];
  private written = { offers: "", listing: "" };

  constructor(
    parent: HTMLElement,
    private readonly onProblem: (error: Error) => void,
  ) {
    const { headline, gap, detail, range, note } = this.texts;
    this.panel = element(
      "section",
      { class: "race panel", "aria-label": "Race", hidden: "" },
      element("span", { class: "sign" }, this.flag, this.arrow, range),
      element("p", { class: "words" }, headline, gap, detail),
      this.acts,
      note,
      this.listing,
    );
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(styles);
    (parent.getRootNode() as ShadowRoot).adoptedStyleSheets.push(sheet);
    parent.prepend(this.panel);
    parent.after(this.countdown);
  }

  hide(): void {
    for (const part of [this.panel, this.countdown]) setHidden(part, true);
  }

  show(content: CardContent): void {
    const [{ panel, texts }, { mood, pointer, gap }] = [this, content];
    setHidden(panel, false);
    for (const name of ["headline", "detail", "note"] as const) setText(texts[name], content[name]);
    setText(texts.gap, gap === undefined ? "" : gapText(gap));
    texts.gap.classList.toggle("ahead", (gap ?? 0) < 0);
    setText(texts.range, pointer?.text ?? "");
    setText(this.countdown, content.countdown ?? "");
    if (panel.dataset.mood !== mood) panel.dataset.mood = mood;
    panel.classList.toggle("pointing", Boolean(pointer));
    if (pointer) this.arrow.style.rotate = `${pointer.angle.toFixed(2)}rad`;
    this.offers = content.offers;
    const written = {
      offers: JSON.stringify(content.offers),
      listing: JSON.stringify(content.listing ?? ""),
    };
    if (written.offers !== this.written.offers) this.writeOffers();
    if (written.listing !== this.written.listing) this.writeListing(content.listing);
    this.written = written;
  }

  /** A button that stays is kept, with its focus and any press that is under way. */
  private writeOffers(): void {
    const wanted = this.offers.map(({ label, isMain, isPressed }) => {
      const own = this.buttons.get(label) ?? button({}, () => this.press(label), label);
      this.buttons.set(label, own);
      own.classList.toggle("main", Boolean(isMain));
      own.ariaPressed = isPressed === undefined ? null : String(isPressed);
      return own;
    });
    for (const old of this.buttons.values()) if (!wanted.includes(old)) old.remove();
    for (const [i, own] of wanted.entries())
      if (this.acts.children[i] !== own) this.acts.insertBefore(own, this.acts.children[i] ?? null);
  }

  private async press(label: string): Promise<void> {
    const own = this.buttons.get(label) as HTMLButtonElement;
    if (own.ariaBusy) return;
    own.ariaBusy = "true";
    try {
      await this.offers.find((offer) => offer.label === label)?.act();
    } catch (error) {
      this.onProblem(error as Error);
    }
    own.ariaBusy = null;
  }

  private writeListing(listing: Listing | undefined): void {
    setHidden(this.listing, !listing);
    if (!listing) return;
    const rows = listing.rows.map(({ cells: [place, name, remark, time], isOwn }) =>
      element(
        "tr",
        isOwn ? { class: "own" } : {},
        element("td", {}, place),
        element(
          "th",
          { scope: "row" },
          element("bdi", {}, name),
          element("small", { class: "remark" }, remark),
        ),
        element("td", {}, time),
      ),
    );
    this.listing.replaceChildren(
      element("table", {}, element("caption", {}, listing.caption), element("tbody", {}, ...rows)),
    );
  }
}
