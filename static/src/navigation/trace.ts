import type { MapOverlay } from "../map/minimap";
import type { Position } from "../service/types";
import { mapPoint } from "../tiles/address";
import type { Course } from "./course";

export const GOAL_COLOUR = "#e8374a";
// In the map's pixels: the line's casing and core, the goal's dot, and how near the rim that may come.
const [CASING, CORE, DOT, RIM] = [14, 8, 8, 14];

/** What is left of a course, on the minimap. A goal beyond the map lies on its rim. */
export class Trace implements MapOverlay {
  private static count = 0;
  along = 0;
  private readonly number = ++Trace.count;
  private readonly corners: [number, number][];

  constructor(
    readonly course: Course | undefined,
    private readonly goal: Position,
  ) {
    this.corners = course?.corners.map(mapPoint) ?? [];
  }

  /** The map is drawn again anyway as the player moves along. */
  get version(): string {
    return String(this.number);
  }

  draw(pen: CanvasRenderingContext2D, world: number, [left, top]: [number, number]): void {
    const [{ course, along }, size] = [this, pen.canvas.width];
    const pixelOf = ([across, down]: [number, number]): [number, number] => [
      across * world - left,
      down * world - top,
    ];
    if (course) {
      const line = new Path2D();
      let [x, y] = pixelOf(mapPoint(course.locationAt(along)));
      line.moveTo(x, y);
      for (const corner of this.corners.slice(course.pieceAt(along) + 1)) {
        const [nextX, nextY] = pixelOf(corner);
        const isOff =
          Math.max(x, nextX) < 0 ||
          Math.max(y, nextY) < 0 ||
          Math.min(x, nextX) > size ||
          Math.min(y, nextY) > size;
        line[isOff ? "moveTo" : "lineTo"](nextX, nextY);
        [x, y] = [nextX, nextY];
      }
      for (const [lineWidth, strokeStyle] of [
        [CASING, "#0a2a5c"],
        [CORE, "#38a1ff"],
      ])
        Object.assign(pen, { lineWidth, strokeStyle, lineJoin: "round", lineCap: "round" }).stroke(line);
    }
    const [east, south] = pixelOf(mapPoint(this.goal)).map((pixels) => pixels - size / 2) as [number, number];
    const share = Math.min((size / 2 - RIM) / Math.max(Math.abs(east), Math.abs(south)), 1);
    pen.beginPath();
    pen.arc(size / 2 + share * east, size / 2 + share * south, DOT, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: GOAL_COLOUR, strokeStyle: "#fff", lineWidth: 3.5 }).fill();
    pen.stroke();
  }
}
