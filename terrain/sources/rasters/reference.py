"""What a raster's numbers mean: where its pixels lie, and the unit and datum of its heights."""

import logging
import math
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

import pyproj
from affine import Affine
from pyproj.exceptions import ProjError

from terrain.errors import InvalidInputError, SourceError

log = logging.getLogger(__name__)

HeightUnit: TypeAlias = Literal["m", "ft"]

_SPELLINGS = {
    1.0: ("m", "metre", "meter"),
    0.3048: ("ft", "foot", "feet", "international foot", "international feet", "foot intl"),
    1200 / 3937: ("us survey foot", "us survey feet", "us ft", "ftus", "ft us", "foot us", "us foot"),
    1000.0: ("km", "kilometre", "kilometer"),
    0.1: ("dm", "decimetre", "decimeter"),
    0.01: ("cm", "centimetre", "centimeter"),
    0.001: ("mm", "millimetre", "millimeter"),
    1.8288: ("fathom",),
}
_METRES = {name: metres for metres, names in _SPELLINGS.items() for name in names}
_NO_UNIT = {"", "1", "unknown", "none", "unspecified"}
# The national models on these datums are in metres, but some local surveys are in feet.
_FOOT_DATUMS = ("north american", "nad83", "nad27")
# A world grid whose pixels are centred on the poles overhangs them by half a pixel.
_OVERHANG = 0.5


class Georeference(NamedTuple):
    crs: pyproj.CRS
    """With its vertical part, if it has one."""
    transform: Any
    pixel_metres: float
    """The longer side of a pixel, roughly."""


def parse_crs(text: str) -> pyproj.CRS:
    try:
        crs = pyproj.CRS(text)
    except ProjError as error:
        raise InvalidInputError(f"--dem-crs {text} is no coordinate system such as EPSG:27700") from error
    if not (crs.is_geographic or crs.is_projected):
        raise InvalidInputError(f"--dem-crs {text} is neither geographic nor projected")
    return crs


@lru_cache(256)
def is_same_crs(one: str, other: str) -> bool:
    """Formats spell the same system differently."""
    return one == other or pyproj.CRS(one).equals(other, ignore_axis_order=True)


@lru_cache(256)
def transformer_to(crs: str) -> pyproj.Transformer:
    """From longitude and latitude to a raster's x and y, whatever order its CRS lists them in."""
    return pyproj.Transformer.from_crs(4326, crs, always_xy=True)


def full_turn(crs: pyproj.CRS) -> float | None:
    """Once around the Earth in the units of a geographic CRS."""
    return round(math.tau / crs.axis_info[0].unit_conversion_factor, 6) if crs.is_geographic else None


def place_raster(name: str, raster: Any, given: pyproj.CRS | None) -> Georeference:
    """The file's own CRS if that puts it on Earth, or else the given one, or else plain degrees."""
    if raster.transform.is_identity or raster.transform.is_degenerate:
        raise SourceError(f"{name} is not georeferenced, so it cannot be placed on Earth")
    own = pyproj.CRS(raster.crs.to_wkt(version="WKT2_2019")) if raster.crs else None
    if own and (placement := _placed(raster, own)):
        if given and not given.to_2d().equals(own.to_2d(), ignore_axis_order=True):
            log.warning("%s is in %s, so --dem-crs does not apply to it", name, own.name)
        elif given and len(own.axis_info) < len(given.axis_info):
            # The option adds what the file leaves out: what its heights are measured from.
            return placement._replace(crs=given)
        return placement
    if (crs := given or own or pyproj.CRS(4326)) and (placement := _placed(raster, crs)):
        return placement
    if given or own:
        raise SourceError(f"{name} does not lie on Earth in {crs.name}: give the right system with --dem-crs")
    raise SourceError(
        f"{name} names no coordinate system and is not in degrees: add its .prj file or give --dem-crs"
    )


