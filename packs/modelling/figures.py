"""People at the controls."""

from .geometry.mesh import Mesh, join
from .geometry.regions import prism
from .geometry.solids import pebble
from .materials import Material


def bust(clothes: Material, headgear: Material, skin: Material) -> Mesh:
    """Head and torso facing +Z, with the origin between the shoulders."""
    crown = prism("zy", [(0.2, 0.08), (0.2, 0.2), (-0.2, 0.2), (-0.2, -0.11)])
    head = pebble((0.19, 0.24, 0.22), skin).painted(headgear, crown)
    torso = pebble((0.46, 0.6, 0.26), clothes, 3.0)
    return join(head.moved(y=0.16, z=0.02), torso.moved(y=-0.23))
