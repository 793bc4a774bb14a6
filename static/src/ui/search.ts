import { button, element, setHidden, setText } from "../core/dom";
import type { SearchResult } from "../service/types";
import { icon } from "./icons";

export interface SearchListener {
  find(text: string, signal: AbortSignal): Promise<SearchResult[]>;
  /** Rejects with why it cannot be gone to. */
  go(result: SearchResult): Promise<void>;
  /** Makes it the goal, and leaves the player where they are. */
  onGoal(result: SearchResult): void;
}

/** A combobox that searches on Enter. Only the canvas steers, so no key typed here moves a vehicle. */
export class SearchBox {
  private readonly input = element("input", {
    type: "search",
    role: "combobox",
    placeholder: "Place or coordinates",
    enterkeyhint: "search",
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": "Search",
    "aria-controls": "results",
    "aria-expanded": "false",
  });
  private readonly list = element("ul", {
    id: "results",
    role: "listbox",
    tabindex: "-1",
    "aria-label": "Results",
    hidden: "",
  });
  private readonly note = element("p", { hidden: "" });
  private readonly offer = button(
    { class: "offer", hidden: "" },
    () => this.submit(true),
    icon("directions"),
    "Directions",
    element("kbd", {}, "Shift+Enter"),
  );
  readonly form = element(
    "form",
    { class: "search", role: "search" },
    element(
      "div",
      { class: "panel" },
      icon("search"),
      this.input,
      this.offer,
      element("div", { role: "status" }, this.note),
      this.list,
    ),
  );
  private results: SearchResult[] = [];
  private selected = 0;
  /** Whether the results were asked for as goals. */
  private areGoals = false;
  private request = new AbortController();

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly listener: SearchListener,
  ) {
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.submit(false);
    };
    // The overlay keeps a click from taking the focus, which this one must.
    this.input.onmousedown = (event) => event.stopPropagation();
    this.input.onkeydown = (event) => this.press(event);
    this.input.oninput = () => this.close();
    // A late reply must not take away the vehicle of somebody who has gone back to it.
    this.input.onblur = () => document.hasFocus() && this.close();
  }

  focus(): void {
    this.input.focus({ preventScroll: true });
  }

  dispose(): void {
    this.request.abort();
  }

  private submit(isGoal: boolean): void {
    const result = this.results[this.selected];
    if (result) this.choose(result, isGoal);
    else this.search(this.input.value.trim(), isGoal);
  }

  private choose(result: SearchResult, isGoal = false): void {
    if (!(isGoal || this.areGoals)) {
      this.go(result);
      return;
    }
    this.listener.onGoal(result);
    this.input.value = "";
    this.leave();
  }

  private async search(text: string, areGoals: boolean): Promise<void> {
    this.close();
    this.areGoals = areGoals;
    if (!text) return;
    const { signal } = this.request;
    this.show([], "Searching…");
    try {
      const results = await this.listener.find(text, signal);
      if (signal.aborted) return;
      const [first, second] = results;
      if (first && !second) this.choose(first);
      else this.show(results, first ? "" : `Nothing found for “${text}”`);
    } catch (error) {
      if (!signal.aborted) this.show([], (error as Error).message, true);
    }
  }

  private press(event: KeyboardEvent): void {
    // These keys also choose among an input method's candidates.
    if (event.isComposing) return;
    const count = this.results.length;
    if (event.key === "Escape") this.leave();
    else if (event.key === "Enter" && event.shiftKey) this.submit(true);
    else if (event.key === "ArrowDown" && count) this.select((this.selected + 1) % count);
    else if (event.key === "ArrowUp" && count) this.select((this.selected + count - 1) % count);
    else return;
    event.preventDefault();
  }

  /** The text stays until the jump is sure, so that it can be corrected. */
  private async go(result: SearchResult): Promise<void> {
    this.close();
    const { signal } = this.request;
    this.show([], `Going to ${describe(result)}…`);
    try {
      await this.listener.go(result);
      if (signal.aborted) return;
      this.input.value = "";
      this.leave();
    } catch (error) {
      if (!signal.aborted) this.show([], (error as Error).message, true);
    }
  }

  private leave(): void {
    this.close();
    this.canvas.focus({ preventScroll: true });
  }

  private close(): void {
    this.request.abort();
    this.request = new AbortController();
    this.show([], "");
  }

  private show(results: SearchResult[], note: string, isError = false): void {
    this.results = results;
    this.list.replaceChildren(...results.map((result, index) => this.option(result, index)));
    this.list.hidden = !results.length;
    setHidden(this.offer, Boolean(results.length || note || !this.input.value.trim()));
    this.input.ariaExpanded = String(results.length > 0);
    this.note.classList.toggle("error", isError);
    setText(this.note, note);
    this.select(0);
  }

  private option(result: SearchResult, index: number): HTMLElement {
    const about = element("small", {}, [result.kind, result.near].filter(Boolean).join(" · "));
    const label = { title: "Directions (Shift+Enter)", "aria-label": "Directions", tabindex: "-1" };
    const directions = element("button", { type: "button", ...label }, icon("directions"));
    const name = element("span", {}, result.name, about);
    const option = element("li", { id: `result-${index}`, role: "option" }, name, directions);
    option.onclick = ({ target }) => this.choose(result, directions.contains(target as Node));
    return option;
  }

  private select(index: number): void {
    this.selected = index;
    const options = [...this.list.children];
    for (const option of options) option.ariaSelected = String(option === options[index]);
    this.input.setAttribute("aria-activedescendant", options[index]?.id ?? "");
    options[index]?.scrollIntoView({ block: "nearest" });
  }
}

export function describe({ name, kind, near }: SearchResult): string {
  return kind && kind !== "coordinates" ? `${name} (${near ? `${kind}, ${near}` : kind})` : name;
}
