"""Which named things are worth finding, and which of them people most likely mean."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from earth_view.search.labels import GROUPS


class Category(NamedTuple):
    label: str
    prominence: float
    """From 0 to 100. Of two names that match equally well, the more prominent comes first."""
    span: float = 0.0
    """Its usual size in metres, for one that is mapped as a point."""
    elevation: float | None = None
    is_site: bool = False
    """Whether it is a building or what is in one, which maps often have twice: as an outline and a point."""


STREET = Category("street", 30)
PATH = Category("path", 15)
HOUSE = Category("house", 12, is_site=True)
POND = Category("pond", 25)
SETTLEMENTS = {"city": 6000.0, "town": 2000.0, "village": 1000.0, "hamlet": 400.0}
"""With their usual sizes, in metres."""
TERRITORIES = ("country", "state", "region", "province", "municipality", "borough", "suburb", "district")
LINES = ("street", "path", "river", "canal", "stream", "bridge", "tunnel")
"""Kinds whose closed ways are loops, not areas."""

# Key, values, prominence and span. The first row that fits holds, and `*` fits any value.
_ROWS = (
    ("place", "city", 95, SETTLEMENTS["city"]),
    ("place", "country state region province", 85, 20000),
    ("place", "town", 85, SETTLEMENTS["town"]),
    ("place", "island archipelago", 80, 5000),
    ("place", "village", 75, SETTLEMENTS["village"]),
    ("aeroway", "aerodrome", 72, 2000),
    ("place", "borough suburb municipality", 65, 1500),
    ("natural", "peak volcano", 62, 1500),
    ("place", "hamlet quarter neighbourhood islet", 55, 500),
    ("natural", "water bay strait glacier", 55, 1000),
    ("landuse", "reservoir", 55, 1000),
    ("waterway", "river canal", 55, 0),
    ("mountain_pass", "yes", 50, 1000),
    ("natural", "cape peninsula beach valley ridge saddle hill cliff", 45, 800),
    ("historic", "castle fort palace", 48, 0),
    ("tourism", "attraction museum viewpoint zoo theme_park aquarium alpine_hut", 45, 0),
    ("railway", "station halt", 45, 0),
    ("amenity", "ferry_terminal university hospital", 45, 0),
    ("harbour", "yes", 45, 0),
    ("leisure", "marina stadium park nature_reserve golf_course", 42, 0),
    ("man_made", "lighthouse bridge tower observatory pier quay", 42, 0),
    ("waterway", "waterfall dam", 42, 0),
    ("aeroway", "airstrip heliport helipad", 42, 0),
    ("boundary", "national_park", 55, 0),
    ("boundary", "administrative", 40, 0),
    ("amenity", "place_of_worship townhall theatre casino library school college marketplace", 35, 0),
    ("place", "square locality isolated_dwelling farm", 32, 0),
    ("historic", "*", 28, 0),
    ("waterway", "stream", 25, 0),
    ("tourism", "hotel camp_site", 20, 0),
    ("amenity", "parking", 14, 0),
    *((key, "*", 20, 0) for key in ("amenity", "shop", "healthcare", "tourism", "leisure")),
    *((key, "*", 18, 0) for key in ("office", "craft", "club", "emergency")),
    ("building", "church chapel cathedral mosque synagogue temple castle", 33, 0),
    *((key, "*", 16, 0) for key in ("aeroway", "man_made", "building", "landuse")),
)
_SITES = ("amenity", "tourism", "historic", "leisure")
# Nobody sets out for these, and their names are mostly dedications or those of what stands beside them.
_FURNITURE = re.compile(
    "no|bench|waste_.*|recycling|vending_machine|post_box|telephone|clock|hunting_stand|grit_bin|information"
    "|parking_(space|entrance)|bicycle_parking|picnic_table|fire_hydrant|defibrillator|surveillance|survey_point"
    "|pipeline|street_cabinet|runway|taxiway"
)
_TABLE = [(key, frozenset(values.split()), prominence, span) for key, values, prominence, span in _ROWS]
_STREETS = re.compile(
    "motorway|trunk|primary|secondary|tertiary|unclassified|residential|living_street|pedestrian|service|road"
)
_SUMMITS = ("peak", "volcano")
_PATHS = ("track", "path", "footway", "cycleway", "bridleway", "steps")
_LABELS = {"aerodrome": "airfield", "water": "lake", "administrative": "district"}
# A name in a language, unlike `name:etymology`, or another name that the thing goes by.
_NAME_KEY = re.compile(
    r"(?:(?:alt|official|short|old|loc|int|nat|reg)_)?name(?::[a-z]{2,3}(?:[-_]\w+)*)?|iata|icao|addr:housename"
)
# Population and height only order things of one kind, so they add less than this to its prominence.
_TIEBREAK = 3.0
_MIDDLING = {"population": 10_000.0, "ele": 2_000.0}


def kind_of(tags: Mapping[str, str], *, is_way: bool) -> Category | None:
    highway = tags.get("highway", "")
    if is_way and _STREETS.match(highway):
        return STREET
    is_path = is_way and highway in _PATHS
    for key, values, prominence, span in _TABLE:
        value = tags.get(key)
        # A boundary's ways bear the names of both its sides, or that of a stream.
        if not value or (is_way and value == "administrative"):
            continue
        if value in values or ("*" in values and not _is_passed_over(key, value, is_path)):
            word = key if value == "yes" else tags.get("water", value) if value == "water" else value
            label = _LABELS.get(word, word).split(";")[0].replace("_", " ")
            is_site = key in _SITES or key == "building" or "*" in values
            # Mappers make up values, and a `building=city` is no city.
            label = key.replace("_", " ") if "*" in values and label in (*GROUPS, *TERRITORIES) else label
            summit = _summit(tags) if label in _SUMMITS else None
            return Category(label, prominence + _tiebreak(tags), span, summit, is_site)
    return PATH if is_path else HOUSE if "addr:housename" in tags else None


def _is_passed_over(key: str, value: str, is_path: bool) -> bool:
    return bool(_FURNITURE.fullmatch(value)) or (is_path and key != "historic")


def names_of(tags: Mapping[str, str]) -> set[str]:
    return {name for key, names in tags.items() if _NAME_KEY.fullmatch(key) for name in names.split(";")}


def _summit(tags: Mapping[str, str]) -> float | None:
    metres = re.fullmatch(r"(-?[0-9]{1,4}(?:\.[0-9]+)?) ?m?", tags.get("ele", ""))
    return float(metres[1]) if metres else None


def _tiebreak(tags: Mapping[str, str]) -> float:
    for key, middling in _MIDDLING.items():
        if figure := re.match(r"[0-9]{1,10}", tags.get(key, "")):
            return _TIEBREAK * int(figure[0]) / (int(figure[0]) + middling)
    return 0.0
