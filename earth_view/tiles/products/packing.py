"""A mesh tile in the compact form that the page asks for. `static/src/tiles/packing.ts` undoes it.

It is the length of a JSON header as 32 bits, that header, the tile's images, and then each part's columns.
A column is rounded to a step, and its differences are stored zigzagged, a byte plane at a time, which gzip
shrinks several times. In what is built, vertices share corners and colours with earlier ones. There a group
of columns begins with how far back each vertex finds its values, and only those that find none have any.

An index is stored as how far it is under the highest before it, plus one. Those that are far under it mostly
run along the last row of cells, so they follow as a column of their own. Texture coordinates are left out,
since they follow from the positions.
"""

import json
import struct
from typing import Any

import mercantile
import numpy as np
from numpy.typing import NDArray

from earth_view.tiles.products.glb import BUILT_PARTS, FORMAT_VERSION, row_hashes
from earth_view.tiles.products.mesh import mesh_glb
from earth_view.tiles.sources import Sources
from terrain.arrays import Ints
from terrain.errors import SourceError
from terrain.gltf import COMPONENTS, TYPES
from terrain.layout import PHYSICS_ZOOM
from terrain.sources.countries import keeps_left_at

# The page refuses another.
_VERSION = 3
# In metres, across and up. Up close, paint has to stay on the road. Coarser tiles are seen from afar.
_FINEST_STEPS, _FAR_STEP = [2.0**-7, 2.0**-9, 2.0**-7], 2.0**-5
_STEPS = {"_FACADE": [2.0**-8] * 3 + [2.0**-14], "_TREE": [2.0**-4], "_SHORE": [2.0**-4]}
_STEPS["_LIGHT"] = [2.0**-4] * 3
_STEPS |= {"_ALONG": [2.0**-5] * 3 + [2.0**-9], "_MOTION": [2.0**-5] * 3, "_CYCLE": [1.0, 2.0**-12, 2.0**-12]}
# Groups of columns, each with the most vertices that it looks back, which is what one or two bytes hold.
_REPEATING = {
    "POSITION": [([0, 2], 0xFFFF), ([1], 0xFF)],
    "COLOR_0": [([0, 1, 2], 0xFFFF)],
    "_FACADE": [([0], 0xFF), ([1, 2], 0xFF), ([3], 0xFF)],
}
_FAR_INDEX = 32
_NAMES = {"POSITION": "position", "COLOR_0": "color"}
_DTYPES = {number: name for name, number in COMPONENTS.items()}
_SIZES = {name: size for size, name in TYPES.items()}


def packed_mesh(sources: Sources, tile: mercantile.Tile) -> bytes:
    return pack(mesh_glb(sources, tile), tile.z)


def pack(glb: bytes, zoom: int) -> bytes:
    """It starts from the GLB, which is what a baked place holds."""
    (length,) = struct.unpack_from("<I", glb, 12)
    document, binary = json.loads(glb[20 : 20 + length]), memoryview(glb)[28 + length :]
    extras = document["scenes"][0]["extras"]
    # The page sees only this form's version.
    if extras["version"] > FORMAT_VERSION:
        raise SourceError(
            f"a mesh tile is of version {extras['version']}, which is too new: upgrade earth-view"
        )

    def view(owner: dict[str, Any]) -> memoryview:
        found = document["bufferViews"][owner["bufferView"]]
        return binary[found["byteOffset"] :][: found["byteLength"]]

    def values(number: int) -> NDArray[Any]:
        accessor = document["accessors"][number]
        flat = np.frombuffer(view(accessor), _DTYPES[accessor["componentType"]])
        return flat.reshape(-1, _SIZES[accessor["type"]])

    streams, parts = [bytes(view(image)) for image in document.get("images", [])], []
    header = {**extras, "version": _VERSION, "images": list(map(len, streams))}
    header["keepsLeft"] = keeps_left_at(**extras["origin"])
    for node in document.get("nodes", []):
        (primitive,) = document["meshes"][node["mesh"]]["primitives"]
        part = {"name": node["name"], "attributes": []}
        for name, number in primitive["attributes"].items():
            if name != "TEXCOORD_0":
                # No colour is transparent.
                given = values(number)[:, : 3 if name == "COLOR_0" else None]
                steps = _steps(name, node["name"], zoom) or [1.0] * given.shape[1]
                # Rounded up, a facade's fraction could turn it into the next finish.
                counts = (np.floor if name == "_FACADE" else np.rint)(given / steps).astype(np.int64)
                layout = _REPEATING.get(name) if node["name"] in BUILT_PARTS else None
                groups = [_group(streams, counts, *x) for x in layout or [(list(range(len(steps))), 0)]]
                part["attributes"].append(
                    {"name": _NAMES.get(name, name.lower()), "steps": steps, "groups": groups}
                )
                part["count"] = len(given)
        if "indices" in primitive:
            part["indices"] = _indices(streams, values(primitive["indices"])[:, 0].astype(np.int64))
        parts.append(part)
    text = json.dumps({**header, "parts": parts}, separators=(",", ":")).encode()
    return b"".join([struct.pack("<I", len(text)), text, *streams])


def _steps(attribute: str, part: str, zoom: int) -> list[float] | None:
    if attribute != "POSITION":
        return _STEPS.get(attribute)
    if zoom == PHYSICS_ZOOM and part not in ("trees", "lights"):
        return _FINEST_STEPS
    across = _FAR_STEP * 2 ** (PHYSICS_ZOOM - zoom)
    # Heights keep their step, since light on water shows the least tilt.
    return [across, _FAR_STEP, across]


def _group(streams: list[bytes], counts: Ints, columns: list[int], reach: int) -> dict[str, Any]:
    """Store some columns, and return how."""
    backs = _repeats(counts[:, columns], reach) if reach else np.zeros(len(counts), np.int64)
    back_planes, is_new = _store(streams, backs), backs == 0
    planes = [_store(streams, _zigzag(counts[:, column])[is_new]) for column in columns]
    return {"columns": columns, "backPlanes": back_planes, "planes": planes}


def _repeats(rows: Ints, reach: int) -> Ints:
    """How far back each row was last seen, or zero if not within reach."""
    bits = np.uint64(len(rows).bit_length())
    # With a row's number in the low bits of its hash, a quick sort does for a stable `argsort`.
    keys = np.sort(row_hashes(rows.astype(np.uint64)) >> bits << bits | np.arange(len(rows), dtype=np.uint64))
    order = (keys ^ keys >> bits << bits).astype(np.int64)
    gaps, backs = np.diff(order), np.zeros(len(rows), np.int64)
    is_repeat = (gaps > 0) & (gaps <= reach)
    for column in rows.T:
        is_repeat &= np.diff(column[order]) == 0
    backs[order[1:]] = gaps * is_repeat
    return backs


def _indices(streams: list[bytes], indices: Ints) -> dict[str, int]:
    drops = np.append(0, np.maximum.accumulate(indices)[:-1] + 1) - indices
    planes = _store(streams, np.minimum(drops, _FAR_INDEX))
    far_planes = _store(streams, _zigzag(indices[drops >= _FAR_INDEX]))
    return {"count": len(indices), "planes": planes, "far": _FAR_INDEX, "farPlanes": far_planes}


def _store(streams: list[bytes], numbers: Ints) -> int:
    """Return how many byte planes they took."""
    count = (int(numbers.max(initial=0)).bit_length() + 7) // 8
    streams.append(numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T[:count].tobytes())
    return count


def _zigzag(counts: Ints) -> Ints:
    changes = np.diff(counts, prepend=0)
    return changes << 1 ^ changes >> 63
