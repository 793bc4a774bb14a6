import assert from "node:assert/strict";
import { test } from "node:test";
import { PerspectiveCamera } from "three";
import { localFrame } from "../src/core/ellipsoid";
import { Decoder } from "../src/tiles/decoder";
import { TileLoader } from "../src/tiles/loader";
import { Tileset } from "../src/tiles/tileset";
import { fakeClock, settled } from "./support";

const EQUATOR = 40_075_016.686;
// The place is the tile 9/256/255, and this is near its middle.
const [BOUNDS, SUBJECT] = [[0.001, 0.001, 0.702, 0.702], { latitude: 0.3, longitude: 0.3, altitude: 0 }];
const [SCREEN_HEIGHT, FOV, PIXEL_ERROR] = [600, 55, 4];
const MATERIALS = { forPart: () => undefined };

/** Level ground of 8 by 8 squares, for a tile near the equator, where degrees are squares too. */
function flatTile({ z, x, y }) {
  const [width, degrees] = [EQUATOR / 2 ** z, 360 / 2 ** z];
  const origin = { latitude: 180 - (y + 0.5) * degrees, longitude: (x + 0.5) * degrees - 180 };
  const cells = [...Array(64).keys()];
  const corner = (i) => [((i % 9) / 8 - 0.5) * width, 0, (Math.floor(i / 9) / 8 - 0.5) * width];
  const array = Float32Array.from([...Array(81).keys()].flatMap(corner));
  const index = Uint16Array.from(cells.flatMap((i) => [0, 9, 1, 1, 9, 10].map((k) => i + (i >> 3) + k)));
  const squares = Uint8Array.from(cells.flatMap((i) => [i, i]));
  const parts = [{ name: "roads", attributes: { position: { array, size: 3 } }, index, squares }];
  return { origin, geometricError: 0, parts, images: [] };
}

/** It answers a request only when the test does. */
function fakeService(t) {
  t.mock.method(Decoder.prototype, "decode", async (address) => flatTile(address));
  const requests = [];
  const fetch = (path, { signal }) =>
    new Promise((resolve, fail) => {
      const [z, x] = path.match(/\d+/g).map(Number);
      signal.onabort = () => fail(signal.reason);
      requests.push({ z, x, signal, fail, answer: () => resolve({ arrayBuffer: async () => null }) });
    });
  return { requests, fetch };
}

function loading(t) {
  const [service, arrived] = [fakeService(t), []];
  const loader = new TileLoader(service, MATERIALS, false, (slot, tile) =>
    arrived.push(Object.assign(slot, { tile })),
  );
  const slots = [...Array(9).keys()].map((x) => ({ address: { z: 9, x, y: 255 } }));
  const want = (...xs) => loader.want(new Map(xs.map((x) => [slots[x], 100 * x])));
  return { loader, want, arrived, requests: service.requests };
}

function looking(t) {
  const service = fakeService(t);
  const tileset = new Tileset(service, BOUNDS, MATERIALS, false);
  tileset.matrix.copy(localFrame(SUBJECT)).invert();
  const camera = new PerspectiveCamera(FOV, 1, 1, 1e6).rotateX(-Math.PI / 2);
  const lookFrom = (height) => {
    camera.position.y = height;
    camera.updateMatrixWorld();
    tileset.update([camera], SCREEN_HEIGHT, PIXEL_ERROR, SUBJECT);
  };
  const loadFrom = async (height) => {
    for (lookFrom(height); tileset.pending; lookFrom(height)) {
      for (const { answer } of service.requests) answer();
      await settled();
    }
  };
  return { tileset, lookFrom, loadFrom };
}

test("five tiles are fetched at once: the four nearest, and the farthest", async (t) => {
  const { want, requests, arrived } = loading(t);
  want(6, 2, 0, 5, 1, 4, 3);
  assert.deepEqual(
    requests.map(({ x }) => x),
    [0, 1, 2, 3, 6],
  );
  requests[0].answer();
  await settled();
  assert.deepEqual([arrived.length, requests.slice(5).map(({ x }) => x)], [1, [4]]);
});

test("a request that is wanted no more is given up only to make room, and is no failure", async (t) => {
  const { loader, want, requests } = loading(t);
  const givenUp = () => requests.filter(({ signal }) => signal.aborted).map(({ x }) => x);
  want(0, 1, 2, 3, 4);
  want(0, 1, 2);
  assert.deepEqual(givenUp(), []);
  want(0, 1, 2, 8);
  await settled();
  assert.deepEqual([givenUp(), requests.at(-1).x, loader.failure], [[3], 8, undefined]);
});

test("a failure is reported, and tried again after four seconds", async (t) => {
  const [clock, { loader, want, requests }] = [fakeClock(t), loading(t)];
  want(0);
  requests[0].fail(new Error("no answer"));
  await settled();
  assert.equal(loader.failure, "Some terrain is missing: no answer");
  for (const [now, count] of [
    [3900, 1],
    [4100, 2],
  ]) {
    clock.now = now;
    want(0);
    assert.equal(requests.length, count);
  }
});

for (const height of [300, 5000, 40_000]) {
  test(`from ${height} m the ground is the coarsest whose error is within the pixels allowed`, async (t) => {
    const { tileset, loadFrom } = looking(t);
    await loadFrom(height);
    const metresPerPixel = (2 * height * Math.tan((FOV * Math.PI) / 360)) / SCREEN_HEIGHT;
    // Level ground errs by a 256th of its tile's width.
    const zoom = Math.ceil(Math.log2(EQUATOR / 256 / (PIXEL_ERROR * metresPerPixel)));
    assert.equal(tileset.tileAt(SUBJECT).address.z, Math.min(zoom, 15));
  });
}

test("until a finer tile comes, its share of a coarser one covers its ground", async (t) => {
  const { tileset, lookFrom, loadFrom } = looking(t);
  await loadFrom(40_000);
  const coarse = tileset.tileAt(SUBJECT);
  lookFrom(20_000);
  const fallback = tileset.tileAt(SUBJECT);
  assert.ok(fallback.whole === coarse && fallback.visible && tileset.pending > 0);
  assert.equal(fallback.area.z, coarse.address.z + 1);
});

test("as the camera draws away, the finer tiles stay until the coarser one has come", async (t) => {
  const { tileset, lookFrom, loadFrom } = looking(t);
  await loadFrom(300);
  for (let frame = 0; frame < 3; frame++) lookFrom(3000);
  assert.equal(tileset.tileAt(SUBJECT).address.z, 15);
  await loadFrom(3000);
  assert.equal(tileset.tileAt(SUBJECT).address.z, 13);
});
