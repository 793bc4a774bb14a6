// What the page says in place of the picture.
import { element } from "../core/dom";

export const notice = document.querySelector("#notice") as HTMLElement;

/** The end of the way, with links to other ways by their words. */
export function showEnd(text: string, links: Record<string, string>): void {
  const anchors = Object.entries(links).map(([words, href]) => element("a", { href }, words));
  Object.assign(notice, { className: "", role: "alert" });
  notice.replaceChildren(element("p", {}, text), ...anchors);
  document.body.append(notice);
}

/** Resolves to the name that is entered. */
export function askName(title: string, text: string, name: string, problem = ""): Promise<string> {
  const field = element("input", { value: name, maxlength: "40", required: "", autocomplete: "nickname" });
  const form = element("form", {}, element("label", {}, "Your name", field), element("button", {}, "Join"));
  const complaints = problem ? [element("p", { role: "alert" }, problem)] : [];
  notice.className = "";
  notice.replaceChildren(element("h1", {}, title), element("p", {}, text), ...complaints, form);
  field.focus();
  field.select();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      notice.replaceChildren("Joining…");
      resolve(field.value.trim());
    };
  });
}
