"""The stages that idle workers build for a first ground tile, for which someone waits to drive."""

from collections.abc import Callable

import mercantile
import numpy as np
import shapely

from earth_view.tiles.content import TileContent, content_of
from earth_view.tiles.sources import Sources
from terrain.arrays import lattice
from terrain.layout import CELLS
from terrain.roads.joints import Joints
from terrain.surface.paving import kept_roadways

# A ground tile needs up to four blocks of graded roads, and its own worker begins with one.
_OTHER_BLOCKS = 3


def help_with(
    sources: Sources, step: Callable[[TileContent], object], tile: mercantile.Tile, key: str
) -> None:
    """Take one of the `STEPS`, unless the product of that key has been built meanwhile."""
    if sources.stages.of(Sources).cached(key) is None:
        step(content_of(sources, tile))


def _clear(content: TileContent) -> None:
    """Estimate the bare earth around a tile, while another worker reads its roads."""
    steps = np.array([-0.5, 1.5]) * CELLS
    content.sources.dem.heights(content.grid.from_cells(lattice(steps, steps)))


def _grade(content: TileContent) -> None:
    """Grading is most of the wait for a town's first tile."""
    content.sources.profiles.grade_ahead(content.bounds)


def _pave(content: TileContent) -> None:
    if ways := content.sources.profiles.ways_within(content.bounds):
        kept_roadways(content.grid, ways, Joints(ways), content.sources.stages)


def _level_waters(content: TileContent) -> None:
    """A stream's level needs the bare earth along its whole course."""
    for body in content.bodies:
        body.levels(shapely.get_coordinates(body.shape)[:1])


def _park(content: TileContent) -> object:
    return content.stalls


def _moor(content: TileContent) -> None:
    content.sources.moorings.within(content.grid.bounds)


STEPS = _clear, *[_grade] * _OTHER_BLOCKS, _pave, _level_waters, _park, _moor
"""In the order in which the tile's own worker comes to need them."""
