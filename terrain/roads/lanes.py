"""A road's cross-section, from its tags."""

from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple, TypeAlias

from terrain.roads.access import ACCESS_KEYS, CLOSED, Direction, is_open, one_way
from terrain.roads.kerbside import CYCLE_LANE_WIDTH, Side, cycle_lane_width, parking_width, sidewalk_width
from terrain.sources.osm.features import Tags, road_class
from terrain.sources.osm.measures import parse_count, parse_length

Use: TypeAlias = Literal["car", "bus", "closed", "cycle", "parking"]

_MOST_LANES = 16
_LANE_WIDTHS = {"motorway": 3.65, "trunk": 3.5, "primary": 3.4, "secondary": 3.2, "tertiary": 3.0}
_MINOR_LANE_WIDTH = 2.75
# A road of one lane is wider than a lane among others.
_SINGLE_LANE_WIDTH = 3.8
# A `width` that leaves a lane less than this is taken for a mistake.
_NARROWEST_LANE = 1.8
# Two cars cannot pass on less.
_TWO_LANE_WIDTH = 4.4
_SINGLE_TRACK_CLASSES = {"service", "track"}
_AIRSIDE_WIDTHS = {"runway": 30.0, "taxiway": 15.0}
_BUS_KEYS = ("bus", "psv")
_OPEN = {"yes", "designated", "destination", "permissive"}


class Lane(NamedTuple):
    direction: Direction
    use: Use = "car"
    width: float = 0.0
    turns: tuple[str, ...] = ()
    """The arrows painted on it, such as `left` and `through`."""
    offset: float = 0.0
    """Metres to the left of the way, facing along it."""

    @property
    def for_cars(self) -> bool:
        return self.use == "car"


class CrossSection(NamedTuple):
    width: float
    """From kerb to kerb."""
    lanes: tuple[Lane, ...]
    """From left to right."""
    inferred: bool
    sidewalks: tuple[float, float] = (0.0, 0.0)
    """Their widths, left and right."""


class _Counts(NamedTuple):
    forward: int = 0
    backward: int = 0
    both: int = 0


def cross_section(tags: Tags, *, keep_left: bool) -> CrossSection:
    """Most roads of a town differ only in their names, and so share one."""
    return _cross_section(frozenset(item for item in tags.items() if "name" not in item[0]), keep_left)


@lru_cache(4096)
def _cross_section(items: frozenset[tuple[str, str]], keep_left: bool) -> CrossSection:
    tags = dict(items)
    kind = road_class(tags) or "road"
    if kind in _AIRSIDE_WIDTHS:
        return CrossSection(parse_length(tags.get("width"), 3, 150) or _AIRSIDE_WIDTHS[kind], (), True)
    width = parse_length(tags.get("width:carriageway") or tags.get("width"), 2, 60)
    tagged = _tagged_counts(tags)
    lanes = _traffic_lanes(tags, tagged or _default_counts(tags, kind, width, keep_left), keep_left)
    left, right = _kerbside(tags, "left", lanes[0], keep_left), _kerbside(tags, "right", lanes[-1], keep_left)
    lanes = _with_widths([*reversed(left), *lanes, *right], kind, width)
    *starts, total = accumulate((lane.width for lane in lanes), initial=0.0)
    placed = (
        x._replace(offset=(total - x.width) / 2 - start) for x, start in zip(lanes, starts, strict=True)
    )
    sidewalks = sidewalk_width(tags, "left"), sidewalk_width(tags, "right")
    return CrossSection(total, tuple(placed), tagged is None, sidewalks)


def _kerbside(tags: Tags, side: Side, outer: Lane, keep_left: bool) -> list[Lane]:
    """From the traffic outward."""
    way: Direction = "forward" if keep_left == (side == "left") else "backward"
    cycle = cycle_lane_width(tags, side, has_traffic=one_way(tags) in (None, way)) * (outer.use != "cycle")
    return [
        x for x in (Lane(way, "cycle", cycle), Lane(way, "parking", parking_width(tags, side))) if x.width
    ]


def _with_widths(lanes: list[Lane], kind: str, width: float | None) -> list[Lane]:
    """Lanes with no width of their own share what is left of the road's."""
    count = sum(not lane.width for lane in lanes)
    share = ((width or 0.0) - sum(lane.width for lane in lanes)) / max(count, 1)
    if share < _NARROWEST_LANE:
        is_single = sum(lane.use not in ("cycle", "parking") for lane in lanes) == 1
        usual = _LANE_WIDTHS.get(kind.removesuffix("_link"), _MINOR_LANE_WIDTH)
        share = _SINGLE_LANE_WIDTH if is_single else usual
    return [lane._replace(width=lane.width or share) for lane in lanes]


