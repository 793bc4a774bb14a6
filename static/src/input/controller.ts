import { MathUtils } from "three";
import { type Binding, type Command, codesOf } from "../kinds/bindings";
import type { Controls, Status } from "../service/types";

// A tap moves a lever by a small step, fine enough to hover by. After a pause, a held key takes quick ones.
const LEVER_STEPS = [0.01, 0.02] as const;
const LEVER_MILLISECONDS = [150, 40] as const;

// Throttle for each m/s.
const OPPOSING_GAIN = 4;
// The share of its travel by which a stick or trigger has to move to take over. One that drifts moves less.
const TAKE_OVER = 0.15;

export interface ControlListener {
  status(): Status;
  onControls(controls: Controls): void;
  onCommand(command: Command): void;
}

/** Turns keys, sticks and buttons into controls as they move, so that a slow frame does not delay them. */
export class Controller {
  /** How often a touch has ended a time of hands off. */
  takeOvers = 0;
  /** How far each is pressed, from 0 to 1. */
  private readonly held = new Map<string, number>();
  private bindings: Binding[] = [];
  /** Where the levers and switches stand. */
  private settings: Controls = {};
  private leverTimer = 0;
  /** While hands are off: the least that each has been pressed since, and whether any has moved unsent. */
  private handsOff: { rests: Map<string, number>; hasMoved: boolean } | undefined;

  constructor(private readonly listener: ControlListener) {}

  /** Take over a vehicle as it stands, with what is pressed now. */
  adopt(bindings: Binding[]): void {
    [this.bindings, this.handsOff] = [bindings, undefined];
    this.readSettings();
    if (this.listener.status().autopilot) this.letGo();
    if (this.held.size) this.sendHeld();
  }

  /** Send nothing until a control is pressed anew, since any change would switch an autopilot off. */
  letGo(): void {
    clearTimeout(this.leverTimer);
    this.handsOff ??= { rests: new Map(this.held), hasMoved: false };
  }

  /** The same, but what is pressed comes up first, since an autopilot may take a while to plan. */
  handOver(): void {
    const pressed = Object.entries(this.heldControls()).filter(([, value]) => value);
    this.send(Object.fromEntries(pressed.map(([control, value]) => [control, value === true ? false : 0])));
    this.letGo();
  }

  /** No autopilot steers. Hands that have been still stay off, as a program may have taken over. */
  resume(): void {
    if (this.handsOff && (this.handsOff.hasMoved || [...this.held.keys()].some((code) => this.steers(code))))
      this.takeOver();
  }

  /** Levers and switches go on from where the autopilot has them, and the rest are as the hands have them. */
  takeOver(): void {
    this.handsOff = undefined;
    this.readSettings();
    this.sendHeld();
  }

  isBound(code: string): boolean {
    return Boolean(this.bindingOf(code));
  }

  isHeld(code: string): boolean {
    return this.held.has(code);
  }

  set(code: string, depth: number): void {
    const before = this.held.get(code) ?? 0;
    if (depth === before) return;
    if (depth) this.held.set(code, depth);
    else this.held.delete(code);
    const wasOff = Boolean(this.handsOff) && this.steers(code);
    if (wasOff && !this.grips(code, depth)) return;
    const binding = this.bindingOf(code);
    if (
      binding?.type === "axis" &&
      binding.releases &&
      this.settings[binding.releases] &&
      this.direction(binding)
    )
      this.put(binding.releases, false);
    if (binding?.type === "axis" || binding?.type === "hold") this.sendHeld([binding]);
    else if (before && !wasOff) return;
    else if (binding?.type === "command") this.listener.onCommand(binding.command);
    else if (binding?.type === "switch") this.flip(binding);
    else if (binding?.type === "lever") this.moveLever(binding, 0);
  }

  releaseAll(): void {
    for (const code of this.held.keys()) this.set(code, 0);
  }

