// What each key, stick and button does. The controls, the touch buttons and the help are made from this table.
import type { BodyType, Kind, Mode, Status } from "../service/types";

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
  Mode | "recover" | "view" | "door" | "missile" | "end" | "swap" | "help" | "pause" | "mute" | "search";
/** Whose keys apply. */
type Role = Kind | "orbit" | "passenger" | "helicopter" | "arcade";
type Pair = { more: string[]; less: string[] };

const [UP, DOWN] = [
  ["KeyW", "ArrowUp"],
  ["KeyS", "ArrowDown"],
];
const AHEAD: Pair = { more: [...UP, "StickUp"], less: [...DOWN, "StickDown"] };
const PEDALS: Pair = { more: [...UP, "PadRT"], less: [...DOWN, "PadLT"] };
const SIDEWAYS: Pair = {
  more: ["KeyD", "ArrowRight", "StickRight"],
  less: ["KeyA", "ArrowLeft", "StickLeft"],
};
const STRAFE: Pair = { more: ["KeyD", "StickRight"], less: ["KeyA", "StickLeft"] };
const SHIFT = ["ShiftLeft", "ShiftRight"];
const CONTROL = ["ControlLeft", "ControlRight"];
const WEAPONS = ["Guns", "Missile"];

function axis(control: string, pair: Pair, keys: string, action: string, ...touch: string[]): Binding {
  return { type: "axis", control, ...pair, help: [keys, action], touch };
}

function hold(control: string, codes: string[], keys: string, action: string, ...touch: string[]): Binding {
  return { type: "hold", control, keys: codes, help: [keys, action], touch };
}

function command(name: Command, codes: string[], keys: string, action: string, ...touch: string[]): Binding {
  return { type: "command", command: name, keys: codes, help: [keys, action], touch };
}

function toggle(control: string, shownBy: keyof Status, letter: string, pad: string, action: string) {
  const help: Binding["help"] = [letter, action];
  return { type: "switch" as const, control, shownBy, keys: [`Key${letter}`, pad], help, touch: [action] };
}

/** Ctrl is not shown, since with W it closes the tab. */
function lever(more: string, less: string, keys: string, action: string): Binding {
  const pair = { more: [more, ...SHIFT, "PadRT"], less: [less, ...CONTROL, "PadLT"] };
  return { type: "lever", control: "power", ...pair, help: [keys, action], touch: ["Power +", "Power −"] };
}

const view = (action: string) => command("view", ["KeyV", "PadY"], "V", action, "View");
const recover = (action: string) => command("recover", ["KeyR", "PadLeft"], "R", action, "Reset");

const LOOK: Binding = { type: "note", help: ["Drag", "Look around"], finger: "Drag", pad: "Right stick" };
const STEER = axis("steering", SIDEWAYS, "A D", "Steer");
const ENGINE = toggle("engine", "engine", "I", "PadX", "Engine");
const GET_OUT = command("door", ["KeyE", "PadB"], "E", "Get out", "Get out");
const BOAT = command("boat", ["KeyB", "PadRight"], "B", "Launch a boat");
const TO_ORBIT = command("orbit", ["PadBack"], "", "Orbit");
const IN_FLIGHT = [view("Cockpit or chase camera"), GET_OUT, recover("Start again"), LOOK, TO_ORBIT];
const ALWAYS = [
  command("pause", ["KeyP", "Pause", "PadStart"], "P", "Pause"),
  command("mute", ["KeyM"], "M", "Mute"),
  command("search", ["Slash"], "/", "Search"),
  command("help", ["KeyH"], "H", "Help"),
];

function stickAndLever(pedals: string, power: string): Binding[] {
  return [
    axis("pitch", { more: AHEAD.less, less: AHEAD.more }, "W S", "Nose down, up"),
    axis("roll", SIDEWAYS, "A D", "Bank"),
    lever("PageUp", "PageDown", "PgUp PgDn", power),
    axis("yaw", { more: ["KeyZ", "PadRB"], less: ["KeyQ", "PadLB"] }, "Q Z", pedals, "Right", "Left"),
    ENGINE,
  ];
}

