// Which view a tab goes on with. A view's id is all that it takes to steer it, so it is never in the address.
// The tab's history has its own, which a reload or Back finds and an edited address does not. The browser's
// storage has those of each shared world, for a later visit by the link.
import type { Service } from "../service/service";
import type { ViewInfo } from "../service/types";
import { recall, remember } from "./storage";

/** The first view that still exists and that no other tab is using. `hasLost` says that one is gone. */
export async function findSeat(
  service: Service,
  world: string | undefined,
): Promise<{ resume?: string; hasLost: boolean }> {
  let hasLost = false;
  for (const id of new Set([history.state?.view, ...(world === undefined ? [] : seatsIn(world))])) {
    if (typeof id !== "string") continue;
    // The address can stand in for a private view that cannot be had, but not for a place in a world.
    const view = await service
      .find<ViewInfo>(`api/views/${encodeURIComponent(id)}`)
      .catch((error) => (world === undefined ? undefined : Promise.reject(error)));
    // A tab that has crashed leaves its mark behind, but its player is then away.
    if (view && (view.world ?? undefined) === world && (view.away || !recall(`held ${id}`)))
      return { resume: id, hasLost };
    if (!view) forgetSeat(id, world);
    hasLost ||= !view;
  }
  return { hasLost };
}

/** Marks a view as this tab's for as long as the page is shown. */
export function holdSeat(id: string): void {
  history.replaceState({ ...history.state, view: id }, "");
  remember(`held ${id}`, true);
  let isOurs = true;
  addEventListener("pagehide", () => isOurs && remember(`held ${id}`, undefined));
  // Another tab may have taken it while this one lay in the back/forward cache.
  addEventListener("pageshow", ({ persisted }) => {
    if (!(persisted && recall(`held ${id}`))) return remember(`held ${id}`, true);
    isOurs = false;
    location.reload();
  });
}

export function keepSeat(id: string, world: string): void {
  remember(`seats ${world}`, [...new Set([...seatsIn(world), id])]);
}

export function forgetSeat(id: string, world: string | undefined): void {
  remember(`held ${id}`, undefined);
  if (history.state?.view === id) history.replaceState(null, "");
  if (world === undefined) return;
  const rest = seatsIn(world).filter((each) => each !== id);
  remember(`seats ${world}`, rest.length ? rest : undefined);
}

function seatsIn(world: string): unknown[] {
  const seats = recall(`seats ${world}`);
  return Array.isArray(seats) ? seats : [];
}
