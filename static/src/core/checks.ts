// What a host passes is checked here when the service never sees it.

export function checkNumber(name: string, value: unknown, least: number, most: number): void {
  if (typeof value === "number" && value >= least && value <= most) return;
  throw new Error(`${name}: should be a number from ${least} to ${most}, not ${shown(value)}`);
}

export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (choices.includes(value)) return;
  throw new Error(
    `${name}: should be ${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}, not ${shown(value)}`,
  );
}

/** Without the fields that are undefined, so that they hide no default. */
export function given<Fields extends object>(fields: Fields): Partial<Fields> {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== undefined),
  ) as Partial<Fields>;
}

function shown(value: unknown): string {
  return typeof value === "string" ? `'${value}'` : String(value);
}
