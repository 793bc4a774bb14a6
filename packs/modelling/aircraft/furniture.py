"""What every cockpit has: seats, a stick, pedals and glass."""

from ..geometry.lining import lining
from ..geometry.mesh import Mesh, Part, join
from ..geometry.solids import block, pebble, tube
from .finishes import BLACK, CANVAS, GLASS_INSIDE, GUNMETAL, RED
from .propellers import Point

# From the hip joint down to the top of the cushion.
SEAT_DROP = 0.085
# The foot of the stick ahead of the hip, and its grip above the hip.
STICK_REACH, GRIP_RISE = 0.44, 0.27


def seat(hip: Point) -> Mesh:
    """A cushion and a back."""
    cushion = block((0.42, 0.08, 0.44), CANVAS, 0.03).moved(0, -SEAT_DROP - 0.04, 0.07)
    back = block((0.42, 0.62, 0.07), CANVAS, 0.03).turned("x", -0.06).moved(0, 0.2, -0.165)
    return join(cushion, back).moved(*hip)


def stick(hip: Point, floor: float) -> Part:
    """A stick between the knees, hinged at the floor."""
    x, y, z = hip
    foot, top = (x, floor, z + STICK_REACH), y + GRIP_RISE
    shaft = tube([foot, (x, y, z + STICK_REACH + 0.03), (x, top, z + STICK_REACH)], 0.013, GUNMETAL)
    button = tube([(0, 0.05, -0.005), (0, 0.068, -0.012)], 0.008, RED)
    grip = join(pebble((0.04, 0.13, 0.048), BLACK, 2.6), button)
    return Part("stick", join(shaft, grip.moved(x, top, z + STICK_REACH)), foot)


def pedals(hip: Point, floor: float) -> Mesh:
    """Two bars under the soles of a seated person."""
    x, y, z = hip
    bar = [(0.04, floor, z + 0.8), (0.04, y - 0.19, z + 0.87), (0.15, y - 0.19, z + 0.87)]
    return tube(bar, 0.012, GUNMETAL, 4).paired().moved(x)


def windows(glass: Mesh) -> Part:
    """Panes that are tinted from outside and nearly clear from inside."""
    return Part("windows", join(glass, lining(glass, 0.002, GLASS_INSIDE)))
