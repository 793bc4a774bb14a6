import assert from "node:assert/strict";
import { test } from "node:test";
import { Vector3 } from "three";
import { RotorWind } from "../src/render/rotor-wind";
import { near } from "./support";

function after(seconds, ...winds) {
  const [rotors, shown] = [new RotorWind(), new Vector3()];
  for (const wind of winds) rotors.set(wind);
  for (let time = 0; time <= seconds; time += 0.125) rotors.show(time, shown);
  return shown;
}

test("turbines face where the wind comes from, and turn into a new one by and by", () => {
  near(after(0, [8, 0]).x, -1);
  near(after(0, [0, -8]).y, 1);
  assert.ok(after(1, [8, 0], [0, -8]).y < 0.5);
  near(after(120, [8, 0], [0, -8]).y, 1);
});

test("rotors turn with the wind's speed up to their rated one, and stand in a calm and in a storm", () => {
  assert.deepEqual(
    [0, 3, 6, 11, 20, 30].map((speed) => after(10, [speed, 0]).z),
    [0, 30, 60, 110, 110, 0],
  );
});
