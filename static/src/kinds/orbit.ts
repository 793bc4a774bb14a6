import { AHEAD, AUTOPILOT, axis, type Binding, BOAT, command, SIDEWAYS } from "./bindings";
import { terrainWarning } from "./gauges";
import type { Kind } from "./kind";

const BINDINGS: Binding[] = [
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
  AUTOPILOT,
];

/** What a player without a body has. */
export const orbit: Kind = {
  mode: "orbit",
  medium: "land",
  bindings: () => BINDINGS,
  readings: () => [],
  warning: terrainWarning,
};
