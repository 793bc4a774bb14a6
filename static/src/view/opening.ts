// Opening a view on the service, or going on with one, and what becomes of it afterwards.
import type { MountOptions } from "../api/view";
import type { Service } from "../service/service";
import type { Post, ViewInfo } from "../service/types";

export async function openView(service: Service, options: MountOptions): Promise<ViewInfo> {
  const {
    camera: { latitude, longitude, heading } = {},
    clamp,
    water,
    wind,
    traffic,
    world,
    resume,
  } = options;
  const kept = resume && (await service.find<ViewInfo>(`api/views/${encodeURIComponent(resume)}`));
  if (kept && (world === undefined || world === kept.world)) return kept;
  const name = world === undefined ? undefined : options.name;
  const request = { latitude, longitude, heading, clamp, water, wind, traffic, world, name };
  return service.send("POST", "api/views", request satisfies Omit<Post<"/api/views">, "water" | "traffic">);
}

/** `service` has to outlive the view. A world's maker never leaves it unasked, since nobody could take over. */
export async function closeView(
  service: Service,
  { id, world, isMaker }: ViewInfo,
  keep: boolean,
): Promise<void> {
  // The end of its stream makes a shared world's player away, unless another page has the same view.
  if (world && (keep || isMaker)) return;
  if (keep) await service.send("PATCH", `api/views/${id}`, { away: true }, true);
  else await service.fetch(`api/views/${id}`, { method: "DELETE", keepalive: true });
}
