import type { ViewEvents } from "../api/view";
import { checkChoice } from "../core/checks";

type Listeners = { [Type in keyof ViewEvents]: Set<(event: ViewEvents[Type]) => void> };

/** A view's events, for its own panels as for its host. */
export class Events {
  private readonly listeners: Listeners = {
    mode: new Set(),
    camera: new Set(),
    status: new Set(),
    message: new Set(),
    connection: new Set(),
    pause: new Set(),
    tape: new Set(),
    settings: new Set(),
    conditions: new Set(),
    traffic: new Set(),
    airfield: new Set(),
    click: new Set(),
    marker: new Set(),
    directions: new Set(),
    autopilot: new Set(),
    world: new Set(),
    left: new Set(),
    race: new Set(),
  };

  on<Type extends keyof ViewEvents>(type: Type, listener: (event: ViewEvents[Type]) => void): () => void {
    checkChoice("type", type, Object.keys(this.listeners));
    if (typeof listener !== "function") throw new Error("listener: should be a function");
    this.listeners[type].add(listener);
    return () => void this.listeners[type].delete(listener);
  }

  /** A listener that throws is reported, and stops nothing. */
  emit<Type extends keyof ViewEvents>(type: Type, event: ViewEvents[Type]): void {
    for (const listener of [...this.listeners[type]]) {
      try {
        listener(event);
      } catch (error) {
        reportError(error);
      }
    }
  }

  dispose(): void {
    for (const listeners of Object.values(this.listeners)) listeners.clear();
  }
}