def _entries(tags: Tags, key: str, suffix: str) -> list[str]:
    """The values of a `*:lanes` tag, from the driver's left."""
    text = tags.get(f"{key}:lanes{suffix}")
    return [entry.strip() for entry in text.split("|")[: 2 * _MOST_LANES]] if text else []


def _cycle_places(tags: Tags, suffix: str) -> set[int]:
    """Cycle lanes have entries of their own, though `lanes` does not count them."""

    def places(value: str, *keys: str) -> set[int]:
        return {i for key in keys for i, entry in enumerate(_entries(tags, key, suffix)) if entry == value}

    return (places("designated", "bicycle") | places("lane", "cycleway")) - places("designated", *_BUS_KEYS)


def _count(tags: Tags, suffix: str, least: int = 0) -> int | None:
    """From `lanes`, or else from the number of entries in a `*:lanes` tag."""
    count = parse_count(tags.get(f"lanes{suffix}"), least, _MOST_LANES)
    listed = max(len(_entries(tags, key, suffix)) for key in ("turn", "width", *_BUS_KEYS))
    listed = min(listed - len(_cycle_places(tags, suffix)), _MOST_LANES)
    return listed if count is None and listed > 0 else count


def _bus_count(tags: Tags, suffix: str = "") -> int:
    return max(parse_count(tags.get(f"lanes:{key}{suffix}"), 0, 4) or 0 for key in _BUS_KEYS)


def _one_way_counts(tags: Tags, direction: Direction, total: int, *, includes_contraflow: bool) -> _Counts:
    against = ":backward" if direction == "forward" else ":forward"
    is_named = "opposite_lane" in (tags.get(f"busway{side}") for side in ("", ":left", ":right"))
    contraflow = _count(tags, against) or _bus_count(tags, against) or int(is_named)
    own = max(total - contraflow * includes_contraflow, 1)
    return _Counts(own, contraflow) if direction == "forward" else _Counts(contraflow, own)


