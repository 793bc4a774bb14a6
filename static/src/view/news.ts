import { earthPoint } from "../ellipsoid";
import type { Position, Status } from "../service/types";

// In metres: a start that is farther than this from where it was asked for is worth a word.
const FAR = 150;
const WAY_BACK = { car: "Drive", boat: "Boat" };
const SOUGHT = { walker: "dry ground", car: "road", boat: "open water" };

/** What a change of mode has done that the picture does not show. */
export function newsOf(before: Status, after: Status, asked: Position): string {
  const { kind, label } = before;
  const isFar = earthPoint(asked).distanceTo(earthPoint(after)) > FAR;
  const news = [];
  if (kind === "aircraft" && after.kind !== kind && !before.grounded)
    news.push(`The flight of the ${label} has ended.`);
  if ((kind === "car" || kind === "boat") && !after.kind)
    news.push(`The ${label} waits here. ${WAY_BACK[kind]} takes you back to it.`);
  if (kind === "boat" && after.kind === "walker") news.push(`The ${label} lies at anchor where you left it.`);
  if (isFar && after.kind && after.kind !== "aircraft")
    news.push(`You have been taken to the nearest ${SOUGHT[after.kind]}.`);
  return news.join(" ");
}
