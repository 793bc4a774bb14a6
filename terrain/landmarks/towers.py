"""Masts, towers, lighthouses and harbour lights."""

from itertools import pairwise

import numpy as np

from terrain.landmarks.assembly import BLACK, GLASS, GREEN, RED, STEEL, WHITE, Assembly, Footing, revolved
from terrain.landmarks.buoys import colours_of
from terrain.landmarks.sizes import height_of, sort_of
from terrain.scenery.parts import CONCRETE
from terrain.scenery.props import cuboid
from terrain.sources.osm.features import Tags

# In metres. Ground may slope under a tower.
FOUNDATION = 3.0
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)], float)
_STONE, _SLATE = (176, 166, 146), (84, 80, 82)
# A mast of more metres than the first is a lattice. From the second on it is banded for aircraft.
_TALLEST_TUBE, _MARKED = 20.0, 45.0
_BANDS = 7
# The colours of lights, and the radius in metres of an obstacle light's halo.
_LANTERNS, _WHITE_LIGHT = {RED: (255, 40, 30), GREEN: (40, 255, 110)}, (255, 246, 220)
_OBSTACLE_GLOW = 3.0


def base_radius(tags: Tags) -> float:
    """In metres."""
    sort, height = sort_of(tags), height_of(tags)
    if sort in ("mast", "floodlight"):
        return min(0.06 * height, 3.0) if _is_lattice(tags) else 0.12 + 0.012 * height
    if sort == "communications_tower":
        return 0.045 * height
    return 0.45 if sort == "beacon" else min(1.0 + 0.09 * height, 6.0)


def add_tower(assembly: Assembly, at: Footing, tags: Tags, height: float, radius: float) -> None:
    sort = sort_of(tags)
    if sort in ("lighthouse", "beacon"):
        _add_light(assembly, at, tags, height, radius)
    elif sort == "communications_tower":
        _add_television_tower(assembly, at, height, radius)
    elif sort == "tower":
        eaves = max(height - radius, 0.7 * height)
        shaft = [(radius, -FOUNDATION), (0.9 * radius, eaves), (1.1 * radius, eaves)]
        assembly.draw(at, revolved(shaft), _STONE)
        assembly.draw(at, revolved([shaft[-1], (0, height)]), _SLATE)
        assembly.column(at, radius, -FOUNDATION, height)
    else:
        _add_mast(assembly, at, tags, height, radius)
    if sort in ("mast", "communications_tower") and height >= _MARKED:
        assembly.shine(at, height + 0.3, _LANTERNS[RED], _OBSTACLE_GLOW)


def add_lattice(
    assembly: Assembly, at: Footing, outline: list[tuple[float, float]], *, is_marked: bool = False
) -> None:
    """Four braced legs along rows of (height, half the width), from the ground up."""
    top, levels = outline[-1][0], [0.0]
    heights, halves = np.transpose(outline)
    # Each panel is about square.
    while (step := max(2.2 * np.interp(levels[-1], heights, halves), top / 16)) * 1.5 < top - levels[-1]:
        levels.append(levels[-1] + step)
    ups = np.array([-FOUNDATION, *levels[1:], top])
    rings = np.dstack([np.interp(ups, heights, halves)[:, None, None] * _CORNERS, np.tile(ups[:, None], 5)])
    bands = (ups[:-1].clip(0) / top * _BANDS).astype(int) % 2 + 1 if is_marked else np.zeros(len(levels), int)
    for band in np.unique(bands).tolist():
        low, high, colour = rings[:-1][bands == band], rings[1:][bands == band], (STEEL, RED, WHITE)[band]
        braces = [(low[:, :4], high[:, 1:]), (low[:, 1:], high[:, :4]), (high[:, :4], high[:, 1:])]
        for pairs, radius in (([(low[:, :4], high[:, :4])], 0.08 + 0.002 * top), (braces, 0.05)):
            lines = np.concatenate([np.stack(pair, axis=2).reshape(-1, 2, 3) for pair in pairs])
            assembly.struts(at, lines, radius, colour)
    for bottom, ceiling in pairwise(np.linspace(0, top, 5).tolist()):
        half = float(np.interp(bottom + top / 16, heights, halves))
        assembly.block(at, (-half, -half, bottom or -FOUNDATION), (half, half, ceiling))


