import assert from "node:assert/strict";
import { test } from "node:test";
import { heightText, roundLength, scalesOf, signScale } from "../src/core/units";
import { codesOf } from "../src/kinds/bindings";
import { bindingsOf, kindOf, learnKind, restartOf } from "../src/kinds/registry";
import { describeModeChange } from "../src/view/mode-change";
import { FOOT, KNOT, MPH, statusOf } from "./support";

const PRESSES = { reset: "R", engine: "I", door: "E", anchor: "Shift", pull: "Hold S" };
const [HELICOPTER, ARCADE] = [{ spec: { solver: "helicopter" } }, { arcade: true, spec: {} }];

function hud(status, type, units = "mixed") {
  const kind = kindOf(status);
  const gauges = { status, type, scales: scalesOf(kind.medium, units), presses: PRESSES };
  const readings = kind.readings(gauges).map(([label, ...value]) => [label, value.join(" ")]);
  return { readings: Object.fromEntries(readings), warning: kind.warning(gauges) };
}

const controlsOf = (status, type) => bindingsOf(status, type).flatMap(({ control }) => control ?? []);

for (const [kind, type] of [
  [null],
  ["walker"],
  ["car"],
  ["boat"],
  ["aircraft"],
  ["aircraft", HELICOPTER],
  ["aircraft", ARCADE],
  ["unheard of"],
]) {
  test(`${kind} ${JSON.stringify(type) ?? ""} binds no key twice, and reads a bare status`, () => {
    const codes = bindingsOf(statusOf(kind, { weapons: {} }), type).flatMap(codesOf);
    assert.deepEqual(codes, [...new Set(codes)]);
    assert.doesNotMatch(JSON.stringify(hud(statusOf(kind), type)), /NaN|undefined/);
    assert.equal(hud(statusOf(kind, { waitingForTerrain: true }), type).warning, "Waiting for terrain");
  });
}

test("a car reads in km/h and metres, or in mph and feet", () => {
  const status = statusOf("car", { speed: 50 * MPH, altitude: 1000 * FOOT, heading: Math.PI / 2 });
  assert.deepEqual(hud(status).readings, { Speed: "80 km/h", Heading: "090°", Elevation: "305 m" });
  assert.deepEqual(hud(status, undefined, "imperial").readings, {
    Speed: "50 mph",
    Heading: "090°",
    Elevation: "1000 ft",
  });
});

test("an aircraft reads in knots and feet, to the foot near the ground", () => {
  const flight = { airspeed: 120 * KNOT, altitude: 2504 * FOOT, altitudeAGL: 23 * FOOT, verticalSpeed: 2.54 };
  const { readings } = hud(statusOf("aircraft", { ...flight, engines: { only: { failed: true } } }));
  assert.deepEqual(
    ["Airspeed", "Altitude", "Above ground", "Climb", "Engine"].map((label) => readings[label]),
    ["120 kn", "2500 ft", "23 ft", "500 ft/min", "Failed"],
  );
});

test("a boat reads its speed through the water, so none while it drifts or lies at anchor", () => {
  const boat = (fields) => hud(statusOf("boat", fields));
  assert.equal(boat({ speed: 1, headway: -5.5 * KNOT }).readings.Speed, "5.5 kn");
  assert.equal(boat({ speed: 0.25, headway: 0 }).readings.Speed, "0.0 kn");
  assert.equal(boat({ speed: 0, headway: 1, anchored: true }).readings.Speed, "0.0 kn");
  assert.equal(boat({ speed: 0.8, headway: 0 }).warning, "Drifting. Press Shift to anchor.");
});

test("a take-off is advised a tenth above the stalling speed", () => {
  // With a lift coefficient of 1.6 it stalls at √(2 · 1000 · 9.81 / (1.225 · 16 · 1.6)) = 25 m/s, or 49 kn.
  const type = { spec: { mass: 1000, wingArea: 16, liftSlope: 5, stallAngle: 0.32 } };
  const rolling = (airspeed) => statusOf("aircraft", { altitude: 0, grounded: true, power: 1, airspeed });
  assert.equal(hud(rolling(27), type).warning, "Take off at 55 kn");
  assert.equal(hud(rolling(28), type).warning, "Pull up now. Hold S.");
  assert.equal(hud(rolling(28), HELICOPTER).warning, "");
});

test("a passenger has no controls, and only an armed aircraft has guns", () => {
  assert.deepEqual(controlsOf(statusOf("car", { steers: false })), []);
  assert.ok(controlsOf(statusOf("aircraft", { weapons: {} }), ARCADE).includes("guns"));
  assert.ok(!controlsOf(statusOf("aircraft"), ARCADE).includes("guns"));
});

test("an unknown kind shows its speed, and has the controls of its mode's usual kind", () => {
  const status = statusOf("airship", { speed: 20 * KNOT });
  assert.deepEqual(controlsOf(status), ["throttle", "steering", "brake"]);
  learnKind("airship", "fly");
  assert.deepEqual(controlsOf(status).slice(0, 4), ["pitch", "roll", "power", "yaw"]);
  assert.deepEqual([kindOf(status).mode, hud(status).readings.Speed], ["fly", "20 kn"]);
  learnKind("car", "fly");
  assert.deepEqual([kindOf({ kind: "car" }).mode, kindOf({ kind: "constructor" }).mode], ["drive", "drive"]);
});

test("a restart keeps a car's level and a safe height, and leaves the rest to the service", () => {
  const altitudeOf = (kind, fields) => restartOf(statusOf(kind, fields)).altitude;
  assert.deepEqual([altitudeOf("car"), altitudeOf("boat")], [400, undefined]);
  assert.deepEqual(
    [300, 10].map((altitudeAGL) => altitudeOf("aircraft", { altitudeAGL })),
    [400, undefined],
  );
  assert.equal(restartOf(statusOf("walker")).vehicle, undefined);
});

test("a change of mode says what became of the vehicle, and of a start far off", () => {
  const change = (from, to, fields) =>
    describeModeChange(statusOf(from), statusOf(to, fields), statusOf(null));
  assert.equal(change("car", null), "The Thing waits here. Drive takes you back to it.");
  assert.equal(change("boat", "walker"), "The Thing lies at anchor where you left it.");
  assert.equal(
    change("aircraft", "car", { latitude: 47.01 }),
    "The flight of the Thing has ended. You have been taken to the nearest road.",
  );
  assert.equal(change("aircraft", "aircraft", { latitude: 47.01 }), "");
});

test("a speed limit is shown in its sign's unit, and lengths are round", () => {
  assert.deepEqual(
    [signScale(30 * MPH, "metric").unit, signScale(50 / 3.6, "imperial").unit],
    ["mph", "km/h"],
  );
  assert.deepEqual(roundLength(3600, "metric"), { text: "2 km", metres: 2000 });
  assert.deepEqual(
    [roundLength(200, "imperial").text, heightText(8848.86, "imperial")],
    ["500 ft", "29,032 ft"],
  );
});

test("a red light that was run is told of for a few seconds", () => {
  const told = (time, redLightsRun) =>
    hud(statusOf("car", { time, redLightsRun, ranRedLightAt: redLightsRun ? 10 : null })).warning;
  assert.equal(told(11, 1), "You ran a red light.");
  assert.equal(told(11, 3), "You ran a red light. That makes 3.");
  assert.deepEqual([told(20, 1), told(1, 0)], ["", ""]);
});
