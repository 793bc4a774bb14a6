import { element } from "../core/dom";

// Cars for each kilometre of lane.
const LEVELS = [
  ["Off", 0],
  ["Light", 2.5],
  ["Normal", 6],
  ["Heavy", 14],
] as const;

/** A button that steps through some densities. */
export class TrafficButton {
  readonly button = element("button", { type: "button", class: "traffic" });
  private density = 0;

  constructor(onDensity: (density: number) => void) {
    this.button.onclick = () => onDensity(LEVELS.find(([, level]) => level > this.density)?.[1] ?? 0);
  }

  show(density: number): void {
    this.density = density;
    const [label] = LEVELS.find(([, level]) => level >= density) ?? LEVELS[3];
    this.button.textContent = `Traffic: ${label}`;
  }
}
