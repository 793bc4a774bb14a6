"""A standing adult, 1.75 m tall, with the origin between the feet and a node at each joint."""

import numpy as np

from .geometry.lofting import loft, oval, points
from .geometry.mesh import Mesh, Part, join
from .geometry.regions import above, below, between, prism
from .geometry.solids import tube
from .materials import SKIN, WHITE, Material, paint

JACKET = paint(0xD9772B, roughness=0.8, metallic=0.0)
TROUSERS = Material("trousers", 0x33435E, roughness=0.9)
HAIR = Material("hair", 0x3A281D, roughness=0.8)

HIP, KNEE = (0.088, 0.92, 0.0), (0.092, 0.5, 0.0)
SHOULDER, NECK = (0.19, 1.41, 0.0), (0.0, 1.5, 0.0)
EYE_HEIGHT = 1.62
# Cloth and skin have no crisp edges short of a hem.
SOFT = np.radians(75)

# Sections from the bottom up: y, half-width, half-depth, and x and z of the middle.
Sections = tuple[tuple[float, float, float, float, float], ...]
SEAT = ((0.83, 0.07, 0.06, 0, -0.005), (0.88, 0.155, 0.098, 0, -0.005), (0.96, 0.16, 0.1, 0, 0))
TORSO = (
    (0.925, 0.178, 0.116, 0, 0),
    (1.08, 0.162, 0.11, 0, 0.004),
    (1.28, 0.178, 0.122, 0, 0.008),
    (1.39, 0.186, 0.104, 0, 0),
    (1.45, 0.16, 0.078, 0, -0.006),
    (1.485, 0.074, 0.066, 0, -0.006),
    (1.515, 0.068, 0.066, 0, -0.008),
)
THROAT = ((1.47, 0.046, 0.048, 0, -0.004), (1.57, 0.044, 0.048, 0, 0))
SKULL = (
    (1.515, 0.028, 0.028, 0, 0.04),
    (1.54, 0.06, 0.068, 0, 0.021),
    (1.585, 0.078, 0.091, 0, 0.006),
    (1.64, 0.083, 0.097, 0, 0.002),
    (1.69, 0.078, 0.092, 0, 0),
)
HAIRCUT = (
    (1.56, 0.066, 0.075, 0, -0.008),
    (1.6, 0.087, 0.1, 0, -0.006),
    (1.655, 0.092, 0.107, 0, 0),
    (1.7, 0.087, 0.105, 0, 0.004),
    (1.734, 0.064, 0.08, 0, 0.004),
    (1.75, 0.026, 0.036, 0, 0),
)
# Limbs are rounded past their joints, so that no gap opens as they bend.
THIGH = (
    (0.45, 0.03, 0.03, 0.092, 0),
    (0.5, 0.06, 0.063, 0.092, 0),
    (0.72, 0.075, 0.081, 0.09, 0.004),
    (0.9, 0.08, 0.088, 0.086, 0),
    (0.98, 0.045, 0.05, 0.08, 0),
)
SHIN = (
    (0.07, 0.047, 0.05, 0.095, -0.004),
    (0.36, 0.058, 0.064, 0.094, -0.008),
    (0.5, 0.058, 0.061, 0.092, 0),
    (0.55, 0.03, 0.03, 0.092, 0),
)
SHOE = (
    (0.0, 0.049, 0.128, 0.097, 0.05),
    (0.024, 0.051, 0.131, 0.097, 0.05),
    (0.058, 0.046, 0.117, 0.097, 0.042),
    (0.1, 0.038, 0.052, 0.095, -0.006),
)
SLEEVE = (
    (0.9, 0.035, 0.038, 0.236, 0.03),
    (1.13, 0.046, 0.05, 0.228, -0.008),
    (1.36, 0.053, 0.06, 0.204, 0),
    (1.425, 0.048, 0.052, 0.19, 0),
    (1.452, 0.024, 0.03, 0.172, 0),
)
HAND = (
    (0.755, 0.01, 0.02, 0.228, 0.046),
    (0.8, 0.021, 0.038, 0.236, 0.044),
    (0.85, 0.023, 0.041, 0.237, 0.04),
    (0.91, 0.021, 0.026, 0.236, 0.03),
)


def person() -> list[Part]:
    """The trunk, head, arms, thighs and shins."""
    arm = Part("arm_left", join(_form(SLEEVE, JACKET), _form(HAND, SKIN, 6)), SHOULDER)
    thigh = Part("thigh_left", _form(THIGH, TROUSERS), HIP)
    shoe = _form(SHOE, HAIR, squareness=2.6).painted(WHITE, below("y", SHOE[1][0]))
    shin = Part("shin_left", join(_form(SHIN, TROUSERS), shoe), KNEE, parent="thigh_left")
    return [
        Part("body", _trunk()),
        Part("head", _head(), NECK),
        arm,
        arm.mirrored("arm_right"),
        thigh,
        thigh.mirrored("thigh_right"),
        shin,
        shin.mirrored("shin_right")._replace(parent="thigh_right"),
    ]


def _trunk() -> Mesh:
    front = above("z", 0.03)
    shirt = prism("xy", [(0, 1.3), (0.052, 1.52), (-0.052, 1.52)])
    jacket = _form(TORSO, JACKET, 12, 2.5).marked(
        (WHITE, shirt & front), (TROUSERS, between("x", -0.004, 0.004) & front)
    )
    return join(jacket, _form(SEAT, TROUSERS, 12, 2.5))


def _head() -> Mesh:
    hairline = prism("zy", [(0.2, 1.69), (0.05, 1.675), (0.0, 1.62), (-0.035, 1.5), (0.2, 1.5)])
    eye = _form(((-0.008, 0.005, 0.003, 0, 0), (0, 0.008, 0.005, 0, 0), (0.008, 0.005, 0.003, 0, 0)), HAIR, 4)
    brow = tube([(0.019, 1.646, 0.097), (0.034, 1.65, 0.093), (0.05, 1.645, 0.084)], 0.003, HAIR, 3)
    ear = _form(
        (
            (1.585, 0.005, 0.008, 0.078, 0.006),
            (1.612, 0.01, 0.016, 0.083, 0.002),
            (1.63, 0.005, 0.01, 0.084, 0),
        ),
        SKIN,
        4,
    )
    nose = _form(
        ((1.58, 0.01, 0.008, 0, 0.094), (1.59, 0.016, 0.019, 0, 0.094), (1.628, 0.005, 0.005, 0, 0.094)),
        SKIN,
        4,
    )
    smile = tube([(-0.022, 1.563, 0.086), (0, 1.557, 0.092), (0.022, 1.563, 0.086)], 0.0025, HAIR, 3)
    return join(
        _form(THROAT, SKIN),
        _form(SKULL, SKIN, 12, 2.2),
        _form(HAIRCUT, HAIR, 12, 2.2).without(hairline),
        join(eye.moved(0.033, EYE_HEIGHT, 0.09), brow, ear).paired(),
        nose,
        smile,
    )


def _form(sections: Sections, material: Material, sides: int = 8, squareness: float = 2.0) -> Mesh:
    u, v = oval(sides, squareness).T
    rings = np.array([points(x + width * u, y, z + depth * v) for y, width, depth, x, z in sections])
    return loft(rings, material, capped=True, crease=SOFT)
