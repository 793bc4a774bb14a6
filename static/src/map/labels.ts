import { MathUtils, type Vector3 } from "three";
import type { Settings } from "../api/view";
import { element } from "../core/dom";
import { earthPoint } from "../core/ellipsoid";
import { heightText } from "../core/units";
import type { Service } from "../service/service";
import type { Tileset } from "../tiles/tileset";
import { FrameTask } from "./frame-task";
import { type Name, Names } from "./names";
import { heightAt, isInSight } from "./relief";
import type { Box, Viewport } from "./viewport";

// In metres, how far off each kind is named. Other kinds are named from this many times their own size.
const RANGES: Record<string, number> = {
  city: 300_000,
  town: 70_000,
  village: 18_000,
  hamlet: 3500,
  borough: 12_000,
  suburb: 5000,
  quarter: 2500,
  neighbourhood: 1500,
  peak: 30_000,
  volcano: 80_000,
  airfield: 15_000,
};
const [RANGE_BY_SIZE, SMALLEST_SIZE] = [18, 60];
// From nearer than this share of its range, one is in a place rather than looking at it.
const WITHIN = 0.006;
// Added to a prominence: for each halving of the distance, and for a label that is shown already.
const [NEARNESS, LOYALTY] = [5, 12];
// There is room for a label in this many square pixels, and peaks may take this share of that room.
const [PIXELS_EACH, FEWEST, MOST, PEAK_SHARE] = [50_000, 6, 26, 0.4];
// In pixels: a generous letter, a label's height, and what stays free around it.
const [LETTER, HEIGHT, GAP] = [8, 34, 14];
const REST_MILLISECONDS = 250;
const FADE_MILLISECONDS = 250;

interface Label {
  name: Name;
  /** Earth-centred, on the ground. */
  point: Vector3;
  element: HTMLElement;
}

/** Names over the picture. A few times a second it chooses those in sight that have room; each frame it moves them. */
export class Labels {
  readonly layer = element("div", { class: "labels", "aria-hidden": "true" });
  private readonly names: Names;
  private readonly task = new FrameTask();
  private readonly shown = new Map<string, Label>();
  private readonly fading = new Set<Label>();
  private units: Settings["units"] = "mixed";
  private chosenFor = { ground: "", camera: -1, at: 0 };
  private pinnedFor = -1;

  constructor(
    service: Service,
    private readonly tileset: Tileset,
    private readonly viewport: Viewport,
  ) {
    this.names = new Names(service, tileset);
  }

  /** Whether a choice has yet to be made among the names and the ground that the camera needs. */
  get isPending(): boolean {
    return !this.layer.hidden && (this.names.isPending || this.chosenFor.ground !== this.ground);
  }

  setUnits(units: Settings["units"]): void {
    if (units === this.units) return;
    this.units = units;
    for (const label of this.shown.values()) label.element.replaceChildren(this.textOf(label.name));
  }

  update(elapsed: number, isWanted: boolean): void {
    const { viewport, chosenFor, layer } = this;
    if (layer.hidden === isWanted) layer.hidden = !isWanted;
    if (!isWanted) return;
    const isStale = chosenFor.camera !== viewport.version || chosenFor.ground !== this.ground;
    if (isStale && !this.task.isBusy && performance.now() - chosenFor.at > REST_MILLISECONDS)
      this.task.begin(this.choose());
    this.task.advance(elapsed, this.viewport.isAtRest);
    if (this.pinnedFor === viewport.version) return;
    this.pinnedFor = viewport.version;
    for (const { element: own, point } of [...this.shown.values(), ...this.fading]) viewport.pin(own, point);
  }

  dispose(): void {
    this.names.dispose();
  }

  private get ground(): string {
    return `${this.tileset.arrivals} ${this.names.arrivals}`;
  }

  private *choose(): Generator<void> {
    const { viewport, tileset } = this;
    const [ground, camera] = [this.ground, viewport.version];
    const room = MathUtils.clamp((viewport.width * viewport.height) / PIXELS_EACH, FEWEST, MOST);
    const chosen = new Map<string, { name: Name; point: Vector3; box: Box }>();
    for (const name of this.candidates()) {
      yield;
      const others = [...chosen.values()];
      if (chosen.size >= room) break;
      if (others.some((other) => other.name.name === name.name)) continue;
      const peaks = others.filter((other) => other.name.group === "peak");
      if (name.group === "peak" && peaks.length >= PEAK_SHARE * room) continue;
      const altitude = heightAt(tileset, name);
      const point = earthPoint(name, altitude);
      const box = altitude !== undefined && this.boxOf(name, point);
      if (!box || others.some((other) => overlap(box, other.box))) continue;
      if (yield* isInSight(tileset, viewport.eye, { ...name, altitude }))
        chosen.set(name.key, { name, point, box });
    }
    for (const [key, label] of this.shown) if (!chosen.has(key)) this.fade(label);
    for (const [key, { name, point }] of chosen)
      Object.assign(this.shown.get(key) ?? this.add(name, point), { point });
    this.pinnedFor = -1;
    this.chosenFor = { ground, camera, at: performance.now() };
  }

  /** Those within range, the most deserving first. */
  private candidates(): Name[] {
    const { eye } = this.viewport;
    const scored = this.names.over(this.tileset.cover).flatMap((found) => {
      // Each zoom has a lake's name somewhere else, and a label should not jump.
      const { name = found, point = found.foot } = this.shown.get(found.key) ?? {};
      const range = RANGES[name.kind] ?? RANGE_BY_SIZE * Math.max(name.span ?? 0, SMALLEST_SIZE);
      const share = eye.distanceTo(point) / range;
      const score =
        name.prominence - NEARNESS * Math.log2(share) + LOYALTY * Number(this.shown.has(name.key));
      return share < 1 && (share > WITHIN || name.group === "peak") ? [{ name, score }] : [];
    });
    return scored.sort((a, b) => b.score - a.score).map(({ name }) => name);
  }

  /** Undefined unless all of it is in the picture, and clear of the panels. */
  private boxOf({ name }: Name, point: Vector3): Box | undefined {
    const { width, height } = this.viewport;
    const [[x, y] = [-1, -1], half] = [this.viewport.project(point), (name.length * LETTER) / 2];
    const own: Box = [x - half, y - HEIGHT, x + half, y];
    if (own[0] < 0 || own[1] < 0 || own[2] > width || y > height) return undefined;
    if (this.viewport.covered.some((panel) => overlap(own, panel))) return undefined;
    return [x - half - GAP, y - HEIGHT - GAP / 2, x + half + GAP, y + GAP / 2];
  }

  private add(name: Name, point: Vector3): Label {
    const own = element("div", { class: `label ${name.group}`, "data-kind": name.kind }, this.textOf(name));
    const label = { name, point, element: own };
    this.shown.set(name.key, label);
    this.layer.append(own);
    own.animate({ opacity: [0, 1] }, FADE_MILLISECONDS);
    return label;
  }

  private fade(label: Label): void {
    this.shown.delete(label.name.key);
    this.fading.add(label);
    label.element.animate({ opacity: [1, 0] }, { duration: FADE_MILLISECONDS, fill: "forwards" }).onfinish =
      () => {
        this.fading.delete(label);
        label.element.remove();
      };
  }

  private textOf({ name, elevation }: Name): HTMLElement {
    const height = elevation === undefined ? [] : [element("small", {}, heightText(elevation, this.units))];
    return element("span", { dir: "auto" }, name, ...height);
  }
}

function overlap(a: Box, b: Box): boolean {
  return a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
}
