import { earthPoint } from "../core/ellipsoid";
import { kindOf } from "../kinds/registry";
import type { Position, Status } from "../service/types";

// In metres: a start that is farther than this from where it was asked for is worth a word.
const FAR = 150;

/** What a change of mode has done that the picture does not show. */
export function describeModeChange(before: Status, after: Status, asked: Position): string {
  const { mode, startsOn } = kindOf(after);
  const isFar = earthPoint(asked).distanceTo(earthPoint(after)) > FAR;
  const moved = isFar && startsOn && `You have been taken to the nearest ${startsOn}.`;
  return [kindOf(before).onLeaving?.(before, mode), moved].filter(Boolean).join(" ");
}