/** The first three of each are the ones that a newcomer is shown. */
const BINDINGS: Record<Role, Binding[]> = {
  orbit: [
    { type: "note", help: ["Drag", "Move"], finger: "Drag" },
    { type: "note", help: ["Shift-drag", "Turn and tilt"], finger: "Two fingers", pad: "Right stick" },
    { type: "note", help: ["Click", "Start from there"], finger: "Tap" },
    { type: "note", help: ["Wheel", "Zoom"], finger: "Pinch" },
    axis("ahead", AHEAD, "W S", "Forward, back"),
    axis("right", SIDEWAYS, "A D", "Left, right"),
    axis("turn", { more: ["KeyE"], less: ["KeyQ"] }, "Q E", "Turn"),
    axis("tilt", { more: ["KeyR"], less: ["KeyF"] }, "R F", "Tilt"),
    axis(
      "zoom",
      { more: ["KeyX", "Equal", "NumpadAdd", "PadRT"], less: ["KeyZ", "Minus", "NumpadSubtract", "PadLT"] },
      "Z X",
      "Zoom out, in",
    ),
    command("walk", ["PadDown"], "", "Walk"),
    command("drive", ["PadLeft"], "", "Drive"),
    command("fly", ["PadUp"], "", "Fly"),
    BOAT,
  ],
  walker: [
    axis("forward", AHEAD, "W S", "Forward, back"),
    axis("right", STRAFE, "A D", "Left, right"),
    { type: "note", help: ["Click", "Look around"], finger: "Drag", pad: "Right stick" },
    axis("turn", { more: ["ArrowRight"], less: ["ArrowLeft"] }, "← →", "Turn"),
    hold("run", [...SHIFT, "PadA"], "Shift", "Run", "Run"),
    command("door", ["KeyE", "PadB"], "E", "Get in"),
    view("Own eyes, or from behind"),
    BOAT,
    recover("To the nearest road"),
    TO_ORBIT,
  ],
  passenger: [view("Seat or chase camera"), GET_OUT, LOOK, TO_ORBIT],
  car: [
    axis("throttle", PEDALS, "W S", "Accelerate, reverse", "Go", "Back"),
    STEER,
    hold("brake", ["Space", "PadA"], "Space", "Brake", "Brake"),
    view("Cockpit or chase camera"),
    GET_OUT,
    recover("Back to the nearest lane"),
    LOOK,
    TO_ORBIT,
  ],
  boat: [
    {
      type: "axis",
      control: "throttle",
      ...PEDALS,
      opposing: ["Space", "PadA"],
      releases: "anchor",
      help: ["W S", "Ahead, astern"],
      touch: ["Ahead", "Astern"],
    },
    STEER,
    { type: "note", help: ["Space", "Take the way off"], pad: "A" },
    {
      type: "switch",
      control: "anchor",
      shownBy: "anchored",
      keys: [...SHIFT, "PadX"],
      help: ["Shift", "Drop or weigh the anchor"],
      touch: ["Anchor"],
    },
    view("Helm or chase camera"),
    GET_OUT,
    recover("Back to open water"),
    LOOK,
    TO_ORBIT,
  ],
  aircraft: [
    ...stickAndLever("Rudder", "Power"),
    { ...toggle("gear", "gearDown", "G", "PadUp", "Gear"), onlyAirborne: true },
    toggle("flaps", "flaps", "F", "PadDown", "Flaps"),
    hold("brake", ["Space", "PadA"], "Space", "Wheel brakes", "Brake"),
    ...IN_FLIGHT,
  ],
  arcade: [
    axis("pitch", { more: ["KeyS", "StickDown"], less: ["KeyW", "StickUp"] }, "W S", "Nose down, up"),
    axis("roll", STRAFE, "A D", "Roll"),
    hold("guns", ["Space", "Mouse0", "PadA"], "Space Click", "Guns", "Guns"),
    command("missile", ["KeyX", "Mouse2", "PadB"], "X Right-click", "Missile", "Missile"),
    lever("ArrowUp", "ArrowDown", "↑ ↓", "Throttle"),
    axis(
      "yaw",
      { more: ["KeyE", "ArrowRight", "PadRB"], less: ["KeyQ", "ArrowLeft", "PadLB"] },
      "Q E",
      "Rudder",
      "Right",
      "Left",
    ),
    hold("brake", ["KeyB", "PadDown"], "B", "Brake", "Brake"),
    ENGINE,
    command("swap", ["KeyC", "PadRight"], "C", "Swap the feeds"),
    view("Cockpit or chase feed"),
    recover("Start again"),
    command("end", ["Escape", "PadBack"], "Esc", "End the flight", "End"),
  ],
  helicopter: [...stickAndLever("Turn", "Collective"), ...IN_FLIGHT],
};

export function bindingsOf(status: Status, type: BodyType | undefined): Binding[] {
  const own = BINDINGS[roleOf(status, type)].filter(
    ({ help }) => status.weapons || !WEAPONS.includes(help[1]),
  );
  return [...own, ...ALWAYS];
}

export function codesOf(binding: Binding): string[] {
  if ("more" in binding)
    return [...binding.more, ...binding.less, ...(("opposing" in binding && binding.opposing) || [])];
  return "keys" in binding ? binding.keys : [];
}

function roleOf({ kind, steers }: Status, type: BodyType | undefined): Role {
  if (kind && !steers) return "passenger";
  if (type?.arcade) return "arcade";
  return type?.spec.solver === "helicopter" ? "helicopter" : (kind ?? "orbit");
}