def _is_lattice(tags: Tags) -> bool:
    if construction := tags.get("tower:construction"):
        return "lattice" in construction
    return sort_of(tags) == "mast" and height_of(tags) > _TALLEST_TUBE


def _add_mast(assembly: Assembly, at: Footing, tags: Tags, height: float, radius: float) -> None:
    if _is_lattice(tags):
        add_lattice(assembly, at, [(0.0, 0.7 * radius), (height, 0.3)], is_marked=height >= _MARKED)
    else:
        assembly.draw(at, revolved([(radius, -FOUNDATION), (0.45 * radius, height), (0, height)], 6), STEEL)
        assembly.column(at, radius, -FOUNDATION, height)
    if sort_of(tags) == "floodlight":
        assembly.draw(at, cuboid((-1.2, -0.2, height - 1.0), (1.2, 0.2, height)), BLACK)
        return
    for x, y in ((0.0, 0.6), (0.52, -0.3), (-0.52, -0.3)):
        assembly.draw(at, cuboid((x - 0.14, y - 0.14, height - 2.4), (x + 0.14, y + 0.14, height)), WHITE)


def _add_television_tower(assembly: Assembly, at: Footing, height: float, radius: float) -> None:
    """A concrete shaft, a glazed pod and an aerial. Its profiles are in its radius and its height."""
    for profile, colour in (
        ([(1.0, -FOUNDATION / height), (0.55, 0.6), (1.7, 0.63)], CONCRETE),
        ([(1.7, 0.63), (1.8, 0.66)], GLASS),
        ([(1.8, 0.66), (0.45, 0.68), (0.35, 0.8), (0.15, 0.8)], CONCRETE),
        ([(0.15, 0.8), (0.12, 0.9)], WHITE),
        ([(0.12, 0.9), (0.04, 1.0)], RED),
    ):
        shape = np.multiply(profile, (radius, height))
        assembly.draw(at, revolved(shape, 12), colour)
    for width, bottom, top in ((0.9, -0.02, 0.61), (1.8, 0.61, 0.68), (0.4, 0.68, 0.8), (0.15, 0.8, 1.0)):
        assembly.column(at, width * radius, bottom * height, top * height)


def _add_light(assembly: Assembly, at: Footing, tags: Tags, height: float, radius: float) -> None:
    """A banded shaft, a gallery, a lantern and a cap. A harbour light is of the colour that it shows."""
    shown = colours_of(tags.get("seamark:light:colour"))[:1] if sort_of(tags) == "beacon" else []
    bands = colours_of(
        tags.get("seamark:landmark:colour") or tags.get("building:colour") or tags.get("colour")
    )
    bands = bands or ([WHITE, *shown] if sort_of(tags) == "beacon" else [WHITE, RED, WHITE])
    lantern = min(0.55 * radius, height / 8)
    gallery = height - 3 * lantern
    shaft = np.linspace((radius, 0.0), (0.7 * radius, gallery), len(bands) + 1)
    shaft[0, 1] = -FOUNDATION
    for ends, colour in zip(pairwise(shaft), bands, strict=True):
        assembly.draw(at, revolved(ends, 10), colour)
    deck, eaves = gallery + 0.4 * lantern, height - lantern
    assembly.draw(at, revolved([shaft[-1], (radius, gallery), (radius, deck), (lantern, deck)], 10), BLACK)
    assembly.draw(at, revolved([(lantern, deck), (lantern, eaves)], 10), GLASS)
    assembly.draw(at, revolved([(1.25 * lantern, eaves), (0, height)], 10), next(iter(shown), RED))
    # The page draws a halo a fifth of its radius toward the eye, which must be outside the glass.
    light = _LANTERNS.get(next(iter(shown), WHITE), _WHITE_LIGHT)
    assembly.shine(at, (deck + eaves) / 2, light, 6 * lantern + 0.5)
    assembly.column(at, radius, -FOUNDATION, height)
