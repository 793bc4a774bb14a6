"""Kerbstones along the streets of a town. They lie flush, so that wheels still touch what is drawn."""

from collections.abc import Callable

import numpy as np
import shapely

from terrain.arrays import Floats, Ints, leftward, quads, unit, with_heights
from terrain.layout import TERRAIN
from terrain.scenery.parts import Part, coloured
from terrain.scenery.towns import HAS_SIDEWALKS, Town
from terrain.shapes import edges_of
from terrain.surface.build import Material, Surface

_GRANITE = (196, 194, 188)
# In metres.
_WIDTH, _PIECE = 0.22, 4.0


def kerb_part(
    surface: Surface,
    town: Town,
    land_at: Callable[[Floats], tuple[Ints, Floats]],
    top_at: Callable[[Floats], Floats],
) -> Part:
    grid = surface.grid
    asphalt = shapely.union_all([shape for shape, kind in surface.roadways if kind == Material.ASPHALT])
    starts, ends, _ = edges_of(np.array([asphalt.simplify(0.02).segmentize(_PIECE / grid.scale)]))
    middles = (starts + ends) / 2
    own = grid.holds(middles) & (town.density(middles) > HAS_SIDEWALKS)
    starts, ends = starts[own], ends[own]
    inward = leftward(unit(ends - starts)) * _WIDTH / grid.scale
    beside = middles[own] - 2 * inward
    surfaces, heights = land_at(beside)
    # Not where a car park or a bridge carries the asphalt on.
    has_kerb = (surfaces == TERRAIN) & (top_at(beside) < heights + 0.01)
    corners = quads(
        *(x[has_kerb] for x in (starts + inward / 9, ends + inward / 9, ends + inward, starts + inward))
    )
    heights = land_at(corners.reshape(-1, 2))[1].reshape(-1, 3)
    return coloured(with_heights(corners, heights)[np.ptp(heights, axis=1) < _PIECE / 2], _GRANITE)
