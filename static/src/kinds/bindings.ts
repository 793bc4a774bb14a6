// What a key, stick or button can do. The controls, the touch buttons and the help are made from a kind's list.
import type { Mode, Status } from "../service/types";

/**
 * Keys go by position (`KeyboardEvent.code`), mouse buttons by number, as `Mouse0`, and a gamepad's as `PadA`.
 * `StickUp` and its like are a gamepad's left stick, or the one on a touch screen.
 * `touch` has the label of a button for the screen, or those for more and for less.
 */
export type Binding = { help: [keys: string, action: string]; touch?: string[] } & (
  | { type: "axis"; control: string; more: string[]; less: string[]; opposing?: string[]; releases?: string }
  | { type: "lever"; control: "power"; more: string[]; less: string[] }
  | { type: "hold"; control: string; keys: string[] }
  | { type: "switch"; control: string; keys: string[]; shownBy: keyof Status; onlyAirborne?: true }
  | { type: "command"; command: Command; keys: string[] }
  | { type: "note"; finger?: string; pad?: string }
);
export type Command =
  | Mode
  | "recover"
  | "view"
  | "door"
  | "missile"
  | "end"
  | "swap"
  | "autopilot"
  | "help"
  | "pause"
  | "mute"
  | "search";
export type Device = "keys" | "touch" | "pad";
type Pair = { more: string[]; less: string[] };

const [UP, DOWN] = [
  ["KeyW", "ArrowUp"],
  ["KeyS", "ArrowDown"],
];
export const AHEAD: Pair = { more: [...UP, "StickUp"], less: [...DOWN, "StickDown"] };
export const PEDALS: Pair = { more: [...UP, "PadRT"], less: [...DOWN, "PadLT"] };
export const SIDEWAYS: Pair = {
  more: ["KeyD", "ArrowRight", "StickRight"],
  less: ["KeyA", "ArrowLeft", "StickLeft"],
};
export const STRAFE: Pair = { more: ["KeyD", "StickRight"], less: ["KeyA", "StickLeft"] };
export const SHIFT = ["ShiftLeft", "ShiftRight"];
const CONTROL = ["ControlLeft", "ControlRight"];

export function axis(control: string, pair: Pair, keys: string, action: string, ...touch: string[]): Binding {
  return { type: "axis", control, ...pair, help: [keys, action], touch };
}

export function hold(
  control: string,
  codes: string[],
  keys: string,
  action: string,
  ...touch: string[]
): Binding {
  return { type: "hold", control, keys: codes, help: [keys, action], touch };
}

export function command(
  name: Command,
  codes: string[],
  keys: string,
  action: string,
  ...touch: string[]
): Binding {
  return { type: "command", command: name, keys: codes, help: [keys, action], touch };
}

export function toggle(control: string, shownBy: keyof Status, letter: string, pad: string, action: string) {
  const help: Binding["help"] = [letter, action];
  return { type: "switch" as const, control, shownBy, keys: [`Key${letter}`, pad], help, touch: [action] };
}

/** Ctrl is not shown, since with W it closes the tab. */
export function lever(more: string, less: string, keys: string, action: string): Binding {
  const pair = { more: [more, ...SHIFT, "PadRT"], less: [less, ...CONTROL, "PadLT"] };
  return { type: "lever", control: "power", ...pair, help: [keys, action], touch: ["Power +", "Power −"] };
}

export const view = (action: string) => command("view", ["KeyV", "PadY"], "V", action, "View");
export const recover = (action: string) => command("recover", ["KeyR", "PadLeft"], "R", action, "Reset");

const LOOK: Binding = { type: "note", help: ["Drag", "Look around"], finger: "Drag", pad: "Right stick" };
export const STEER = axis("steering", SIDEWAYS, "A D", "Steer");
const GET_OUT = command("door", ["KeyE", "PadB"], "E", "Get out", "Get out");
export const BOAT = command("boat", ["KeyB", "PadRight"], "B", "Launch a boat");
export const AUTOPILOT = command("autopilot", ["KeyT", "PadRS"], "T", "Autopilot on, off");
export const TO_ORBIT = command("orbit", ["PadBack"], "", "Orbit");
export const PASSENGER = [view("Seat or chase camera"), GET_OUT, LOOK, TO_ORBIT];
/** They are left out of a vehicle that has none. */
export const WEAPONS = [
  hold("guns", ["Space", "Mouse0", "PadA"], "Space Click", "Guns", "Guns"),
  command("missile", ["KeyX", "Mouse2", "PadB"], "X Right-click", "Missile", "Missile"),
];
export const ALWAYS = [
  command("pause", ["KeyP", "Pause", "PadStart"], "P", "Pause"),
  command("mute", ["KeyM"], "M", "Mute"),
  command("search", ["Slash"], "/", "Search"),
  command("help", ["KeyH"], "H", "Help"),
];

/** What ends the list of a vehicle. `seat` names the camera inside it, and `reset` what R does. */
export function inVehicle(seat: string, reset: string): Binding[] {
  return [view(`${seat} or chase camera`), GET_OUT, recover(reset), AUTOPILOT, LOOK, TO_ORBIT];
}

export function codesOf(binding: Binding): string[] {
  if ("more" in binding)
    return [...binding.more, ...binding.less, ...(("opposing" in binding && binding.opposing) || [])];
  return "keys" in binding ? binding.keys : [];
}
