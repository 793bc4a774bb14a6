"""A road's cross-section, from its tags."""

from typing import Literal, NamedTuple, TypeAlias

from terrain.osm.features import Tags, road_class
from terrain.osm.measures import parse_count, parse_length

Direction: TypeAlias = Literal["forward", "backward", "both"]

_MOST_LANES = 16
_LANE_WIDTHS = {"motorway": 3.65, "trunk": 3.5, "primary": 3.4, "secondary": 3.2, "tertiary": 3.0}
_MINOR_LANE_WIDTH = 2.75
# A road of one lane is wider than a lane among others.
_SINGLE_LANE_WIDTH = 3.8
# Two cars cannot pass on less.
_TWO_LANE_WIDTH = 4.4
_SINGLE_TRACK_CLASSES = {"service", "track"}
_AIRSIDE_WIDTHS = {"runway": 30.0, "taxiway": 15.0}
_CLOSED_CLASSES = {"track", "busway", "raceway"}
_CLOSED_ACCESS = {"no", "private", "agricultural", "forestry", "emergency", "military", "bus", "psv"}
# From the most specific to the most general.
_ACCESS_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")
_BUS_KEYS = ("bus", "psv")


class Lane(NamedTuple):
    offset: float
    """Metres to the left of the way, facing along it."""
    width: float
    direction: Direction
    for_cars: bool


class CrossSection(NamedTuple):
    width: float
    lanes: tuple[Lane, ...]
    """From left to right."""
    inferred: bool


class _Counts(NamedTuple):
    forward: int
    backward: int
    both: int


def cross_section(tags: Tags, *, keep_left: bool) -> CrossSection:
    kind = road_class(tags) or "road"
    if kind in _AIRSIDE_WIDTHS:
        return CrossSection(parse_length(tags.get("width"), 3, 150) or _AIRSIDE_WIDTHS[kind], (), True)
    width = parse_length(tags.get("width"), 2, 60)
    counts = _tagged_counts(tags)
    inferred = counts is None
    counts = counts or _default_counts(tags, kind, width)
    total = sum(counts)
    usual = (
        _LANE_WIDTHS.get(kind.removesuffix("_link"), _MINOR_LANE_WIDTH) if total > 1 else _SINGLE_LANE_WIDTH
    )
    if width is None or width / total < 1.8:
        width = usual * total
    lane_width = width / total
    lanes = tuple(
        Lane((total / 2 - place - 0.5) * lane_width, lane_width, direction, for_cars and _is_open(tags, kind))
        for place, (direction, for_cars) in enumerate(_left_to_right(tags, counts, keep_left))
    )
    return CrossSection(width, lanes, inferred)


def _one_way(tags: Tags) -> Direction | None:
    value = tags.get("oneway", "")
    if value in ("-1", "reverse"):
        return "backward"
    implied = tags.get("highway") == "motorway" or tags.get("junction") in ("roundabout", "circular")
    return (
        "forward"
        if value in ("yes", "true", "1") or (implied and value not in ("no", "false", "0"))
        else None
    )


def _one_way_counts(direction: Direction, total: int) -> _Counts:
    return _Counts(total, 0, 0) if direction == "forward" else _Counts(0, total, 0)


def _count(tags: Tags, suffix: str, least: int = 0) -> int | None:
    """From `lanes`, or else from the number of entries in `turn:lanes`."""
    count = parse_count(tags.get(f"lanes{suffix}"), least, _MOST_LANES)
    turns = tags.get(f"turn:lanes{suffix}")
    return count if count is not None or not turns else min(turns.count("|") + 1, _MOST_LANES)


