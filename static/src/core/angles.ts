const TURN = 2 * Math.PI;

/** From 0 up to a full turn. The service takes a heading of several turns for a mistake of degrees. */
export function wrapHeading(heading: number): number {
  return heading >= 0 && heading < TURN ? heading : ((heading % TURN) + TURN) % TURN;
}

/** The same turn, from -π to π. */
export function shortWay(angle: number): number {
  return wrapHeading(angle + Math.PI) - Math.PI;
}
