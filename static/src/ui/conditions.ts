import { MathUtils } from "three";
import { element } from "../core/dom";
import { SEAS, seaOf, wavesOf } from "../core/seas";
import { KNOTS } from "../core/units";
import type { Conditions, ConditionsChange } from "../service/types";

const POINTS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];

/** The settings of the sea state, the current and the wind. */
export class ConditionsPanel {
  private readonly sea = element(
    "select",
    { "aria-label": "Sea state" },
    ...SEAS.map(([label]) => new Option(label)),
  );
  private readonly current = new Flow("Current", 6, "to");
  private readonly wind = new Flow("Wind", 50, "from");
  readonly panel = element(
    "div",
    { class: "conditions" },
    element("span", {}, "Sea"),
    this.sea,
    ...this.current.row,
    ...this.wind.row,
  );

  constructor(onChange: (change: ConditionsChange) => void) {
    this.sea.onchange = () => onChange({ water: { waves: wavesOf(this.sea.selectedIndex) } });
    this.current.onChange = (current) => onChange({ water: { current } });
    this.wind.onChange = (wind) => onChange({ wind });
  }

  show({ water, wind }: Conditions): void {
    this.sea.selectedIndex = seaOf(water.waves);
    this.current.show(water.current);
    this.wind.show(wind);
  }
}

/** A speed and a point of the compass. Sailors name a current by where it goes, and a wind by where it comes from. */
class Flow {
  readonly row: HTMLElement[];
  onChange = (_: [east: number, south: number]): void => {};
  private readonly speed: HTMLInputElement;
  private readonly point: HTMLSelectElement;
  private readonly reading = element("output");
  private readonly sign: number;

  constructor(label: string, mostKnots: number, sense: "to" | "from") {
    this.sign = sense === "to" ? 1 : -1;
    const range = { type: "range", min: "0", max: String(mostKnots), step: mostKnots > 10 ? "1" : "0.1" };
    this.speed = element("input", { ...range, "aria-label": `${label} in knots` });
    const options = POINTS.map((point) => new Option(`${sense} ${point}`));
    this.point = element("select", { "aria-label": `${label} direction` }, ...options);
    this.speed.oninput = () => this.showReading();
    this.speed.onchange = this.point.onchange = () => {
      const [speed, angle] = [this.speed.valueAsNumber / KNOTS, (this.point.selectedIndex * Math.PI) / 4];
      this.onChange([this.sign * speed * Math.sin(angle), -this.sign * speed * Math.cos(angle)]);
    };
    this.row = [element("span", {}, label), this.speed, this.reading, this.point];
  }

  show([east, south]: [number, number]): void {
    const eighths = (4 * Math.atan2(this.sign * east, -this.sign * south)) / Math.PI;
    if (east || south) this.point.selectedIndex = MathUtils.euclideanModulo(Math.round(eighths), 8);
    this.speed.valueAsNumber = Math.hypot(east, south) * KNOTS;
    this.showReading();
  }

  private showReading(): void {
    this.reading.value = `${this.speed.value} kn`;
  }
}
