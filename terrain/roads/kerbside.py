"""What lies beside the traffic lanes: cycle lanes, parking and sidewalks. Widths are in metres."""

from typing import Literal, TypeAlias

from terrain.sources.osm.features import Tags
from terrain.sources.osm.measures import parse_length

Side: TypeAlias = Literal["left", "right"]

CYCLE_LANE_WIDTH = 1.5
_SIDEWALK_WIDTH = 1.8
_PARKING_WIDTHS = {"parallel": 2.0, "marked": 2.0, "diagonal": 4.5, "perpendicular": 5.0}
# The share of a parked car that stands on the carriageway.
_ON_CARRIAGEWAY = {"lane": 1.0, "on_street": 1.0, "half_on_kerb": 0.5}
_OFF_CARRIAGEWAY = {"on_kerb", "street_side", "lay_by", "shoulder"}


def _sided(tags: Tags, key: str, side: Side, suffix: str = "") -> str | None:
    names = (f"{key}:{side}{suffix}", f"{key}:both{suffix}", f"{key}{suffix}")
    return next((tags[name] for name in names if name in tags), None)


def cycle_lane_width(tags: Tags, side: Side, *, has_traffic: bool) -> float:
    """A tag that names no side means the sides with traffic, or for `opposite_lane` the other."""
    named = tags.get(f"cycleway:{side}") or tags.get("cycleway:both")
    is_implied = tags.get("cycleway") == ("lane" if has_traffic else "opposite_lane")
    if named in ("lane", "opposite_lane") or (named is None and is_implied):
        return parse_length(_sided(tags, "cycleway", side, ":width"), 0.5, 4) or CYCLE_LANE_WIDTH
    return 0.0


def _parking(tags: Tags, side: Side) -> tuple[str, str]:
    """Position and orientation, from `parking:left=lane` or the older `parking:lane:left=parallel`."""
    position = _sided(tags, "parking", side)
    orientation = _sided(tags, "parking", side, ":orientation") or "parallel"
    if position is None:
        orientation = _sided(tags, "parking:lane", side) or ""
        position = _sided(tags, "parking:lane", side, f":{orientation}") or "on_street"
    return position, orientation


def parking_width(tags: Tags, side: Side) -> float:
    position, orientation = _parking(tags, side)
    return _PARKING_WIDTHS.get(orientation, 0.0) * _ON_CARRIAGEWAY.get(position, 0.0)


def parking_beside(tags: Tags, side: Side) -> str | None:
    """The orientation of the cars that are parked on one side, on the carriageway or off it."""
    position, orientation = _parking(tags, side)
    if orientation in _PARKING_WIDTHS and position in (*_ON_CARRIAGEWAY, *_OFF_CARRIAGEWAY):
        return "parallel" if orientation == "marked" else orientation
    return None


def sidewalk_width(tags: Tags, side: Side) -> float:
    if _sided(tags, "sidewalk", side) in ("yes", "both", "separate", side):
        return parse_length(_sided(tags, "sidewalk", side, ":width"), 0.5, 8) or _SIDEWALK_WIDTH
    return 0.0
