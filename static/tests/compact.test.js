import assert from "node:assert/strict";
import { test } from "node:test";
import { Matrix4, Vector3 } from "three";
import { CompactReader } from "../src/service/compact";
import { Crowd } from "../src/vehicles/crowd";
import { near, seeded } from "./support";

// Metres in a degree at the equator.
const [NORTH, EAST] = [110_574.3, 111_319.5];

/** A binary message, as docs/http.md lays it out. `values` is hexadecimal, and `parts` are half floats' bits. */
function message(values, time, poses, parts = []) {
  const bytes = Buffer.alloc(2 + values.length / 2 + (poses ? 10 + 26 * poses.length + 2 * parts.length : 0));
  let at = bytes.writeUInt16LE(values.length / 2) + bytes.write(values, 2, "hex");
  if (poses) at = bytes.writeUInt16LE(poses.length, bytes.writeDoubleLE(time, at));
  for (const { slot, east, north, heading, speed } of poses ?? []) {
    at = bytes.writeUInt16LE(slot, at);
    for (const degrees of [north / NORTH, east / EAST])
      at = bytes.writeInt32LE(Math.round(degrees * 1e7), at);
    at = bytes.writeFloatLE(5, at);
    const velocity = [Math.sin(heading), 0, -Math.cos(heading)].map((share) => share * speed * 32);
    for (const each of [(heading * 2 ** 15) / Math.PI, 0, 0, ...velocity])
      at = bytes.writeInt16LE(Math.round(each), at);
  }
  for (const bits of parts) at = bytes.writeUInt16LE(bits, at);
  return new Uint8Array(bytes).buffer;
}

test("changed numbers and flags go into the last state, and its text stays as it is", () => {
  const reader = new CompactReader();
  reader.noteState(String.raw`{"status":{"street":"A \"7\", true","9":1e+21,"1":[2.5,false]},"cuts":3}`);
  const { state, crowd } = reader.read(message("b1a5cb7ddedd"));
  assert.deepEqual(state, { status: { street: 'A "7", true', 9: -1.5e-7, 1: [2.5, true] }, cuts: 3 });
  assert.equal(crowd, undefined);
  assert.deepEqual(reader.read(message("dddd")).state, state);
});

test("a crowd is whole, and what was not told again has moved on", () => {
  const reader = new CompactReader();
  const van = [7, "car-1", "van", null, ["throttle", "steerAngle"], [["guest-1", "#fff", "driver"]]];
  const added = [van, [2, "traffic-9", "sedan", "#000", null, []]];
  reader.noteChanges({ added, absent: ["a", "b"], airfield: null, stamps: 4 });
  const poses = [2, 7].map((slot) => ({ slot, east: slot, north: 0, heading: Math.PI / 2, speed: 10 }));
  reader.read(message("", 1, poses, [0x3c00, 0xb400]));
  reader.noteChanges({ removed: [2], present: ["a"] });
  const { rows, ...rest } = reader.read(message("", 3, [])).crowd;
  const riders = [["guest-1", "#fff", "car-1", "driver"]];
  assert.deepEqual(rest, { time: 3, riders, absent: ["b"], airfield: null, stamps: 4 });
  assert.deepEqual([rows.length, rows[0][12]], [1, { throttle: 1, steerAngle: -0.25 }]);
  near(rows[0][4] * EAST, 27, 0.01);
});

for (const delay of [0, 0.1])
  test(`another player rounds a bend smoothly with ${delay} s of delay and uneven arrival`, () => {
    const [speed, radius, frame, random] = [15, 40, 1 / 60, seeded(1)];
    const poseAt = (time) => {
      const heading = (speed * time) / radius;
      return {
        slot: 0,
        east: radius * (1 - Math.cos(heading)),
        north: radius * Math.sin(heading),
        heading,
        speed,
      };
    };
    const reader = new CompactReader();
    const crowd = new Crowd({ earthToScene: new Matrix4() }, {}, new Map([["van", {}]]), "player");
    reader.noteChanges({ added: [[0, "car-1", "van", null, [], []]] });
    let [sent, arrival, last] = [0, 0, undefined];
    for (let time = 0; time < 6; time += frame) {
      for (; arrival <= time; arrival = sent + delay + 0.04 * random()) {
        crowd.receive(reader.read(message("", sent, [poseAt(sent)])).crowd);
        sent += 3 / 32;
      }
      const drawn = new Vector3().setFromMatrixPosition(crowd.bodies(time, frame)[0].matrix);
      if (time > 1) {
        near(drawn.distanceTo(last) / frame, speed, 0.05 * speed);
        near(Math.hypot(drawn.y - poseAt(time).east, drawn.z - poseAt(time).north), 0, 0.35);
      }
      last = drawn;
    }
  });
