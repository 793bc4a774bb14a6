// What each key does. The controls and the help are both made from this table.
import type { Kind, Status } from "../service/types";

/** Keys go by position (`KeyboardEvent.code`). */
export type KeyBinding = { help: [keys: string, action: string] } & (
  | { type: "axis"; control: string; more: string[]; less: string[] }
  | { type: "lever"; control: "power"; more: string[]; less: string[] }
  | { type: "hold"; control: string; keys: string[] }
  | { type: "switch"; control: string; keys: string[]; shownBy: keyof Status }
  | { type: "command"; command: Command; keys: string[] }
  | { type: "pointer" }
);
export type Command = "recover" | "help";

const [UP, DOWN] = [
  ["KeyW", "ArrowUp"],
  ["KeyS", "ArrowDown"],
];
const SIDEWAYS = { more: ["KeyD", "ArrowRight"], less: ["KeyA", "ArrowLeft"] };
const SHIFT = ["ShiftLeft", "ShiftRight"];
const HELP: KeyBinding = { type: "command", command: "help", keys: ["KeyH"], help: ["H", "Hide this help"] };
const LOOK: KeyBinding = { type: "pointer", help: ["Drag", "Look around"] };
const STEER: KeyBinding = { type: "axis", control: "steering", ...SIDEWAYS, help: ["A D", "Steer"] };

function recover(action: string): KeyBinding {
  return { type: "command", command: "recover", keys: ["KeyR"], help: ["R", action] };
}

export const BINDINGS: Record<Kind | "orbit", KeyBinding[]> = {
  orbit: [
    { type: "pointer", help: ["Drag", "Move"] },
    { type: "pointer", help: ["Right-drag", "Turn and tilt"] },
    { type: "pointer", help: ["Wheel", "Zoom"] },
    { type: "axis", control: "ahead", more: UP, less: DOWN, help: ["W S", "Forward, back"] },
    { type: "axis", control: "right", ...SIDEWAYS, help: ["A D", "Left, right"] },
    { type: "axis", control: "turn", more: ["KeyE"], less: ["KeyQ"], help: ["Q E", "Turn"] },
    HELP,
  ],
  car: [
    {
      type: "axis",
      control: "throttle",
      more: UP,
      less: DOWN,
      help: ["W S", "Accelerate, brake and reverse"],
    },
    STEER,
    { type: "hold", control: "brake", keys: ["Space"], help: ["Space", "Brake"] },
    recover("Back to the nearest lane"),
    LOOK,
    HELP,
  ],
  boat: [
    { type: "axis", control: "throttle", more: UP, less: DOWN, help: ["W S", "Ahead, astern"] },
    STEER,
    { type: "hold", control: "anchor", keys: SHIFT, help: ["Shift", "Hold to anchor"] },
    recover("Back to open water"),
    LOOK,
    HELP,
  ],
  aircraft: [
    { type: "axis", control: "pitch", more: DOWN, less: UP, help: ["W S", "Nose down, up"] },
    { type: "axis", control: "roll", ...SIDEWAYS, help: ["A D", "Bank"] },
    { type: "axis", control: "yaw", more: ["KeyZ"], less: ["KeyQ"], help: ["Q Z", "Rudder"] },
    {
      type: "lever",
      control: "power",
      more: ["PageUp", ...SHIFT],
      less: ["PageDown", "ControlLeft", "ControlRight"],
      // Ctrl is not shown, since with W it closes the tab.
      help: ["PgUp PgDn", "Power"],
    },
    { type: "switch", control: "gear", keys: ["KeyG"], shownBy: "gearDown", help: ["G", "Gear"] },
    { type: "switch", control: "flaps", keys: ["KeyF"], shownBy: "flaps", help: ["F", "Flaps"] },
    { type: "switch", control: "engine", keys: ["KeyI"], shownBy: "engine", help: ["I", "Engine"] },
    { type: "hold", control: "brake", keys: ["Space"], help: ["Space", "Wheel brakes"] },
    recover("Start again from here"),
    LOOK,
    HELP,
  ],
};
