"""Binary glTF 2.0: one root node, with a node below it for each part and a primitive for each material."""

import math
from typing import Any

import numpy as np

from terrain.gltf import GlbWriter

from .geometry.lofting import unit
from .geometry.mesh import Part
from .geometry.regions import Floats
from .materials import Material, linear

Json = dict[str, Any]

# Rounding to a hundredth of a millimetre lets neighbouring triangles share their vertices.
DECIMALS = 5


def encode_glb(name: str, parts: list[Part]) -> bytes:
    """The file for one model."""
    drawn = [part for part in parts if part.mesh.triangles]
    materials = list(dict.fromkeys(_shared(finish) for part in drawn for finish in part.mesh.triangles))
    glb = GlbWriter()
    meshes = {part.name: glb.add("meshes", _mesh(part, materials, glb)) for part in drawn}
    glb.lists["nodes"] = [_node(part, meshes.get(part.name), parts) for part in parts]
    glb.lists["materials"] = [_material(material) for material in materials]
    return glb.to_bytes({"nodes": [glb.add("nodes", {"name": name, "children": _children(None, parts)})]})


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


def _mesh(part: Part, materials: list[Material], glb: GlbWriter) -> Json:
    x, y, z = part.pivot
    groups: dict[int, list[Floats]] = {}
    for material, faces in part.mesh.moved(-x, -y, -z).triangles.items():
        groups.setdefault(materials.index(_shared(material)), []).append(_corners(faces, material))
    return {"primitives": [_primitive(np.vstack(group), index, glb) for index, group in groups.items()]}


def _shared(material: Material) -> Material:
    """Without what its vertices keep."""
    return material._replace(fade=None)


def _corners(faces: Floats, material: Material) -> Floats:
    """Rows of position, normal, colour and opacity."""
    corners = faces.reshape(-1, 6)
    colours = np.ones((len(corners), 3))
    opacities = material.fade(corners[:, :3]) if material.fade else np.ones(len(corners))
    return np.column_stack([corners, colours, opacities])


def _primitive(corners: Floats, material: int, glb: GlbWriter) -> Json:
    vertices, inverse = np.unique(corners.round(DECIMALS), axis=0, return_inverse=True)
    indices = inverse.reshape(-1, 3)
    collapsed = (indices == np.roll(indices, 1, axis=1)).any(axis=1)
    positions, normals, colours = np.hsplit(vertices, [3, 6])
    attributes = {"POSITION": glb.add_attribute(positions), "NORMAL": glb.add_attribute(unit(normals))}
    if (colours < 1).any():
        attributes["COLOR_0"] = glb.add_attribute(colours)
    return {"attributes": attributes, "indices": glb.add_indices(indices[~collapsed]), "material": material}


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
