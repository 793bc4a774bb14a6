"""Numbers in tags, as mappers type them. Nonsense reads as None."""

import math
import re

_NUMBER = r"(\d+(?:[.,]\d+)?|[.,]\d+)"
_FEET_AND_INCHES = re.compile(rf"{_NUMBER}\s*(?:'|′|’|ft|feet|foot)\s*(?:{_NUMBER}\s*(?:\"|″|”|''|in)?)?")
_METRIC = re.compile(rf"~?\s*(-?){_NUMBER}\s*(m|meters?|metres?|cm|km)?")
_SPEED = re.compile(rf"{_NUMBER}\s*(km/h|kmh|kph|mph|knots)?")
_INCLINE = re.compile(rf"~?\s*([-+−]?)\s*{_NUMBER}\s*(%|°)?")
# The steepest streets in the world have about 35%.
_STEEPEST = 0.4
_SPEED_UNITS = {"mph": 0.44704, "knots": 1852 / 3600}
_SLOWEST, _FASTEST = 1.0, 50.0
_METRES_PER_UNIT = {"cm": 0.01, "km": 1000.0}


def _first(text: str | None) -> str:
    """Of several values, such as `2;3`, the first."""
    return (text or "").split(";")[0].strip().lower()


def _decimal(text: str | None) -> float:
    return float((text or "0").replace(",", "."))


def parse_length(text: str | None, low: float, high: float) -> float | None:
    """Metres from `7`, `3,5`, `7 m` or `12'6"`, if between `low` and `high`."""
    if match := _FEET_AND_INCHES.fullmatch(_first(text)):
        metres = _decimal(match[1]) * 0.3048 + _decimal(match[2]) * 0.0254
    elif match := _METRIC.fullmatch(_first(text)):
        metres = _decimal(match[2]) * _METRES_PER_UNIT.get(match[3], 1.0) * (-1 if match[1] else 1)
    else:
        return None
    return metres if low <= metres <= high else None


def parse_speed(text: str | None) -> float | None:
    """Metres per second from `50`, `50 km/h` or `30 mph`."""
    match = _SPEED.fullmatch(_first(text))
    speed = _decimal(match[1]) * _SPEED_UNITS.get(match[2], 1 / 3.6) if match else 0.0
    return speed if _SLOWEST <= speed <= _FASTEST else None


def parse_count(text: str | None, low: int, high: int) -> int | None:
    """A whole number between `low` and `high`. `1.5` lanes are one."""
    match = re.fullmatch(r"([-+]?\d{1,6})(?:[.,]\d+)?", _first(text))
    return int(match[1]) if match and low <= int(match[1]) <= high else None


def parse_incline(text: str | None) -> tuple[int, float]:
    """Whether a way goes up (1) or down (-1), and its grade, from `up`, `-12%` or `7°`. Zero is unknown."""
    if match := _INCLINE.fullmatch(_first(text)):
        number = _decimal(match[2])
        grade = math.tan(math.radians(min(number, 89))) if match[3] == "°" else number / 100
        if 0 < grade <= _STEEPEST:
            return -1 if match[1] in ("-", "−") else 1, grade
    return {"up": 1, "down": -1}.get(_first(text), 0), 0.0


def parse_elevation(text: str | None) -> float | None:
    """Metres above sea level, if some land is so high."""
    return parse_length(text, -500, 9000)
