"""Where landmarks and mapped trees stand: on the ground, out of the lanes, and beside paths."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, Ints, leftward, lengths, unit, with_heights
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import TileGrid
from terrain.landmarks.assembly import Footing
from terrain.layout import OUTSIDE, WATER
from terrain.surface.verges import Verges

# The metres that a walker on a path's line is left to each side.
_PATH_ROOM = 0.7


class Siting:
    """`land_at` gives a tile's surfaces and heights. Only a finest tile knows its roads, and has `verges`."""

    def __init__(
        self,
        grid: TileGrid,
        dem: Dem,
        land_at: Callable[[Floats], tuple[Ints, Floats]],
        verges: Callable[[], Verges],
        footprints: Sequence[Geometry],
        paths: Sequence[Geometry],
    ) -> None:
        self.grid, self.land_at = grid, land_at
        self._dem, self._verges = dem, verges
        self._footprints, self._paths = footprints, np.array(paths, object)

    def terrain(self, points: Floats) -> Floats:
        """The DEM's heights, on which tiles agree however far off a point is."""
        return self._dem.heights(points, self.grid.cell)

    def is_near(self, points: Floats) -> Bools:
        """Whether what stands there may reach into the tile."""
        low, high = np.reshape(self.grid.padded(self.grid.cell * self.grid.is_finest), (2, 2))
        return np.asarray(((points >= low) & (points <= high)).all(axis=-1))

    def is_in_building(self, point: Floats) -> bool:
        return bool(len(self._building_tree.query(shapely.points(point), "intersects")))

    def is_clear(self, points: Floats, radius: float) -> bool:
        """Whether something of a radius in metres has room at every point."""
        reach = (radius + _PATH_ROOM) / self.grid.scale
        is_on_path = self._path_tree.query(shapely.points(points), "dwithin", reach).size
        return not is_on_path and bool(self._verges().is_clear(points, radius).all())

    def feet(self, points: Floats, radius: float, *, is_dry: bool = False) -> tuple[Floats, Bools]:
        """Each point with its height, moved to where there is room for a radius, and whether there was."""
        has_room = np.ones(len(points), bool)
        if self.grid.is_finest and len(points):
            points, has_room = self._verges().nearest_clear(self._beside_paths(points, radius), radius)
        surfaces, heights = self.land_at(points)
        has_room &= (surfaces != OUTSIDE) & ~np.isnan(heights) & ~(is_dry & (surfaces == WATER))
        return with_heights(points, heights), has_room

    def stand(self, point: Floats, radius: float, heading: float = 0.0) -> Footing | None:
        """At or near a point, if there is room for a radius in metres."""
        (foot,), (has_room,) = self.feet(point[None], radius)
        return Footing(foot, heading, self.grid.scale, bool(self.grid.holds(point))) if has_room else None

    def exactly(self, point: Floats, heading: float = 0.0) -> Footing:
        foot = np.append(point, self.land_at(point[None])[1])
        return Footing(foot, heading, self.grid.scale, bool(self.grid.holds(point) and np.isfinite(foot[2])))

    def _beside_paths(self, points: Floats, radius: float) -> Floats:
        reach, spots, moved = (radius + _PATH_ROOM) / self.grid.scale, shapely.points(points), points.copy()
        near, path = self._path_tree.query_nearest(spots, reach, all_matches=False)
        along = shapely.line_locate_point(self._paths[path], spots[near])
        behind, nearest, ahead = (
            shapely.get_coordinates(shapely.line_interpolate_point(self._paths[path], (along + x).clip(0)))
            for x in (-reach, 0.0, reach)
        )
        away = points[near] - nearest
        is_on_line = lengths(away)[:, None] < reach / 20
        moved[near] = nearest + reach * unit(np.where(is_on_line, leftward(ahead - behind), away))
        return moved

    @cached_property
    def _path_tree(self) -> shapely.STRtree:
        return shapely.STRtree(self._paths)

    @cached_property
    def _building_tree(self) -> shapely.STRtree:
        return shapely.STRtree(self._footprints)
