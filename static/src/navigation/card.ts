import { button, element, setHidden, setText } from "../core/dom";
import { icon, strokes } from "../ui/icons";
import styles from "./card.css";
import type { Wording } from "./words";

// Strokes on a square of 24, as the other icons are. A turn to the left is one to the right, mirrored.
const SIGNS: Record<string, string> = {
  straight: "M12 21V4M7 9l5-5 5 5",
  slight: "M8 21v-7.5L17 4.5M10.5 4H17.5v7",
  turn: "M6 21v-8a4 4 0 0 1 4-4h10M15.5 4.5 20 9l-4.5 4.5",
  sharp: "M7 21V5l11 11M18.5 9.5v7h-7",
  uturn: "M17 21V9a4.5 4.5 0 0 0-9 0v8M3.5 13 8 17.5l4.5-4.5",
  roundabout: "M12 23v-5a8 8 0 1 0 0-16 8 8 0 0 0 0 16",
  ferry: "M3 14h18l-3 6H6zM6.5 14V8h11v6M12 8V4",
  arrive: "M6 21V4h12l-2.5 4 2.5 4H6",
};
const WHEEL = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3.5 10.5c5-1.5 12-1.5 17 0M12 21v-6M4 14l8 1 8-1";
const CROSS = "M6.5 6.5l11 11M17.5 6.5l-11 11";

export interface CardListener {
  onAutopilot(): void;
  onLand(): void;
  onRace(): void;
  onClear(): void;
}

/** What a card's buttons offer. One that is undefined is hidden. */
export interface Offers {
  autopilot: boolean | undefined;
  land: boolean | undefined;
  isBusy: boolean;
  race: boolean;
}

/** The next turn, what is left, how the autopilot stands, and the buttons for it all. */
export class Card {
  private readonly sign = element("span", { class: "sign" });
  private readonly texts = {
    headline: element("strong"),
    instruction: element("span", { class: "instruction", "aria-live": "polite" }),
    summary: element("span", { class: "summary" }),
    note: element("span"),
  };
  private readonly autopilot: HTMLButtonElement;
  private readonly land: HTMLButtonElement;
  private readonly race: HTMLButtonElement;
  private readonly panel: HTMLElement;

  constructor(parent: HTMLElement, listener: CardListener) {
    const { headline, instruction, summary, note } = this.texts;
    const named = (label: string, title = label) => ({ "aria-label": label, title });
    this.autopilot = button(
      { class: "autopilot", ...named("Autopilot", "Autopilot (T)") },
      listener.onAutopilot,
      strokes(WHEEL),
      element("span", {}, "Autopilot"),
    );
    this.land = button(
      { class: "land", title: "Land on the nearest runway or helipad" },
      listener.onLand,
      "Land",
    );
    this.race = button({ class: "flag", ...named("Race this route") }, listener.onRace, icon("flag"));
    this.panel = element(
      "section",
      { class: "directions panel", "aria-label": "Directions", hidden: "" },
      element("div", { class: "turn" }, this.sign, element("p", {}, headline, instruction)),
      button({ class: "clear", ...named("Clear the route") }, listener.onClear, strokes(CROSS)),
      element("div", { class: "acts" }, summary, this.race, this.land, this.autopilot),
      element("p", { class: "note", role: "status" }, note),
    );
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(styles);
    (parent.getRootNode() as ShadowRoot).adoptedStyleSheets.push(sheet);
    parent.prepend(this.panel);
  }

  hide(): void {
    setHidden(this.panel, true);
  }

  /** `mood` colours the note. Only what has changed is written. */
  show(wording: Wording, mood: string, { autopilot, land, isBusy, race }: Offers): void {
    const { panel, sign } = this;
    setHidden(panel, false);
    setHidden(this.race, !race);
    for (const [name, target] of Object.entries(this.texts))
      setText(target, wording[name as keyof Card["texts"]]);
    if (panel.dataset.mood !== mood) panel.dataset.mood = mood;
    if (sign.dataset.exit !== wording.exit) {
      if (wording.exit) sign.dataset.exit = wording.exit;
      else delete sign.dataset.exit;
    }
    if (sign.dataset.turn !== wording.sign) {
      sign.dataset.turn = wording.sign;
      const name = wording.sign
        .replace(/^(left|right)$/, "turn")
        .replace("waypoint", "arrive")
        .split(" ")[0];
      const path = SIGNS[name === "depart" ? "straight" : (name as string)];
      sign.replaceChildren(...(path ? [strokes(path)] : []));
    }
    for (const [own, isOn] of [
      [this.autopilot, autopilot],
      [this.land, land],
    ] as const) {
      setHidden(own, isOn === undefined);
      if (own.ariaPressed !== String(Boolean(isOn))) own.ariaPressed = String(Boolean(isOn));
    }
    if (Boolean(this.autopilot.ariaBusy) !== isBusy) this.autopilot.ariaBusy = isBusy ? "true" : null;
  }
}
