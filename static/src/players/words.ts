import type { ViewEvents } from "../api/view";
import type { Member } from "../service/types";

export const ENDINGS: Record<ViewEvents["left"]["reason"], string> = {
  left: "You have left this world.",
  removed: "You are no longer in this world: its maker has sent you away.",
  deleted: "This world is gone: its maker has deleted it, or it has expired.",
};

/** Who has come and gone, or nothing. `followed` is the player whom the camera was on. */
export function newsOf(before: Member[], after: Member[], followed: string | null): string {
  const absent = (players: Member[], from: Member[]) =>
    players.filter(({ player }) => !from.some((each) => each.player === player));
  const say = (players: Member[], one: string, many: string) =>
    players.length > 1 ? `${players.length} players ${many}.` : players[0] && `${players[0].name} ${one}.`;
  const wasHere = before.some(({ player, away }) => player === followed && !away);
  const news = [
    say(absent(after, before), "has joined", "have joined"),
    say(absent(before, after), "has left", "have left"),
    say(
      after.filter(({ player, away }) => wasHere && player === followed && away),
      "is away",
      "",
    ),
  ];
  return news.filter(Boolean).join(" ");
}

/** What stands between a link and those who are to open it. */
export function obstacleOf(link: string, needsToken: boolean): string {
  const isLocal = /^(127(\.\d+){3}|\[::1\]|0\.0\.0\.0|(.+\.)?localhost)$/.test(new URL(link).hostname);
  const obstacles = [
    isLocal &&
      "This link works only on this computer. For others, start earth-view with --host 0.0.0.0 and --token or " +
        "--public, and put this computer's address on the network in the link.",
    needsToken &&
      "This service has a token, which the link leaves out. Newcomers need &token=THE_TOKEN at its end, and can " +
        "then use the whole service.",
  ];
  return obstacles.filter(Boolean).join(" ");
}

export function keptText(seconds: number): string {
  const [count, unit] = seconds < 2 * 86_400 ? [seconds / 3600, "hour"] : [seconds / 86_400, "day"];
  const time = new Intl.NumberFormat("en", { style: "unit", unit, unitDisplay: "long" }).format(
    Math.floor(count),
  );
  return `This world is kept for ${time} after the last visit. The link brings each browser back to its own place.`;
}
