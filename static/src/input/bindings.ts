// What each key does. The controls and the help are both made from this table.
import type { BodyType, Kind, Status } from "../service/types";

/** Keys go by position (`KeyboardEvent.code`), and mouse buttons by number, as `Mouse0`. */
export type KeyBinding = { help: [keys: string, action: string] } & (
  | { type: "axis"; control: string; more: string[]; less: string[]; opposing?: string[] }
  | { type: "lever"; control: "power"; more: string[]; less: string[] }
  | { type: "hold"; control: string; keys: string[] }
  | { type: "switch"; control: string; keys: string[]; shownBy: keyof Status; onlyAirborne?: true }
  | { type: "command"; command: Command; keys: string[] }
  | { type: "note" }
);
export type Command = "recover" | "help" | "view" | "door" | "boat" | "missile" | "end" | "swap";
/** Whose keys apply. */
type Role = Kind | "orbit" | "passenger" | "helicopter" | "arcade";

const [UP, DOWN] = [
  ["KeyW", "ArrowUp"],
  ["KeyS", "ArrowDown"],
];
const SIDEWAYS = { more: ["KeyD", "ArrowRight"], less: ["KeyA", "ArrowLeft"] };
const SHIFT = ["ShiftLeft", "ShiftRight"];
const WEAPON_KEYS = ["Guns", "Missile"];
const CONTROL = ["ControlLeft", "ControlRight"];
const HELP: KeyBinding = { type: "command", command: "help", keys: ["KeyH"], help: ["H", "Hide this help"] };
const LOOK: KeyBinding = { type: "note", help: ["Drag", "Look around"] };
const STEER: KeyBinding = { type: "axis", control: "steering", ...SIDEWAYS, help: ["A D", "Steer"] };

const BOAT: KeyBinding = { type: "command", command: "boat", keys: ["KeyB"], help: ["B", "Launch a boat"] };
const ENGINE: KeyBinding = {
  type: "switch",
  control: "engine",
  keys: ["KeyI"],
  shownBy: "engine",
  help: ["I", "Engine"],
};
const GET_OUT: KeyBinding = { type: "command", command: "door", keys: ["KeyE"], help: ["E", "Get out"] };

function view(action: string): KeyBinding {
  return { type: "command", command: "view", keys: ["KeyV"], help: ["V", action] };
}

export function bindingsOf({ kind, steers, weapons }: Status, type: BodyType | undefined): KeyBinding[] {
  if (kind && !steers) return BINDINGS.passenger;
  if (type?.arcade)
    return BINDINGS.arcade.filter((binding) => weapons || !WEAPON_KEYS.includes(binding.help[1]));
  return BINDINGS[type?.spec.solver === "helicopter" ? "helicopter" : (kind ?? "orbit")];
}

function stickAndLever(pedals: string, lever: string): KeyBinding[] {
  return [
    ENGINE,
    {
      type: "lever",
      control: "power",
      more: ["PageUp", ...SHIFT],
      less: ["PageDown", ...CONTROL],
      // Ctrl is not shown, since with W it closes the tab.
      help: ["PgUp PgDn", lever],
    },
    { type: "axis", control: "pitch", more: DOWN, less: UP, help: ["W S", "Nose down, up"] },
    { type: "axis", control: "roll", ...SIDEWAYS, help: ["A D", "Bank"] },
    { type: "axis", control: "yaw", more: ["KeyZ"], less: ["KeyQ"], help: ["Q Z", pedals] },
  ];
}

function recover(action: string): KeyBinding {
  return { type: "command", command: "recover", keys: ["KeyR"], help: ["R", action] };
}

const IN_FLIGHT = [view("Cockpit or chase camera"), GET_OUT, recover("Start again"), LOOK, HELP];

