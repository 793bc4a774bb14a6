"""Rasters that cover the same ground and disagree, such as a terrain model beside its surface model or slope.

Names say which is the terrain. They count only where the numbers differ, since Alaska has a North Slope.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, lattice
from terrain.elevation.grid import pixel_offset
from terrain.elevation.mosaic import Mosaic
from terrain.errors import SourceError
from terrain.shapes import contains
from terrain.sources.omissions import Omissions
from terrain.sources.rasters.files import DemFile


class Role(IntEnum):
    """The lower is the likelier to be the ground."""

    TERRAIN = 0
    ELEVATION = 1
    UNKNOWN = 2
    SURFACE = 3
    DERIVED = 4


_WORDS = {
    Role.TERRAIN: "dtm dgm mnt mdt dmr nmt dhm terrain terreno ground bare bareearth fabdem swissalti",
    Role.ELEVATION: "dem elevation elev",
    Role.SURFACE: "dsm dom bdom mns mds dmp nmpt surface swisssurface",
    Role.DERIVED: (
        "slope aspect hillshade shade shaded hs curvature roughness tri tpi twi hand flow accumulation"
        " canopy chm ndsm ndom mnh intensity density count ndvi landcover class classes"
        " err error hem edm flm wbm wbd mask msk num stk tid uncertainty accuracy quality"
        " std stddev rmse diff ruggedness index above hag ortho orthophoto dop image"
        " pente ombrage pendiente sombras neigung hangneigung schummerung"
    ),
}
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
# Neighbouring tiles share a rim, which is at most this share of either.
_RIM = 0.05
# Pixels that differ in size by less than this factor are equally fine.
_AS_FINE = 1.2
# How many times finer a surface model may be, and still lose to a terrain model or to a DEM.
# Beyond that, detail wins.
_FINER_SURFACE = {Role.TERRAIN: 10.0, Role.ELEVATION: 4.0}
# In metres, and in pixels more if the grids differ: what rounding and resampling may change.
_AGREEMENT, _RESAMPLING = 1.0, 0.5
# In metres, and as a ratio: numbers this far from the ground's are no heights of it.
_FAR, _FAR_RATIO = 100.0, 3.0
# In metres. What lies so far over ground that is known to a finer pixel than that is roofs and trees.
_CANOPY = 10.0
# Equally fine rasters are compared in up to this many patches each way, of this many pixels.
_PATCHES, _PATCH = 8, 64


class _Candidate(NamedTuple):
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
    rasters = [_Candidate(file, Mosaic([file], None, fills_voids=False)) for file in files]
    beaten: dict[int, list[int]] = {}
    dropped, undecided = set(), []
    for pair in _overlaps(rasters):
        if verdict := _loser(*(rasters[number] for number in pair)):
            loser, role = pair[verdict[0]], verdict[1]
            beaten.setdefault(loser, []).append(pair[1 - verdict[0]])
            dropped |= {loser} if role == Role.DERIVED else set()
        else:
            undecided.append(pair)
    dropped |= {n for n, winners in beaten.items() if _is_covered(rasters[n], [rasters[w] for w in winners])}
    for number in sorted(dropped):
        winner = next((files[n] for n in beaten[number] if n not in dropped), files[beaten[number][0]])
        omissions.add(files[number].name, f"{winner.name} is the terrain there")
    for a, b in undecided:
        if dropped.isdisjoint((a, b)):
            _check_agreement(rasters[a], rasters[b])
    # A surface model that reaches beyond the terrain models stays, under them.
    for number, winners in beaten.items():
        files[number] = replace(files[number], lies_under=max(files[n].pixel_metres for n in winners))
    return [file for number, file in enumerate(files) if number not in dropped]


def _is_shading(file: DemFile, is_alone: bool, omissions: Omissions) -> bool:
    is_shading = file.is_plain_byte and (not is_alone or _role(_words(file)) == Role.DERIVED)
    if is_shading:
        omissions.add(
            file.name, "its eight bits seem a shade or a mask: if they are heights, give it to --dem"
        )
    return is_shading


def _words(file: DemFile) -> list[str]:
    """Of `CanopyHeight` and of `nDSM` alike."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z])", " ", file.name).lower())


def _role(words: Sequence[str], *, is_height: bool = False) -> Role:
    """`slope_dtm` is a slope, unless one knows that it `is_height`. Some call a surface model a DEM too."""
    roles = [_ROLE_OF_WORD[word] for word in words if word in _ROLE_OF_WORD]
    if Role.DERIVED in roles and not is_height:
        return Role.DERIVED
    kinds = [role for role in roles if role in (Role.TERRAIN, Role.SURFACE)]
    return kinds[-1] if kinds else Role.ELEVATION if Role.ELEVATION in roles else Role.UNKNOWN


