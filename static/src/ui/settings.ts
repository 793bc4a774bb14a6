import type { Settings } from "../api/view";
import { button, dialog, element, lock, setText } from "../core/dom";
import type { ConditionsChange } from "../service/types";
import { ConditionsPanel } from "./conditions";
import { TrafficButton } from "./traffic";

export interface SettingsListener {
  onSettings(changes: Partial<Settings>): void;
  onConditions(change: ConditionsChange): void;
  onDensity(density: number): void;
}

const QUALITIES = { auto: "Auto", low: "Low", medium: "Medium", high: "High" };
const UNITS = { mixed: "Mixed", metric: "Metric", imperial: "Imperial" };

/** The dialog of what the picture shows, and of the view's traffic and weather. */
export class SettingsDialog {
  readonly dialog = dialog("settings", "Settings");
  readonly traffic: TrafficButton;
  readonly conditions: ConditionsPanel;
  private readonly hour = element("input", {
    type: "range",
    min: "0",
    max: "24",
    step: "0.25",
    "aria-label": "Time of day",
  });
  private readonly clock = element("output");
  private readonly note = element("p", { class: "note", hidden: "" });
  /** Each is pressed while a setting has a value. */
  private readonly choices: [HTMLButtonElement, keyof Settings, unknown][] = [];

  constructor(private readonly listener: SettingsListener) {
    this.traffic = new TrafficButton(listener.onDensity);
    this.conditions = new ConditionsPanel(listener.onConditions);
    this.hour.oninput = () => listener.onSettings({ time: this.hour.valueAsNumber });
    this.dialog.append(
      row(
        "Time",
        element("div", { class: "time" }, this.hour, this.clock, this.choice("Now", "time", "now")),
      ),
      this.choiceRow("Quality", "quality", Object.entries(QUALITIES)),
      Object.assign(this.choiceRow("Units", "units", Object.entries(UNITS)), {
        title: "Mixed is metric on land, and knots and feet at sea and in the air",
      }),
      this.choiceRow("Names", "labels", [
        [true, "On"],
        [false, "Off"],
      ]),
      this.choiceRow("Sound", "muted", [
        [false, "On"],
        [true, "Off"],
      ]),
      element("h2", {}, "Traffic, sea and wind"),
      this.traffic.button,
      this.conditions.panel,
      this.note,
    );
  }

  /** With a reason, what holds for a whole world is disabled. */
  lock(reason: string, hasSharedTime: boolean): void {
    lock(this.dialog.querySelectorAll(".traffic, .conditions :is(input, select)"), reason);
    lock(this.dialog.querySelectorAll(".time :is(input, button)"), hasSharedTime ? reason : "");
    setText(this.note, reason || "The time, the traffic, the sea and the wind change for all players.");
  }

  /** `hour` is the local solar time that the picture has. */
  show(settings: Settings, hour: number): void {
    for (const [own, name, value] of this.choices) own.ariaPressed = String(settings[name] === value);
    const minutes = Math.round(hour * 60);
    this.hour.valueAsNumber = hour;
    this.clock.value = [Math.floor(minutes / 60), minutes % 60]
      .map((part) => `${part}`.padStart(2, "0"))
      .join(":");
    this.hour.ariaValueText = this.clock.value;
  }

  private choiceRow(
    label: string,
    name: keyof Settings,
    options: [value: unknown, text: string][],
  ): HTMLElement {
    const buttons = options.map(([value, text]) => this.choice(text, name, value));
    return row(label, element("div", { class: "choices", role: "group", "aria-label": label }, ...buttons));
  }

  private choice(text: string, name: keyof Settings, value: unknown): HTMLButtonElement {
    const own = button({}, () => this.listener.onSettings({ [name]: value }), text);
    this.choices.push([own, name, value]);
    return own;
  }
}

export function row(label: string, control: HTMLElement): HTMLElement {
  return element("div", { class: "row" }, element("span", {}, label), control);
}
