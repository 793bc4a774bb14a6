import { button, element } from "../core/dom";

// As the service has it.
const LONGEST_NAME = 40;
const ASKING_MILLISECONDS = 5000;

/** Runs an act, shows its refusal, and never rejects. */
export type Attempt = (act: () => Promise<unknown>) => Promise<void>;

/** It is busy until its act is over. */
export function actButton(label: string, act: () => Promise<void>): HTMLButtonElement {
  const press = async () => {
    if (own.ariaBusy) return;
    own.ariaBusy = "true";
    await act();
    own.removeAttribute("aria-busy");
  };
  const own = button({}, press, label);
  return own;
}

/** For what cannot be undone: the first press only asks. */
export function graveButton(label: string, question: string, act: () => Promise<void>): HTMLButtonElement {
  let timer = 0;
  const show = (isAsking: boolean) => {
    clearTimeout(timer);
    own.textContent = isAsking ? question : label;
    own.classList.toggle("asking", isAsking);
    if (isAsking) timer = setTimeout(() => show(false), ASKING_MILLISECONDS);
  };
  const own = actButton(label, async () => {
    const isSure = own.classList.contains("asking");
    show(!isSure);
    if (isSure) await act();
  });
  return own;
}

export function nameForm(name: string, label: string, act: (name: string) => Promise<void>): HTMLFormElement {
  const about = { "aria-label": "Your name", placeholder: "Your name", autocomplete: "nickname" };
  const field = element("input", { ...about, value: name, maxlength: `${LONGEST_NAME}`, required: "" });
  const form = element("form", { class: "line" }, field, element("button", {}, label));
  form.onsubmit = (event) => {
    event.preventDefault();
    act(field.value.trim());
  };
  return form;
}

/** A browser has no `navigator.clipboard` for a page that a classroom opens over plain HTTP. */
export async function copy(field: HTMLInputElement): Promise<boolean> {
  field.focus();
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    return document.execCommand("copy");
  }
}
