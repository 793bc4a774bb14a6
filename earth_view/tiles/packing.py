"""A mesh tile in the compact form that the page asks for. `static/src/tiles/packing.ts` undoes it.

It is the tile's GLB with another binary chunk. Images are copied. Each column of an accessor is rounded to a
step, and its differences are stored zigzagged, a byte plane at a time, which gzip shrinks several times.
"""

import json
import struct
from typing import Any

import numpy as np

from earth_view.tiles.glb import COMPONENTS, TYPES, glb_of
from terrain.arrays import Ints
from terrain.layout import PHYSICS_ZOOM

# In metres. Up close, paint lies on the road, so it is a little under 2 mm. Coarser tiles are seen from afar.
_FINEST_STEP, _FAR_STEP = 2.0**-9, 2.0**-5
_STEPS = {"_FACADE": [2.0**-8] * 3 + [2.0**-14], "_TREE": [2.0**-4], "_SHORE": [2.0**-4]}
_DTYPES = {number: name for name, number in COMPONENTS.items()}
_SIZES = {name: size for size, name in TYPES.items()}


def pack(glb: bytes, zoom: int) -> bytes:
    (length,) = struct.unpack_from("<I", glb, 12)
    document, binary = json.loads(glb[20 : 20 + length]), glb[28 + length :]
    views, streams = document.get("bufferViews", []), []
    for image in document.get("images", []):
        view = views[image["bufferView"]]
        streams.append(binary[view["byteOffset"] : view["byteOffset"] + view["byteLength"]])
    steps = _steps_by_accessor(document, zoom)
    for number in sorted(steps):
        accessor = document["accessors"][number]
        size, start = _SIZES[accessor["type"]], views[accessor["bufferView"]]["byteOffset"]
        values = np.frombuffer(binary, _DTYPES[accessor["componentType"]], accessor["count"] * size, start)
        counts = values.reshape(-1, size) / steps[number]
        # Rounded up, a facade's fraction could turn it into the next finish.
        rounded = np.floor(counts) if steps[number] is _STEPS["_FACADE"] else np.rint(counts)
        planes = [_planes(column) for column in rounded.astype(np.int64).T]
        accessor["extras"] = {"steps": steps[number], "planes": [len(each) for each in planes]}
        streams += [each.tobytes() for each in planes]
    return glb_of(document, b"".join(streams), b"PACK")


def _steps_by_accessor(document: dict[str, Any], zoom: int) -> dict[int, list[float]]:
    """It also takes out the texture coordinates that the page has no use for."""
    steps = {}
    for node in document.get("nodes", []):
        (primitive,) = document["meshes"][node["mesh"]]["primitives"]
        if node["name"] != "terrain":
            primitive["attributes"].pop("TEXCOORD_0", None)
        is_fine = zoom == PHYSICS_ZOOM and node["name"] != "trees"
        metres = _FINEST_STEP if is_fine else _FAR_STEP * 2 ** max(PHYSICS_ZOOM - 1 - zoom, 0)
        # Heights have finer steps, since light on water shows the least tilt.
        position = [metres, min(metres, _FAR_STEP), metres]
        for name, number in primitive["attributes"].items():
            whole = [1.0] * _SIZES[document["accessors"][number]["type"]]
            steps[number] = position if name == "POSITION" else _STEPS.get(name, whole)
        if "indices" in primitive:
            steps[primitive["indices"]] = [1.0]
    return steps


def _planes(counts: Ints) -> Ints:
    changes = np.diff(counts, prepend=0)
    zigzag = (changes << 1 ^ changes >> 63).astype("<u4")
    planes: Ints = zigzag.view(np.uint8).reshape(-1, 4).T[: (int(zigzag.max()).bit_length() + 7) // 8]
    return planes
