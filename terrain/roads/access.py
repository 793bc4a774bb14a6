"""Who may use a road, which way, and how fast."""

import re
from typing import Literal, NamedTuple, TypeAlias

from terrain.osm.features import Tags
from terrain.osm.measures import parse_speed

Direction: TypeAlias = Literal["forward", "backward", "both"]

CLOSED = {"no", "private", "agricultural", "forestry", "emergency", "military", "bus", "psv"}
# From the most specific to the most general.
ACCESS_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")
_CLOSED_CLASSES = {"track", "busway", "raceway"}
# In km/h.
_CLASS_SPEEDS = {
    **{"motorway": 120, "trunk": 100, "primary": 80, "secondary": 80, "tertiary": 60},
    **{"motorway_link": 60, "trunk_link": 60, "residential": 30, "service": 20, "track": 20},
    "living_street": 10,
}
_USUAL_SPEED = 50
# Limits that are given by name, as in `DE:urban`. Only the British ones are the same wherever used.
_NAMED_SPEEDS = {"nsl_single": "60 mph", "nsl_dual": "70 mph", "nsl_restricted": "30 mph"}
_TYPICAL_SPEEDS = {"urban": 50, "rural": 80, "walk": 7, "living_street": 10, "none": 130}
_ZONE = re.compile(r"[a-z]{2}:(?:zone:?)?(\d+)")


class SpeedLimit(NamedTuple):
    speed: float
    inferred: bool


def one_way(tags: Tags) -> Direction | None:
    value = tags.get("oneway", "").strip().lower()
    if value in ("-1", "reverse"):
        return "backward"
    implied = tags.get("highway") == "motorway" or tags.get("junction") in ("roundabout", "circular")
    is_one_way = value in ("yes", "true", "1") or (implied and value not in ("no", "false", "0"))
    return "forward" if is_one_way else None


def is_open(tags: Tags, kind: str) -> bool:
    """To ordinary cars."""
    key = next((key for key in ACCESS_KEYS if key in tags), None)
    if kind in _CLOSED_CLASSES:
        return key in ACCESS_KEYS[:2] and tags[key] == "yes"
    return key is None or not {value.strip() for value in tags[key].split(";")} <= CLOSED


def speed_limit(tags: Tags, kind: str, direction: Direction) -> SpeedLimit:
    keys = (f"maxspeed:{direction}", "maxspeed", "maxspeed:type", "zone:maxspeed")
    for text in (tags[key].strip().lower() for key in keys if key in tags):
        name, zone = text.split(":")[-1], _ZONE.fullmatch(text)
        if speed := parse_speed(zone[1] if zone else _NAMED_SPEEDS.get(name, text)):
            return SpeedLimit(speed, False)
        if name in _TYPICAL_SPEEDS:
            return SpeedLimit(_TYPICAL_SPEEDS[name] / 3.6, True)
    return SpeedLimit(_CLASS_SPEEDS.get(kind, _USUAL_SPEED) / 3.6, True)
