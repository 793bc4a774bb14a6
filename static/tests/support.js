import assert from "node:assert/strict";

export const [KNOT, FOOT, MPH] = [1852 / 3600, 0.3048, 0.44704];

export function near(actual, expected, tolerance = 1e-9) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

/** Of a player at the controls. */
export function statusOf(kind, fields = {}) {
  const pose = { latitude: 47, longitude: 8, altitude: 400, heading: 0, pitch: 0, roll: 0, speed: 0 };
  const seat = kind && kind !== "walker" ? "driver" : null;
  return {
    kind,
    type: kind && `${kind}-type`,
    label: "Thing",
    time: 0,
    view: "chase",
    seat,
    steers: Boolean(kind),
    ...pose,
    ...fields,
  };
}

/** In milliseconds. `performance.now()` gives its `now` until the test ends. */
export function fakeClock(t) {
  const clock = { now: 0 };
  t.mock.method(performance, "now", () => clock.now);
  return clock;
}

/** Lets every promise that can settle do so. */
export const settled = () => new Promise(setImmediate);

/** Numbers from 0 to 1 that are the same in every run. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
