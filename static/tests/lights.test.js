import assert from "node:assert/strict";
import { test } from "node:test";
import { Matrix4, Vector3 } from "three";
import { LampGrid } from "../src/render/lamplight";
import { VehicleLights } from "../src/vehicles/lights";
import { seatPosition, sideOf } from "../src/vehicles/seats";
import { Signals } from "../src/vehicles/signals";
import { near, seeded } from "./support";

const FRAME = 1 / 60;
const CAR = {
  spec: { length: 4.5, wheelbase: 2.7 },
  bindings: [{ source: "rightHandDrive" }],
  seats: [
    { role: "driver", position: [0.4, 0.5, 0] },
    { role: "passenger", position: [-0.4, 0.5, 0] },
    { role: "passenger", position: [0.3, 0.5, -1] },
  ],
  lights: [
    { role: "head", position: [0.6, 0.7, 2.2], paired: true },
    { role: "tail", position: [0.6, 0.8, -2.2], paired: true },
  ],
};

function bodyAt(x, z, more = {}) {
  const matrix = new Matrix4().makeTranslation(x, 0, z);
  return { id: `car-${x}-${z}`, type: CAR, matrix, speed: 0, parts: {}, riders: [{}], ...more };
}

/** For two seconds. Speed is negative in reverse, and a positive curvature is toward the body's +X, its left. */
function driven({ speed, acceleration = 0, curvature = 0, parts = {} }) {
  const body = bodyAt(0, 0, { speed: Math.abs(speed), parts });
  const signals = new Signals(body);
  for (let time = 0; time < 2; time += FRAME) {
    const step = (speed + acceleration * time) * FRAME;
    body.matrix.multiply(new Matrix4().makeRotationY(curvature * step).setPosition(0, 0, step));
    body.speed = Math.abs(step) / FRAME;
    signals.update(body, FRAME);
  }
  return [signals.isBraking, signals.isReversing, signals.indicator];
}

test("an ambient car's signals follow from its motion", () => {
  assert.deepEqual(driven({ speed: 12 }), [false, false, 0]);
  assert.deepEqual(driven({ speed: 12, acceleration: -2 }), [true, false, 0]);
  assert.deepEqual(driven({ speed: 0 }), [true, false, 0]);
  assert.deepEqual(driven({ speed: -2 }), [false, true, 0]);
  assert.deepEqual(driven({ speed: 5, curvature: 0.1 }), [false, false, 1]);
  assert.deepEqual(driven({ speed: 5, curvature: -0.1 }), [false, false, -1]);
  assert.deepEqual(driven({ speed: 20, curvature: 0.01 }), [false, false, 0]);
});

test("a driven car's signals follow from its controls", () => {
  assert.deepEqual(driven({ speed: 12, parts: { throttle: 0, brake: 1 } }), [true, false, 0]);
  assert.deepEqual(driven({ speed: 12, parts: { throttle: -1 } }), [true, false, 0]);
  assert.deepEqual(driven({ speed: 0, parts: { throttle: -1 } }), [false, true, 0]);
  assert.deepEqual(driven({ speed: 3, parts: { throttle: 1, steerAngle: 0.4 } }), [false, false, -1]);
});

test("the nearest cars in use cast beams at night, and by day only in a tunnel", () => {
  const grid = new LampGrid();
  const [lights, { lampLevel, beamCount, beamStarts }] = [new VehicleLights(grid), grid.uniforms];
  const bodies = [
    bodyAt(0, 1, { riders: [] }),
    ...Array.from({ length: 12 }, (_, i) => bodyAt(0, 120 - 10 * i)),
  ];
  const show = () => lights.show(bodies, new Vector3(), 0, FRAME);
  show();
  assert.equal(beamCount.value, 0);
  grid.noteTunnel(new Vector3(0, 4.8, 50));
  // This one lies under the road.
  grid.noteTunnel(new Vector3(0, -2, 90));
  show();
  assert.deepEqual([beamCount.value, beamStarts.value[0].z], [1, 52.2]);
  lampLevel.value = 1;
  show();
  assert.deepEqual(
    beamStarts.value.map(({ z }) => Math.round(z)),
    [12, 22, 32, 42, 52, 62, 72, 82],
  );
  assert.equal(lights.geometry.drawRange.count, 12 * 4);
});

test("a boat shows red to port and green to starboard, from ahead to just abaft the beam", () => {
  const grid = new LampGrid();
  const type = { spec: { length: 10 }, lights: [{ role: "side", position: [1, 2, 0], paired: true }] };
  const lights = new VehicleLights(grid);
  grid.uniforms.lampLevel.value = 1;
  lights.show([bodyAt(0, 0, { type })], new Vector3(0, 0, 500), 0, FRAME);
  const { shine, sector } = lights.geometry.attributes;
  const seenFrom = (degrees) => {
    const [x, z] = [Math.sin((degrees * Math.PI) / 180), Math.cos((degrees * Math.PI) / 180)];
    const seen = [0, 1].filter((i) => sector.getX(i) * x + sector.getZ(i) * z > sector.getW(i));
    return seen.map((i) => (shine.getX(i) > shine.getY(i) ? "red" : "green")).join();
  };
  assert.deepEqual([1, 112, 113, -1, -112, -113].map(seenFrom), ["red", "red", "", "green", "green", ""]);
});

test("the cell under any point lists every lamp that reaches it", () => {
  const [grid, random] = [new LampGrid(), seeded(7)];
  const spot = () => new Vector3(700 + 400 * random(), 0, -300 + 400 * random());
  const lamps = Array.from({ length: 60 }, spot);
  grid.centreOn(new Vector3(905, 0, -95));
  for (const lamp of lamps) grid.add(lamp, 7);
  const { lampCells, lampTable, lampGrid } = grid.uniforms;
  const [{ data, width }, [west, north, cell, reach]] = [lampCells.value.image, lampGrid.value.toArray()];
  let found = 0;
  for (const point of Array.from({ length: 500 }, spot)) {
    const index = Math.floor((point.z - north) / cell) * width + Math.floor((point.x - west) / cell);
    const listed = new Uint16Array(data.buffer, 16 * index, 8);
    for (const [i, lamp] of lamps.entries()) {
      if (lamp.distanceTo(point) > 7 * reach) continue;
      assert.ok(listed.includes(i + 1));
      near(lampTable.value.image.data[4 * i], lamp.x, 1e-3);
      found++;
    }
  }
  assert.ok(found > 100);
});

test("where traffic keeps left, the front seats change sides if the model's wheel can", () => {
  const sides = (parts) => CAR.seats.map((seat) => seatPosition(CAR, seat, parts)[0]);
  assert.deepEqual(sides(sideOf(CAR, true)), [-0.4, 0.4, 0.3]);
  assert.deepEqual(sides(sideOf(CAR, false)), [0.4, -0.4, 0.3]);
  assert.deepEqual(sideOf({ ...CAR, bindings: [] }, true), {});
});
