"""Where a post or a trunk can stand. Maps put many of them in the road, whose width is mostly a guess."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry
from terrain.layout import BRIDGE
from terrain.surface.build import Material, Surface
from terrain.surface.buildings import Prism

# In metres: the room that a post leaves beside the paving for mirrors and overhangs, and from a wall.
_KERB_ROOM, _WALL_ROOM = 0.4, 0.05
# The moves that are tried, nearest first. They stay within the margin in which a tile knows its roads,
# so that neighbours agree.
_MOVES = np.array(
    [
        (metres * np.cos(angle), metres * np.sin(angle))
        for metres in np.arange(0.5, 6.1, 0.5)
        for angle in np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ]
).reshape(-1, 16, 2)
# A post goes this many metres into the ground, which may slope.
FOOTING = 0.5


class Verges:
    """The ground of a tile that neither a carriageway, a bridge's deck nor a building takes."""

    def __init__(self, surface: Surface, footprints: Sequence[Geometry]) -> None:
        self._scale = surface.grid.scale
        paved = [shape for shape, material in surface.roadways if material != Material.CONCRETE]
        decks = [layer.outline for layer in surface.layers if layer.profile.road.surface == BRIDGE]
        self._paved = [*paved, shapely.union_all(decks)]
        shapely.prepare(self._paved)
        self._buildings = shapely.STRtree(footprints)

    def is_clear(self, points: Floats, radius: float) -> Bools:
        """Whether there is room at each point of the map for something of a radius in metres."""
        spots, is_clear = shapely.points(points), np.ones(len(points), bool)
        is_clear[self._buildings.query(spots, "dwithin", (radius + _WALL_ROOM) / self._scale)[0]] = False
        for shape in self._paved:
            is_clear[is_clear] = ~shapely.dwithin(shape, spots[is_clear], (radius + _KERB_ROOM) / self._scale)
        return is_clear

    def nearest_clear(self, points: Floats, radius: float) -> tuple[Floats, Bools]:
        """Each point, moved by up to 6 m to where there is room, and whether there was any."""
        return nearest_fit(points, lambda spots: self.is_clear(spots, radius), _MOVES / self._scale)


def nearest_fit(
    points: Floats, fits: Callable[[Floats], Bools], rings: Floats, toward: Floats | None = None
) -> tuple[Floats, Bools]:
    """Return each point, moved by the first of some rings of moves that has a fit, and whether any had.

    Of a ring's moves it takes the one most nearly `toward` its own vector, or else the middle of those that
    fit, which points most squarely away from what is in the way.
    """
    moved, is_placed = points.copy(), fits(points)
    for ring in rings:
        if not len(pending := np.flatnonzero(~is_placed)):
            break
        tries = points[pending, None] + ring
        does_fit = fits(tries.reshape(-1, 2)).reshape(len(pending), -1)
        wanted = does_fit @ ring if toward is None else toward[pending]
        best, found = np.where(does_fit, wanted @ ring.T, -np.inf).argmax(axis=1), does_fit.any(axis=1)
        moved[pending[found]], is_placed[pending] = tries[found, best[found]], found
    return moved, is_placed


def post_solids(feet: Floats, radius: float, heights: Floats | float, scale: float) -> list[Prism]:
    """A square post at each foot (map x, map y, height). Its radius and its heights are in metres."""
    low, high = feet[:, :2] - radius / scale, feet[:, :2] + radius / scale
    squares = shapely.box(*low.T, *high.T)
    return list(map(Prism, squares, (feet[:, 2] - FOOTING).tolist(), (feet[:, 2] + heights).tolist()))
