"""What the tags of Simple 3D Buildings say of a roof and of an underside. Nonsense reads as untagged."""

import math
from enum import StrEnum

from terrain.sources.osm.features import Tags
from terrain.sources.osm.measures import parse_length
from terrain.sources.osm.storeys import STOREY


class RoofShape(StrEnum):
    FLAT = "flat"
    GABLED = "gabled"
    HIPPED = "hipped"
    HALF_HIPPED = "half-hipped"
    PYRAMIDAL = "pyramidal"
    SKILLION = "skillion"
    GAMBREL = "gambrel"
    MANSARD = "mansard"
    ROUND = "round"
    DOME = "dome"
    ONION = "onion"
    CONE = "cone"
    SALTBOX = "saltbox"


_SHAPES = {
    **{shape.value: shape for shape in RoofShape},
    **dict.fromkeys(("gable", "pitched", "crosspitched", "gabled-row"), RoofShape.GABLED),
    **dict.fromkeys(("hip", "side-hipped", "hipped-and-gabled"), RoofShape.HIPPED),
    **dict.fromkeys(("lean-to", "shed", "monopitch"), RoofShape.SKILLION),
    **dict.fromkeys(("double-saltbox", "quadruple-saltbox"), RoofShape.MANSARD),
    "side-half-hipped": RoofShape.HALF_HIPPED,
    "gabled-height-moved": RoofShape.SALTBOX,
    "pyramid": RoofShape.PYRAMIDAL,
    "conical": RoofShape.CONE,
}
_COMPASS = "N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW"
_COMPASS_WORDS = {"NORTH": "N", "EAST": "E", "SOUTH": "S", "WEST": "W", "-": "", " ": ""}
# In degrees: how far off a direction may be when it is a point of the compass, and when it is a figure.
_COMPASS_ERROR, _FIGURE_ERROR = 23.0, 6.0
# In degrees. A steeper roof would be a wall.
_STEEPEST = 85.0


def roof_shape(tags: Tags) -> RoofShape | None:
    text = tags.get("roof:shape") or tags.get("building:roof:shape")
    return (
        _SHAPES.get(text.split(";")[0].strip().lower().replace("_", "-").replace(" ", "-")) if text else None
    )


def roof_rise(tags: Tags, run: float | None = None) -> float | None:
    """Return the metres from eaves to top. `roof:angle` counts if the slope's level `run` is given."""
    if "roof:height" in tags and (height := parse_length(tags["roof:height"], 0, 300)) is not None:
        return height
    if run and "roof:angle" in tags and (angle := _degrees(tags["roof:angle"], 0, _STEEPEST)) is not None:
        return run * math.tan(math.radians(angle))
    storeys = "roof:levels" in tags and parse_length(tags["roof:levels"], 0.1, 20)
    return STOREY * storeys if storeys else None


def roof_direction(tags: Tags) -> tuple[float, float] | None:
    """Return the heading toward which the main face looks and slopes down, and its likely error."""
    if not (text := tags.get("roof:direction", "").upper()):
        return None
    if (degrees := _degrees(text.lower(), -360, 360)) is not None:
        return math.radians(degrees), math.radians(_FIGURE_ERROR)
    for word, letter in _COMPASS_WORDS.items():
        text = text.replace(word, letter)
    return (_COMPASS.index(text) * math.tau / 16, math.radians(_COMPASS_ERROR)) if text in _COMPASS else None


def includes_roof(tags: Tags) -> bool:
    """A `height` reaches to the top of the roof, while `building:levels` end at the eaves."""
    return "height" in tags and parse_length(tags["height"], 1, 1000) is not None


def underside(tags: Tags) -> float:
    """Return the metres above the ground at which a building or a part begins."""
    if "min_height" not in tags and "building:min_level" not in tags:
        return 0.0
    storeys = parse_length(tags.get("building:min_level"), 0, 200) or 0.0
    return parse_length(tags.get("min_height"), 0, 1000) or STOREY * storeys


def _degrees(text: str, low: float, high: float) -> float | None:
    return parse_length(text.replace("°", "").removesuffix("deg"), low, high)
