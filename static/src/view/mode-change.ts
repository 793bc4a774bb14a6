import { earthPoint } from "../core/ellipsoid";
import type { Position, Status } from "../service/types";

// In metres: a start that is farther than this from where it was asked for is worth a word.
const FAR = 150;
const WAY_BACK = { car: "Drive", boat: "Boat" };
const SOUGHT = { walker: "dry ground", car: "road", boat: "open water" };

/** What a change of mode has done that the picture does not show. */
export function describeModeChange(before: Status, after: Status, asked: Position): string {
  const { kind, label } = before;
  const isFar = earthPoint(asked).distanceTo(earthPoint(after)) > FAR;
  const info = [];
  if (kind === "aircraft" && after.kind !== kind && !before.grounded)
    info.push(`The flight of the ${label} has ended.`);
  if ((kind === "car" || kind === "boat") && !after.kind)
    info.push(`The ${label} waits here. ${WAY_BACK[kind]} takes you back to it.`);
  if (kind === "boat" && after.kind === "walker") info.push(`The ${label} lies at anchor where you left it.`);
  if (isFar && after.kind && after.kind !== "aircraft")
    info.push(`You have been taken to the nearest ${SOUGHT[after.kind]}.`);
  return info.join(" ");
}
