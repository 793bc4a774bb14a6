"""Searches for room to put something down."""

import math
from typing import NamedTuple

from sim.physics.body import StepContext, to_frame
from sim.physics.broadphase import NO_BOX, box_in_the_way
from sim.physics.footing import HIGHEST_STEP
from terrain.arrays import Floats
from terrain.kernels.jit import kernel
from terrain.layout import BRIDGE, WATER
from terrain.sampling.boxes import upright
from terrain.sampling.rooftops import or_roof
from terrain.sampling.sampler import ground_height
from terrain.sampling.solids import meets_solid

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
# Metres between the samples of a footprint, at most.
_SAMPLE_SPACING = 1.0
_ANY_HEIGHT = 1e4


class SiteQuery(NamedTuple):
    """What a site has to offer."""

    size: tuple[float, float, float]
    """Length, width and height."""
    heading: float
    steepest: float
    """As a grade."""
    levels: tuple[float, float] = (-math.inf, math.inf)
    """The heights between which its ground lies."""
    open_sky: bool = False
    """It is no deck, and has nothing overhead."""
    on_roofs: bool = False
    """A flat roof will do."""


@kernel
def find_site(
    around: StepContext, need: SiteQuery, middle: tuple[float, float], reach: float, avoid: Floats
) -> tuple[float, float, float]:
    """The nearest (x, y, z) on an even spiral, or NaN. It keeps out of `avoid`'s discs of (x, z, radius)."""
    spacing, radius = need.size[1] / 3, math.hypot(need.size[0], need.size[1]) / 2
    for i in range(int((reach / spacing) ** 2) + 1):
        x, z = to_frame(i * _GOLDEN_ANGLE, spacing * math.sqrt(i), 0.0)
        x, z = middle[0] + x, middle[1] + z
        y = _site_height(around, need, x, z)
        for disc in range(0 if math.isnan(y) else len(avoid)):
            if math.hypot(avoid[disc, 0] - x, avoid[disc, 1] - z) < avoid[disc, 2] + radius:
                y = math.nan
        if not math.isnan(y):
            return x, y, z
    return math.nan, math.nan, math.nan


@kernel
def _site_height(around: StepContext, need: SiteQuery, x: float, z: float) -> float:
    """NaN unless the footprint there is free, and lies on one gentle plane."""
    length, width, height = need.size
    y = _ground_for(around, need, x, z, need.levels[1])
    if not need.levels[0] <= y <= need.levels[1]:
        return math.nan
    box = upright(x, y, z, need.heading, (length, width, _ANY_HEIGHT if need.open_sky else height))
    if meets_solid(around.ground, box) or box_in_the_way(around.boxes, box, NO_BOX, True) != NO_BOX:
        return math.nan
    along, across = math.ceil(length / _SAMPLE_SPACING), math.ceil(width / _SAMPLE_SPACING)
    for i in range((along + 1) * (across + 1)):
        ahead, right = (i % (along + 1) / along - 0.5) * length, (i // (along + 1) / across - 0.5) * width
        east, south = to_frame(need.heading, ahead, right)
        slack = max(need.steepest * math.hypot(ahead, right), HIGHEST_STEP / 2)
        below = math.inf if need.open_sky else y + 2 * slack
        if not abs(_ground_for(around, need, x + east, z + south, below) - y) <= slack:
            return math.nan
    return y


@kernel
def _ground_for(around: StepContext, need: SiteQuery, x: float, z: float, below: float) -> float:
    surface, height = ground_height(around.ground, x, z, below)
    if need.on_roofs:
        surface, height = or_roof(around.ground, x, z, below, (surface, height))
    is_fit = surface != WATER and not (need.open_sky and surface >= BRIDGE)
    return height if is_fit else math.nan
