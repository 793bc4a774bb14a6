"""Who may use a road, and which way."""

from typing import Literal, TypeAlias

from terrain.sources.osm.features import Tags, is_set

Direction: TypeAlias = Literal["forward", "backward", "both"]

CLOSED = {
    *("no", "private", "permit", "delivery", "restricted", "residents", "official", "military"),
    *("agricultural", "forestry", "emergency", "bus", "psv", "taxi", "foot"),
}
# From the most specific to the most general.
ACCESS_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")
_CLOSED_CLASSES = {"track", "busway"}
# These stop a car unless their tags let it through. Gates and the rest let it through unless they forbid it.
_OBSTACLES = {
    *("bollard", "block", "planter", "log", "debris", "chain", "rope", "jersey_barrier", "tank_trap"),
    *("cycle_barrier", "motorcycle_barrier", "bus_trap", "sump_buster", "fence", "wall", "guard_rail"),
    *("stile", "horse_stile", "turnstile", "full-height_turnstile", "kissing_gate"),
}


def one_way(tags: Tags) -> Direction | None:
    """A road whose direction changes by the hour never has oncoming traffic, and runs as it is drawn."""
    value = tags.get("oneway", "").strip().lower()
    if value in ("-1", "reverse"):
        return "backward"
    implied = tags.get("highway") == "motorway" or tags.get("junction") in ("roundabout", "circular")
    is_one_way = value in ("yes", "true", "1", "reversible") or (
        implied and value not in ("no", "false", "0")
    )
    return "forward" if is_one_way else None


def is_open(tags: Tags, kind: str, direction: Direction) -> bool:
    """To ordinary cars. A circuit is private, and is there to be driven."""
    keys = ACCESS_KEYS[:2] if kind == "raceway" else ACCESS_KEYS
    against = {"forward": "-1", "backward": "yes"}.get(direction, "")
    if any(tags.get(f"oneway:{key}") == against for key in ACCESS_KEYS[:3]):
        return False
    key = next((x for key in keys for x in (f"{key}:{direction}", key) if x in tags), None)
    if kind in _CLOSED_CLASSES:
        return key is not None and key.startswith("motor") and tags[key] == "yes"
    return key is None or not _is_closed(tags[key]) or (kind == "raceway" and tags[key] != "no")


def stops_cars(barrier: Tags) -> bool:
    """For a node with a `barrier` tag, as OSRM and GraphHopper read one."""
    if not is_set(barrier, "barrier"):
        return False
    if barrier.get("locked") == "yes":
        return True
    if key := next((key for key in ACCESS_KEYS if key in barrier), None):
        return _is_closed(barrier[key])
    return barrier["barrier"] in _OBSTACLES and barrier.get("bollard") != "rising"


def _is_closed(value: str) -> bool:
    return {part.strip() for part in value.split(";")} <= CLOSED