  /** The controls that last only while something is pressed. */
  heldControls(bindings = this.bindings): Controls {
    const controls: Controls = {};
    for (const binding of bindings) {
      if (binding.type === "axis") controls[binding.control] = this.axis(binding);
      if (binding.type === "hold") controls[binding.control] = this.depth(binding.keys) > 0;
    }
    return controls;
  }

  /** Call with each new status: a key that opposes the motion has to ease off as that does. */
  follow(): void {
    if (!this.held.size) return;
    this.sendHeld(this.bindings.filter((each) => each.type === "axis" && this.depth(each.opposing ?? [])));
  }

  sendHeld(bindings = this.bindings): void {
    this.send(this.heldControls(bindings));
  }

  dispose(): void {
    clearTimeout(this.leverTimer);
  }

  private send(controls: Controls): void {
    if (!this.handsOff && Object.keys(controls).length) this.listener.onControls(controls);
  }

  private readSettings(): void {
    const status = this.listener.status();
    this.settings = {};
    for (const binding of this.bindings) {
      if (binding.type === "lever") this.settings[binding.control] = status[binding.control] ?? 0;
      if (binding.type === "switch") this.settings[binding.control] = Boolean(status[binding.shownBy]);
    }
  }

  /** Takes over if a move is meant: not a release, and more than noise. */
  private grips(code: string, depth: number): boolean {
    const handsOff = this.handsOff as NonNullable<Controller["handsOff"]>;
    const rest = Math.min(handsOff.rests.get(code) ?? 0, depth);
    handsOff.rests.set(code, rest);
    handsOff.hasMoved = true;
    if (depth - rest < TAKE_OVER) return false;
    this.takeOvers++;
    this.takeOver();
    return true;
  }

  private steers(code: string): boolean {
    return "control" in (this.bindingOf(code) ?? {});
  }

  private bindingOf(code: string): Binding | undefined {
    return this.bindings.find((binding) => codesOf(binding).includes(code));
  }

  private flip({ control, onlyAirborne }: Binding & { type: "switch" }): void {
    if (!(onlyAirborne && this.listener.status().grounded)) this.put(control, !this.settings[control]);
  }

  private moveLever(binding: Binding & { type: "lever" }, stage: 0 | 1): void {
    clearTimeout(this.leverTimer);
    if (!this.depth(codesOf(binding)) || !this.bindings.includes(binding)) return;
    const step = this.direction(binding) * LEVER_STEPS[stage];
    this.put(binding.control, MathUtils.clamp(Number(this.settings[binding.control]) + step, 0, 1));
    this.leverTimer = setTimeout(() => this.moveLever(binding, 1), LEVER_MILLISECONDS[stage]);
  }

  private put(control: string, value: number | boolean): void {
    this.settings[control] = value;
    this.send({ [control]: value });
  }

  private axis(binding: Binding & { type: "axis" }): number {
    if (!this.depth(binding.opposing ?? [])) return this.direction(binding);
    return MathUtils.clamp(-OPPOSING_GAIN * (this.listener.status().headway ?? 0), -1, 1);
  }

  private direction({ more, less }: { more: string[]; less: string[] }): number {
    return this.depth(more) - this.depth(less);
  }

  private depth(codes: string[]): number {
    return codes.reduce((deepest, code) => Math.max(deepest, this.held.get(code) ?? 0), 0);
  }
}

/** A stick's travel as the depths of its four codes. */
export function setStick(controller: Controller, right: number, down: number): void {
  const depths = { StickRight: right, StickLeft: -right, StickDown: down, StickUp: -down };
  for (const [code, depth] of Object.entries(depths)) controller.set(code, Math.max(depth, 0));
}

/** Nothing near the middle, where a stick never quite rests, then fine, then full. In steps, to send less. */
export function response(travel: number): number {
  const [deadZone, steps] = [0.12, 100];
  const beyond = MathUtils.clamp((Math.abs(travel) - deadZone) / (1 - deadZone), 0, 1);
  return (Math.sign(travel) * Math.round(steps * beyond ** 1.5)) / steps || 0;
}