def _tagged_counts(tags: Tags) -> _Counts | None:
    total = _count(tags, "", least=1)
    if direction := _one_way(tags):
        total = _count(tags, f":{direction}", least=1) or total
        return _one_way_counts(direction, total) if total else None
    forward, backward = _count(tags, ":forward"), _count(tags, ":backward")
    both = _count(tags, ":both_ways") or 0
    if not forward and not backward:
        if total is None:
            return None
        shared = total - both
        return _Counts((shared + 1) // 2, shared // 2, both) if shared >= 2 else _Counts(0, 0, 1)
    rest = max((total or 0) - both - (forward or 0) - (backward or 0), 1)
    return _Counts(rest if forward is None else forward, rest if backward is None else backward, both)


def _default_counts(tags: Tags, kind: str, width: float | None) -> _Counts:
    buses = parse_count(tags.get("lanes:bus") or tags.get("lanes:psv"), 0, 4) or 0
    if direction := _one_way(tags):
        return _one_way_counts(direction, (2 if kind == "motorway" else 1) + buses)
    is_narrow = width < _TWO_LANE_WIDTH if width else kind in _SINGLE_TRACK_CLASSES
    return _Counts(0, 0, 1) if is_narrow else _Counts(1 + (buses + 1) // 2, 1 + buses // 2, 0)


def _is_open(tags: Tags, kind: str) -> bool:
    """To ordinary cars."""
    key = next((key for key in _ACCESS_KEYS if key in tags), None)
    if kind in _CLOSED_CLASSES:
        return key in _ACCESS_KEYS[:2] and tags[key] == "yes"
    return key is None or not set(tags[key].split(";")) <= _CLOSED_ACCESS


def _left_to_right(tags: Tags, counts: _Counts, keep_left: bool) -> list[tuple[Direction, bool]]:
    """Each lane's direction, and whether it is not reserved."""
    is_two_way = bool(counts.forward and counts.backward)
    forward = _unreserved(tags, "forward", counts.forward, keep_left, is_two_way)
    backward = _unreserved(tags, "backward", counts.backward, keep_left, is_two_way)
    groups: list[list[tuple[Direction, bool]]] = [
        [("backward", is_free) for is_free in reversed(backward)],
        [("both", True)] * counts.both,
        [("forward", is_free) for is_free in forward],
    ]
    lanes = [lane for group in (reversed(groups) if keep_left else groups) for lane in group]
    reserved = _reserved_entries(tags, "", len(lanes))
    if not counts.forward:
        reserved.reverse()
    return [(way, is_free and not taken) for (way, is_free), taken in zip(lanes, reserved, strict=True)]


def _unreserved(
    tags: Tags, direction: Direction, count: int, keep_left: bool, is_two_way: bool
) -> list[bool]:
    """For the lanes of one direction, from the driver's left."""
    reserved = _reserved_entries(tags, f":{direction}", count)
    is_listed = any(reserved) or any(f"{key}:lanes" in tags for key in _BUS_KEYS)
    if count > 1 and not is_listed and _has_kerbside_bus_lane(tags, direction, keep_left, is_two_way):
        reserved[0 if keep_left else -1] = True
    return [not taken for taken in reserved]


def _reserved_entries(tags: Tags, suffix: str, count: int) -> list[bool]:
    """Which lanes the `*:lanes` tags keep for buses or close to cars."""
    bicycles = tags.get(f"bicycle:lanes{suffix}", "").split("|")
    reserved = [False] * count
    for key in (*_BUS_KEYS, *_ACCESS_KEYS):
        entries = tags.get(f"{key}:lanes{suffix}", "").split("|")
        # Cycle lanes have an entry of their own, though `lanes` does not count them.
        if len(entries) > count and len(entries) == len(bicycles):
            entries = [entry for entry, use in zip(entries, bicycles, strict=True) if use != "designated"]
        if len(entries) == count:
            taken = {"designated"} if key in _BUS_KEYS else _CLOSED_ACCESS
            reserved = [was or entry.strip() in taken for was, entry in zip(reserved, entries, strict=True)]
    return reserved


def _has_kerbside_bus_lane(tags: Tags, direction: Direction, keep_left: bool, is_two_way: bool) -> bool:
    kerb = "left" if keep_left == (direction == "forward") else "right"
    if any(tags.get(key) == "lane" for key in ("busway", "busway:both", f"busway:{kerb}")):
        return True
    enough = 2 if is_two_way and direction == "backward" else 1
    return any(
        parse_count(tags.get(f"lanes:{key}:{direction}"), 1, 4)
        or parse_count(tags.get(f"lanes:{key}"), enough, 4)
        for key in _BUS_KEYS
    )
