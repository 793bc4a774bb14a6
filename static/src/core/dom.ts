/** Strings become text nodes, so nothing from a map or a user is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Hides the element while it has no text. An unchanged text is not read out again by screen readers. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
  setHidden(target, !text);
}

/** Even an unchanged attribute, once written, has the browser restyle the element. */
export function setHidden(target: HTMLElement, isHidden: boolean): void {
  if (target.hidden !== isHidden) target.hidden = isHidden;
}

/** Hidden at first. `name` is its class for the styles. */
export function dialog(name: string, title: string, ...children: Node[]): HTMLElement {
  const attributes = { class: `dialog ${name} panel`, "aria-label": title, hidden: "" };
  return element("section", attributes, element("h2", {}, title), ...children);
}

export function button(
  attributes: Record<string, string>,
  onClick: () => void,
  ...children: (Node | string)[]
): HTMLButtonElement {
  return Object.assign(element("button", { type: "button", ...attributes }, ...children), {
    onclick: onClick,
  });
}

/** Disables some controls and says why, or with no reason enables them. */
export function lock(controls: Iterable<HTMLElement>, reason: string): void {
  for (const control of controls) {
    control.toggleAttribute("disabled", Boolean(reason));
    control.title = reason || (control.ariaLabel ?? "");
  }
}
