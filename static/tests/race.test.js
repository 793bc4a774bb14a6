import assert from "node:assert/strict";
import { test } from "node:test";
import { Vector3 } from "three";
import { localFrame, moved } from "../src/core/ellipsoid";
import { GhostPath } from "../src/race/ghost-path";
import { countdownText, timeText } from "../src/race/words";

const ORIGIN = { latitude: 47, longitude: 8 };
const TO_LOCAL = localFrame(ORIGIN).invert();

function pose(time, east, south, heading = 0) {
  const { latitude, longitude } = moved(ORIGIN, east, south);
  return [time, latitude, longitude, 0, heading, 0, 0];
}

function at(path, time) {
  const matrix = path.at(time).premultiply(TO_LOCAL);
  return {
    point: new Vector3().setFromMatrixPosition(matrix),
    nose: new Vector3(0, 0, 1).transformDirection(matrix),
  };
}

test("a ghost keeps to a circle between poses that are 8 m apart, and faces along it", () => {
  const [radius, rate] = [40, 0.4];
  const exact = (time) => [radius * Math.sin(rate * time), -radius * Math.cos(rate * time)];
  const heading = (time) => (rate * time + Math.PI / 2) % (2 * Math.PI);
  const path = new GhostPath(
    Array.from({ length: 41 }, (_, i) => pose(i / 2, ...exact(i / 2), heading(i / 2))),
  );
  for (let time = 1; time < 19; time += 0.13) {
    const [{ point, nose }, [east, south]] = [at(path, time), exact(time)];
    // A straight line would be off by 20 cm.
    assert.ok(Math.hypot(point.x - east, point.z - south) < 0.02);
    assert.ok(Math.hypot(nose.x - Math.sin(heading(time)), nose.z + Math.cos(heading(time))) < 0.001);
  }
});

test("a ghost waits at both ends and over a recovery", () => {
  const path = new GhostPath([0, 1, 2, 8, 9].map((time) => pose(time, 10 * (time % 8), 0)));
  assert.deepEqual(
    [-3, 5, 8.5, 50].map((time) => Math.round(at(path, time).point.x) || 0),
    [0, 20, 5, 10],
  );
  assert.ok(at(new GhostPath([pose(0, 0, 0)]), 1).point.length() < 1e-3);
});

test("a time is never rounded up", () => {
  assert.deepEqual(
    [0, 4.35, 59.999, 62.5, 3725.01].map((seconds) => timeText(seconds)),
    ["0:00.00", "0:04.35", "0:59.99", "1:02.50", "62:05.01"],
  );
});

test("the countdown says go only once the service has", () => {
  const text = (state, now) => countdownText({ own: { state, startsAt: 10 }, order: [] }, now);
  assert.deepEqual(
    [text("countdown", 7.2), text("countdown", 10.1), text("racing", 10.2), text("racing", 12)],
    ["3", "1", "Go!", ""],
  );
});
