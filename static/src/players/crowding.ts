import type { Box } from "../map/viewport";

/**
 * Finds room for labels, the first of which matter most. Each has the boxes that it could take, the best first.
 * Returns for each the number of the box that it gets, or -1 if all of them meet another's or are `taken`.
 */
export function findRoom(choices: Box[][], taken: Box[]): number[] {
  const placed = [...taken];
  return choices.map((boxes) => {
    const found = boxes.findIndex((box) => !placed.some((other) => overlap(box, other)));
    if (found >= 0) placed.push(boxes[found] as Box);
    return found;
  });
}

/** A point from the middle of a square, or where the way to it leaves one that reaches `half` each way. */
export function withinRim(x: number, y: number, half: number): [x: number, y: number, isBeyond: boolean] {
  const reach = Math.max(Math.abs(x), Math.abs(y)) / half;
  return reach > 1 ? [x / reach, y / reach, true] : [x, y, false];
}

function overlap(a: Box, b: Box): boolean {
  return a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
}
