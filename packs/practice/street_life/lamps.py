"""Mapped street lamps, on a stretch of the topmost crescent. The town's other lamps are inferred."""

from collections.abc import Iterator

from shapely import Point

from ..layout import town_point
from ..osm import Feature
from ..streets import CRESCENTS

# Metres from the street's middle.
_BESIDE = 4.5


def features() -> Iterator[Feature]:
    for angle in (72, 74, 76, 78, 80, 82):
        yield Feature(Point(town_point(angle, CRESCENTS[-1].inland + _BESIDE)), {"highway": "street_lamp"})
