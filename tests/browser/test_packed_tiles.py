"""The compact tiles, as the page unpacks them, beside the plain ones."""

import base64
import io

import httpx
import mercantile
import numpy as np
import pytest
import trimesh

from benchmarks.bundles import bundle

UNPACK = "text => new Uint8Array(rig.unpack(Uint8Array.fromBase64(text).buffer)).toBase64()"


@pytest.mark.parametrize(("zoom", "metres"), [(15, 0.0011), (14, 0.016), (11, 0.13)])
def test_a_packed_tile_is_smaller_and_has_the_same_triangles_colours_and_images(page, serve, zoom, metres):
    x, y, _ = mercantile.tile(-34.98368, 43.9551, zoom)
    plain, packed = (
        httpx.get(f"{serve('practice')}/tiles/mesh/{zoom}/{x}/{y}.{suffix}", timeout=180)
        for suffix in ("glb", "bin")
    )
    assert packed.num_bytes_downloaded < 0.8 * plain.num_bytes_downloaded
    page.add_script_tag(content=bundle('export { unpack } from "./tiles/packing";'))
    unpacked = base64.b64decode(page.evaluate(UNPACK, base64.b64encode(packed.content).decode()))
    wanted, found = (
        trimesh.load(io.BytesIO(data), "glb", process=False) for data in (plain.content, unpacked)
    )
    assert found.metadata == wanted.metadata and len(wanted.geometry) > 1
    for a, b in zip(wanted.geometry.values(), found.geometry.values(), strict=True):
        if isinstance(a, trimesh.PointCloud):
            assert np.abs(a.vertices - b.vertices).max() < 0.016
            continue
        assert np.abs(a.vertices - b.vertices).max() < metres and np.array_equal(a.faces, b.faces)
        for name, values in a.vertex_attributes.items():
            assert np.abs(values - b.vertex_attributes[name]).max() < 0.04, name
        if image := a.visual.material.baseColorTexture:
            assert np.array_equal(image, b.visual.material.baseColorTexture)
            assert np.array_equal(a.visual.uv, b.visual.uv)
        for name, values in a.visual.vertex_attributes.items():
            assert name == "uv" or np.array_equal(values, b.visual.vertex_attributes[name])
