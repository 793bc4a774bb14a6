import assert from "node:assert/strict";
import { test } from "node:test";
import { Matrix4, Vector3 } from "three";
import { Crowd } from "../src/vehicles/crowd";
import { Motion } from "../src/vehicles/motion";
import { fakeClock, near, statusOf } from "./support";

const [SPEED, RADIUS, DELAY] = [20, 50, 0.05];
// Metres in a degree at the equator.
const [NORTH, EAST] = [110_574.3, 111_319.5];

function circle(time) {
  const heading = (SPEED * time) / RADIUS;
  return { east: RADIUS * (1 - Math.cos(heading)), north: RADIUS * Math.sin(heading), heading };
}

function onCircle(time) {
  const { east, north, heading } = circle(time);
  const status = statusOf("car", { time, latitude: north / NORTH, longitude: east / EAST, heading });
  return { status, velocity: [SPEED * Math.sin(heading), 0, -SPEED * Math.cos(heading)] };
}

test("late and uneven states are drawn evenly, and where the car is now", (t) => {
  const clock = fakeClock(t);
  // Up to 40 ms of jitter, which the golden ratio spreads without a pattern.
  const arrivalOf = (index) => index / 30 + DELAY + 0.04 * ((index * 0.618034) % 1);
  clock.now = 1000 * arrivalOf(0);
  const motion = Object.assign(new Motion(onCircle(0)), { delay: DELAY });
  let [next, last] = [1, undefined];
  for (let time = 0.1; time < 5; time += 1 / 144) {
    for (; arrivalOf(next) <= time; next++) {
      clock.now = 1000 * arrivalOf(next);
      motion.receive(onCircle(next / 30));
    }
    clock.now = 1000 * time;
    const { latitude, longitude, attitude } = motion.pose(1 / 144);
    const [east, north, truth] = [longitude * EAST, latitude * NORTH, circle(time)];
    const nose = new Vector3(0, 0, 1).applyQuaternion(attitude);
    // The states themselves are 1 to 2.5 m and up to 0.05 rad behind, and stand still in most frames.
    if (time > 2) {
      near(Math.hypot(east - truth.east, north - truth.north), 0, 0.3);
      near(Math.atan2(nose.x, -nose.z), truth.heading, 0.01);
      near(Math.hypot(east - last.east, north - last.north) * 144, SPEED, 0.03 * SPEED);
    }
    last = { east, north };
  }
});

test("without states a vehicle goes on for a quarter of a second, and never into the ground", (t) => {
  const clock = fakeClock(t);
  const status = statusOf("aircraft", { latitude: 0, longitude: 0, altitude: 101, altitudeAGL: 1 });
  const motion = new Motion({ status, velocity: [40, -10, 0] });
  clock.now = 5000;
  const { longitude, altitude } = motion.pose(5);
  near(longitude * EAST, 10, 1e-3);
  near(altitude, 100);
});

test("the crowd's bodies are carried forward by their velocities", () => {
  const type = { id: "van", kind: "car", spec: {}, seats: [{ id: "driver", role: "driver" }] };
  const tileset = { tileAt: () => ({ address: { z: 15 } }) };
  const crowd = new Crowd({ earthToScene: new Matrix4() }, tileset, new Map([["van", type]]), "player");
  const rows = [
    ["mine", "van", null, 0, 0, 5, 0, 0, 0, 10, 0, 0, { throttle: 1 }],
    ["traffic-1", "van", null, 0, 0, 7, 0, 0, 0, 0, 0, 0],
    ["other", "of no pack", null, 0, 0, 0, 0, 0, 0, 0, 0, 0, {}],
  ];
  const riders = ["player", "friend"].map((id) => [id, null, "mine", id]);
  crowd.receive({ time: 3, rows, riders, absent: [] });
  const [mine, ambient, ...others] = crowd.bodies(3.2, 0);
  const { x, y } = new Vector3().setFromMatrixPosition(mine.matrix);
  near(x, 6378137 + 5, 1e-6);
  near(y, 2, 1e-6);
  assert.deepEqual(
    [mine.parts, mine.riders],
    [{ throttle: 1 }, [{ id: "friend", color: null, seat: "friend" }]],
  );
  assert.deepEqual([ambient.id, ambient.riders[0].seat, others], ["traffic-1", "driver", []]);
});
