"""Triangle meshes that can be moved, mirrored, painted and cut."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..materials import Material
from .clipping import partition
from .regions import Floats, Region, below


@dataclass(frozen=True)
class Mesh:
    """Triangles by material, each array shaped (triangle, corner, position and normal)."""

    triangles: dict[Material, Floats]

    def moved(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> "Mesh":
        """A copy at an offset."""
        offset = np.array([x, y, z, 0, 0, 0])
        return Mesh({material: faces + offset for material, faces in self.triangles.items()})

    def turned(self, axis: str, angle: float) -> "Mesh":
        """A copy rotated about an axis through the origin, by the right-hand rule."""
        return self._transformed(Rotation.from_euler(axis, angle).as_matrix())

    def scaled(self, factor: float) -> "Mesh":
        """A copy at another size, about the origin."""
        factors = np.repeat([factor, 1], 3)
        return Mesh({material: faces * factors for material, faces in self.triangles.items()})

    def mirrored(self) -> "Mesh":
        """The same part for the other side of the vehicle."""
        return self._transformed(np.diag([-1.0, 1.0, 1.0]))

    def paired(self) -> "Mesh":
        """This part on both sides of the vehicle."""
        return join(self, self.mirrored())

    def left_half(self) -> "Mesh":
        """The half to decorate once and then pair."""
        return self.without(below("x", 0.0))

    def painted(self, material: Material, *regions: Region) -> "Mesh":
        """A copy that is `material` inside the regions."""
        return self.marked(*((material, region) for region in regions))

    def marked(self, *layers: tuple[Material, Region]) -> "Mesh":
        """A copy with layers of markings, topmost first.

        They are cut into the surface, since decals laid over it flicker at a distance.
        """
        pieces = []
        for base, faces in self.triangles.items():
            *insides, outside = partition(faces, [region for _, region in layers])
            pieces.append(Mesh({base: outside}))
            pieces += [
                Mesh({material: inside}) for (material, _), inside in zip(layers, insides, strict=True)
            ]
        return join(*pieces)

    def without(self, region: Region) -> "Mesh":
        """A copy with an opening."""
        return join(*(Mesh({base: partition(faces, [region])[-1]}) for base, faces in self.triangles.items()))

    def only(self, *materials: Material) -> "Mesh":
        """The triangles of some materials."""
        return Mesh({base: faces for base, faces in self.triangles.items() if base in materials})

    def apart_from(self, *materials: Material) -> "Mesh":
        """The triangles of all other materials."""
        return Mesh({base: faces for base, faces in self.triangles.items() if base not in materials})

    def all_in(self, material: Material) -> "Mesh":
        """A copy in one material."""
        return join(*(Mesh({material: faces}) for faces in self.triangles.values()))

    def _transformed(self, matrix: ArrayLike) -> "Mesh":
        both = np.kron(np.eye(2), np.asarray(matrix, dtype=float)).T
        winding = -1 if np.linalg.det(both[:3, :3]) < 0 else 1
        return Mesh({material: (faces @ both)[:, ::winding] for material, faces in self.triangles.items()})


class Part(NamedTuple):
    """A named node. `mesh` is in the vehicle's frame, and `pivot` becomes the node's origin.

    `tilt` then turns the node and its children about X, in radians.
    """

    name: str
    mesh: Mesh
    pivot: tuple[float, float, float] = (0.0, 0.0, 0.0)
    parent: str | None = None
    tilt: float = 0.0

    def moved(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> "Part":
        """A copy at an offset."""
        left, up, forward = self.pivot
        return self._replace(mesh=self.mesh.moved(x, y, z), pivot=(left + x, up + y, forward + z))

    def mirrored(self, name: str) -> "Part":
        """The same part for the other side of the vehicle."""
        x, y, z = self.pivot
        return self._replace(name=name, mesh=self.mesh.mirrored(), pivot=(-x, y, z))


def join(*meshes: Mesh) -> Mesh:
    """One mesh that holds all of the given triangles."""
    groups: dict[Material, list[Floats]] = {}
    for mesh in meshes:
        for material, faces in mesh.triangles.items():
            if len(faces):
                groups.setdefault(material, []).append(faces)
    return Mesh({material: np.concatenate(faces) for material, faces in groups.items()})
