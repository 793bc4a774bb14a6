import assert from "node:assert/strict";
import { test } from "node:test";
import { findRoom, withinRim } from "../src/players/crowding";
import { keptText, newsOf, obstacleOf } from "../src/players/words";
import { near, seeded } from "./support";

const meet = (a, b) =>
  Math.min(a[2], b[2]) > Math.max(a[0], b[0]) && Math.min(a[3], b[3]) > Math.max(a[1], b[1]);

test("no two names meet, nor a name and a panel, and none goes without that had room", () => {
  const random = seeded(7);
  for (let round = 0; round < 50; round++) {
    const panel = [0, 0, 120, 40];
    const choices = Array.from({ length: 25 }, () => {
      const [x, y, width] = [300 * random(), 150 * random(), 30 + 90 * random()];
      return [0, 1, 2].map((row) => [x, y - 22 * row, x + width, y + 22 - 22 * row]);
    });
    const placed = [panel];
    for (const [index, choice] of findRoom(choices, [panel]).entries()) {
      const isFree = choices[index].map((box) => !placed.some((other) => meet(box, other)));
      assert.equal(choice, isFree.indexOf(true));
      if (choice >= 0) placed.push(choices[index][choice]);
    }
    assert.ok(placed.length > 5 && placed.length < 26);
  }
});

test("a player beyond the map is at its rim, in the same direction", () => {
  assert.deepEqual(withinRim(30, -40, 100), [30, -40, false]);
  assert.deepEqual(withinRim(400, -200, 100), [100, -50, true]);
  const random = seeded(3);
  for (let round = 0; round < 100; round++) {
    const [bearing, distance] = [6 * random() - 3, 150 + 1e6 * random()];
    const [x, y] = withinRim(distance * Math.cos(bearing), distance * Math.sin(bearing), 100);
    near(Math.atan2(y, x), bearing);
    near(Math.max(Math.abs(x), Math.abs(y)), 100);
  }
});

test("a link that others cannot open says why", () => {
  for (const host of ["127.0.0.1:8000", "localhost", "[::1]:80", "a.localhost", "0.0.0.0:8000"])
    assert.match(obstacleOf(`http://${host}/?world=a`, false), /only on this computer/);
  for (const host of ["192.168.1.5:8000", "127.example.org", "notlocalhost"])
    assert.equal(obstacleOf(`http://${host}/?world=a`, false), "");
  assert.match(obstacleOf("https://example.org/?world=a", true), /^This service has a token/);
});

test("the news names one player, counts several, and tells of an absence only to a follower", () => {
  const [ann, bo, cy] = ["Ann", "Bo", "Cy"].map((name) => ({ player: name, name, away: false }));
  assert.equal(newsOf([ann], [ann, bo], null), "Bo has joined.");
  assert.equal(newsOf([ann], [bo, cy], null), "2 players have joined. Ann has left.");
  assert.equal(newsOf([ann], [{ ...ann, away: true }], null), "");
  assert.equal(newsOf([ann], [{ ...ann, away: true }], "Ann"), "Ann is away.");
  assert.match(keptText(30 * 86_400), /for 30 days after/);
  assert.match(keptText(3600), /for 1 hour after/);
});