export const BINDINGS: Record<Role, KeyBinding[]> = {
  orbit: [
    { type: "note", help: ["Drag", "Move"] },
    { type: "note", help: ["Shift-drag", "Turn and tilt"] },
    { type: "note", help: ["Wheel", "Zoom"] },
    { type: "axis", control: "ahead", more: UP, less: DOWN, help: ["W S", "Forward, back"] },
    { type: "axis", control: "right", ...SIDEWAYS, help: ["A D", "Left, right"] },
    { type: "axis", control: "turn", more: ["KeyE"], less: ["KeyQ"], help: ["Q E", "Turn"] },
    BOAT,
    HELP,
  ],
  walker: [
    { type: "note", help: ["Click", "Look with the mouse"] },
    { type: "axis", control: "forward", more: UP, less: DOWN, help: ["W S", "Forward, back"] },
    { type: "axis", control: "right", more: ["KeyD"], less: ["KeyA"], help: ["A D", "Left, right"] },
    { type: "axis", control: "turn", more: ["ArrowRight"], less: ["ArrowLeft"], help: ["← →", "Turn"] },
    { type: "hold", control: "run", keys: SHIFT, help: ["Shift", "Run"] },
    { type: "command", command: "door", keys: ["KeyE"], help: ["E", "Get in"] },
    view("Own eyes, or from behind"),
    BOAT,
    recover("To the nearest road"),
    HELP,
  ],
  passenger: [view("Seat or chase camera"), GET_OUT, LOOK, HELP],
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
    view("Cockpit or chase camera"),
    GET_OUT,
    recover("Back to the nearest lane"),
    LOOK,
    HELP,
  ],
  boat: [
    {
      type: "axis",
      control: "throttle",
      more: UP,
      less: DOWN,
      opposing: ["Space"],
      help: ["W S", "Ahead, astern"],
    },
    { type: "note", help: ["Space", "Take the way off"] },
    STEER,
    { type: "hold", control: "anchor", keys: SHIFT, help: ["Shift", "Hold to anchor"] },
    view("Helm or chase camera"),
    GET_OUT,
    recover("Back to open water"),
    LOOK,
    HELP,
  ],
  aircraft: [
    ...stickAndLever("Rudder", "Power"),
    {
      type: "switch",
      control: "gear",
      keys: ["KeyG"],
      shownBy: "gearDown",
      onlyAirborne: true,
      help: ["G", "Gear"],
    },
    { type: "switch", control: "flaps", keys: ["KeyF"], shownBy: "flaps", help: ["F", "Flaps"] },
    { type: "hold", control: "brake", keys: ["Space"], help: ["Space", "Wheel brakes"] },
    ...IN_FLIGHT,
  ],
  arcade: [
    { type: "axis", control: "pitch", more: ["KeyS"], less: ["KeyW"], help: ["W S", "Nose down, up"] },
    { type: "axis", control: "roll", more: ["KeyD"], less: ["KeyA"], help: ["A D", "Roll"] },
    {
      type: "axis",
      control: "yaw",
      more: ["KeyE", "ArrowRight"],
      less: ["KeyQ", "ArrowLeft"],
      help: ["Q E", "Rudder"],
    },
    {
      type: "lever",
      control: "power",
      more: ["ArrowUp", ...SHIFT],
      less: ["ArrowDown", ...CONTROL],
      help: ["↑ ↓", "Throttle"],
    },
    { type: "hold", control: "guns", keys: ["Space", "Mouse0"], help: ["Space Click", "Guns"] },
    { type: "command", command: "missile", keys: ["KeyX", "Mouse2"], help: ["X Right-click", "Missile"] },
    { type: "hold", control: "brake", keys: ["KeyB"], help: ["B", "Brake"] },
    ENGINE,
    { type: "command", command: "swap", keys: ["KeyC"], help: ["C", "Swap the feeds"] },
    view("Cockpit or chase feed"),
    recover("Start again"),
    { type: "command", command: "end", keys: ["Escape"], help: ["Esc", "End the flight"] },
    HELP,
  ],
  helicopter: [...stickAndLever("Turn", "Collective"), ...IN_FLIGHT],
};
