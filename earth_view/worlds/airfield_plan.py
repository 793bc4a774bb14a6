"""The layout of the practice airfield, in metres along its runway and to the right of its middle."""

import math
from typing import NamedTuple

import numpy as np

from sim.physics.body import to_frame
from sim.physics.decks import Decks
from terrain.arrays import Floats, Records, lattice
from terrain.geodesy.frame import Frame, Position
from terrain.layout import BRIDGE, ROAD, RUNWAY, TUNNEL, WATER
from terrain.sampling.boxes import SLAB, upright
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import ceiling
from water.sampler import water_at


class Patch(NamedTuple):
    back: float
    front: float
    left: float
    right: float

    @property
    def middle(self) -> tuple[float, float]:
        return (self.back + self.front) / 2, (self.left + self.right) / 2


RUNWAY_LENGTH, RUNWAY_WIDTH = 900.0, 30.0
DECKS = Patch(-500.0, 470.0, -22.0, 22.0), Patch(-500.0, -410.0, 22.0, 76.0)
DECK_DEPTH, PIER_SIDE = 1.6, 4.0
HELIPAD, HELIPAD_RADIUS = (-470.0, 50.0), 12.0
# Where airplanes and helicopters stand. The first of each is for the type that is parked there.
STANDS = {
    False: ((-465.0, 0.0), (-435.0, 0.0), (-485.0, 0.0)),
    True: (HELIPAD, (-445.0, 50.0), (-424.0, 50.0)),
}
# No part of it is farther from its middle.
RADIUS = 520.0
_PIER_SPACING, _PIER_INSET, _PIER_FOOTING = 55.0, 7.0, 6.0
# The ground under a deck is searched in squares of this side.
_SEARCH_STEP = 10.0
_OVER_WAVES = 4.0


class AirfieldPlan(NamedTuple):
    """Its frame is anchored at the middle of the runway."""

    frame: Frame
    heading: float
    height: float
    piers: list[tuple[Patch, float]]
    """Each with the height of its foot."""

    def position(self, along: float, right: float) -> Position:
        return self.frame.to_position(*to_frame(self.heading, along, right))

    def decks(self) -> Decks:
        underside = self.height - DECK_DEPTH
        decks = [self._slab(deck, underside, self.height, True) for deck in DECKS]
        piers = [self._slab(pier, foot, underside, False) for pier, foot in self.piers]
        slabs: Records = np.array(decks + piers, SLAB)
        return Decks(self.frame, slabs)

    def _slab(self, patch: Patch, bottom: float, top: float, is_deck: bool) -> tuple[float, ...]:
        x, z = to_frame(self.heading, *patch.middle)
        size = patch.front - patch.back, patch.right - patch.left, top - bottom
        return *upright(x, bottom, z, self.heading, size), is_deck


def plan_airfield(middle: Position, heading: float, ground: Ground, frame: Frame) -> AirfieldPlan:
    """`ground` is in `frame`, and has the tiles within `RADIUS` and no overlay."""
    plan = AirfieldPlan(Frame(**middle._asdict()), heading, 0.0, [])

    def local(along: float, right: float) -> tuple[float, float]:
        return frame.to_local(**plan.position(along, right)._asdict())

    squares = np.vstack([_spread(deck, _SEARCH_STEP, _SEARCH_STEP / 2) for deck in DECKS])
    highest = max(_clear_height(ground, *local(*square)) for square in squares)
    piers, half = [], PIER_SIDE / 2
    for along, right in np.vstack([_spread(deck, _PIER_SPACING, _PIER_INSET) for deck in DECKS]).tolist():
        corners = [local(along + a, right + b) for a in (-2 * half, 2 * half) for b in (-2 * half, 2 * half)]
        surfaces, heights = zip(
            *(ground_height(ground, *corner, math.inf) for corner in corners), strict=True
        )
        if min(surfaces) >= 0 and {ROAD, RUNWAY, BRIDGE, TUNNEL}.isdisjoint(surfaces):
            pier = Patch(along - half, along + half, right - half, right + half)
            piers.append((pier, min(heights) - _PIER_FOOTING))
    return plan._replace(height=math.ceil(10 * (highest + DECK_DEPTH)) / 10, piers=piers)


def _clear_height(ground: Ground, x: float, z: float) -> float:
    surface, level = water_at(ground, x, z)
    return max(
        ceiling(ground, x, z, _SEARCH_STEP / math.sqrt(2)),
        level + _OVER_WAVES if surface == WATER else -math.inf,
    )


def _spread(patch: Patch, spacing: float, inset: float) -> Floats:
    """Points at most `spacing` apart, from `inset` within each side."""
    spans = (patch.back + inset, patch.front - inset), (patch.left + inset, patch.right - inset)
    return lattice(*(np.linspace(low, high, math.ceil((high - low) / spacing) + 1) for low, high in spans))
