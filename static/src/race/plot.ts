import type { MapOverlay } from "../map/minimap";
import type { Position } from "../service/types";
import { mapPoint } from "../tiles/address";

export const RACE_COLOUR = "#ff9e0d";
// In the map's pixels: the line's casing and core, a gate's dot, the next one's, and how near the rim that comes.
const [CASING, CORE, DOT, NEXT_DOT, RIM] = [10, 5, 4, 9, 14];

/** A course and its gates on the minimap. The next gate lies on the rim when it is beyond that. */
export class Plot implements MapOverlay {
  private static count = 0;
  next: number | undefined;
  private readonly number = ++Plot.count;
  private readonly line: [number, number][];
  private readonly gates: [number, number][];

  constructor(line: Position[], gates: Position[]) {
    [this.line, this.gates] = [line.map(mapPoint), gates.map(mapPoint)];
  }

  get version(): string {
    return `${this.number} ${this.next}`;
  }

  draw(pen: CanvasRenderingContext2D, world: number, [left, top]: [number, number]): void {
    const [middle, path] = [pen.canvas.width / 2, new Path2D()];
    for (const [across, down] of this.line) path.lineTo(across * world - left, down * world - top);
    for (const [lineWidth, strokeStyle] of [
      [CASING, "#4a2a00"],
      [CORE, RACE_COLOUR],
    ])
      Object.assign(pen, { lineWidth, strokeStyle, lineJoin: "round", lineCap: "round" }).stroke(path);
    for (const [i, [across, down]] of this.gates.entries()) {
      const [east, south, isNext] = [
        across * world - left - middle,
        down * world - top - middle,
        i === this.next,
      ];
      const share = isNext ? Math.min((middle - RIM) / Math.max(Math.abs(east), Math.abs(south)), 1) : 1;
      pen.beginPath();
      pen.arc(middle + share * east, middle + share * south, isNext ? NEXT_DOT : DOT, 0, 2 * Math.PI);
      const [fillStyle, strokeStyle] = isNext ? [RACE_COLOUR, "#fff"] : ["#fff", "#4a2a00"];
      Object.assign(pen, { fillStyle, strokeStyle, lineWidth: isNext ? 3.5 : 2 }).fill();
      pen.stroke();
    }
  }
}
