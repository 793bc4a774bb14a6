"""Rasters that cover the same ground and disagree, such as a terrain model beside its surface model or slope.

Names say which is the terrain. They count only where the numbers differ, since Alaska has a North Slope.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, lattice
from terrain.elevation.files import DemFile
from terrain.elevation.grid import pixel_offset
from terrain.elevation.mosaic import Mosaic
from terrain.errors import SourceError
from terrain.omissions import Omissions
from terrain.shapes import contains


class Role(IntEnum):
    """The lower is the likelier to be the ground."""

    TERRAIN = 0
    ELEVATION = 1
    UNKNOWN = 2
    SURFACE = 3
    DERIVED = 4


_WORDS = {
    Role.TERRAIN: "dtm dgm mnt mdt dmr nmt dhm terrain terreno ground bare bareearth fabdem",
    Role.ELEVATION: "dem elevation elev",
    Role.SURFACE: "dsm dom bdom mns mds dmp nmpt surface",
    Role.DERIVED: (
        "slope aspect hillshade shade shaded hs curvature roughness tri tpi twi hand flow accumulation"
        " canopy chm ndsm ndom mnh intensity density count ndvi landcover class classes"
        " err error hem edm flm wbm wbd mask msk num stk tid uncertainty accuracy quality"
        " std stddev rmse diff"
    ),
}
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
# Neighbouring tiles share a rim, which is at most this share of either.
_RIM = 0.05
# Pixels that differ in size by less than this factor are equally fine.
_AS_FINE = 1.2
# A terrain model beats a surface model that is up to this many times finer. Beyond that, detail wins.
_FINER_SURFACE = 10.0
# In metres, and in pixels more if the grids differ: what rounding and resampling may change.
_AGREEMENT, _RESAMPLING = 1.0, 0.5
# In metres, and as a ratio: numbers this far under the ground's are no heights of it.
_FAR_BELOW, _FAR_RATIO = 100.0, 3.0
# Equally fine rasters are compared in up to this many patches each way, of this many pixels.
_PATCHES, _PATCH = 8, 64


class _Raster(NamedTuple):
    file: DemFile
    mosaic: Mosaic


def choose_terrain(files: Sequence[DemFile], omissions: Omissions, *, is_alone: bool) -> list[DemFile]:
    """The files without those that are plainly not the terrain, in an order that no name decides.

    `is_alone` says that the place has no other elevation.
    Raises `SourceError` for two that disagree, if neither is plainly the terrain.
    """
    files = [file for file in files if not _is_shading(file, is_alone, omissions)]
    files = sorted(files, key=lambda file: (_role(_words(file)), file.transform[:6], file.width, file.height))
    if len(files) < 2:
        return files
    rasters = [_Raster(file, Mosaic([file], None, fills_voids=False)) for file in files]
    beaten: dict[int, list[int]] = {}
    undecided = []
    for pair in _overlaps(rasters):
        one, other = (rasters[number] for number in pair)
        if (loser := _loser(one, other)) is not None:
            beaten.setdefault(pair[loser], []).append(pair[1 - loser])
        else:
            undecided.append(pair)
    dropped = {n for n, winners in beaten.items() if _is_dropped(rasters[n], [rasters[w] for w in winners])}
    for number in sorted(dropped):
        winner = next((files[n] for n in beaten[number] if n not in dropped), files[beaten[number][0]])
        omissions.add(files[number].name, f"{winner.name} is the terrain there")
    for a, b in undecided:
        if dropped.isdisjoint((a, b)):
            _check_agreement(rasters[a], rasters[b])
    return [file for number, file in enumerate(files) if number not in dropped]


def _is_shading(file: DemFile, is_alone: bool, omissions: Omissions) -> bool:
    is_shading = file.is_plain_byte and (not is_alone or _role(_words(file)) == Role.DERIVED)
    if is_shading:
        omissions.add(
            file.name, "its eight bits seem a shade or a mask: if they are heights, give it to --dem"
        )
    return is_shading


def _words(file: DemFile) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", file.name).lower())


def _role(words: Sequence[str]) -> Role:
    """The last word that tells: `dtm_slope` is a slope. Some call a surface model a DEM as well."""
    roles = [_ROLE_OF_WORD[word] for word in words if word in _ROLE_OF_WORD]
    if roles[-1:] == [Role.ELEVATION] and (kinds := {Role.TERRAIN, Role.SURFACE}.intersection(roles)):
        return min(kinds)
    return roles[-1] if roles else Role.UNKNOWN


def _overlaps(rasters: Sequence[_Raster]) -> Iterator[tuple[int, int]]:
    footprints = np.array([raster.mosaic.footprint for raster in rasters], object)
    for a, b in sorted(shapely.STRtree(footprints).query(footprints, "intersects").T.tolist()):
        if a < b and _common(rasters[a], rasters[b]).area > _RIM * shapely.area(footprints[[a, b]]).min():
            yield a, b


def _common(one: _Raster, other: _Raster) -> Geometry:
    return one.mosaic.footprint.intersection(other.mosaic.footprint)


def _loser(one: _Raster, other: _Raster) -> int | None:
    """Which of the two is plainly not the terrain."""
    if one.file.is_plain_byte != other.file.is_plain_byte:
        return int(other.file.is_plain_byte)
    words = _words(one.file), _words(other.file)
    roles = [_role([word for word in own if word not in rival]) for own, rival in (words, words[::-1])]
    loser = int(roles[1] > roles[0])
    worse, better = (one, other)[loser], (other, one)[loser]
    if max(roles) == Role.DERIVED != min(roles):
        values, heights = _samples(worse, better, 1)
        is_height = len(values) and np.median(np.abs(values - heights)) < 0.1 * np.median(np.abs(heights))
        return None if is_height else loser
    is_comparable = better.file.pixel_metres <= _FINER_SURFACE * worse.file.pixel_metres
    if sorted(roles) == [Role.TERRAIN, Role.SURFACE] and is_comparable:
        return loser
    # A DEM may be of either kind, so it is told apart only from its like.
    is_plain = sorted(roles) in ([Role.TERRAIN, Role.ELEVATION], [Role.ELEVATION, Role.SURFACE])
    return loser if is_plain and _are_equally_fine(one, other) else None


def _is_dropped(raster: _Raster, winners: Sequence[_Raster]) -> bool:
    """A surface model that reaches well beyond the terrain models stays, and is under them in the order."""
    if raster.file.is_plain_byte or _role(_words(raster.file)) == Role.DERIVED:
        return True
    covered = shapely.union_all([_common(raster, winner) for winner in winners])
    return bool(covered.area > raster.mosaic.footprint.area / 2)


def _are_equally_fine(one: _Raster, other: _Raster) -> bool:
    sizes = one.mosaic.pixel_size, other.mosaic.pixel_size
    return max(sizes) < _AS_FINE * min(sizes)


def _check_agreement(one: _Raster, other: _Raster) -> None:
    """Of two that are not equally fine the finer wins, so that one need only be heights."""
    fine, coarse = sorted((one, other), key=lambda raster: raster.mosaic.pixel_size)
    is_tie = _are_equally_fine(one, other)
    values, heights = _samples(fine, coarse, _PATCHES if is_tie else 1)
    if not len(values):
        return
    slack = 0.0 if pixel_offset(fine.file, coarse.file) else _RESAMPLING * coarse.file.pixel_metres
    gaps = np.abs(values - heights)
    if is_tie:
        disagree = np.percentile(gaps, 99) > _AGREEMENT + slack
    else:
        ground = np.median(heights)
        disagree = np.median(gaps) > _FAR_BELOW + slack and _FAR_RATIO * np.abs(values).max() < ground
    if disagree:
        worst = gaps.argmax()
        raise SourceError(
            f"{fine.file.name} and {coarse.file.name} cover the same ground and disagree, as by"
            f" {values[worst]:.1f} m against {heights[worst]:.1f} m: keep only the terrain in the place"
        )


def _samples(one: _Raster, other: _Raster, patches: int) -> tuple[Floats, Floats]:
    """What each has at the middles of some of the first one's pixels, where both have a value."""
    common, grid = _common(one, other), one.mosaic.grid
    outline = grid.to_pixels(shapely.get_coordinates(common))
    low, high = outline.min(axis=0), outline.max(axis=0)
    starts = low + (np.arange(patches)[:, None] + 0.5) / patches * (high - low) - _PATCH / 2
    columns, rows = (np.unique(np.floor(x)[:, None] + np.arange(_PATCH) + 0.5) for x in starts.T)
    points = grid.to_map(lattice(columns, rows))
    points = points[contains(common, points)]
    if not len(points):
        return np.zeros(0), np.zeros(0)
    values, heights = (raster.mosaic.heights(points, 0.0, smooth=False) for raster in (one, other))
    is_known = np.isfinite(values + heights)
    return values[is_known], heights[is_known]
