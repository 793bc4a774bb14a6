"""Funnels, masts and deck gear, each standing on the origin."""

import numpy as np

from ..geometry.facets import bars, box
from ..geometry.lofting import loft, oval, points
from ..geometry.mesh import Mesh, join
from ..geometry.regions import Floats, above
from ..geometry.solids import block, lathe, pebble, tube
from ..materials import DARK_GLASS, Material
from .finishes import GREY, IVORY, ORANGE, SOOT

# A funnel leans aft by this much for each metre of height.
FUNNEL_RAKE = 0.14


def funnel(width: float, height: float, length: float, colour: Material, band: Material = IVORY) -> Mesh:
    """A raked stack with a band, a sooty top and two exhaust pipes."""
    u, v = oval(16, 3.2).T

    def ring(share: float) -> Floats:
        taper, y = (1 - 0.2 * share) / 2, share * height
        return points(width * taper * u, y, length * taper * v - FUNNEL_RAKE * y)

    hoops = ((0, 0.52, colour), (0.52, 0.7, band), (0.7, 0.86, colour), (0.86, 1, SOOT))
    casing = [loft([ring(low), ring(high)], finish, capped=high == 1) for low, high, finish in hoops]
    path = np.array([(0, height, -FUNNEL_RAKE * height), (0, 1.16 * height, -1.4 * FUNNEL_RAKE * height)])
    return join(*casing, *(tube(path, 0.13 * width, SOOT, 8).moved(z=n * length / 6) for n in (-1, 1)))


def mast(height: float, colour: Material = IVORY) -> Mesh:
    """A braced pole with a yard, a radar scanner and a dome."""

    def at(x: float, y: float, z: float) -> Floats:
        return points(height * x, height * y, height * z)

    pole = tube([at(0, 0, 0), at(0, 1, -0.05)], 0.022 * height, colour)
    strut = bars(at(0.12, 0, -0.2), at(0, 0.6, -0.03), 0.014 * height, colour)
    yard = bars(at(-0.24, 0.76, -0.04), at(0.24, 0.76, -0.04), 0.012 * height, colour)
    shelf = tube([at(0, 0.4, -0.02), at(0, 0.4, 0.16)], 0.025 * height, colour, 4)
    scanner = tube([at(-0.18, 0.44, 0.12), at(0.18, 0.44, 0.12)], 0.02 * height, IVORY, 4)
    dome = pebble((0.1 * height,) * 3, IVORY).moved(*at(0.16, 0.81, -0.04))
    return join(pole, strut.paired(), yard, shelf, scanner, dome)


def winch(width: float, radius: float, colour: Material, rope: Material = GREY) -> Mesh:
    """A drum across the deck, between two cheeks."""
    half = width / 2
    cheek = lathe([(half, 0), (half, radius), (1.15 * half, radius), (1.15 * half, 0)], colour, 12)
    stand = box((1.15 * half, 1.35 * half), (-1.1 * radius, 0.2 * radius), (-radius / 2, radius / 2), colour)
    drum = lathe([(-half, 0.72 * radius), (half, 0.72 * radius)], rope, 12)
    return join(drum, join(cheek, stand).paired()).moved(y=1.1 * radius)


def bitts(height: float) -> Mesh:
    """Two mooring posts, one ahead of the other."""
    profile = height * np.array([(0, 0.22), (0.8, 0.22), (0.8, 0.32), (1, 0.3), (1, 0)])
    post = lathe(profile, SOOT, 8).turned("z", np.pi / 2)
    return join(post.moved(z=-height / 2), post.moved(z=height / 2))


def hoop(radius: float, thickness: float, colour: Material) -> Mesh:
    """A tyre or a lifebuoy that hangs on a side, centred on the origin."""
    section = oval(6)[[0, 1, 2, 3, 4, 5, 0]] * thickness / 2 + (0, radius - thickness / 2)
    return lathe(section, colour, 10)


def lifeboat(length: float) -> Mesh:
    """An enclosed boat on two chocks."""
    width, height = 0.36 * length, 0.32 * length
    boat = pebble((width, height, length), IVORY, 2.8).painted(ORANGE, above("y", -0.1 * height))
    cupola = block((width / 2, height / 3, length / 5), ORANGE, 0.1).moved(y=height / 2, z=-length / 5)
    glass = box(
        (-0.26 * width, 0.26 * width),
        (0.5 * height, 0.6 * height),
        (-0.27 * length, -0.13 * length),
        DARK_GLASS,
    )
    chock = box((-width / 3, width / 3), (0, height / 3), (-0.1, 0.1), GREY)
    return join(
        join(boat, cupola, glass).moved(y=0.6 * height), *(chock.moved(z=n * length / 4) for n in (-1, 1))
    )
