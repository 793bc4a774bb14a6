"""Which settlements something might be said to be in. Extracts often lack borders, so distance decides."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from earth_view.search.kinds import SETTLEMENTS
from earth_view.search.results import SearchResult
from terrain.arrays import Floats, Ints

METRES_PER_DEGREE = 111_320.0
# In metres. A settlement further off says little about where something is, and nothing wider is in one.
_REACH = 10_000.0
# Of the settlements nearest to a point, any of the likeliest few may be the one that it belongs to.
_NEAREST, _LIKELIEST = 12, 3

LonLat = tuple[float, float]


class Settlements:
    def __init__(self, settlements: Sequence[SearchResult]) -> None:
        self._names = [settlement.name for settlement in settlements]
        # The tree answers with one past the last index where it finds nothing.
        self._sizes = np.array([*(SETTLEMENTS[settlement.kind or ""] for settlement in settlements), 1.0])
        self._tree = KDTree(_in_space([(town.longitude, town.latitude) for town in settlements]))

    def around(self, result: SearchResult, along: Sequence[LonLat]) -> tuple[str, ...]:
        """The likeliest for the result's own point first, and then those for other points along it."""
        if (result.span or 0) > _REACH:
            return ()
        found = self._likeliest([(result.longitude, result.latitude), *along]).ravel().tolist()
        return tuple(dict.fromkeys(self._names[index] for index in found if index < len(self._names)))

    def of_each(self, points: Floats) -> list[str | None]:
        """The likeliest for each of some rows of longitude and latitude."""
        found = self._likeliest(points)[:, 0].tolist()
        return [self._names[index] if index < len(self._names) else None for index in found]

    def _likeliest(self, points: Sequence[LonLat] | Floats) -> Ints:
        distances, indices = self._tree.query(_in_space(points), _NEAREST, distance_upper_bound=_REACH)
        # A town reaches further than a hamlet.
        order = np.argsort(distances / self._sizes[indices], axis=1, kind="stable")[:, :_LIKELIEST]
        return np.take_along_axis(indices, order, axis=1)


def _in_space(points: Sequence[LonLat] | Floats) -> Floats:
    """Metres from the centre of a round Earth, in which distances hold at any latitude."""
    east, north = np.radians(np.reshape(points, (-1, 2))).T
    directions = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    return np.asarray(directions * math.degrees(METRES_PER_DEGREE))
