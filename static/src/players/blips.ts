import { MathUtils } from "three";
import type { Location } from "../core/ellipsoid";
import type { MapOverlay } from "../map/minimap";
import type { Box, Viewport } from "../map/viewport";
import { mapPoint } from "../tiles/address";
import { findRoom, withinRim } from "./crowding";
import type { Sighting } from "./whereabouts";

// In the pixels of the map's canvas: a dot's radius, and how far inside the edge the rim is.
const [RADIUS, RIM] = [7, 15];
// Likewise, for a large map and for a phone's, which is shown smaller.
const [LETTERS, PHONE_LETTERS] = [20, 29];
const [LONGEST_NAME, MOST_NAMES] = [10, 8];
const INK = "#0e1620";

/** The other players on the minimap. One who is beyond it is an arrow at its rim, and one in orbit a ring. */
export class Blips implements MapOverlay {
  private sightings: (Sighting & { location: Location })[] = [];

  constructor(private readonly viewport: Viewport) {}

  /** To about a metre. */
  get version(): string {
    return this.sightings
      .map(
        ({ name, body, location: at }) =>
          `${name} ${body} ${at.latitude.toFixed(5)} ${at.longitude.toFixed(5)}`,
      )
      .join();
  }

  show(sightings: Sighting[]): void {
    this.sightings = sightings.filter((each): each is Sighting & { location: Location } =>
      Boolean(each.location),
    );
  }

  draw(pen: CanvasRenderingContext2D, world: number, [left, top]: [number, number]): void {
    const half = pen.canvas.width / 2;
    const blips = this.sightings
      .map((each) => {
        const [across, down] = mapPoint(each.location);
        // The short way round the Earth.
        const east = MathUtils.euclideanModulo(across * world - left - half + world / 2, world) - world / 2;
        const [x, y, isBeyond] = withinRim(east, down * world - top - half, half - RIM);
        return { ...each, x, y, isBeyond };
      })
      .sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y));
    pen.save();
    Object.assign(pen, { lineJoin: "round", textBaseline: "middle", strokeStyle: INK, lineWidth: 3 });
    for (const { x, y, isBeyond, body, color } of blips) {
      pen.setTransform(1, 0, 0, 1, half + x, half + y);
      pen.rotate(Math.atan2(y, x));
      const path = new Path2D(isBeyond ? "M11 0 -7 9 -7 -9Z" : "");
      if (!isBeyond) path.arc(0, 0, RADIUS, 0, 2 * Math.PI);
      if (!(isBeyond || body)) path.arc(0, 0, RADIUS / 2.5, 0, 2 * Math.PI);
      pen.fillStyle = color;
      pen.stroke(path);
      pen.fill(path, "evenodd");
    }
    pen.setTransform(1, 0, 0, 1, half, half);
    this.drawNames(pen, blips, half);
    pen.restore();
  }

  private drawNames(
    pen: CanvasRenderingContext2D,
    blips: (Sighting & { x: number; y: number })[],
    half: number,
  ): void {
    const { width, height } = this.viewport;
    const size = width < 700 || height < 420 ? PHONE_LETTERS : LETTERS;
    Object.assign(pen, { font: `600 ${size}px system-ui, sans-serif`, lineWidth: 5, fillStyle: "#fff" });
    const names = blips.map(({ name }) => shortened(name));
    const choices = blips.map(({ x, y }, index) => {
      const [across, gap] = [pen.measureText(names[index] as string).width, RADIUS + 7];
      const middle = MathUtils.clamp(x - across / 2, 4 - half, half - 4 - across);
      const corners = [
        [x + gap, y - size / 2],
        [x - gap - across, y - size / 2],
        [middle, y - gap - size],
        [middle, y + gap],
      ] as const;
      const boxes = corners.map(([a, b]): Box => [a, b, a + across, b + size]);
      return boxes.filter((box) => box.every((edge) => Math.abs(edge) < half));
    });
    // The player's own arrow, the N, the scale, and the dots.
    const taken: Box[] = [
      [-14, -14, 14, 14],
      [-size / 2, -half, size / 2, 1.5 * size - half],
      [-half, half - 2.2 * size, 0, half],
      ...blips.map(({ x, y }): Box => [x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS]),
    ];
    const placed = findRoom(choices, taken).flatMap((choice, index) => {
      const box = choices[index]?.[choice];
      return box ? [[names[index] as string, box[0], box[1] + size / 2] as const] : [];
    });
    for (const words of placed.slice(0, MOST_NAMES)) {
      pen.strokeText(...words);
      pen.fillText(...words);
    }
  }
}

function shortened(name: string): string {
  const letters = [...name];
  return letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : name;
}
