// What the browser remembers. It may refuse its storage, and what is in it may be another version's.

export function recall(name: string): unknown {
  try {
    return JSON.parse(localStorage.getItem(`earth-view ${name}`) ?? "");
  } catch {
    return undefined;
  }
}

/** Undefined forgets it. */
export function remember(name: string, value: unknown): void {
  try {
    if (value === undefined) localStorage.removeItem(`earth-view ${name}`);
    else localStorage.setItem(`earth-view ${name}`, JSON.stringify(value));
  } catch {}
}
