"""What stands by itself. Most is on the east coast, away from the town's streets and the airfield."""

from collections.abc import Iterator

import numpy as np
from shapely import LineString, Point

from ..layout import town_point
from ..osm import Feature

_PYLONS = [(5650, -4480), (5380, -4440), (5110, -4370), (4850, -4250)]
_POLES = [(4780, -4270), (4710, -4290), (4640, -4310)]
_BUOYS = {
    (4680, -5560): ("lateral", {"category": "port", "system": "iala-a"}),
    (4730, -5560): ("lateral", {"category": "starboard", "system": "iala-a"}),
    (4780, -5540): ("cardinal", {"category": "south"}),
    (4705, -5620): ("safe_water", {}),
    (4770, -5600): ("isolated_danger", {}),
    (4650, -5610): ("special_purpose", {}),
}


def features() -> Iterator[Feature]:
    yield Feature(LineString(town_point(np.arange(6, 28), 25)), {"natural": "tree_row"})
    for angle, tags in (
        (3, {"leaf_type": "needleleaved"}),
        (4, {"genus": "Phoenix"}),
        (5, {"genus": "Tilia"}),
    ):
        yield Feature(Point(town_point(angle, 25)), {"natural": "tree", "height": "11", **tags})
    yield Feature(Point(town_point(12, 141)), {"highway": "bus_stop", "shelter": "yes"})
    yield Feature(Point(5750, -4520), {"power": "generator", "generator:source": "wind"})
    yield Feature(LineString(_PYLONS), {"power": "line"})
    yield Feature(LineString([_PYLONS[-1], *_POLES]), {"power": "minor_line"})
    for points, support in ((_PYLONS, "tower"), (_POLES, "pole")):
        yield from (Feature(Point(point), {"power": support}) for point in points)
    yield Feature(Point(5500, -4250), {"man_made": "mast", "tower:type": "communication", "height": "50"})
    yield Feature(Point(5900, -5400), {"man_made": "lighthouse", "height": "22"})
    yield Feature(LineString([(5000, -2500), (5000, -1400)]), {"aerialway": "cable_car"})
    yield Feature(LineString([(5100, -2400), (5100, -1700)]), {"aerialway": "chair_lift"})
    for point, (kind, details) in _BUOYS.items():
        tags = {f"seamark:buoy_{kind}:{key}": value for key, value in details.items()}
        yield Feature(Point(point), {"seamark:type": f"buoy_{kind}", **tags})
