"""A latitude and a longitude, in the notations that people paste."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from earth_view.models import Point
from sim.parsing import parse
from terrain.errors import InvalidInputError
from terrain.geodesy.mercator import from_degrees
from terrain.sources.coasts import COAST_ERROR, may_be_sea

# Every way of splitting a text is tried, and no pair of coordinates is longer than this.
_LONGEST = 120
_LOOKALIKES = {
    "-": "−–—‐‑‒",
    "°": "º˚",
    "'": "′’‘´`ʹʼ‛",
    '"': "″”“„ʺ˝‟«»",
    "": "()[]\u200e\u200f\u202a\u202c",
}
_PLAIN = str.maketrans({odd: plain for plain, odds in _LOOKALIKES.items() for odd in odds})
_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"""
    (?:(?P<label>LAT|LATITUDE|LON|LONG|LNG|LONGITUDE)\ ?[:=]?\ ?)?
    (?P<before>[NSEW])?\ ?(?P<sign>[-+])?\ ?
    (?P<degrees>{_NUMBER})
    (?:
        (?:\ ?[°:]\ ?|\ )(?P<minutes>{_NUMBER})
        (?:(?:\ ?[':]\ ?|\ )(?P<seconds>{_NUMBER})(?:\ ?")?|\ ?')?
        |\ ?°
    )?
    \ ?(?P<after>[NSEW])?
    """,
    re.VERBOSE,
)
# Beside a hemisphere's letter, nothing need stand between the two angles.
_SEPARATOR = re.compile(r" ?[,;/] ?| |(?<=[NSEW])|(?=[NSEW])")
_GERMAN_EAST = re.compile(r"(?<![A-Z])O(?:ST)?(?![A-Z])")
_EAST_OR_WEST = re.compile(r"(?<![a-z])o(?![a-z])", re.IGNORECASE)
_SIGNED = r"[-+]?\d+(?:\.\d+)?"
# WKT and GeoJSON, once their brackets are gone.
_EAST_FIRST = re.compile(
    rf"""(?:(?:SRID=4326;)?POINT\ ?(?:ZM?|M)?|\{{.*"COORDINATES"\ ?:)\ ?
    ({_SIGNED})(?:\ |\ ?,\ ?)({_SIGNED})(?:[\ ,]+{_SIGNED})*\ ?(?:[,}}].*)?""",
    re.VERBOSE,
)
# Decimal degrees that a map has put a prefix before, or an altitude or a zoom after.
_WITH_MORE = re.compile(
    rf"""(?:@|LATLNG|\d\d?(?:\.\d+)?/(?=.*/))?
    ([-+]?\d+\.\d+°?[NS]?(?:\ ?[,;/]\ ?|\ )[-+]?\d+\.\d+°?[EW]?)
    (?:(?:\ ?[,;]\ ?|\ ){_SIGNED}\ ?(?:Z|M|FT|A|Y|H|T)?)*""",
    re.VERBOSE,
)
# No angle has so many whole degrees.
_GRID = re.compile(r"(?<![\d.,])\d{6}")
_POSITION = re.compile(
    r"""\d[.,]\d\d.*\D\d{1,3}[.,]\d\d      # two decimals
    | \d\.\d°?[ ]?[NS]?[,; ]+-?\d+\.\d
    | \d[ ]?°[ ]?([\d.,]+[ ]?'|[NS]\b).*\d[ ]?°      # two angles, and not two ordinals
    | \b\d\d?['"]?[ ]?[NS][ ,;]+(1[0-8]\d|0?\d\d?)\b[\d .,°'"]*[EW]\b
    | \d{4,6}[NS][ ]?\d{5,7}[EW]           # as pilots write them
    | \b\d{6,8}\D.*\b\d{6,8}(?!\d)         # UTM and national grids
    | \b\d\d?[C-X][ ]?[A-Z]{2}[ ]?\d{3,5}[ ]?\d{3,5}\b   # MGRS
    | ^[HNOST][A-Z][ ]?(\d{3,5})[ ]?(\d{3,5})$          # the British grid
    | \b[2-9CFGHJMPQRVWX]{4,8}\+[2-9CFGHJMPQRVWX]{2,}   # a plus code
    """,
    re.VERBOSE,
)
# All that stands among the numbers of a position, in any notation.
_UNITS = re.compile(
    r"S?[NSEW]|[DMXYZ]|DEG(REES)?|GRAD|MIN|SE[CK]|LAT(ITUDE)?|LO?NG?(ITUDE)?|ALT(ITUDE)?|FT|(NOR|SOU)TH|[EW][AE]ST|NORD|SÜD"
)
_ALTITUDE = re.compile(rf"[,; ]+{_SIGNED} ?(?:M|FT)$")


class _Angle(NamedTuple):
    parts: tuple[str, ...]
    """Degrees, and minutes and seconds where given."""
    sign: str
    hemisphere: str
    axis: str
    """`latitude`, `longitude`, or empty where only the order tells."""
    is_marked: bool


def parse_coordinates(text: str) -> Point | None:
    """None if the text is not a pair of angles. Raises `InvalidInputError` if they name no one point."""
    plain = _plain(text)
    if len(plain) > _LONGEST:
        return None
    if found := _EAST_FIRST.fullmatch(plain):
        return parse(Point, {"latitude": float(found[2]), "longitude": float(found[1])})
    plain = _ALTITUDE.sub("", plain)
    if found := _WITH_MORE.fullmatch(plain):
        plain = found[1]
    if _GRID.search(plain):
        return None
    points = {_point(*pair) for pair in _readings(plain)}
    if len(points) > 1:
        raise InvalidInputError(f"{text!r} can be read in two ways: put ';' between latitude and longitude")
    return next(iter(points), None)


def looks_like_position(text: str) -> bool:
    """Also in a notation that is not read, or among other words."""
    plain = _plain(text)
    has_only_units = all(map(_UNITS.fullmatch, re.findall(r"[^\W\d]+", plain)))
    return bool(_POSITION.search(plain)) or (has_only_units and len(re.findall(r"\d+", plain)) > 2)


def readings_of(text: str, point: Point) -> list[Point]:
    """O is east in German, as `point` was parsed, and west in French. One on land beats one at sea."""
    if not (point.longitude and _EAST_OR_WEST.search(text)):
        return [point]
    both = [point, Point(latitude=point.latitude, longitude=-point.longitude)]
    spots = from_degrees(np.array([(x.longitude, x.latitude) for x in both]))
    return [
        x for x, spot in zip(both, spots, strict=True) if not may_be_sea(spot[None], -COAST_ERROR)[0]
    ] or both


def _plain(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text.translate(_PLAIN)).replace("''", '"')
    plain = " ".join(plain.upper().split()).rstrip(".,;!? ")
    # The last of a quoted text's marks may also be that of seconds, which can do without.
    plain = plain.strip("\"' ").rstrip(". ") if plain.startswith(("'", '"')) else plain
    return _GERMAN_EAST.sub("E", plain)


def _readings(text: str) -> Iterator[tuple[_Angle, _Angle]]:
    """A comma or a space may lie within an angle or between the two, so each is tried as the divide."""
    for divide in _SEPARATOR.finditer(text):
        first, second = _angle(text[: divide.start()]), _angle(text[divide.end() :])
        if first and second and _are_written_alike(first, second):
            yield first, second


def _angle(text: str) -> _Angle | None:
    found = _ANGLE.fullmatch(text.strip())
    if not found or (found["before"] and found["after"]):
        return None
    parts = tuple(part for part in found.group("degrees", "minutes", "seconds") if part)
    if not all(part.isdigit() for part in parts[:-1]):
        return None
    hemisphere = found["before"] or found["after"] or ""
    word = found["label"] or hemisphere
    axis = word and ("latitude" if word.startswith(("LAT", "N", "S")) else "longitude")
    return _Angle(parts, found["sign"] or "", hemisphere, axis, "°" in text)


def _are_written_alike(first: _Angle, second: _Angle) -> bool:
    """This is what keeps `47,45 11,71` from being 47° and 45°11.71'."""
    decimal_marks = set(first.parts[-1] + second.parts[-1]) & set(".,")
    is_named_alike = bool(first.axis) == bool(second.axis)
    is_divided = bool(first.axis) or (first.is_marked and second.is_marked)
    return is_named_alike and len(decimal_marks) < 2 and (is_divided or len(first.parts) == len(second.parts))


def _point(first: _Angle, second: _Angle) -> Point:
    if first.axis and first.axis == second.axis:
        raise InvalidInputError(f"both coordinates are a {first.axis}: one should be N or S, and one E or W")
    angles = {first.axis or "latitude": first, second.axis or "longitude": second}
    return parse(Point, {axis: _degrees(axis, angle) for axis, angle in angles.items()})


def _degrees(axis: str, angle: _Angle) -> float:
    numbers = [float(part.replace(",", ".")) for part in angle.parts]
    for unit, number in zip(("minutes", "seconds"), numbers[1:], strict=False):
        if number >= 60:
            raise InvalidInputError(f"{axis}: {unit} should be less than 60, not {number:g}")
    if angle.sign == "-" and angle.hemisphere in ("N", "E"):
        raise InvalidInputError(f"{axis}: the minus sign contradicts the {angle.hemisphere}")
    size: float = sum(number / 60**place for place, number in enumerate(numbers))
    return -size if angle.sign == "-" or angle.hemisphere in ("S", "W") else size