def _overlaps(rasters: Sequence[_Candidate]) -> Iterator[tuple[int, int]]:
    footprints = np.array([raster.mosaic.footprint for raster in rasters], object)
    for a, b in sorted(shapely.STRtree(footprints).query(footprints, "intersects").T.tolist()):
        if a < b and _common(rasters[a], rasters[b]).area > _RIM * shapely.area(footprints[[a, b]]).min():
            yield a, b


def _common(one: _Candidate, other: _Candidate) -> Geometry:
    return one.mosaic.footprint.intersection(other.mosaic.footprint)


def _loser(one: _Candidate, other: _Candidate) -> tuple[int, Role] | None:
    """Which of the two is plainly not the terrain, and what it is."""
    if one.file.is_plain_byte != other.file.is_plain_byte:
        return int(other.file.is_plain_byte), Role.DERIVED
    pair, names = (one, other), (_words(one.file), _words(other.file))
    words = [[word for word in own if word not in rival] for own, rival in (names, names[::-1])]
    is_derived = [_role(own) == Role.DERIVED for own in words]
    if is_derived[0] != is_derived[1]:
        loser = is_derived.index(True)
        values, heights = _samples(pair[loser], pair[1 - loser], 1)
        if not (len(values) and np.median(np.abs(values - heights)) < 0.1 * np.median(np.abs(heights))):
            return loser, Role.DERIVED
    roles = [_role(own, is_height=True) for own in words]
    loser = int(roles[1] > roles[0])
    worse, better = roles[loser], roles[1 - loser]
    # A DEM may be of either kind, so a terrain model beats only its like.
    is_plain = (better, worse) == (Role.TERRAIN, Role.ELEVATION)
    finest = _FINER_SURFACE.get(better, 0) if worse == Role.SURFACE else _AS_FINE * is_plain
    # One that is coarser lies underneath anyway, and fills the other's voids.
    is_rival = 1 / _AS_FINE < pair[1 - loser].mosaic.pixel_size / pair[loser].mosaic.pixel_size <= finest
    return (loser, worse) if is_rival else None


def _is_covered(raster: _Candidate, winners: Sequence[_Candidate]) -> bool:
    covered = shapely.union_all([_common(raster, winner) for winner in winners])
    return bool(covered.area > (1 - _RIM) * raster.mosaic.footprint.area)


def _are_equally_fine(one: _Candidate, other: _Candidate) -> bool:
    sizes = one.mosaic.pixel_size, other.mosaic.pixel_size
    return max(sizes) < _AS_FINE * min(sizes)


def _check_agreement(one: _Candidate, other: _Candidate) -> None:
    fine, coarse = sorted((one, other), key=lambda raster: raster.mosaic.pixel_size)
    # A first look spares a thousand tiles over one coarse model the rest.
    for patches in (_PATCHES,) if _are_equally_fine(one, other) else (1, _PATCHES):
        values, heights = _samples(fine, coarse, patches)
        if not (len(values) and _disagree(fine, coarse, values, heights)):
            return
    worst = np.abs(values - heights).argmax()
    raise SourceError(
        f"{fine.file.name} and {coarse.file.name} cover the same ground and disagree, as by"
        f" {values[worst]:.1f} m against {heights[worst]:.1f} m: keep only the terrain in the place,"
        " or give it to --dem"
    )


def _disagree(fine: _Candidate, coarse: _Candidate, values: Floats, heights: Floats) -> bool:
    """Of two that are not equally fine the finer wins, so that one need only be heights of the ground."""
    slack = 0.0 if pixel_offset(fine.file, coarse.file) else _RESAMPLING * coarse.file.pixel_metres
    gaps = np.abs(values - heights)
    if _are_equally_fine(fine, coarse):
        # Tiles that are made with a buffer are poor at its very edge.
        are_neighbours = 2 * _common(fine, coarse).area < min(x.mosaic.footprint.area for x in (fine, coarse))
        return bool(np.percentile(gaps, 50 if are_neighbours else 99) > _AGREEMENT + slack)
    ground = np.median(heights)
    is_foreign = _FAR_RATIO * np.abs(values).max() < ground or values.min() > _FAR_RATIO * abs(ground) + _FAR
    is_canopy = coarse.file.pixel_metres <= _CANOPY and np.median(values - heights) > _CANOPY + slack
    return bool(is_canopy or (is_foreign and np.median(gaps) > _FAR + slack))


def _samples(one: _Candidate, other: _Candidate, patches: int) -> tuple[Floats, Floats]:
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
