"""Which side of the road traffic keeps to."""

from functools import cache
from pathlib import Path

import shapely

from terrain.arrays import Floats, Geometry
from terrain.mercator import to_degrees
from terrain.osm.features import Tags


@cache
def _left_hand_countries() -> Geometry:
    """Borders that the build takes from @rapideditor/country-coder."""
    text = Path(__file__).with_name("left_hand_traffic.json").read_text(encoding="utf-8")
    return shapely.STRtree(shapely.get_parts(shapely.from_geojson(text)))


def keeps_left(tags: Tags, point: Floats) -> bool:
    if tags.get("driving_side") in ("left", "right"):
        return tags["driving_side"] == "left"
    return len(_left_hand_countries().query(shapely.points(to_degrees(point)), "intersects")) > 0