def _placed(raster: Any, crs: pyproj.CRS) -> Georeference | None:
    transform = raster.transform
    x, y = transform @ (raster.width / 2, raster.height / 2)
    if turn := full_turn(crs):
        west, south, east, north = raster.bounds
        slack = _OVERHANG * max(raster.res) * 1.01
        if max(abs(west), abs(east)) > turn + slack or max(abs(south), abs(north)) > turn / 4 + slack:
            return None
        # Longitudes from 0 to 360 are brought to the side where files of the usual kind have them.
        transform = Affine.translation(-turn * round(x / turn), 0) @ transform
        return Georeference(crs, transform, max(raster.res) / turn * math.tau * pyproj.Geod(ellps="WGS84").a)
    try:
        centre = transformer_to(crs.to_2d().to_wkt()).transform(x, y, direction="INVERSE")
    except ProjError:
        return None
    metres = max(raster.res) * crs.axis_info[0].unit_conversion_factor
    return Georeference(crs, transform, metres) if all(map(math.isfinite, centre)) else None


def positive_direction(raster: Any, crs: pyproj.CRS) -> str | None:
    """`up` or `down`, if the file says which way its numbers count."""
    axis = _vertical_axis(crs)
    return _tags(raster).get("positive", axis.direction if axis else "").lower() or None


def _vertical_axis(crs: pyproj.CRS) -> Any:
    return next((axis for axis in crs.axis_info[2:] if axis.direction in ("up", "down")), None)


def _tags(raster: Any) -> dict[str, str]:
    return {key.lower(): value for key, value in (raster.tags() | raster.tags(1)).items()}


def metres_per_unit(name: str, raster: Any, crs: pyproj.CRS, given: HeightUnit | None) -> float:
    """The file's own unit, or else the given one, or else metres. It is negative for depths."""
    vertical, tags = _vertical_axis(crs), _tags(raster)
    sign = -1.0 if positive_direction(raster, crs) == "down" else 1.0
    label = raster.units[0] or tags.get("units") or tags.get("unit") or ""
    own = _parse_unit(label) or (vertical.unit_conversion_factor if vertical else None)
    if own:
        if given and not math.isclose(own, _METRES[given], rel_tol=1e-3):
            log.warning("%s declares the unit of its heights, so --dem-unit does not apply to it", name)
        return sign * own
    if given:
        return sign * _METRES[given]
    if label.strip().lower() not in _NO_UNIT:
        raise SourceError(f'{name} gives its values in "{label}": if they are heights, give --dem-unit')
    if "foot" in crs.axis_info[0].unit_name.lower():
        raise SourceError(
            f"{name} has its coordinates in feet, and names no unit for its heights:"
            " give --dem-unit ft, or --dem-unit m"
        )
    if _has_foot_datum(crs):
        log.warning("%s names no unit, so its heights are taken as metres: for feet give --dem-unit ft", name)
    return sign


def _parse_unit(label: str) -> float | None:
    """Words may follow the unit, as in "metres above sea level"."""
    words = label.lower().replace("_", " ").replace("-", " ").replace("(", " ").replace(")", " ").split()
    starts = (" ".join(words[:count]) for count in range(len(words), 0, -1))
    return next(
        (_METRES[s] for start in starts for s in (start, start.removesuffix("s")) if s in _METRES), None
    )


def _has_foot_datum(crs: pyproj.CRS) -> bool:
    datum = crs.datum.name.lower().replace("_", " ") if crs.datum else ""
    return any(name in datum for name in _FOOT_DATUMS)


def is_ellipsoidal(raster: Any, crs: pyproj.CRS) -> bool:
    labels = [axis.name for axis in crs.axis_info[2:]] + [part.name for part in crs.sub_crs_list[1:]]
    labels += [raster.tags(1).get(key, "") for key in ("standard_name", "long_name")]
    return any("ellipsoid" in label.lower() for label in labels)
