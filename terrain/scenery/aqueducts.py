"""How an aqueduct's trough looks."""

import numpy as np

from terrain.arrays import with_heights
from terrain.scenery.parts import Finish, Part, curtain, merge, solid
from terrain.shapes import clip_area, edges_of, polygons_of, triangles_of
from terrain.surface.aqueducts import RIM_HEIGHT, TROUGH_DEPTH, aqueduct_triangles
from terrain.surface.build import Surface

_STONE = (178, 168, 148)


def trough_part(surface: Surface) -> Part:
    """The rims' tops and sides, and the underside."""
    grid = surface.grid
    parts = [solid(aqueduct_triangles(grid, surface.aqueducts)[1], _STONE)]
    for aqueduct in surface.aqueducts:
        bottom, top = aqueduct.level - TROUGH_DEPTH, aqueduct.level + RIM_HEIGHT
        starts, ends, _ = edges_of(polygons_of(clip_area(aqueduct.rims, grid.bounds)))
        sides = curtain(starts, ends, *(np.full((len(starts), 2), height) for height in (bottom, top)))
        floor = triangles_of(polygons_of(clip_area(aqueduct.outline(), grid.bounds)))[0][:, ::-1]
        underside = with_heights(floor, np.full(floor.shape[:2], bottom))
        parts += [solid(sides, _STONE, Finish.MASONRY), solid(underside, _STONE)]
    return merge(parts)
