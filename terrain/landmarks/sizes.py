"""What sort of landmark some tags mean, and how large it is."""

import math
import re
from typing import NamedTuple

from terrain.sources.osm.features import Tags
from terrain.sources.osm.measures import parse_length

# In metres, where the map does not say.
_HEIGHTS = {
    "pylon": 28.0,
    "pole": 9.0,
    "mast": 25.0,
    "floodlight": 18.0,
    "communications_tower": 110.0,
    "tower": 18.0,
    "lighthouse": 14.0,
    "beacon": 6.0,
}
_LOWEST, _TALLEST = 3.0, 700.0
# A turbine's rotor in metres, and the watts that one gets from each square metre that it sweeps.
_USUAL_ROTOR, _SPECIFIC_POWER = 70.0, 450.0
_OUTPUT = re.compile(r"(\d{1,7}(?:[.,]\d+)?)\s*([kKM]?)W")
_WATTS = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6}


class TurbineSize(NamedTuple):
    hub: float
    radius: float


def sort_of(tags: Tags) -> str | None:
    """`turbine`, `buoy`, `bus_stop` or a key of the heights above. None for a tree, a lamp and the like."""
    made, purpose, seamark = tags.get("man_made"), tags.get("tower:type"), tags.get("seamark:type", "")
    if power := {"generator": "turbine", "tower": "pylon", "pole": "pole"}.get(tags.get("power", "")):
        return power
    if is_lighthouse(tags) or seamark == "light_major":
        return "lighthouse"
    if seamark == "light_minor":
        return "beacon"
    if seamark.startswith("buoy_"):
        return "buoy"
    if made in ("mast", "tower") and purpose in ("lighting", "communication"):
        return "floodlight" if purpose == "lighting" else "mast"
    if made in ("mast", "tower", "communications_tower"):
        return made
    return "bus_stop" if tags.get("highway") == "bus_stop" else None


def is_lighthouse(tags: Tags) -> bool:
    return "lighthouse" in (tags.get("man_made"), tags.get("building"))


def height_of(tags: Tags, usual: float | None = None) -> float:
    """In metres, to the tip of a turbine's blade. It is zero for a sort that has no height to speak of."""
    sort = sort_of(tags) or ""
    if sort == "turbine":
        return sum(turbine_size(tags))
    if not (usual := usual or _HEIGHTS.get(sort)):
        return 0.0
    return parse_length(tags.get("height"), _LOWEST, _TALLEST) or usual


def turbine_size(tags: Tags) -> TurbineSize:
    """Its `height` reaches to the tip of a blade."""
    hub, total = (parse_length(tags.get(key), _LOWEST, 300) for key in ("height:hub", "height"))
    diameter = parse_length(tags.get("rotor:diameter"), 1, 300)
    if not diameter and total:
        diameter = 2 * (total - hub) if hub and total > hub + 1 else total * 2 / 3
    if not diameter and (output := _OUTPUT.fullmatch(tags.get("generator:output:electricity", "").strip())):
        watts = float(output[1].replace(",", ".")) * _WATTS[output[2]]
        diameter = min(max(2 * math.sqrt(watts / _SPECIFIC_POWER / math.pi), 2.0), 250.0)
    radius = (diameter or hub or _USUAL_ROTOR) / 2
    return TurbineSize(max(hub or (total - radius if total else 2 * radius), radius + 4.0), radius)
