"""A road's speed limit: as mapped, as named, or else as its country has it for such a road."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats
from terrain.roads.access import Direction, one_way
from terrain.roads.implicit_limits import ADVISED, KPH, implicit_limit, unit_of
from terrain.roads.road import Road
from terrain.sources.osm.features import FeatureKind, Tags, cover_of, is_set
from terrain.sources.osm.measures import parse_speed
from terrain.sources.osm.source import Queryable

# In km/h: how fast each class is driven, which is also its limit where no country's is known.
_CLASS_SPEEDS = {
    **{"motorway": 120, "trunk": 100, "primary": 80, "secondary": 80, "tertiary": 60},
    **{"motorway_link": 60, "trunk_link": 60, "residential": 30, "service": 20, "track": 20},
    **{"living_street": 10, "raceway": 180},
}
_USUAL_SPEED = 50
# The law says nothing useful of these.
_PRIVATE_CLASSES = {"service", "track", "raceway"}
# For a name in a country that is not known, in km/h.
_TYPICAL_SPEEDS = {
    "urban": 50,
    "rural": 80,
    "trunk": 100,
    "motorway": 120,
    "living_street": 10,
    "none": ADVISED,
}
_TYPE_KEYS = ("maxspeed:type", "source:maxspeed", "zone:maxspeed", "zone:traffic")
_NAMED = re.compile(r"(?:([a-z]{2}(?:-\w{1,3})?):)?(.+)")
_ZONE = re.compile(r"(?:zone:?)?(\d{1,3})(?: ?mph)?")
# A town is where a square of this many map units has so many buildings, or is mapped as built up.
_SQUARE, _FEWEST_BUILDINGS = 150.0, 3
_BUILT_UP = ("residential", "industrial")
_MOST_SAMPLES = 5


class SpeedLimit(NamedTuple):
    speed: float
    inferred: bool


class SpeedLimits:
    def __init__(self, index: Queryable) -> None:
        self._index = index
        self._is_town = lru_cache(20_000)(self._look_for_town)

    def of(self, road: Road, direction: Direction) -> SpeedLimit:
        tags, code = road.feature.tags, road.country.code
        return speed_limit(tags, road.kind, direction, code, lambda: self.runs_through_town(road))

    def is_in_town(self, point: Floats) -> bool:
        return self._is_town(*(point // _SQUARE).tolist())

    def runs_through_town(self, road: Road) -> bool:
        """For most of its length."""
        count = min(2 * math.floor(road.line.length / _SQUARE / 2) + 1, _MOST_SAMPLES)
        points = road.at((np.arange(count) + 0.5) / count * road.stations.chainage[-1])
        return sum(self._is_town(*square) for square in (points // _SQUARE).tolist()) > count / 2

    def _look_for_town(self, column: float, row: float) -> bool:
        bounds = column * _SQUARE, row * _SQUARE, (column + 1) * _SQUARE, (row + 1) * _SQUARE
        if len(self._index.query(FeatureKind.BUILDING, bounds)) >= _FEWEST_BUILDINGS:
            return True
        middle = shapely.box(*bounds).centroid
        covers = self._index.query(FeatureKind.COVER, middle.bounds)
        return any(cover_of(x.tags) in _BUILT_UP and x.shape.contains(middle) for x in covers)


def speed_limit(
    tags: Tags, kind: str, direction: Direction, code: str, is_in_town: Callable[[], bool]
) -> SpeedLimit:
    """In metres per second. `code` is the country's, or empty."""
    for key in (f"maxspeed:{direction}", "maxspeed", *_TYPE_KEYS):
        if key in tags and (limit := _mapped_limit(key, tags, code)):
            return limit
    if kind in _PRIVATE_CLASSES or implicit_limit(code, "urban") is None:
        return SpeedLimit(usual_speed(kind), True)
    if kind in ("motorway", "motorway_link"):
        return SpeedLimit(implicit_limit(code, "motorway") or ADVISED * KPH, True)
    if kind == "living_street":
        return SpeedLimit(implicit_limit(code, kind) or usual_speed(kind), True)
    is_fast = is_set(tags, "motorroad") or (kind == "trunk" and one_way(tags) is not None)
    name = "urban" if kind == "residential" or (not is_set(tags, "motorroad") and is_in_town()) else "rural"
    limit_of_fast = implicit_limit(code, "trunk") if is_fast and name == "rural" else None
    return SpeedLimit(limit_of_fast or implicit_limit(code, name) or usual_speed(kind), True)


def usual_speed(kind: str) -> float:
    """At which a class of road is driven, in metres per second."""
    return _CLASS_SPEEDS.get(kind, _USUAL_SPEED) * KPH


def _mapped_limit(key: str, tags: Tags, code: str) -> SpeedLimit | None:
    text = tags[key].split(";")[0].strip().lower()
    if key not in _TYPE_KEYS and (speed := parse_speed(text)):
        return SpeedLimit(speed, False)
    if not (named := _NAMED.fullmatch(text)):
        return None
    own, name = (named[1] or "").upper(), named[2]
    # A tag of the whole country leaves a part's own limits in force.
    code = code if code.startswith(own.replace("UK", "GB")) else own
    if zone := _ZONE.fullmatch(name):
        speed = parse_speed(f"{int(zone[1]) * unit_of(code) / KPH:f}")
        return SpeedLimit(speed, False) if speed else None
    if name == "national" and code.startswith("GB") and one_way(tags):
        name = "nsl_dual"
    if speed := implicit_limit(code or "GB" * name.startswith("nsl"), name):
        return SpeedLimit(speed, False)
    typical = ADVISED if name == "motorway" and code == "DE" else _TYPICAL_SPEEDS.get(name)
    return SpeedLimit(typical * KPH, True) if typical else None
