import assert from "node:assert/strict";
import { test } from "node:test";
import { moved } from "../src/core/ellipsoid";
import { Course } from "../src/navigation/course";
import { stillAhead, Trip } from "../src/navigation/trip";
import { distanceText, durationText, wordingOf } from "../src/navigation/words";
import { goalOf, tripOf } from "../src/page/address";
import { FOOT, fakeClock, near, seeded, settled } from "./support";

const at = (east, north) => moved({ latitude: 47, longitude: 8 }, east, -north);
const courseOf = (...corners) => new Course(corners.map((corner) => ({ ...at(...corner), altitude: 0 })));

/** A step is its turn, and the metres and seconds from it to the next. */
function routeOf(corners, steps) {
  const coordinates = corners
    .map((corner) => at(...corner))
    .map((each) => [each.longitude, each.latitude, 0]);
  const stepOf = ([turn, distance, duration]) => ({ turn, distance, duration, instruction: `Go ${turn}` });
  const metresTo = (i) => steps.slice(0, i).reduce((sum, [, distance]) => sum + distance, 0);
  const legs = steps.flatMap(([turn], i) => (["waypoint", "arrive"].includes(turn) ? metresTo(i) : []));
  return { geometry: { coordinates }, properties: { steps: steps.map(stepOf), legs } };
}

// biome-ignore format: a table
const ELBOW = routeOf([[0, 0], [400, 0], [400, 300]], [["depart", 400, 40], ["left", 300, 60], ["arrive", 0, 0]]);

/** `asked` lists each search, which `answer` answers. */
async function tripBy(t, { answer = () => ELBOW, goals = [[400, 300]], ...fields } = {}) {
  const [clock, asked] = [fakeClock(t), []];
  const traveller = (east, north, more) => ({
    ...at(east, north),
    mode: "drive",
    speed: 10,
    ...fields,
    ...more,
  });
  const findRoute = async (from, waypoints) => answer(from, asked.push({ from, waypoints }));
  const waypoints = goals.map((goal) => at(...goal));
  const trip = new Trip(waypoints, "Mill", false, traveller(0, 0), { findRoute, onChange() {} });
  await trip.replan();
  const go = async (...place) => {
    trip.follow(traveller(...place));
    await settled();
    return trip.directions;
  };
  return { trip, clock, asked, go };
}

test("the next turn, the distance and the time count down, each stretch at its own pace", async (t) => {
  const { go, asked } = await tripBy(t);
  const early = await go(100, -3);
  assert.equal(early.next.step.turn, "left");
  for (const [actual, expected] of [
    [early.next.distance, 300],
    [early.remaining, 600],
    [early.duration, 90],
  ])
    near(actual, expected, 0.1);
  const late = await go(403, 150);
  assert.equal(late.next.step.turn, "arrive");
  near(late.duration, 30, 0.1);
  assert.equal((await go(403, 290)).state, "arrived");
  assert.equal(asked.length, 1);
});

test("a car that faces against its route is told to turn round", async (t) => {
  const { go } = await tripBy(t);
  const back = wordingOf(await go(100, 0, { heading: 1.5 * Math.PI, speed: 0 }), null, "metric");
  assert.deepEqual([back.sign, back.headline], ["uturn", "Wrong way"]);
  for (const heading of [0, Math.PI / 2, Math.PI])
    assert.equal((await go(100, 0, { heading, speed: 0 })).next.step.turn, "left");
});

test("a trip is forgotten once the traveller has gone on from its goal", async (t) => {
  const { go, trip } = await tripBy(t);
  await go(400, 299);
  await go(400, 350);
  assert.equal(trip.isOver, false);
  await go(400, 500);
  assert.equal(trip.isOver, true);
});

test("one who strays gets a new way, but not at every step, nor while standing off the road", async (t) => {
  const { go, asked, clock } = await tripBy(t);
  clock.now = 5000;
  await go(100, 20);
  assert.equal(asked.length, 1);
  await go(100, 40);
  await go(100, 90);
  assert.equal(asked.length, 2);
  clock.now = 10_000;
  await go(100, 45);
  assert.equal(asked.length, 2);
  await go(100, 90);
  assert.deepEqual(asked[2].from.latitude, at(100, 90).latitude);
});

test("a refusal keeps the goal for another vehicle, and an aircraft needs no search", async (t) => {
  const answer = ({ mode }) => (mode === "walk" ? ELBOW : Promise.reject(new Error("no road leads there")));
  const { go, trip, asked } = await tripBy(t, { answer });
  assert.deepEqual(wordingOf(trip.directions, null, "mixed"), {
    sign: "none",
    headline: "No way by car",
    instruction: "To Mill",
    summary: "",
    note: "no road leads there",
  });
  assert.equal((await go(0, 0, { mode: "walk" })).state, "ready");
  const flight = await go(0, 0, { mode: "fly", speed: 50 });
  near(flight.remaining, 500, 0.1);
  near(flight.duration, 10, 0.01);
  assert.deepEqual([flight.route, flight.problem, asked.length], [null, null, 2]);
});

test("an answer that is overtaken by a later search is dropped", async (t) => {
  const slow = {};
  slow.promise = new Promise((resolve) => Object.assign(slow, { resolve }));
  const { go, trip } = await tripBy(t, { answer: (_, count) => (count === 2 ? slow.promise : ELBOW) });
  await go(0, 0, { mode: "walk" });
  await go(0, 0, { mode: "fly" });
  slow.resolve(ELBOW);
  await settled();
  assert.equal(trip.directions.route, null);
});

