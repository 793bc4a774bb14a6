// The way into a shared world by its link, and out of it.
import type { EarthView, ModeOptions, MountOptions } from "../api/view";
import type { Service } from "../service/service";
import type { Member, Mode, WorldInfo } from "../service/types";
import { addressOf } from "./bookmark";
import { askName, showEnd } from "./notice";
import { forgetSeat, keepSeat } from "./seats";
import { recall, remember } from "./storage";

const NO_WORLD = "This link leads to no world. It has been deleted or has expired, or the link is not whole.";
const CLOSED = "The maker of this world has closed it to newcomers.";
const LOST_SEAT =
  "Your place in this world is gone, as it is when its maker sends you away. You can join anew.";

export function rememberedName(): string {
  const name = recall("name");
  return typeof name === "string" ? name : "";
}

/** Asks for a name, unless the address has one, and again for as long as the service refuses it. */
export async function join(
  service: Service,
  id: string,
  { name: given, hasLost }: { name: string | null; hasLost: boolean },
  mount: (options: Pick<MountOptions, "name">) => Promise<EarthView>,
): Promise<EarthView> {
  const world = /^[\w~-][\w.~-]*$/.test(id) && (await service.find<WorldInfo>(`api/worlds/${id}`));
  if (!world) throw new Error(NO_WORLD);
  if (!world.isOpen) throw new Error(CLOSED);
  const maker = world.players.find(({ isMaker }) => isMaker);
  const ask = (name: string, problem?: string) =>
    askName(
      maker ? `Join ${maker.name}'s world` : "Join this world",
      hasLost ? LOST_SEAT : whoIsHere(world.players),
      name,
      problem,
    );
  let name = given || (await ask(rememberedName()));
  for (;;) {
    try {
      const view = await mount({ name });
      remember("name", name);
      return view;
    } catch (error) {
      const [field, ...cause] = (error as Error).message.split(": ");
      if (field !== "name") throw error;
      name = await ask(name, `Your name ${cause.join(": ")}.`);
    }
  }
}

/** Beside the maker, or else beside someone who is present. Alone, a newcomer starts as the address says. */
export async function meet(view: EarthView, start: [Mode, ModeOptions] | undefined): Promise<void> {
  const { players = [], player } = view.world.current() ?? {};
  const others = players.filter((each) => each.player !== player);
  const [leader] = others.sort((a, b) => +a.away - +b.away || +b.isMaker - +a.isMaker);
  if (leader) await view.world.goTo(leader.player, start && { mode: start[0], ...start[1] });
  else if (start) await view.setMode(...start);
}

/** Remembers the view's seat and name once its world is shared, and offers a way on when it is out of that. */
export function keepMembership(view: EarthView): void {
  const ownName = () => {
    const world = view.world.current();
    return world?.players.find(({ player }) => player === world.player)?.name;
  };
  let name = ownName();
  const note = () => {
    const world = view.world.current();
    if (world) keepSeat(view.id, world.id);
    if (ownName() && ownName() !== name) remember("name", ownName());
    name = ownName();
  };
  note();
  view.on("world", note);
  view.on("left", ({ reason, text }) => {
    const [world, alone] = [view.world.current()?.id, addressOf(view)];
    view.dispose();
    forgetSeat(view.id, world);
    const again: Record<string, string> = reason === "left" ? { "Join it again": location.search } : {};
    showEnd(text, { "Go on alone from here": alone, ...again });
  });
}

function whoIsHere(players: Member[]): string {
  const names = players.filter(({ away }) => !away).map(({ name }) => name);
  const listed = names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} others`] : names;
  return `${new Intl.ListFormat("en-GB").format(listed) || "Nobody"} ${names.length > 1 ? "are" : "is"} here now.`;
}
