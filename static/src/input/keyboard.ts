import type { Controller } from "./controller";

/** The keys and mouse buttons of a canvas that has the focus. All are released when it loses that. */
export function listenToKeys(
  canvas: HTMLElement,
  controller: Controller,
  signal: AbortSignal,
  onUse: () => void,
): void {
  const releaseAll = () => controller.releaseAll();
  const press = (code: string, event: KeyboardEvent | MouseEvent) => {
    // macOS reports no key's release while Command is down.
    if (event.metaKey) controller.releaseAll();
    const isShortcut = event.metaKey || event.altKey || (event.ctrlKey && !controller.isBound("ControlLeft"));
    if (isShortcut || !controller.isBound(code)) return;
    event.preventDefault();
    canvas.focus({ preventScroll: true });
    if (event instanceof KeyboardEvent) onUse();
    // A release that was missed must not swallow the next press.
    if (!("repeat" in event && event.repeat) && controller.isHeld(code)) controller.set(code, 0);
    controller.set(code, 1);
  };
  canvas.addEventListener("keydown", (event) => press(event.code, event), { signal });
  canvas.addEventListener("keyup", (event) => controller.set(event.code, 0), { signal });
  // Not pointer events, which tell nothing of a second button.
  canvas.addEventListener("mousedown", (event) => press(`Mouse${event.button}`, event), { signal });
  addEventListener("mouseup", (event) => controller.set(`Mouse${event.button}`, 0), { signal });
  canvas.addEventListener("blur", releaseAll, { signal });
  addEventListener("blur", releaseAll, { signal });
  document.addEventListener("visibilitychange", releaseAll, { signal });
}
