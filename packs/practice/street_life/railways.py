"""A railway east of the spur, from the south shore to a tram line at the cove."""

from collections.abc import Iterator

import numpy as np
from shapely import LineString, Point

from ..grid import spline
from ..osm import Feature, Tags

_COURSE = (
    (3820, -6420),
    (3870, -6240),
    (3905, -5960),
    (3880, -5720),
    (3815, -5540),
    (3790, -5380),
    (3850, -5260),
    (3960, -5200),
)
_RAILWAY = spline(_COURSE, 20)
_TRAMWAY = spline([(3975, -5225), (4060, -5235), (4160, -5255), (4260, -5215), (4420, -5185)], 15)
# By the numbers of its points. It crosses the main road on the level between the two.
_TUNNEL, _BRIDGE, _FOOTBRIDGE = (9, 24), (50, 57), 39


def features() -> Iterator[Feature]:
    tags = {"railway": "rail", "name": "Cove Line"}
    ends = 0, *_TUNNEL, *_BRIDGE, len(_RAILWAY) - 1
    levels: tuple[Tags, ...] = {}, {"tunnel": "yes", "layer": "-1"}, {}, {"bridge": "yes", "layer": "1"}, {}
    for first, last, level in zip(ends[:-1], ends[1:], levels, strict=True):
        yield Feature(LineString(_RAILWAY[first : last + 1]), tags | level)
    for point in _RAILWAY[[2, -3]]:
        yield Feature(Point(point), {"railway": "halt"})
    yield Feature(LineString(_TRAMWAY), {"railway": "tram", "embedded": "yes"})
    for point in _TRAMWAY[[1, len(_TRAMWAY) // 2, -2]]:
        yield Feature(Point(point), {"railway": "tram_stop"})
    yield from _footbridge()


def _footbridge() -> Iterator[Feature]:
    west, east, west_foot, east_foot = _RAILWAY[_FOOTBRIDGE] + np.array([(-9, 0), (9, 0), (-24, 0), (9, 16)])
    yield Feature(LineString([west, east]), {"highway": "footway", "bridge": "yes", "layer": "1"})
    for top, foot in ((west, west_foot), (east, east_foot)):
        yield Feature(LineString([top, foot]), {"highway": "steps"})
