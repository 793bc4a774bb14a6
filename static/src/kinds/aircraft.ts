import { formatRounded } from "../core/units";
import type { BodyType, Status } from "../service/types";
import {
  AHEAD,
  AUTOPILOT,
  axis,
  type Binding,
  command,
  hold,
  inVehicle,
  lever,
  recover,
  SIDEWAYS,
  STRAFE,
  toggle,
  view,
  WEAPONS,
} from "./bindings";
import type { Engine, EngineInputs } from "./engines";
import { compass, type Gauges, isPiloted, type Reading, reading } from "./gauges";
import type { Kind } from "./kind";

// In metres. Under the first height every foot counts. Under the second, at full size, it restarts higher.
const [LOW_FLIGHT, SAFE_HEIGHT] = [30, 60];
// An airplane is pulled off the ground at this many times its stalling speed.
const ROTATION = 1.1;

const ENGINE = toggle("engine", "engine", "I", "PadX", "Engine");
const IN_FLIGHT = inVehicle("Cockpit", "Start again");
const HELICOPTER = [...stickAndLever("Turn", "Collective"), ...IN_FLIGHT];
const AIRPLANE: Binding[] = [
  ...stickAndLever("Rudder", "Power"),
  { ...toggle("gear", "gearDown", "G", "PadUp", "Gear"), onlyAirborne: true },
  toggle("flaps", "flaps", "F", "PadDown", "Flaps"),
  hold("brake", ["Space", "PadA"], "Space", "Wheel brakes", "Brake"),
  ...IN_FLIGHT,
];
const ARCADE = [
  axis("pitch", { more: ["KeyS", "StickDown"], less: ["KeyW", "StickUp"] }, "W S", "Nose down, up"),
  axis("roll", STRAFE, "A D", "Roll"),
  ...WEAPONS,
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
  AUTOPILOT,
  command("end", ["Escape", "PadBack"], "Esc", "End the flight", "End"),
];

export const aircraft: Kind = {
  mode: "fly",
  medium: "air",
  bindings: (type) => (type?.arcade ? ARCADE : isHelicopter(type) ? HELICOPTER : AIRPLANE),
  readings: (gauges) => (gauges.type?.arcade ? arcadeReadings(gauges) : readings(gauges)),
  warning,
  mapSpan: 9000,
  pitchShare: 0.7,
  engines,
  restart({ altitude, altitudeAGL, grounded, crashed, scale = 1 }) {
    if (grounded && !crashed && scale === 1) return { altitude, airborne: false };
    const isClear = (altitudeAGL ?? 0) > SAFE_HEIGHT * Math.min(scale, 1);
    return { altitude: isClear ? altitude : undefined, scale: scale === 1 ? undefined : scale };
  },
  onLeaving: ({ label, grounded }, next) =>
    next !== "fly" && !grounded && `The flight of the ${label} has ended.`,
};

function isHelicopter(type: BodyType | undefined): boolean {
  return type?.spec.solver === "helicopter";
}

function stickAndLever(pedals: string, power: string): Binding[] {
  return [
    axis("pitch", { more: AHEAD.less, less: AHEAD.more }, "W S", "Nose down, up"),
    axis("roll", SIDEWAYS, "A D", "Bank"),
    lever("PageUp", "PageDown", "PgUp PgDn", power),
    axis("yaw", { more: ["KeyZ", "PadRB"], less: ["KeyQ", "PadLB"] }, "Q Z", pedals, "Right", "Left"),
    ENGINE,
  ];
}

function readings({ status, type, scales }: Gauges): Reading[] {
  const { altitudeAGL, power = 0 } = status;
  const engines = Object.entries(status.engines ?? {});
  const wings: Reading[] = [
    ["Gear", status.gearDown ? "Down" : "Up"],
    ["Flaps", status.flaps ? "Down" : "Up"],
  ];
  return [
    reading("Airspeed", scales.speed, status.airspeed),
    reading("Altitude", scales.height, status.altitude),
    reading("Above ground", scales.height, altitudeAGL, (altitudeAGL ?? 0) < LOW_FLIGHT ? 1 : undefined),
    reading("Climb", scales.climb, status.verticalSpeed),
    compass(status),
    [isHelicopter(type) ? "Collective" : "Power", formatRounded(power * 100), "%"],
    ...engines.map(([id, { failed, running, rpm }]): Reading => {
      const label = engines.length > 1 ? `Engine ${id}` : "Engine";
      return running ? [label, formatRounded(rpm * 100), "% rpm"] : [label, failed ? "Failed" : "Off"];
    }),
    ...(isHelicopter(type) ? [] : wings),
  ];
}

function arcadeReadings({
  status: { airspeed, altitudeAGL, power = 0, weapons },
  scales,
}: Gauges): Reading[] {
  const arms = weapons ? { Rounds: weapons.rounds, Missiles: weapons.missiles, Score: weapons.score } : {};
  return [
    reading("Airspeed", scales.speed, airspeed),
    reading("Above ground", scales.height, altitudeAGL, 1),
    ["Power", formatRounded(power * 100), "%"],
    ...Object.entries(arms).map(([label, count]): Reading => [label, `${count}`]),
  ];
}

function warning({ status, type, scales, presses }: Gauges): string {
  const advice = (text: string) => (status.steers ? ` ${text}` : "");
  if (status.crashed) return `Crashed: ${status.impact}.${advice(`Press ${presses.reset} to fly again.`)}`;
  if (status.waitingForTerrain) return "Waiting for terrain";
  if (type?.arcade && status.grounded) return status.phase?.toUpperCase() ?? "";
  if (status.stalled) return `Stall.${advice("Lower the nose.")}`;
  if (status.turningBack) return "Edge of the map. Turning back.";
  if (status.nearEdge) return "Edge of the map ahead";
  if (!(status.steers && status.grounded) || isPiloted(status)) return "";
  if (status.rpm === 0) return `Press ${presses.engine} to start the engine, or ${presses.door} to get out.`;
  const rotation = (status.power ?? 0) > 0.5 && rotationSpeed(status, type);
  if (!rotation) return "";
  if ((status.airspeed ?? 0) >= rotation) return `Pull up now. ${presses.pull}.`;
  return `Take off at ${formatRounded(rotation * scales.speed.factor, 5)} ${scales.speed.unit}`;
}

/** In m/s, from the most that the wing lifts in the standard atmosphere. NaN for a helicopter. */
function rotationSpeed({ altitude, flaps }: Status, type: BodyType | undefined): number {
  const { mass = 0, wingArea = Number.NaN, liftSlope = 0, stallAngle = 0, flapLift = 0 } = type?.spec ?? {};
  const density = 1.225 * (1 - 2.25577e-5 * altitude) ** 4.25588;
  const lift = liftSlope * stallAngle + (flaps ? flapLift : 0);
  return ROTATION * Math.sqrt((2 * 9.81 * mass) / (density * wingArea * lift));
}

function engines({ parts }: EngineInputs): Engine[] {
  if (!parts.rpm) return [];
  return Object.keys(parts)
    .filter((name) => name.endsWith(".rpm"))
    .map((name) => {
      const read = (field: string) => parts[name.replace(/rpm$/, field)];
      const isFiring = read("running") !== 0;
      return { rpm: read("rpm") ?? 0, load: isFiring ? (read("power") ?? parts.power ?? 0) : 0, isFiring };
    });
}
