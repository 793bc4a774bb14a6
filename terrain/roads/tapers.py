"""Where a road goes on as a narrower one, its outer lanes merge and its kerbs close in beforehand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats
from terrain.roads.lanes import CrossSection

# In metres. A car that keeps to its lane still fits a road that narrows by less on its side.
_LEAST_STEP = 0.9
# Metres along the road for each metre sideways, as on a town street, and the most of them.
_RATIO, _LONGEST = 12.0, 60.0
# No open road is narrower than a single track, which reaches this far from its middle.
_NARROWEST = 1.9

Sides = tuple[float, float]
"""Metres on the left and on the right, facing along the way."""


class Taper(NamedTuple):
    wide: float
    narrow: float
    """The chainages at which it begins and ends."""
    lanes: Sides
    """How far the edge of the traffic moves in."""
    kerbs: Sides


def traffic_edges(section: CrossSection) -> Sides:
    lanes = [lane for lane in section.lanes if lane.use not in ("parking", "cycle")]
    return (lanes[0].offset + lanes[0].width / 2, lanes[-1].width / 2 - lanes[-1].offset) if lanes else (0, 0)


def may_taper(section: CrossSection) -> bool:
    return max(traffic_edges(section)) > _NARROWEST + _LEAST_STEP


def taper_to(
    own: CrossSection, other: CrossSection, is_reversed: bool, parks: Sequence[bool], span: Sides
) -> Taper | None:
    """`span` runs from the middle of the way to its end. A kerb at which cars park stays where it is."""
    steps = np.subtract(traffic_edges(own), traffic_edges(other)[:: -1 if is_reversed else 1])
    if steps.max() <= _LEAST_STEP or own.width <= other.width or not max(traffic_edges(other)):
        return None
    lanes = steps.clip(0.0)
    kerbs = np.minimum(lanes, (own.width - other.width) / 2) * np.logical_not(parks)
    middle, end = span
    length = min(_RATIO * lanes.max(), _LONGEST, abs(end - middle))
    return Taper(end - length * np.sign(end - middle), end, (lanes[0], lanes[1]), (kerbs[0], kerbs[1]))


def insets(tapers: Sequence[Taper], chainage: Floats, *, of_kerbs: bool = False) -> Floats:
    """Return the metres by which the left edge has moved in at each chainage, and those of the right."""
    found = np.zeros((2, len(chainage)))
    for taper in tapers:
        shares = ((chainage - taper.wide) / (taper.narrow - taper.wide)).clip(0, 1)
        found += np.outer(taper.kerbs if of_kerbs else taper.lanes, shares)
    return found
