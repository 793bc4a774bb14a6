"""A four-door saloon."""

import math

from .car import CarShape, cabin, lower_body, wheels
from .materials import ALLOY, BLACK, DARK_GLASS, WHITE, Material, paint
from .mesh import Mesh, Part, join
from .regions import above, below, between, prism
from .solids import lathe, pebble, tube

SHAPE = CarShape(
    length=4.65,
    width=1.82,
    height=1.44,
    wheelbase=2.75,
    track=1.56,
    wheel_radius=0.33,
    front_overhang=0.87,
    sill=0.19,
    belt_line=((-2.41, 0.98), (-1.7, 1.0), (-0.3, 0.95), (0.9, 0.92), (1.6, 0.86), (2.25, 0.73)),
    cabin=(-1.85, 1.13),
    roof=(-1.08, 0.33),
)
PAINT = paint(0x9A111C, roughness=0.3, metallic=0.25)
HEADLAMP = Material("headlamp", 0xF4F7FF, roughness=0.2, glow=0.5)
TAIL_LAMP = Material("tail_lamp", 0xF01018, roughness=0.25, glow=0.5)
INDICATOR = Material("indicator", 0xFFA126, roughness=0.25, glow=0.3)

FRONT, REAR = above("z", 1.75), below("z", -1.9)


def sedan() -> list[Part]:
    """The body and four wheels."""
    shell = _with_doors(_with_front(_with_rear(lower_body(SHAPE, PAINT))))
    half = join(shell, _with_windows(cabin(SHAPE, PAINT)), _mirror(), _handles(), _exhaust())
    aerial = pebble((0.05, 0.1, 0.2), PAINT).moved(y=SHAPE.height - 0.035, z=-0.85)
    return [Part("body", join(half.paired(), aerial)), *wheels(SHAPE)]


def _with_windows(roof: Mesh) -> Mesh:
    sides = prism(
        "zy",
        [
            (0.74, 0.975),
            (0.2, 1.295),
            (-0.05, 1.345),
            (-0.7, 1.345),
            (-1.0, 1.28),
            (-1.3, 1.1),
            (-1.22, 1.03),
        ],
    )
    windscreen = prism("xy", [(-1, 0.985), (0.72, 0.985), (0.55, 1.345), (-1, 1.345)]) & above("z", 0.1)
    rear_screen = prism("xy", [(-1, 1.08), (0.62, 1.08), (0.65, 1.12), (0.53, 1.35), (-1, 1.35)])
    glazed = roof.painted(DARK_GLASS, sides & above("x", 0.5), windscreen, rear_screen & below("z", -0.9))
    pillar = prism("zy", [(-0.2, 0.9), (-0.3, 0.9), (-0.38, 1.4), (-0.31, 1.4)]) & above("x", 0.5)
    return glazed.painted(PAINT, pillar)


def _with_front(body: Mesh) -> Mesh:
    grille = prism("xy", [(-1, 0.52), (0.36, 0.52), (0.44, 0.67), (-1, 0.67)])
    intake = prism("xy", [(-1, 0.24), (0.62, 0.24), (0.52, 0.39), (-1, 0.39)])
    lamp = prism("xy", [(0.45, 0.58), (0.8, 0.6), (0.88, 0.71), (0.49, 0.68)])
    plate = between("y", 0.38, 0.49) & below("x", 0.26)
    return body.marked(
        (WHITE, plate & FRONT), (HEADLAMP, lamp & FRONT), (BLACK, grille & FRONT), (BLACK, intake & FRONT)
    )


def _with_rear(body: Mesh) -> Mesh:
    surround = prism("xy", [(0.33, 0.8), (0.42, 0.745), (1, 0.745), (1, 0.905), (0.33, 0.895)])
    lamp = prism("xy", [(0.37, 0.815), (1, 0.8), (1, 0.89), (0.37, 0.88)])
    indicator = between("y", 0.76, 0.788) & above("x", 0.55)
    diffuser = prism("xy", [(-1, 0), (0.9, 0), (0.72, 0.38), (-1, 0.38)])
    corner = below("z", -2.02)
    return body.marked(
        (TAIL_LAMP, lamp & corner),
        (INDICATOR, indicator & corner),
        (BLACK, surround & below("z", -2.0)),
        (BLACK, diffuser & REAR),
        (ALLOY, between("y", 0.84, 0.865) & below("x", 0.33) & REAR),
        (WHITE, between("y", 0.66, 0.78) & below("x", 0.26) & REAR),
    )


def _with_doors(body: Mesh) -> Mesh:
    seams = [between("z", z, z + 0.012) & above("x", 0.82) for z in (-0.25, 0.82)]
    return body.painted(BLACK, below("y", 0.25), *seams)


def _mirror() -> Mesh:
    housing = pebble((0.19, 0.115, 0.1), PAINT, 2.8).painted(DARK_GLASS, below("z", -0.035))
    stalk = tube([(0.78, 0.96, 0.62), (0.9, 1.0, 0.6)], 0.022, BLACK)
    return join(housing.moved(0.93, 1.03, 0.59), stalk)


def _handles() -> Mesh:
    handle = tube([(0.9, 0, 0), (0.9, 0, 0.16)], 0.016, ALLOY)
    return join(handle.moved(y=0.82, z=-0.14), handle.moved(y=0.85, z=-1.1))


def _exhaust() -> Mesh:
    pipe = lathe([(0, 0.045), (0.2, 0.045), (0.2, 0.034)], ALLOY, 10)
    bore = lathe([(0.19, 0.04), (0.19, 0)], BLACK, 10)
    return join(pipe, bore).turned("y", math.pi / 2).moved(0.5, 0.3, SHAPE.tail + 0.27)
