"""Points on a mesh tile, read back from its bytes with trimesh and placed on Earth with pyproj."""

import io
import json
import struct
from typing import Any

import numpy as np
import pyproj
import trimesh

from terrain.arrays import Floats
from terrain.geodesy.mercator import to_map

_PARTS = ("terrain", "roads", "water")
# Skirts are upright, and nothing stands on them.
_LEAST_UPWARD = 0.3


def drawn_points(glb: bytes, count: int, rng: np.random.Generator) -> Floats:
    """(map x, map y, height) on random triangles, so that the small ones along roads count in full."""
    (size,) = struct.unpack_from("<I", glb, 12)
    origin = json.loads(glb[20 : 20 + size])["scenes"][0]["extras"]["origin"]
    scene: Any = trimesh.load_scene(io.BytesIO(glb), "glb", skip_materials=True)
    meshes = [scene.geometry[scene.graph[name][1]] for name in _PARTS if name in scene.graph.nodes]
    triangles = np.concatenate([np.zeros((0, 3, 3)), *(mesh.triangles for mesh in meshes)])
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    sides = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2).max(axis=1)
    # On a sliver under a centimetre wide, float32 positions could put a point over the wall beside it.
    triangles = triangles[
        normals[:, 1] > np.maximum(_LEAST_UPWARD * np.linalg.norm(normals, axis=1), 0.01 * sides)
    ]
    chosen = triangles[rng.permutation(len(triangles))[:count]]
    east, up, south = np.einsum("ni,nij->jn", rng.dirichlet([4, 4, 4], len(chosen)), chosen)
    to_degrees = pyproj.Transformer.from_pipeline(
        "+proj=pipeline +ellps=WGS84"
        f" +step +inv +proj=topocentric +lat_0={origin['latitude']} +lon_0={origin['longitude']}"
        " +step +inv +proj=cart"
    )
    longitude, latitude, height = to_degrees.transform(east, -south, up)
    return np.column_stack([to_map(latitude=latitude, longitude=longitude), height])
