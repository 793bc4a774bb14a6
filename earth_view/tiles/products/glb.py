"""A tile's parts as binary glTF, in the tile's own metric frame."""

import json
import math
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from terrain.arrays import Floats
from terrain.geodesy.mercator import ECCENTRICITY_SQUARED, RADIUS, TileGrid, to_degrees
from terrain.layout import CELLS
from terrain.scenery.parts import Part

FORMAT_VERSION = 1
COMPONENTS = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
_VERTEX_BUFFER, _INDEX_BUFFER, _CLAMP, _POINTS, _TRIANGLES = 34962, 34963, 33071, 0, 4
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
        self._binary = bytearray()
        self._lists: dict[str, list[Any]] = {}

    def add_images(self, colours: bytes, relief: bytes, masks: bytes) -> None:
        """Textures 0 to 2, which span the tile."""
        sampler = self._append("samplers", {"wrapS": _CLAMP, "wrapT": _CLAMP})
        for name, data in (("colours", colours), ("relief", relief), ("masks", masks)):
            image = self._append(
                "images", {"name": name, "mimeType": "image/jpeg", "bufferView": self._view(data)}
            )
            self._append("textures", {"source": image, "sampler": sampler})

    def add(self, name: str, part: Part) -> None:
        if not len(part.corners):
            return
        corners = part.corners.reshape(-1, 3)
        columns = [corners, *(values.reshape(len(corners), -1) for values in part.attributes.values())]
        kept, indices = _weld(np.hstack(columns))
        values = {
            key: column[kept] for key, column in zip(("POSITION", *part.attributes), columns, strict=True)
        }
        values["TEXCOORD_0"] = np.rint(np.clip(self._grid.to_cells(corners[kept, :2]) / CELLS, 0, 1) * 65535)
        values["POSITION"] = self._to_frame(corners[kept])
        if name in ("structures", "trees", "water"):
            del values["TEXCOORD_0"]
        primitive = {
            "attributes": {key: self._attribute(key, column) for key, column in values.items()},
            "material": self._append("materials", _material(name)),
            "mode": _POINTS if part.corners.shape[1] == 1 else _TRIANGLES,
        }
        if primitive["mode"] == _TRIANGLES:
            narrow = indices.astype(np.uint16 if len(kept) < 65535 else np.uint32)
            primitive["indices"] = self._accessor(narrow[:, None], _INDEX_BUFFER)
        self._append("nodes", {"name": name, "mesh": self._append("meshes", {"primitives": [primitive]})})

    def to_bytes(self, extras: dict[str, Any]) -> bytes:
        longitude, latitude = self._origin.tolist()
        origin = {"latitude": latitude, "longitude": longitude}
        scene: dict[str, Any] = {"extras": {"version": FORMAT_VERSION, "origin": origin, **extras}}
        document = {"asset": {"version": "2.0", "generator": "earth-view"}, "scene": 0, "scenes": [scene]}
        if self._binary:
            scene["nodes"] = list(range(len(self._lists["nodes"])))
            document |= {**self._lists, "buffers": [{"byteLength": len(self._binary)}]}
        return _glb_of(document, bytes(self._binary))

    def _to_frame(self, corners: Floats) -> Floats:
        longitude, latitude = np.radians(self._origin)
        east = np.array([-math.sin(longitude), math.cos(longitude), 0.0])
        up = np.array([east[1] * math.cos(latitude), -east[0] * math.cos(latitude), math.sin(latitude)])
        offsets = earth_centred(to_degrees(corners[:, :2]), corners[:, 2]) - earth_centred(self._origin, 0.0)
        in_frame: Floats = offsets @ np.column_stack([east, up, np.cross(east, up)])
        return in_frame

    def _attribute(self, name: str, values: Floats) -> int:
        if name == "COLOR_0":
            # glTF's vertex colours are linear, which needs 16 bits in the dark tones.
            linear = np.column_stack([(values / 255) ** 2.2, np.ones(len(values))])
            return self._accessor(np.rint(linear * 65535).astype(np.uint16), _VERTEX_BUFFER, normalized=True)
        if name == "TEXCOORD_0":
            return self._accessor(values.astype(np.uint16), _VERTEX_BUFFER, normalized=True)
        floats = values.astype(np.float32)
        return self._accessor(
            floats, _VERTEX_BUFFER, min=floats.min(axis=0).tolist(), max=floats.max(axis=0).tolist()
        )

    def _accessor(self, values: NDArray[Any], target: int, **fields: Any) -> int:
        layout = {"componentType": COMPONENTS[values.dtype.name], "type": TYPES[values.shape[1]]}
        view = self._view(values.tobytes(), target=target)
        return self._append("accessors", {"bufferView": view, "count": len(values), **layout, **fields})

    def _view(self, data: bytes, **fields: Any) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data), **fields}
        self._binary += data + b"\0" * (-len(data) % 4)
        return self._append("bufferViews", view)

    def _append(self, name: str, item: Any) -> int:
        self._lists.setdefault(name, []).append(item)
        return len(self._lists[name]) - 1


def _glb_of(document: dict[str, Any], binary: bytes) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", binary)]
    body = b"".join(struct.pack("<I4s", len(data), name) + data for name, data in chunks if data)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def _material(name: str) -> dict[str, Any]:
    finish: dict[str, Any] = {"metallicFactor": 0.0, "baseColorFactor": _BASE_COLOURS.get(name, [1.0] * 4)}
    if name == "terrain":
        finish["baseColorTexture"] = {"index": 0}
    return {"name": name, "pbrMetallicRoughness": finish, "doubleSided": name == "structures"}


def _weld(rows: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The distinct rows in the order of their first use, and the number of each row among them."""
    bits = np.ascontiguousarray(rows, float).view(np.uint64)
    # Hashes sort several times faster than rows do.
    keys = np.zeros(len(rows), np.uint64)
    for column in bits.T:
        keys = (keys ^ keys >> np.uint64(32) ^ column ^ column >> np.uint64(29)) * _MIXER
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[numbers]
