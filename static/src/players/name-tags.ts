import { MathUtils, type Vector3 } from "three";
import { element, setText } from "../core/dom";
import type { Box, Viewport } from "../map/viewport";
import { findRoom } from "./crowding";
import type { Sighting } from "./whereabouts";

// In metres: a name begins to fade at the first, is faintest from the second, and is gone beyond the third.
const [NEAR, FAR, OUT_OF_SIGHT] = [60, 2000, 20_000];
const FAINTEST = 0.5;
// In pixels, as the styles have them: a row, the room for the dot under it, what pads a name, and the widest.
const [ROW, FOOT, PADDING, WIDEST] = [22, 7, 18, 150];
// A name that has no room moves up by at most so many rows, and then leaves only its dot.
const ROWS = 3;
const [MOST_TAGS, MOST_NAMES] = [60, 14];
// A name that is shown counts as this much nearer, so that two do not take turns.
const LOYALTY = 0.7;
const REST_MILLISECONDS = 200;

interface Tag {
  element: HTMLElement;
  name: HTMLElement;
  width: number;
  /** It is -1 without room. */
  row: number;
}

/** The players' names over the picture, one for each vehicle. A few times a second they are kept apart. */
export class NameTags {
  readonly layer = element("div", { class: "labels name-tags", "aria-hidden": "true" });
  private readonly tags = new Map<string, Tag>();
  private readonly ruler = element("canvas").getContext("2d") as CanvasRenderingContext2D;
  private arrangedAt = 0;

  constructor(private readonly viewport: Viewport) {
    this.ruler.font = "600 12px system-ui, sans-serif";
  }

  update(sightings: Sighting[]): void {
    const bodies = new Map<string, Sighting[]>();
    for (const each of sightings)
      if (each.body) bodies.set(each.body, [...(bodies.get(each.body) ?? []), each]);
    if (performance.now() - this.arrangedAt > REST_MILLISECONDS) this.arrange(bodies);
    for (const [id, tag] of this.tags) {
      const point = bodies.get(id)?.[0]?.point;
      if (point) this.viewport.pin(tag.element, point);
      else this.remove(id);
    }
  }

  private arrange(bodies: Map<string, Sighting[]>): void {
    const { viewport, tags } = this;
    this.arrangedAt = performance.now();
    const seen = [...bodies]
      .flatMap(([id, riders]) => {
        const point = riders[0]?.point as Vector3;
        const [[x, y] = [-1, -1], distance] = [viewport.project(point), viewport.eye.distanceTo(point)];
        const isSeen =
          x >= 0 && y >= 0 && x <= viewport.width && y <= viewport.height && distance < OUT_OF_SIGHT;
        const rank = distance * ((tags.get(id)?.row ?? -1) < 0 ? 1 : LOYALTY);
        return isSeen ? [{ id, riders, x, y, distance, rank }] : [];
      })
      .sort((a, b) => a.rank - b.rank)
      .slice(0, MOST_TAGS);
    for (const id of tags.keys()) if (!seen.some((each) => each.id === id)) this.remove(id);
    const choices = seen.map(({ id, riders, x, y }) => {
      const half = this.write(id, riders).width / 2;
      const boxes = Array.from({ length: ROWS }, (_, row): Box => {
        const bottom = y - FOOT - row * ROW;
        return [x - half, bottom - ROW, x + half, bottom];
      });
      return boxes.filter(([, top]) => top >= 0);
    });
    const rows = findRoom(choices, viewport.covered);
    let names = 0;
    for (const [index, { id, distance }] of seen.entries()) {
      const [tag, row = -1] = [tags.get(id) as Tag, rows[index]];
      tag.row = row >= 0 && names++ < MOST_NAMES ? row : -1;
      const fading = MathUtils.clamp(Math.log(distance / NEAR) / Math.log(FAR / NEAR), 0, 1);
      tag.element.style.opacity = MathUtils.lerp(1, FAINTEST, fading).toFixed(2);
      // No dot or stem lies over a nearer name.
      tag.element.style.zIndex = `${tag.row < 0 ? 0 : MOST_TAGS - index}`;
      tag.element.style.setProperty("--lift", `${Math.max(tag.row, 0) * ROW}px`);
      tag.element.classList.toggle("crowded", tag.row < 0);
    }
  }

  private write(id: string, riders: Sighting[]): Tag {
    const [{ name: first, color }, ...others] = riders as [Sighting, ...Sighting[]];
    const text = others.length > 1 ? `${first} +${others.length}` : riders.map(({ name }) => name).join(", ");
    let tag = this.tags.get(id);
    if (!tag) {
      const name = element("b", { dir: "auto" });
      tag = {
        element: this.layer.appendChild(element("div", { class: "name-tag" }, name)),
        name,
        width: 0,
        row: -1,
      };
      this.tags.set(id, tag);
    }
    if (tag.name.textContent !== text) {
      setText(tag.name, text);
      tag.width = Math.min(this.ruler.measureText(text).width + PADDING, WIDEST);
      tag.element.style.setProperty("--player", color);
    }
    return tag;
  }

  private remove(id: string): void {
    this.tags.get(id)?.element.remove();
    this.tags.delete(id);
  }
}
