"""Binary glTF 2.0: one root node, with a node below it for each part and a primitive for each material."""

import json
import math
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .geometry.lofting import unit
from .geometry.mesh import Part
from .geometry.regions import Floats
from .materials import Material, linear

Json = dict[str, Any]

FLOAT, UNSIGNED_SHORT = 5126, 5123
ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER = 34962, 34963
# Rounding to a hundredth of a millimetre lets neighbouring triangles share their vertices.
DECIMALS = 5


def encode_glb(name: str, parts: list[Part]) -> bytes:
    """The file for one model."""
    drawn = [part for part in parts if part.mesh.triangles]
    materials = list(dict.fromkeys(_shared(finish) for part in drawn for finish in part.mesh.triangles))
    buffer = _Buffer()
    meshes = [_mesh(part, materials, buffer) for part in drawn]
    mesh_indices = {part.name: index for index, part in enumerate(drawn)}
    nodes = [_node(part, mesh_indices.get(part.name), parts) for part in parts]
    document = {
        "asset": {"version": "2.0", "generator": "earth-view"},
        "scene": 0,
        "scenes": [{"nodes": [len(nodes)]}],
        "nodes": [*nodes, {"name": name, "children": _children(None, parts)}],
        "meshes": meshes,
        "materials": [_material(material) for material in materials],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = _chunk(b"JSON", _padded(text, b" ")) + _chunk(b"BIN\0", buffer.data)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


class _Buffer:
    """The binary chunk, with the views and accessors that describe it."""

    def __init__(self) -> None:
        self.data = b""
        self.views: list[Json] = []
        self.accessors: list[Json] = []

    def add_vectors(self, vectors: Floats) -> int:
        values = vectors.astype("<f4")
        bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self._add(
            values, ARRAY_BUFFER, {"type": f"VEC{values.shape[1]}", "componentType": FLOAT, **bounds}
        )

    def add_indices(self, indices: NDArray[np.intp]) -> int:
        values = indices.astype("<u2").ravel()
        return self._add(values, ELEMENT_ARRAY_BUFFER, {"type": "SCALAR", "componentType": UNSIGNED_SHORT})

    def _add(self, values: NDArray[Any], target: int, accessor: Json) -> int:
        index = len(self.views)
        self.views.append(
            {"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes, "target": target}
        )
        self.accessors.append({"bufferView": index, "count": len(values), **accessor})
        self.data += _padded(values.tobytes(), b"\0")
        return index


def _node(part: Part, mesh: int | None, parts: list[Part]) -> Json:
    origin = next((other.pivot for other in parts if other.name == part.parent), (0.0, 0.0, 0.0))
    node: Json = {"name": part.name, "translation": np.subtract(part.pivot, origin).tolist()}
    if mesh is not None:
        node["mesh"] = mesh
    if part.tilt:
        node["rotation"] = [math.sin(part.tilt / 2), 0, 0, math.cos(part.tilt / 2)]
    if children := _children(part.name, parts):
        node["children"] = children
    return node


def _children(parent: str | None, parts: list[Part]) -> list[int]:
    return [index for index, part in enumerate(parts) if part.parent == parent]


def _mesh(part: Part, materials: list[Material], buffer: _Buffer) -> Json:
    x, y, z = part.pivot
    groups: dict[int, list[Floats]] = {}
    for material, faces in part.mesh.moved(-x, -y, -z).triangles.items():
        groups.setdefault(materials.index(_shared(material)), []).append(_corners(faces, material))
    return {"primitives": [_primitive(np.vstack(group), index, buffer) for index, group in groups.items()]}


def _shared(material: Material) -> Material:
    """Without what its vertices keep."""
    return material._replace(fade=None)


def _corners(faces: Floats, material: Material) -> Floats:
    """Rows of position, normal, colour and opacity."""
    corners = faces.reshape(-1, 6)
    colours = np.ones((len(corners), 3))
    opacities = material.fade(corners[:, :3]) if material.fade else np.ones(len(corners))
    return np.column_stack([corners, colours, opacities])


def _primitive(corners: Floats, material: int, buffer: _Buffer) -> Json:
    vertices, inverse = np.unique(corners.round(DECIMALS), axis=0, return_inverse=True)
    indices = inverse.reshape(-1, 3)
    collapsed = (indices == np.roll(indices, 1, axis=1)).any(axis=1)
    positions, normals, colours = np.hsplit(vertices, [3, 6])
    attributes = {"POSITION": buffer.add_vectors(positions), "NORMAL": buffer.add_vectors(unit(normals))}
    if (colours < 1).any():
        attributes["COLOR_0"] = buffer.add_vectors(colours)
    return {
        "attributes": attributes,
        "indices": buffer.add_indices(indices[~collapsed]),
        "material": material,
    }


def _material(material: Material) -> Json:
    return {
        "name": material.name,
        "pbrMetallicRoughness": {
            "baseColorFactor": [*linear(material.colour), material.opacity],
            "metallicFactor": material.metallic,
            "roughnessFactor": material.roughness,
        },
        "emissiveFactor": [channel * material.glow for channel in linear(material.colour)],
        "alphaMode": "BLEND" if material.opacity < 1 else "OPAQUE",
        "doubleSided": material.two_sided,
    }


def _chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack("<I4s", len(content), kind) + content


def _padded(content: bytes, filler: bytes) -> bytes:
    return content + filler * (-len(content) % 4)
