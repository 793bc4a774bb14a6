"""Buoys, in the shapes, colours and topmarks of the IALA Maritime Buoyage System."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats
from terrain.landmarks.assembly import BLACK, GREEN, RED, WHITE, YELLOW, Assembly, Colour, Footing, revolved
from terrain.scenery.props import tube
from terrain.sources.osm.features import Tags

BUOY_RADIUS = 0.9
_COLOURS = {
    "white": WHITE,
    "black": BLACK,
    "red": RED,
    "green": GREEN,
    "yellow": YELLOW,
    "orange": (236, 112, 24),
    "blue": (36, 84, 170),
    "grey": (140, 140, 140),
}
_MOST_BANDS = 6
# Rows of (radius, height) in metres, from the waterline up.
_BODIES = {
    "can": [(0.8, 0.0), (0.8, 1.7)],
    "conical": [(0.9, 0.0), (0.9, 0.3), (0.08, 2.1)],
    "spherical": [(0.7, 0.0), (0.9, 0.5), (0.7, 1.1), (0.08, 1.4)],
    "pillar": [(0.9, 0.0), (0.9, 0.45), (0.45, 0.55), (0.25, 3.0)],
    "spar": [(0.25, 0.0), (0.18, 3.2)],
}
_TOPMARKS = {
    "up": [(0.0, 0.0), (0.38, 0.0), (0.0, 0.65)],
    "down": [(0.0, 0.0), (0.38, 0.65), (0.0, 0.65)],
    "sphere": [(0.0, 0.0), (0.28, 0.16), (0.28, 0.48), (0.0, 0.65)],
    "cylinder": [(0.0, 0.0), (0.26, 0.0), (0.26, 0.65), (0.0, 0.65)],
}
_TOPMARK_PITCH = 0.8
# A body goes this many metres under the mean level, for the troughs of waves.
_DRAFT = 1.5
# The Americas, without Greenland, have the lateral colours the other way round.
_AMERICAS, _GREENLAND = (-170.0, -30.0), (-73.0, 59.0)


class BuoyMarking(NamedTuple):
    body: str
    colours: list[Colour]
    """From the top down, or round it."""
    topmarks: tuple[str, ...]
    """From the top down."""
    top_colour: Colour
    is_striped: bool = False


_CARDINALS = {
    "north": BuoyMarking("pillar", [BLACK, YELLOW], ("up", "up"), BLACK),
    "east": BuoyMarking("pillar", [BLACK, YELLOW, BLACK], ("up", "down"), BLACK),
    "south": BuoyMarking("pillar", [YELLOW, BLACK], ("down", "down"), BLACK),
    "west": BuoyMarking("pillar", [YELLOW, BLACK, YELLOW], ("down", "up"), BLACK),
}
_OTHERS = {
    "buoy_isolated_danger": BuoyMarking("pillar", [BLACK, RED, BLACK], ("sphere", "sphere"), BLACK),
    "buoy_safe_water": BuoyMarking("spherical", [RED, WHITE], ("sphere",), RED, is_striped=True),
}
_SPECIAL = BuoyMarking("conical", [YELLOW], ("cross",), YELLOW)


def colours_of(text: str | None) -> list[Colour]:
    """The known ones of a list such as `red;white`."""
    names = (name.strip().lower() for name in (text or "").split(";"))
    return [_COLOURS[name] for name in names if name in _COLOURS][:_MOST_BANDS]


def marking_of(tags: Tags, longitude: float, latitude: float) -> BuoyMarking:
    """What the map says of its shape and colours goes before the rule for its category."""
    kind = tags["seamark:type"]
    category, shape, colour, system = (
        tags.get(f"seamark:{kind}:{key}", "") for key in ("category", "shape", "colour", "system")
    )
    if kind == "buoy_lateral":
        is_greenland = longitude > _GREENLAND[0] and latitude > _GREENLAND[1]
        is_american = _AMERICAS[0] < longitude < _AMERICAS[1] and not is_greenland
        usual = _lateral(category, colours_of(colour), system == "iala-b" if system else is_american)
    else:
        usual = _CARDINALS.get(category, _SPECIAL) if kind == "buoy_cardinal" else _OTHERS.get(kind, _SPECIAL)
    return usual._replace(
        body=shape if shape in _BODIES else usual.body, colours=colours_of(colour) or usual.colours
    )


def _lateral(category: str, colours: list[Colour], is_region_b: bool) -> BuoyMarking:
    port, starboard = (GREEN, RED) if is_region_b else (RED, GREEN)
    # Where the preferred channel is to starboard, the buoy is a port-hand mark.
    is_port = category in ("port", "preferred_channel_starboard") if category else colours[:1] == [port]
    own, other = (port, starboard) if is_port else (starboard, port)
    bands = [own, other, own] if category.startswith("preferred") else [own]
    body, topmark = ("can", "cylinder") if is_port else ("conical", "up")
    return BuoyMarking(body, bands, (topmark,), (colours or bands)[0])


def add_buoy(assembly: Assembly, at: Footing, marking: BuoyMarking) -> None:
    radii, heights = np.transpose(_BODIES[marking.body])
    top, colours = float(heights[-1]), marking.colours[::-1]
    for band, (low, high) in enumerate(
        pairwise(np.linspace(0, top, 2 if marking.is_striped else len(colours) + 1))
    ):
        ups = [low or -_DRAFT, *heights[(heights >= low) & (heights < high)], high]
        corners = revolved([*zip(np.interp(ups, heights, radii), ups, strict=True), (0.0, high)])
        east, north = corners.mean(axis=1)[:, :2].T
        stripes = np.rint(np.arctan2(north, east) * 4 / np.pi).astype(int) % len(colours)
        assembly.draw(at, corners, np.array(colours)[stripes] if marking.is_striped else colours[band])
    bottoms = top + 0.3 + _TOPMARK_PITCH * np.arange(len(marking.topmarks))[::-1]
    marks = [np.add(_topmark(name), (0.0, 0.0, z)) for name, z in zip(marking.topmarks, bottoms, strict=True)]
    staff = tube((0, 0, top), (0, 0, bottoms[0] + 0.3), 0.04, 3)
    assembly.draw(at, np.concatenate([staff, *marks]), marking.top_colour)
    assembly.column(at, float(radii.max()), -_DRAFT, top)


def _topmark(name: str) -> Floats:
    if name == "cross":
        return np.concatenate([tube((-x, 0, 0), (x, 0, 0.6), 0.07) for x in (-0.3, 0.3)])
    return revolved(_TOPMARKS[name], 6)
