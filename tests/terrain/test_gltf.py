"""The GLB writer that tiles and models share."""

import io
import subprocess
import sys

import mercantile
import numpy as np
import pytest
import trimesh

from earth_view.tiles.products.glb import FORMAT_VERSION, TileGlb
from earth_view.tiles.products.packing import pack
from terrain.errors import SourceError
from terrain.geodesy.mercator import TileGrid
from terrain.gltf import GlbWriter


@pytest.mark.parametrize("count", [3, 65535, 70002])
def test_another_reader_finds_the_same_triangles_however_many_vertices_they_have(count):
    glb, faces = GlbWriter(), np.arange(count).reshape(-1, 3)
    points = np.random.default_rng(1).random((count, 3), np.float32)
    primitive = {"indices": glb.add_indices(faces), "attributes": {"POSITION": glb.add_attribute(points)}}
    node = glb.add("nodes", {"mesh": glb.add("meshes", {"primitives": [primitive]})})
    mesh = trimesh.load_mesh(io.BytesIO(glb.to_bytes({"nodes": [node]})), "glb", process=False)
    assert np.array_equal(mesh.triangles, points[faces])


def test_the_models_need_no_more_than_the_wheel_s_build_has():
    script = "import sys, packs.modelling; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "terrain.gltf" in loaded
    assert {"numba", "pydantic", "pyproj", "shapely"}.isdisjoint(loaded.split())


def test_a_mesh_tile_of_a_later_version_is_not_passed_to_the_page():
    tile = TileGlb(TileGrid(mercantile.Tile(0, 0, 0)))
    assert b'"parts":[]' in pack(tile.to_bytes({}), 0)
    with pytest.raises(SourceError, match="upgrade earth-view"):
        pack(tile.to_bytes({"version": FORMAT_VERSION + 1}), 0)
