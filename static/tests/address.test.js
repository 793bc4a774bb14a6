import assert from "node:assert/strict";
import { test } from "node:test";
import { airfieldOf, mountOptionsOf, startOf } from "../src/page/address";
import { keepAddress } from "../src/page/bookmark";
import { checkSettings, DEFAULT_SETTINGS } from "../src/view/preferences";
import { near, statusOf } from "./support";

const query = (text) => new URLSearchParams(text);

/** The address that is written for a view, once it has sent some events. */
function bookmark(t, search, status, events = {}, camera = {}) {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  globalThis.location = { search, hash: "" };
  globalThis.history = { replaceState: (_state, _title, search) => Object.assign(location, { search }) };
  const listeners = new Map();
  const view = { settings: () => DEFAULT_SETTINGS, camera: () => camera, vehicleStatus: () => status };
  const directions = { current: () => events.directions ?? null };
  const begin = keepAddress({
    ...view,
    directions,
    world: { current: () => events.world ?? null },
    on: (type, listener) => listeners.set(type, listener),
  });
  for (const [type, event] of Object.entries(events)) listeners.get(type)(event);
  begin();
  t.mock.timers.tick(1000);
  return location.search;
}

test("an address gives the camera, the conditions and the settings", () => {
  const options = mountOptionsOf(
    query("at=62.055,-7.235&heading=1&wind=3,-1.5&traffic=off&sea=calm&labels=off"),
  );
  const { camera, wind, traffic, water, labels } = options;
  assert.deepEqual([camera.latitude, camera.longitude, camera.heading], [62.055, -7.235, 1]);
  assert.deepEqual([wind, traffic, water.waves, labels], [[3, -1.5], { density: 0 }, [], false]);
});

test("a time is an hour, now, or an instant whose plus may have become a space", () => {
  const times = ["18:30", "6.25", "now", "2025-06-21T16:00+02:00"];
  assert.deepEqual(
    times.map((time) => mountOptionsOf(query(`time=${time}`)).time),
    [18.5, 6.25, "now", new Date(Date.UTC(2025, 5, 21, 14))],
  );
});

for (const [text, cause] of [
  ["at=NaN,8", /^at: should be LAT,LON/],
  ["at=47", /^at: should be LAT,LON/],
  ["heading=", /^heading: should be a number/],
  ["traffic=lots", /^traffic: should be off, or a number/],
  ["sea=wet", /^sea: should be one of calm, mild-chop/],
  ["labels=yes", /^labels: should be on or off/],
  ["time=noon", /^time: should be now/],
  ["time=25", /^time: should be a number from 0 to 24/],
  ["quality=best", /^quality: should be low, medium, high or auto/],
]) {
  test(`${text} is refused with its cause`, () => {
    const open = () => {
      const { quality = "auto", time = 12 } = mountOptionsOf(query(text));
      checkSettings({ ...DEFAULT_SETTINGS, quality, time });
    };
    assert.throws(open, { message: cause });
  });
}

test("an address's headings are brought into one turn", () => {
  near(mountOptionsOf(query("heading=20")).camera.heading, 20 - 6 * Math.PI);
  near(airfieldOf(query("airfield=47,8,-1")).heading, 2 * Math.PI - 1);
});

test("a vehicle starts in the mode that goes with it", async (t) => {
  const types = [
    { id: "twin", kind: "aircraft" },
    { id: "dinghy", kind: "boat" },
    { id: "blimp", kind: "airship" },
  ];
  const modes = { aircraft: "fly", boat: "boat", airship: "fly" };
  t.mock.method(globalThis, "fetch", async (path) => Response.json(path === "api/types" ? types : { modes }));
  const texts = [
    "vehicle=twin",
    "vehicle=dinghy",
    "vehicle=blimp",
    "vehicle=tank",
    "boat=1",
    "mode=orbit",
    "",
  ];
  const starts = await Promise.all(texts.map((text) => startOf(query(text))));
  assert.deepEqual(
    starts.map((start) => start?.[0]),
    ["fly", "boat", "fly", "drive", "boat", undefined, undefined],
  );
  assert.equal((await startOf(query("aircraft=p51d")))[1].airfield, true);
});

test("an orbit's bookmark drops the vehicle, and keeps what it does not know", (t) => {
  const camera = { latitude: 47, longitude: 8, heading: -1, distance: 400.4, elevation: -0.1 };
  assert.equal(
    bookmark(t, "?mode=drive&vehicle=van&token=a", statusOf(null), {}, camera),
    "?token=a&distance=400&elevation=0.000&at=47.000000,8.000000&heading=5.283",
  );
});

test("a parked aircraft's bookmark starts it cold, on its level and on its airfield", async (t) => {
  const events = { airfield: { latitude: 47, longitude: 8, heading: 7 }, traffic: { density: 0 } };
  const written = query(bookmark(t, "", statusOf("aircraft", { grounded: true }), events));
  const [mode, { vehicle, altitude, airborne }] = await startOf(written);
  assert.deepEqual([mode, vehicle, altitude, airborne], ["fly", "aircraft-type", 400, false]);
  assert.deepEqual(
    [written.get("airfield"), written.get("traffic")],
    ["47.0000000,8.0000000,0.71681", "off"],
  );
});

test("the bookmark of an unknown kind has the mode that it was taken in", (t) => {
  const written = query(bookmark(t, "", statusOf("hovercraft"), { mode: { mode: "boat" } }));
  assert.deepEqual([written.get("mode"), written.get("vehicle")], ["boat", "hovercraft-type"]);
});

test("the bookmark of a trip has its goal and its autopilot", (t) => {
  const directions = { waypoints: [{ latitude: 47.5, longitude: 8 }], state: "ready" };
  const status = statusOf("car", { autopilot: { state: "following" } });
  assert.match(
    bookmark(t, "?land=on", status, { directions }),
    /^(?!.*land).*to=47.500000,8.000000&autopilot=on/,
  );
});

test("in a shared world the address is an invitation, with no start, name or conditions in it", (t) => {
  const events = { world: { id: "abc" }, traffic: { density: 0 } };
  const written = bookmark(t, "?quality=low&name=Ann&mode=drive&sea=rough", statusOf("car"), events);
  assert.equal(written, "?quality=low&world=abc");
});
