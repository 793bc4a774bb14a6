import type { Settings } from "../api/view";
import { checkChoice, checkNumber, given } from "../core/checks";
import type { Stage } from "../render/stage";

export const DEFAULT_SETTINGS: Settings = {
  quality: "auto",
  time: 15,
  units: "mixed",
  labels: true,
  muted: false,
};
// The sun moves a quarter of a degree in this time.
const SUN_MILLISECONDS = 60_000;

export function checkSettings({ quality, time, units, labels, muted }: Settings): void {
  checkChoice("quality", quality, ["low", "medium", "high", "auto"]);
  checkChoice("units", units, ["mixed", "metric", "imperial"]);
  checkChoice("labels", labels, [true, false]);
  checkChoice("muted", muted, [true, false]);
  if (typeof time === "number") checkNumber("time", time, 0, 24);
  else if (time !== "now" && !(time instanceof Date && Number.isFinite(time.getTime()))) {
    throw new Error(`time: should be hours from 0 to 24, a date or 'now', not '${time}'`);
  }
}

/** A view's settings, and the stage's share of them. */
export class Preferences {
  private readonly timer = setInterval(() => this.followSun(), SUN_MILLISECONDS);

  constructor(
    public current: Settings,
    private readonly stage: Stage,
    private readonly onChange: () => void,
  ) {}

  change(changes: Partial<Settings>): void {
    const [before, after] = [this.current, { ...this.current, ...given(changes) }];
    checkSettings({ ...after, ...changes });
    this.current = after;
    if (after.quality !== before.quality) this.stage.setQuality(after.quality);
    if ("time" in changes) this.stage.setTime(after.time);
    this.onChange();
  }

  dispose(): void {
    clearInterval(this.timer);
  }

  private followSun(): void {
    if (this.current.time === "now") this.stage.setTime("now");
  }
}
