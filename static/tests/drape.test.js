import assert from "node:assert/strict";
import { test } from "node:test";
import { BufferAttribute, BufferGeometry, Vector3 } from "three";
import { localFrame, moved } from "../src/core/ellipsoid";
import { Course } from "../src/navigation/course";
import { Drape } from "../src/navigation/drape";
import { levelsIn } from "../src/navigation/levels";
import { near, seeded } from "./support";

const HOME = { latitude: 47, longitude: 8 };

function finished(task) {
  for (let step = task.next(); ; step = task.next()) if (step.done) return step.value;
}

function geometryOf(corners) {
  return new BufferGeometry().setAttribute(
    "position",
    new BufferAttribute(new Float32Array(corners.flat()), 3),
  );
}

/** Triangles of a strip that runs east, through [east, height] pairs. */
function strip(...profile) {
  return profile.slice(1).flatMap(([x, y], i) => {
    const [w, v] = profile[i];
    return [
      [w, v, -5],
      [x, y, -5],
      [x, y, 5],
      [w, v, -5],
      [x, y, 5],
      [w, v, 5],
    ];
  });
}

/** The stretches of a way 300 m east over one tile, for which the elevation model has `hint`. */
function lay(mode, hint, parts) {
  const tile = {
    address: { z: 15, x: 17112, y: 11525 },
    fromEarth: localFrame(HOME).invert(),
    parts: new Map(Object.entries(parts).map(([name, strips]) => [name, geometryOf(strips.flat())])),
  };
  const corners = [0, 150, 300].map((east) => ({ ...moved(HOME, east, 0), altitude: hint(east) }));
  return finished(new Drape(new Course(corners), mode, { tileAt: () => tile }).lay(0));
}

function assertLevel(stretches, heightAt) {
  assert.equal(stretches.length, 1);
  assert.ok(stretches[0].length > 60);
  for (const { along, altitude } of stretches[0]) near(altitude, heightAt(along), 0.05);
}

const level = (height, from = -10, to = 310) => strip([from, height], [to, height]);
const HILL = strip([50, 105], [150, 140], [250, 105]);

test("a car's way goes through a tunnel, even where the heights that it was given go over the hill", () => {
  const overTheHill = (east) => (east === 150 ? 140 : 103);
  assertLevel(
    lay("drive", overTheHill, { roads: [level(100), level(138, 140, 160)], terrain: [HILL] }),
    () => 100,
  );
});

test("it keeps to a deck above another road and to a road under a deck, though the hint is nearer the other", () => {
  assertLevel(
    lay("drive", () => 101, { roads: [level(106), level(100, 120, 180)] }),
    () => 106,
  );
  assertLevel(
    lay("drive", () => 105, { roads: [level(100), level(106, 120, 180)] }),
    () => 100,
  );
});

test("it does not dive where a sample or two miss the deck", () => {
  const roads = [level(130, -10, 148), level(130, 154, 310)];
  assertLevel(
    lay("drive", () => 128, { roads, terrain: [level(100)] }),
    () => 130,
  );
});

test("a walker stays on the land above a tunnel, a boat under a bridge, and an aircraft's line on top", () => {
  assertLevel(
    lay("walk", () => 99, { terrain: [level(100)], roads: [level(93, 20, 280)] }),
    () => 100,
  );
  const crossing = { water: [level(100)], roads: [level(106, 120, 180)] };
  assertLevel(
    lay("boat", () => 104, crossing),
    () => 100,
  );
  assertLevel(
    lay("fly", () => 0, crossing),
    (along) => (along > 120 && along < 180 ? 106 : 100),
  );
});

test("a lasting step breaks the line, where it would otherwise stand up as a wall", () => {
  const stretches = lay("drive", () => 100, {
    roads: [level(100, -10, 160)],
    terrain: [level(150, 160, 310)],
  });
  assert.deepEqual(
    stretches.map((stretch) => Math.round(stretch[0].altitude)),
    [100, 150],
  );
});

test("the levels of any points on a tilted plane are the plane's", () => {
  const random = seeded(3);
  const heightAt = (x, z) => 20 + 0.3 * x - 0.1 * z;
  const corners = [];
  for (let x = -100; x < 100; x += 8)
    for (let z = -100; z < 100; z += 8)
      for (const [u, v] of [
        [x, z],
        [x + 8, z],
        [x, z + 8],
        [x + 8, z],
        [x + 8, z + 8],
        [x, z + 8],
      ])
        corners.push([u, heightAt(u, v), v]);
  const points = Array.from({ length: 500 }, () => new Vector3(300 * random() - 150, 0, 190 * random() - 95));
  for (const [i, levels] of finished(levelsIn(geometryOf(corners), "terrain", points)).entries()) {
    const { x, z } = points[i];
    assert.equal(levels.length > 0, Math.abs(x) < 100);
    for (const { height, slope } of levels) {
      near(height, heightAt(x, z), 1e-4);
      near(Math.hypot(slope[0] - 0.3, slope[1] + 0.1), 0, 1e-4);
    }
  }
});
