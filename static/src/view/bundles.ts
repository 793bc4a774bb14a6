import type { ViewContext } from "./context";

const failures = new Map<string, number>();

/** Fetches a script that is bundled apart, as `static/NAME.js`. `purpose` names it if that fails. */
export async function importBundle<Module>(
  { service, lifetime }: ViewContext,
  name: string,
  purpose: string,
): Promise<Module> {
  const tries = failures.get(name) ?? 0;
  // A browser remembers that a module has failed, so another try needs another address.
  const url = service.url(`static/${name}.js${tries ? `?try=${tries}` : ""}`);
  const module = await import(url.href).catch((cause) => {
    failures.set(name, tries + 1);
    throw new Error(`the script for ${purpose} could not be loaded from ${url.host}`, { cause });
  });
  if (lifetime.signal.aborted) throw new Error("this view has been disposed of");
  return module;
}
