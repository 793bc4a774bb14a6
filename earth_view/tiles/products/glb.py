"""A tile's parts as binary glTF, in the tile's own metric frame."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from terrain.arrays import Floats
from terrain.geodesy.mercator import ECCENTRICITY_SQUARED, RADIUS, TileGrid, to_degrees
from terrain.gltf import GlbWriter
from terrain.layout import CELLS
from terrain.scenery.parts import Part

FORMAT_VERSION = 1
_CLAMP, _POINTS, _TRIANGLES = 33071, 0, 4
BUILT_PARTS = "structures", "furniture", "wires", "machinery"
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# For other viewers. The page has its own shaders.
_BASE_COLOURS = {"water": [0.02, 0.09, 0.14, 1.0], "trees": [0.04, 0.1, 0.03, 1.0]}


def earth_centred(degrees: Floats, heights: Floats | float) -> Floats:
    """(longitude, latitude) pairs and heights as points on the WGS 84 ellipsoid."""
    longitude, latitude = np.radians(degrees[..., 0]), np.radians(degrees[..., 1])
    normal = RADIUS / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    outward = (normal + heights) * np.cos(latitude)
    northward = (normal * (1 - ECCENTRICITY_SQUARED) + heights) * np.sin(latitude)
    return np.stack([outward * np.cos(longitude), outward * np.sin(longitude), northward], axis=-1)


class TileGlb:
    """The frame is Cartesian: +X east, +Y up and +Z south at sea level under the tile's middle."""

    def __init__(self, grid: TileGrid) -> None:
        self._grid = grid
        self._origin = to_degrees(grid.centre)
        self._glb = GlbWriter()

    def add_images(self, colours: bytes, relief: bytes, masks: bytes) -> None:
        """Textures 0 to 2, which span the tile."""
        glb = self._glb
        sampler = glb.add("samplers", {"wrapS": _CLAMP, "wrapT": _CLAMP})
        for name, data in (("colours", colours), ("relief", relief), ("masks", masks)):
            image = {"name": name, "mimeType": "image/jpeg", "bufferView": glb.add_bytes(data)}
            glb.add("textures", {"source": glb.add("images", image), "sampler": sampler})

    def add(self, name: str, part: Part) -> None:
        if not len(part.corners):
            return
        corners = part.corners.reshape(-1, 3)
        columns = [corners, *(values.reshape(len(corners), -1) for values in part.attributes.values())]
        kept, indices = _weld(np.hstack(columns))
        values = {
            key: column[kept] for key, column in zip(("POSITION", *part.attributes), columns, strict=True)
        }
        values["POSITION"] = self._to_frame(corners[kept])
        if name not in (*BUILT_PARTS, "lights", "trees", "water"):
            values["TEXCOORD_0"] = np.clip(self._grid.to_cells(corners[kept, :2]) / CELLS, 0, 1)
        glb = self._glb
        primitive = {
            "attributes": {key: glb.add_attribute(_stored(key, column)) for key, column in values.items()},
            "material": glb.add("materials", _material(name)),
            "mode": _POINTS if part.corners.shape[1] == 1 else _TRIANGLES,
        }
        if primitive["mode"] == _TRIANGLES:
            primitive["indices"] = glb.add_indices(indices)
        glb.add("nodes", {"name": name, "mesh": glb.add("meshes", {"primitives": [primitive]})})

    def to_bytes(self, extras: dict[str, Any]) -> bytes:
        longitude, latitude = self._origin.tolist()
        origin = {"latitude": latitude, "longitude": longitude}
        scene: dict[str, Any] = {"extras": {"version": FORMAT_VERSION, "origin": origin, **extras}}
        if nodes := self._glb.lists.get("nodes"):
            scene["nodes"] = list(range(len(nodes)))
        return self._glb.to_bytes(scene)

    def _to_frame(self, corners: Floats) -> Floats:
        longitude, latitude = np.radians(self._origin)
        east = np.array([-math.sin(longitude), math.cos(longitude), 0.0])
        up = np.array([east[1] * math.cos(latitude), -east[0] * math.cos(latitude), math.sin(latitude)])
        offsets = earth_centred(to_degrees(corners[:, :2]), corners[:, 2]) - earth_centred(self._origin, 0.0)
        in_frame: Floats = offsets @ np.column_stack([east, up, np.cross(east, up)])
        return in_frame


def _stored(attribute: str, values: Floats) -> NDArray[Any]:
    if attribute == "COLOR_0":
        # glTF's vertex colours are linear, which needs 16 bits in the dark tones.
        values = np.column_stack([(values / 255) ** 2.2, np.ones(len(values))])
    elif attribute != "TEXCOORD_0":
        return values.astype(np.float32)
    return np.rint(values * 65535).astype(np.uint16)


def _material(name: str) -> dict[str, Any]:
    finish: dict[str, Any] = {"metallicFactor": 0.0, "baseColorFactor": _BASE_COLOURS.get(name, [1.0] * 4)}
    if name == "terrain":
        finish["baseColorTexture"] = {"index": 0}
    return {"name": name, "pbrMetallicRoughness": finish, "doubleSided": name in BUILT_PARTS}


def row_hashes(rows: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """They sort several times faster than the rows do."""
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        keys = (keys ^ keys >> np.uint64(32) ^ column ^ column >> np.uint64(29)) * _MIXER
    return keys


def _weld(rows: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The distinct rows in the order of their first use, and the number of each row among them."""
    keys = row_hashes(np.ascontiguousarray(rows, float).view(np.uint64))
    # `np.unique` would sort stably, which takes far longer.
    order, firsts = np.argsort(keys), np.empty(len(rows), np.intp)
    starts = np.flatnonzero(np.append(True, np.diff(keys[order]) != 0))
    firsts[order] = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(rows)))
    is_first = firsts == np.arange(len(rows))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[firsts]
