"""The compact tiles, as the page unpacks them and cuts stand-ins from them, beside the plain ones."""

import io
import json

import httpx
import mercantile
import numpy as np
import pytest
import trimesh

from benchmarks.bundles import bundle

UNPACK = """async ([path, address]) => {
  window.tile = await rig.unpack(address, await (await fetch(path)).arrayBuffer());
  window.listed = ({ attributes, index }) => JSON.stringify({
    ...Object.fromEntries(Object.entries(attributes).map(([name, { array }]) => [name, [...array]])),
    index: index && [...index],
  });
  return {
    ...tile,
    images: tile.images.map(({ width }) => width),
    parts: Object.fromEntries(tile.parts.map((part) => [part.name, listed(part)])),
  };
}"""
CUT = """([whole, areas]) => areas.map((area) => {
  const part = rig.partIn(tile.parts.find(({ name }) => name === "terrain"), whole, area);
  return part ? [part, rig.skirtOf(part, 100)].map(listed) : null;
})"""


@pytest.fixture(scope="module")
def script():
    return bundle('export * from "./tiles/packing"; export * from "./tiles/fallbacks";')


@pytest.fixture
def unpacked(page, serve, script):
    page.goto(f"{serve('practice')}/api/health")
    page.evaluate(f"() => {{ {script}; window.rig = rig; }}")
    return lambda tile: page.evaluate(UNPACK, [f"/tiles/mesh/{tile.z}/{tile.x}/{tile.y}.bin", tile._asdict()])


def arrays(text):
    return {name: np.array(values) for name, values in json.loads(text).items()}


@pytest.mark.parametrize(
    ("zoom", "across", "up"), [(15, 0.004, 0.0011), (14, 0.032, 0.016), (11, 0.26, 0.016)]
)
def test_a_packed_tile_is_smaller_and_has_the_same_triangles_and_colours(unpacked, serve, zoom, across, up):
    x, y, _ = tile = mercantile.tile(-34.98368, 43.9551, zoom)
    plain, packed = (
        httpx.get(f"{serve('practice')}/tiles/mesh/{zoom}/{x}/{y}.{suffix}", timeout=180)
        for suffix in ("glb", "bin")
    )
    assert packed.num_bytes_downloaded < 0.8 * plain.num_bytes_downloaded
    wanted, found = trimesh.load(io.BytesIO(plain.content), "glb", process=False), unpacked(tile)
    assert found["origin"] == wanted.metadata["origin"] and len(wanted.geometry) > 1
    for (name, text), mesh in zip(found["parts"].items(), wanted.geometry.values(), strict=True):
        part = arrays(text)
        misses = np.abs(part["position"].reshape(-1, 3) - mesh.vertices).max(axis=0)
        if name in ("trees", "lights"):
            assert misses.max() < 0.04
            continue
        assert (misses < (across, up, across)).all() and np.array_equal(part["index"], mesh.faces.ravel())
        for key, values in mesh.vertex_attributes.items():
            assert np.abs(values.ravel() - part[key.lower()]).max() < 0.04, key
        if name == "terrain":
            assert found["images"][0] == mesh.visual.material.baseColorTexture.width
            # trimesh takes v from 1, in its 16 bits.
            wanted_uv = (mesh.visual.uv * (1, -1) + (0, 1)) % 2**16
            assert np.abs(part["uv"].reshape(-1, 2) - wanted_uv).max() <= 3
        if "color" in part:
            assert np.array_equal(part["color"], mesh.visual.vertex_attributes["color"][:, :3].ravel())


@pytest.mark.parametrize("finer", [1, 3])
def test_the_fallbacks_of_a_tile_share_out_its_land_and_hang_skirts_from_their_edges(unpacked, page, finer):
    whole = mercantile.tile(-34.98368, 43.9551, 12)
    land, areas = arrays(unpacked(whole)["parts"]["terrain"]), mercantile.children(whole, zoom=12 + finer)
    triangles = 0
    for area, texts in zip(
        areas, page.evaluate(CUT, [whole._asdict(), [x._asdict() for x in areas]]), strict=True
    ):
        if texts is None:
            continue
        part, skirt = map(arrays, texts)
        inside = part["uv"].reshape(-1, 2) / 65535 * 2**finer - np.mod(area[:2], 2**finer)
        assert inside.min() > -1e-3 and inside.max() < 1 + 1e-3
        triangles += len(part["index"])
        corners = skirt["position"].reshape(-1, 3)[skirt["index"].reshape(-1, 3)]
        assert np.ptp(corners[..., 1], axis=1).min() >= 99.99
    assert triangles == len(land["index"])
