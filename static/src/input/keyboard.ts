import { MathUtils } from "three";
import type { BodyType, Controls, Status } from "../service/types";
import { BINDINGS, bindingsOf, type Command, type KeyBinding } from "./bindings";

// A tap moves a lever by a small step, fine enough to hover by. After a pause, a held key takes quick ones.
const LEVER_STEPS = [0.01, 0.02] as const;
const LEVER_MILLISECONDS = [150, 40] as const;

// Throttle for each m/s.
const OPPOSING_GAIN = 4;

export interface KeyListener {
  status(): Status;
  onControls(controls: Controls): void;
  onCommand(command: Command): void;
}

/** Turns keys into controls as they are pressed, so that a slow frame does not delay them. */
export class Keyboard {
  private readonly held = new Set<string>();
  private readonly abort = new AbortController();
  private bindings = BINDINGS.orbit;
  /** Where the levers and switches stand. */
  private settings: Controls = {};
  private leverTimer = 0;

  constructor(
    private readonly target: HTMLElement,
    private readonly listener: KeyListener,
  ) {
    const { signal } = this.abort;
    target.addEventListener("keydown", (event) => this.press(event.code, event), { signal });
    target.addEventListener("keyup", (event) => this.release([event.code]), { signal });
    // Not pointer events, which tell nothing of a second button.
    target.addEventListener("mousedown", (event) => this.press(`Mouse${event.button}`, event), { signal });
    addEventListener("mouseup", (event) => this.release([`Mouse${event.button}`]), { signal });
    target.addEventListener("blur", () => this.release([...this.held]), { signal });
  }

  /** Take over a vehicle as it stands, with the keys that are down now. */
  adopt(status: Status, type: BodyType | undefined): void {
    this.bindings = bindingsOf(status, type);
    this.settings = {};
    for (const binding of this.bindings) {
      if (binding.type === "lever") this.settings[binding.control] = status[binding.control] ?? 0;
      if (binding.type === "switch") this.settings[binding.control] = Boolean(status[binding.shownBy]);
    }
    if (this.held.size) this.sendHeld();
  }

  /** The controls that last only while their keys are down. */
  heldControls(bindings = this.bindings): Controls {
    const controls: Controls = {};
    for (const binding of bindings) {
      if (binding.type === "axis") controls[binding.control] = this.axis(binding);
      if (binding.type === "hold") controls[binding.control] = this.isDown(binding.keys);
    }
    return controls;
  }

  /** Call with each new status: a key that opposes the motion has to ease off as that does. */
  follow(): void {
    this.sendHeld(
      this.bindings.filter((binding) => binding.type === "axis" && this.isDown(binding.opposing ?? [])),
    );
  }

  sendHeld(bindings = this.bindings): void {
    const controls = this.heldControls(bindings);
    if (Object.keys(controls).length) this.listener.onControls(controls);
  }

  dispose(): void {
    this.abort.abort();
    clearTimeout(this.leverTimer);
  }

  private press(code: string, event: KeyboardEvent | MouseEvent): void {
    const binding = this.bindings.find((candidate) => keysOf(candidate).includes(code));
    const isShortcut = event.metaKey || event.altKey || (event.ctrlKey && !("power" in this.settings));
    if (!binding || isShortcut) return;
    event.preventDefault();
    this.target.focus({ preventScroll: true });
    if ("repeat" in event && event.repeat && this.held.has(code)) return;
    this.held.add(code);
    if (binding.type === "command") this.listener.onCommand(binding.command);
    else if (binding.type === "switch") this.flip(binding);
    else if (binding.type === "lever") this.moveLever(binding, 0);
    else this.sendHeld([binding]);
  }

  private release(codes: string[]): void {
    const released = codes.filter((code) => this.held.delete(code));
    this.sendHeld(this.bindings.filter((binding) => keysOf(binding).some((code) => released.includes(code))));
  }

  private flip({ control, onlyAirborne }: KeyBinding & { type: "switch" }): void {
    if (!(onlyAirborne && this.listener.status().grounded)) this.set(control, !this.settings[control]);
  }

  private moveLever(binding: KeyBinding & { type: "lever" }, stage: 0 | 1): void {
    clearTimeout(this.leverTimer);
    const direction = this.direction(binding);
    if (!direction || !this.bindings.includes(binding)) return;
    this.set(
      binding.control,
      MathUtils.clamp(Number(this.settings[binding.control]) + direction * LEVER_STEPS[stage], 0, 1),
    );
    this.leverTimer = setTimeout(() => this.moveLever(binding, 1), LEVER_MILLISECONDS[stage]);
  }

  private set(control: string, value: number | boolean): void {
    this.settings[control] = value;
    this.listener.onControls({ [control]: value });
  }

  private axis(binding: KeyBinding & { type: "axis" }): number {
    if (!this.isDown(binding.opposing ?? [])) return this.direction(binding);
    return MathUtils.clamp(-OPPOSING_GAIN * (this.listener.status().headway ?? 0), -1, 1);
  }

  private direction({ more, less }: { more: string[]; less: string[] }): number {
    return Number(this.isDown(more)) - Number(this.isDown(less));
  }

  private isDown(codes: string[]): boolean {
    return codes.some((code) => this.held.has(code));
  }
}

function keysOf(binding: KeyBinding): string[] {
  if (binding.type === "axis") return [...binding.more, ...binding.less, ...(binding.opposing ?? [])];
  if ("more" in binding) return [...binding.more, ...binding.less];
  return "keys" in binding ? binding.keys : [];
}
