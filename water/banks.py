"""The ground that a river's level is fitted to."""

import numpy as np
import shapely
from scipy import ndimage

from terrain.arrays import Floats, bounds_of
from terrain.elevation.bare_earth.clutter import woods_in
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import ground_scale
from terrain.sources.osm.source import FeatureSource

# All along a course of more metres, the bare earth would take seconds. It is used only in its long woods,
# since a falling fit passes under what is shorter.
_LONGEST_BARE = 10_000.0
# In metres. A long wood has trees this near to the course for over half of this length.
_WOODSIDE, _LONG_WOOD = 15.0, 1500.0
# The map is asked about this many points at once, and about every so many of those.
_PIECE, _STRIDE = 500, 5


def ground_along(index: FeatureSource, dem: Dem, points: Floats, spacing: float) -> Floats:
    """The points are `spacing` map units apart."""
    scale = ground_scale(points[0, 1])
    if dem.is_raw or len(points) * spacing * scale < _LONGEST_BARE:
        return dem.heights(points, spacing / 2)
    pieces = (points[first : first + _PIECE : _STRIDE] for first in range(0, len(points), _PIECE))
    wooded = np.concatenate([_wooded(index, piece, _WOODSIDE / scale) for piece in pieces]).repeat(_STRIDE)
    count = max(round(_LONG_WOOD / scale / spacing), 1)
    is_bare = (
        ndimage.maximum_filter1d(ndimage.uniform_filter1d(wooded[: len(points)], count), count // 2 + 1) > 0.5
    )
    ground = dem.raw.heights(points, spacing / 2)
    ground[is_bare] = dem.heights(points[is_bare], spacing / 2)
    return ground


def _wooded(index: FeatureSource, points: Floats, reach: float) -> Floats:
    woods = woods_in(index, bounds_of(points, reach))
    near = shapely.STRtree(shapely.points(points)).query(woods, "dwithin", reach)[1]
    return np.isin(np.arange(len(points)), near).astype(float)
