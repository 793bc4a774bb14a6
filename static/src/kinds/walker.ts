import {
  AHEAD,
  axis,
  type Binding,
  BOAT,
  command,
  hold,
  recover,
  SHIFT,
  STRAFE,
  TO_ORBIT,
  view,
} from "./bindings";
import { basicReadings, terrainWarning } from "./gauges";
import type { Kind } from "./kind";

const BINDINGS: Binding[] = [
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
];

export const walker: Kind = {
  mode: "walk",
  medium: "land",
  bindings: () => BINDINGS,
  readings: (gauges) => basicReadings(gauges).slice(1),
  warning: terrainWarning,
  mapSpan: 500,
  restart: ({ altitude }) => ({ altitude }),
  startsOn: "dry ground",
};
