"""What is known of a place before any tile: its index, its extent and its home."""

import logging
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from earth_view.models import GeoPose
from earth_view.places.place import Place
from earth_view.runtime.resources import cache_key
from earth_view.tiles.sources import Sources
from terrain.arrays import Bounds, Floats, Geometry
from terrain.caching.cache_warnings import warn_of_cache
from terrain.caching.code import code_digest
from terrain.elevation.dem import mosaics_of
from terrain.errors import InvalidInputError, SourceError
from terrain.geodesy.mercator import HALF_WORLD, to_degrees, to_map
from terrain.shapes import clip_area, contains
from terrain.sources.osm.features import FeatureKind
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.indexing import build_index, check_overlap

log = logging.getLogger(__name__)

# Home is in the square of this many map units that holds the most buildings.
_HOME_SQUARE = 800.0


class Summary(NamedTuple):
    name: str
    attribution: tuple[str, ...]
    home: GeoPose
    footprint: Geometry
    has_sea: bool


def ensure_index(place: Place) -> Path:
    """It is of the map files alone, so other sources can change without indexing them again."""
    cache = place.fetcher.cache.folder
    path = cache / f"index-{cache_key(repr(place.osm_files) + code_digest(build_index.__module__))}.sqlite"
    if not (path.exists() and _is_whole(path)):
        try:
            build_index(place.osm_paths, path, place.osm_files)
        except (OSError, sqlite3.Error) as error:
            raise SourceError(f"cannot write the map's index to the cache at {cache}: {error}") from error
    # The least recently used go first.
    with suppress(OSError):
        os.utime(path)
    return path


def open_sources(place: Place) -> Sources:
    """Open a place in this process, with no cache of stages."""
    return Sources.open(place, FeatureIndex.open(ensure_index(place)))


def _is_whole(index_path: Path) -> bool:
    """As far as its head and its length tell, since reading a country's would take a minute."""
    try:
        with closing(sqlite3.connect(f"{index_path.as_uri()}?immutable=1", uri=True)) as database:
            if database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                return True
    except sqlite3.Error:
        pass
    warn_of_cache(index_path.parent, "a map's index is damaged, and is made again")
    return False


def summarise(place: Place, index_path: Path, box: Bounds | None = None) -> Summary:
    """Of the whole place, or of its part in a box of map units."""
    with closing(FeatureIndex.open(index_path)) as index:
        sources = Sources.open(place, index)
        footprint, home = sources.dem.footprint, place.home
        check_overlap(index, footprint)
        for name, sign in sources.bathymetry.depth_signs:
            log.info("Reading %s as %s", name, "depths of the water" if sign else "heights of the bed")
        area = _home_area(place, footprint)
        if box:
            if clip_area(footprint, box).is_empty:
                extent = ",".join(f"{x:.4f}" for x in degree_bounds(footprint))
                raise InvalidInputError(f"--bbox: lies outside this place's data, which spans {extent}")
            footprint, area = clip_area(footprint, box), clip_area(area, box)
            if home and not contains(footprint, to_map(latitude=home.latitude, longitude=home.longitude)):
                home = None
        if home is None:
            point = _home_point(index, footprint if area.is_empty else area)
            longitude, latitude = to_degrees(point).tolist()
            home = GeoPose(latitude=latitude, longitude=longitude)
        return Summary(place.name, place.attribution, home, footprint, sources.index.has_sea)


def degree_bounds(footprint: Geometry) -> Bounds:
    corners = np.reshape(footprint.bounds, (2, 2)).clip(-HALF_WORLD, HALF_WORLD)
    west, south, east, north = to_degrees(corners).ravel().tolist()
    return west, south, east, north


def _home_area(place: Place, footprint: Geometry) -> Geometry:
    """The user's own files, or else the smallest of the other sources, and the Achensee if that holds it."""
    if place.dem_files:
        return shapely.union_all([mosaic.footprint for mosaic in mosaics_of(place.dem_files, None)])
    areas = (source.area.intersection(footprint) for source in (*place.dem_sources, *place.map_sources))
    area = min((area for area in areas if not area.is_empty), key=lambda area: area.area)
    achensee = shapely.Point(to_map(latitude=47.45, longitude=11.71))
    return achensee if area.contains(achensee) and not place.osm_files else area


def _home_point(index: FeatureIndex, area: Geometry) -> Floats:
    """Among the densest buildings of the map files, or else roads, or else in the middle of an area."""
    for kind in (FeatureKind.BUILDING, FeatureKind.ROAD):
        centres = index.centres(kind)
        centres = centres[contains(area, centres)]
        if len(centres):
            _, square, counts = np.unique(
                centres // _HOME_SQUARE, axis=0, return_inverse=True, return_counts=True
            )
            crowd = centres[square == counts.argmax()]
            middle: Floats = crowd[np.abs(crowd - crowd.mean(axis=0)).sum(axis=1).argmin()]
            return middle
    return np.array(area.point_on_surface().coords[0])