def _tagged_counts(tags: Tags) -> _Counts | None:
    total = _count(tags, "", least=1)
    if direction := one_way(tags):
        own = _count(tags, f":{direction}", least=1)
        count = own or total
        return _one_way_counts(tags, direction, count, includes_contraflow=not own) if count else None
    forward, backward = _count(tags, ":forward"), _count(tags, ":backward")
    both = _count(tags, ":both_ways") or 0
    if (not forward and not backward) or max(forward or 0, backward or 0) > (total or _MOST_LANES):
        if total is None:
            return None
        shared = total - both
        return _Counts((shared + 1) // 2, shared // 2, both) if shared >= 2 else _Counts(both=1)
    rest = max((total or 0) - both - (forward or 0) - (backward or 0), 1)
    return _Counts(rest if forward is None else forward, rest if backward is None else backward, both)


def _default_counts(tags: Tags, kind: str, width: float | None, keep_left: bool) -> _Counts:
    sides = [
        tags.get(f"busway:{side}", tags.get("busway:both", tags.get("busway"))) for side in ("left", "right")
    ]
    buses = _bus_count(tags) or min(sides.count("lane"), 1 if one_way(tags) else 2)
    if direction := one_way(tags):
        count = (2 if kind == "motorway" else 1) + max(buses, _bus_count(tags, f":{direction}"))
        return _one_way_counts(tags, direction, count, includes_contraflow=False)
    parked = parking_width(tags, "left") + parking_width(tags, "right")
    is_narrow = width - parked < _TWO_LANE_WIDTH if width else kind in _SINGLE_TRACK_CLASSES
    if is_narrow or tags.get("oneway") == "alternating":
        return _Counts(both=1)
    forward, backward = _bus_count(tags, ":forward"), _bus_count(tags, ":backward")
    if buses == 1 and (sides[0] == "lane") != keep_left and "lane" in sides:
        return _Counts(1, 2)
    return _Counts(1 + (forward or (buses + 1) // 2), 1 + (backward or buses // 2))


def _traffic_lanes(tags: Tags, counts: _Counts, keep_left: bool) -> list[Lane]:
    """From left to right."""
    groups = [
        _lanes_of(tags, "backward", counts.backward, keep_left)[::-1],
        _as_listed(tags, ":both_ways", [_shared_lane(tags)] * counts.both),
        _lanes_of(tags, "forward", counts.forward, keep_left),
    ]
    lanes = [lane for group in (reversed(groups) if keep_left else groups) for lane in group]
    step = -1 if one_way(tags) == "backward" else 1
    return _as_listed(tags, "", lanes[::step])[::step]


def _lanes_of(tags: Tags, direction: Direction, count: int, keep_left: bool) -> list[Lane]:
    """From the driver's left."""
    if one_way(tags) not in (None, direction):
        return [Lane(direction, "bus")] * count
    lanes = [Lane(direction, _usual_use(tags, direction))] * count
    is_listed = any(_entries(tags, key, end) for key in _BUS_KEYS for end in ("", f":{direction}"))
    if count > 1 and not is_listed and (side := _bus_side(tags, direction, keep_left)):
        buses = _bus_count(tags, f":{direction}") or _bus_count(tags) // (1 if one_way(tags) else 2)
        for place in range(min(max(buses, 1), count - 1)):
            lanes[place if side == "left" else -1 - place] = Lane(direction, "bus")
    if one_way(tags) and len(_entries(tags, "turn", "")) == count:
        # They may leave out a contraflow lane.
        lanes = [x._replace(turns=_turns(t)) for x, t in zip(lanes, _entries(tags, "turn", ""), strict=True)]
    return _as_listed(tags, f":{direction}", lanes)


def _usual_use(tags: Tags, direction: Direction) -> Use:
    return "car" if is_open(tags, road_class(tags) or "road", direction) else "closed"


def _shared_lane(tags: Tags) -> Lane:
    """If cars may go only one way along it, that is its direction."""
    directions: tuple[Direction, ...] = ("forward", "backward")
    allowed = [direction for direction in directions if _usual_use(tags, direction) == "car"]
    return Lane(allowed[0] if len(allowed) == 1 else "both", "car" if allowed else "closed")


def _bus_side(tags: Tags, direction: Direction, keep_left: bool) -> Side | None:
    """The driver's side on which a bus lane lies."""
    kerb: Side = "left" if keep_left else "right"
    named: dict[Side, Side] = {"left": "left", "right": "right"}
    if direction == "backward":
        named = {"left": "right", "right": "left"}
    for side in named if one_way(tags) else (kerb,):
        if tags.get(f"busway:{named[side]}") == "lane":
            return side
    is_two_way_back = direction == "backward" and not one_way(tags)
    is_counted = _bus_count(tags, f":{direction}") or _bus_count(tags) > is_two_way_back
    return kerb if is_counted or "lane" in (tags.get("busway"), tags.get("busway:both")) else None


def _turns(entry: str) -> tuple[str, ...]:
    return tuple(turn.strip() for turn in entry.split(";") if turn.strip() not in ("", "none"))


def _as_listed(tags: Tags, suffix: str, lanes: list[Lane]) -> list[Lane]:
    """Apply the `*:lanes` tags. One with the wrong number of entries is ignored."""
    lanes, cycles = list(lanes), sorted(_cycle_places(tags, suffix))
    listed = max(len(_entries(tags, key, suffix)) for key in ("bicycle", "cycleway"))
    if lanes and listed == len(lanes) + len(cycles):
        for place in cycles:
            lanes.insert(place, Lane(lanes[max(place - 1, 0)].direction, "cycle", CYCLE_LANE_WIDTH))
    motor = [place for place, lane in enumerate(lanes) if lane.use != "cycle"]
    for key in (*reversed(ACCESS_KEYS), *_BUS_KEYS, "turn", "width"):
        entries = _entries(tags, key, suffix)
        places = range(len(lanes)) if len(entries) == len(lanes) else motor
        if len(entries) == len(places):
            for place, entry in zip(places, entries, strict=True):
                lanes[place] = _with_entry(lanes[place], key, entry)
    return lanes


def _with_entry(lane: Lane, key: str, entry: str) -> Lane:
    if key == "turn":
        return lane._replace(turns=_turns(entry))
    if key == "width":
        least = 0.5 if lane.use == "cycle" else _NARROWEST_LANE
        return lane._replace(width=parse_length(entry, least, 8) or lane.width)
    if key in _BUS_KEYS:
        return lane._replace(use="bus") if entry == "designated" else lane
    if lane.use not in ("car", "closed") or not (entry in CLOSED or (entry in _OPEN and key != "access")):
        return lane
    return lane._replace(use="closed" if entry in CLOSED else "car")