test("a waypoint that has been passed is not gone back to", async (t) => {
  const steps = [
    ["depart", 200, 20],
    ["waypoint", 500, 50],
    ["arrive", 0, 0],
  ];
  const answer = () =>
    routeOf(
      [
        [0, 0],
        [400, 0],
        [400, 300],
      ],
      steps,
    );
  const { go, asked, clock } = await tripBy(t, {
    answer,
    goals: [
      [200, 0],
      [400, 300],
    ],
  });
  assert.equal((await go(150, 0)).waypoints.length, 2);
  await go(210, 0);
  clock.now = 5000;
  await go(250, -60);
  assert.deepEqual(asked[1].waypoints, [at(400, 300)]);
});

test("an autopilot says how far it has to go, and when it has arrived", async (t) => {
  const { go, trip } = await tripBy(t);
  const blocked = { state: "blocked", remaining: 7, problem: "a van is in the way" };
  const { state, remaining } = await go(400, 295, { autopilot: blocked });
  assert.deepEqual([state, remaining], ["ready", 7]);
  assert.equal(wordingOf(trip.directions, blocked, "mixed").note, "Autopilot: blocked, a van is in the way");
  assert.equal((await go(400, 296, { autopilot: { state: "arrived", remaining: 0 } })).state, "arrived");
});

test("a trip that is joined under way keeps the waypoints that its metres allow", () => {
  const waypoints = [at(1000, 0), at(1000, 1000), at(0, 1000)];
  assert.deepEqual(stillAhead(waypoints, at(0, 0), 3000), waypoints);
  assert.deepEqual(stillAhead(waypoints, at(1000, 400), 1600), waypoints.slice(1));
  assert.deepEqual(stillAhead(waypoints, at(0, 1000), 0), waypoints.slice(2));
});

test("a way that goes back along its own street is followed in its order", async (t) => {
  const steps = [
    ["depart", 200, 20],
    ["uturn", 300, 30],
    ["arrive", 0, 0],
  ];
  const answer = () =>
    routeOf(
      [
        [0, 0],
        [200, 0],
        [-100, 0],
      ],
      steps,
    );
  const { go } = await tripBy(t, { answer, goals: [[-100, 0]] });
  for (let east = 5; east < 200; east += 5) near((await go(east, -2)).remaining, 500 - east, 0.1);
  for (let east = 190; east > -80; east -= 5) near((await go(east, 2)).remaining, 100 + east, 0.1);
});

test("a point of any winding course is found at its own distance", () => {
  const random = seeded(7);
  for (let round = 0; round < 30; round++) {
    const corners = [[0, 0]];
    let [heading, length] = [0, 0];
    for (let i = 0; i < 20; i++) {
      const [[east, north], run] = [corners.at(-1), i === 5 ? 0 : 20 + 80 * random()];
      [heading, length] = [heading + 2 * random() - 1, length + run];
      corners.push([east + run * Math.sin(heading), north + run * Math.cos(heading)]);
    }
    const course = courseOf(...corners);
    near(course.length, length, 0.5);
    for (let along = 3; along < course.length; along += 3) {
      const found = course.locate(course.locationAt(along), along - 3, 50);
      near(found.along, along, 0.4);
      near(found.off, 0, 0.4);
    }
  }
});

test("a flight's line is a great circle, also across the antimeridian", () => {
  const { course } = Course.straight([179.5, -179.5].map((longitude) => ({ latitude: 0, longitude })));
  // A degree of the equator.
  near(course.length, 111_319.5, 1);
  near(Math.abs(course.locationAt(course.length / 2).longitude), 180, 1e-6);
});

test("distances and times are rounded, in the units of the vehicle", () => {
  const metric = [4, 124, 480, 990, 2140, 9960, 31_400].map((metres) =>
    distanceText(metres, "drive", "mixed"),
  );
  assert.deepEqual(metric, ["0 m", "120 m", "500 m", "1.0 km", "2.1 km", "10 km", "31 km"]);
  assert.equal(distanceText(500 * FOOT, "walk", "imperial"), "500 ft");
  assert.equal(distanceText(2640 * FOOT, "drive", "imperial"), "0.5 mi");
  assert.equal(distanceText(3704, "boat", "mixed"), "2.0 NM");
  assert.equal(distanceText(3704, "fly", "metric"), "3.7 km");
  assert.deepEqual([12, 57, 200, 3590, 4500].map(durationText), [
    "15 s",
    "1 min",
    "3 min",
    "1 h",
    "1 h 15 min",
  ]);
});

test("an address gives a goal, and a reload its name and waypoints too", () => {
  const kept = { waypoints: [at(5, 5), { latitude: 47.5, longitude: 8 }], label: "Mill" };
  const query = new URLSearchParams({ to: goalOf(kept), autopilot: "on" });
  assert.deepEqual(tripOf(query, kept), { ...kept, land: undefined, autopilot: true });
  assert.deepEqual(tripOf(new URLSearchParams("to=1,2"), kept).waypoints, [{ latitude: 1, longitude: 2 }]);
  assert.throws(() => tripOf(new URLSearchParams("to=mill")), /to: should be LAT,LON/);
});
