"""A hospital of several parts with a helipad on its roof, and a row of lodges with every shape of roof."""

from collections.abc import Iterator

from shapely import Point, box
from shapely.geometry.base import BaseGeometry

from ..osm import Feature, Tags
from ..sites import facing_bay

# Open ground behind the town, as an angle and metres inland.
_HOSPITAL, _LODGES = (78, 720), (42, 660)
_ON_RECTANGLES = (
    "gabled",
    "hipped",
    "half-hipped",
    "pyramidal",
    "skillion",
    "gambrel",
    "mansard",
    "round",
    "saltbox",
)
_ON_CIRCLES = "dome", "onion", "cone"


def features() -> Iterator[Feature]:
    yield from (Feature(facing_bay(shape, *_HOSPITAL), tags) for shape, tags in _hospital())
    for number, roof in enumerate((*_ON_RECTANGLES, *_ON_CIRCLES)):
        x, y = 16 * (number % 4) - 24, 16 * (number // 4) - 16
        shape = Point(x, y).buffer(4, quad_segs=3) if roof in _ON_CIRCLES else box(x - 6, y - 4, x + 6, y + 4)
        tags = {"building": "house", "building:levels": "2", "roof:shape": roof}
        yield Feature(facing_bay(shape, *_LODGES), tags)


def _hospital() -> Iterator[tuple[BaseGeometry, Tags]]:
    part, drum = {"building:part": "yes"}, Point(-21, 0).buffer(5, quad_segs=4)
    yield (
        box(-30, -14, 30, 14),
        {"building": "hospital", "name": "Averney Infirmary", "building:colour": "white"},
    )
    yield box(-30, -14, -12, 14), {**part, "building:levels": "3"}
    yield drum, {**part, "min_height": "8", "height": "18", "roof:shape": "dome", "roof:material": "copper"}
    yield box(-12, -14, 2, 14), {**part, "building:min_level": "2", "building:levels": "4"}
    yield box(2, -14, 30, 14), {**part, "building:levels": "6"}
    yield Point(16, 0).buffer(11, quad_segs=4), {"aeroway": "helipad"}
