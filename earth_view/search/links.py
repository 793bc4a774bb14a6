"""The position in a `geo:` URI or in a link to a web map. A link is read, and never fetched."""

import re
import string
from urllib.parse import SplitResult, parse_qsl, unquote, unquote_plus, urlsplit

from earth_view.models import Point
from earth_view.search.coordinates import parse_coordinates
from sim.parsing import parse
from terrain.errors import InvalidInputError

_OSM_HOST = r"(?:www\.)?(?:osm|openstreetmap)\.org"
_GOOGLE_HOST = r"(?:www\.|maps\.)?google(?:\.[a-z]{2,3}){1,2}"
_SHORT_HOST = r"(?:maps\.app\.)?goo\.gl|g\.co|g\.page|share\.google|bit\.ly|t\.co|tinyurl\.com"
# Only a known host makes a link of a text with no scheme, since "St.Gallen/Winkeln" is a name.
_LINK = re.compile(rf"(?:https?://|geo:|\b(?:{_OSM_HOST}|{_GOOGLE_HOST}|{_SHORT_HOST})[/?#])\S*", re.I)
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_GEO = re.compile(
    rf"geo: ?{_NUMBER}, ?{_NUMBER}(?:,{_NUMBER})?(?P<options>;[^?]*)?(?:\?(?P<query>.*))?", re.I
)
_GOOGLE_PIN = re.compile(rf"!3d{_NUMBER}!4d{_NUMBER}")
_GOOGLE_CAMERA = re.compile(rf"/@{_NUMBER},{_NUMBER}")
_GOOGLE_SUBJECT = re.compile(r"/maps/(?:place|search)/([^/@][^/]*)")
_OSM_CAMERA = re.compile(rf"(?:^|map=)[\d.]+/{_NUMBER}/{_NUMBER}")
_OSM_SHORT_CODE = re.compile(r"/go/([\w~@]{1,11})[-=]*", re.ASCII)
_OSM_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "_~"
_SUBJECT_KEYS = ("q", "query", "destination", "daddr")
_CAMERA_KEYS = ("ll", "center", "viewpoint", "at")


def read_link(text: str) -> Point | str | None:
    """The point that a link in the text shows, or else the name that it searches for. None without a link."""
    found = _LINK.search(text)
    if not found:
        return None
    if found[0].lower().startswith("geo:"):
        return _read_geo(text[found.start() :].strip()) if found.start() == 0 else None
    try:
        link = urlsplit(found[0] if found[0].lower().startswith("http") else f"//{found[0]}")
    except ValueError as error:
        raise InvalidInputError(f"this link is malformed: {error}") from None
    if re.fullmatch(_SHORT_HOST, link.hostname or ""):
        raise InvalidInputError(
            "a short link holds no position: open it, and paste the address that it leads to"
        )
    query = dict(parse_qsl(link.query))
    subject = _subject(link, query)
    if answer := _marker(link, query) or parse_coordinates(subject) or _camera(link, query) or subject:
        return answer
    raise InvalidInputError("this link holds no position: paste coordinates, or the address of a map's view")


def _read_geo(uri: str) -> Point | str:
    """RFC 5870, and Android's `geo:0,0?q=`."""
    found = _GEO.fullmatch(uri)
    if not found:
        raise InvalidInputError("a geo: URI should be geo:LAT,LON in degrees, such as geo:47.45,11.71")
    if re.search(r";crs=(?!wgs84\b)", found["options"] or "", re.I):
        raise InvalidInputError("a geo: URI should have no crs other than wgs84")
    point = _point(found[1], found[2])
    subject = _bare(dict(parse_qsl(found["query"] or "")).get("q", ""))
    is_blank = (point.latitude, point.longitude) == (0, 0)
    return parse_coordinates(subject) or (subject if subject and is_blank else point)


def _subject(link: SplitResult, query: dict[str, str]) -> str:
    in_path = _GOOGLE_SUBJECT.search(link.path)
    otherwise = unquote_plus(in_path[1]) if in_path and not in_path[1].startswith("data=") else ""
    return _bare(next((query[key] for key in _SUBJECT_KEYS if key in query), otherwise))


def _bare(subject: str) -> str:
    """`loc:47,11 (Label)` and `Label@47,11` both mean `47,11`."""
    return subject.removeprefix("loc:").partition("(")[0].rpartition("@")[2].strip()


def _marker(link: SplitResult, query: dict[str, str]) -> Point | None:
    if "mlat" in query and "mlon" in query:
        return _point(query["mlat"], query["mlon"])
    # Earlier pins are the places that were looked at on the way to this one.
    pins = _GOOGLE_PIN.findall(unquote(link.geturl()))
    return _point(*pins[-1]) if pins else None


def _camera(link: SplitResult, query: dict[str, str]) -> Point | None:
    if found := _OSM_CAMERA.search(unquote(link.fragment)) or _GOOGLE_CAMERA.search(unquote(link.path)):
        return _point(found[1], found[2])
    if "lat" in query and "lon" in query:
        return _point(query["lat"], query["lon"])
    if re.fullmatch(_OSM_HOST, link.hostname or "") and (found := _OSM_SHORT_CODE.fullmatch(link.path)):
        return _decode_short_code(found[1])
    return parse_coordinates(next((query[key] for key in _CAMERA_KEYS if key in query), ""))


def _decode_short_code(code: str) -> Point:
    """OSM's short links interleave the bits of longitude and latitude. Older ones have `@` for `~`."""
    bits = "".join(f"{_OSM_DIGITS.index(digit):06b}" for digit in code.replace("@", "~"))
    east, north = (int(bits[first::2], 2) / 2 ** (3 * len(code)) for first in (0, 1))
    return Point(latitude=180 * north - 90, longitude=360 * east - 180)


def _point(latitude: str, longitude: str) -> Point:
    return parse(Point, {"latitude": latitude, "longitude": longitude})
