import assert from "node:assert/strict";
import { test } from "node:test";
import { Flight } from "../src/cameras/flight";
import { shortWay, wrapHeading } from "../src/core/angles";
import { earthPoint, locationOf, moved } from "../src/core/ellipsoid";
import { childrenOf, holds, mapPoint, rootsOf, widthInMetres } from "../src/tiles/address";
import { near } from "./support";

test("a heading is brought into one turn, and one that is there keeps its bits", () => {
  near(wrapHeading(-Math.PI / 2), 1.5 * Math.PI);
  near(wrapHeading(9 * Math.PI), Math.PI);
  assert.deepEqual([0.1, 2 * Math.PI, -1e-20].map(wrapHeading), [0.1, 0, 0]);
  near(shortWay(1.9 * Math.PI), -0.1 * Math.PI);
});

test("the ellipsoid has the axes of WGS 84", () => {
  near(earthPoint({ latitude: 0, longitude: 90 }, 100).y, 6378237, 1e-3);
  near(earthPoint({ latitude: 90, longitude: 0 }).z, 6356752.314, 1e-3);
  const { latitude, longitude, altitude } = locationOf(earthPoint({ latitude: -33.9, longitude: 151.2 }, 58));
  near(latitude, -33.9, 1e-8);
  near(longitude, 151.2, 1e-8);
  near(altitude, 58, 1e-3);
});

test("at 45° a degree is 111.132 km north and 78.847 km east", () => {
  const { latitude, longitude } = moved({ latitude: 45, longitude: 0 }, 78.847, -111.132);
  near(latitude, 45.001, 1e-8);
  near(longitude, 0.001, 1e-8);
});

// The addresses are mercantile's.
test("a position lies in the tile that slippy maps have for it", () => {
  const innsbruck = mapPoint({ latitude: 47.2692, longitude: 11.4041 });
  assert.ok(holds({ z: 15, x: 17422, y: 11489 }, innsbruck));
  assert.ok(!holds({ z: 15, x: 17422, y: 11490 }, innsbruck));
  near(widthInMetres({ z: 15, x: 0, y: 2 ** 14 }), 40_075_016.686 / 2 ** 15, 1e-3);
});

test("only the roots and the children that touch a place's bounds are listed", () => {
  const names = (addresses) => addresses.map(({ z, x, y }) => `${z}/${x}/${y}`);
  assert.deepEqual(names(rootsOf([-180, -85, 180, 85])), ["1/0/0", "1/1/0", "1/0/1", "1/1/1"]);
  assert.deepEqual(names(childrenOf({ z: 0, x: 0, y: 0 }, [10, -5, 20, 5])), ["1/1/0", "1/1/1"]);
});

test("a camera's flight climbs, crosses the antimeridian, and turns the short way through north", () => {
  const from = { latitude: 0, longitude: 179.9, altitude: 0, heading: 6, distance: 500, elevation: 0.3 };
  const to = { ...from, longitude: -179.9, heading: 0.5 };
  const flight = new Flight(from, to, 2);
  near(flight.at(0).longitude, 179.9, 1e-6);
  near(Math.abs(flight.at(1).longitude), 180, 1e-6);
  near(flight.at(1).heading, (6 + 0.5 - 2 * Math.PI) / 2);
  assert.ok(flight.at(1).distance > 10_000);
  assert.deepEqual(flight.at(2), to);
});
