"""The public sources. One of each kind is chosen at start, so two providers' heights never meet."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from earth_view.search.photon import PHOTON
from terrain.elevation.tiled import decode_heights
from terrain.errors import SourceError, UnavailableError
from terrain.remote.archives import Check, Template
from terrain.remote.fetch import Fetcher
from terrain.remote.tilesets import TileSet, describe_tiles
from terrain.vector.decoding import parse_tile

log = logging.getLogger(__name__)

# Seconds that a provider has for each answer at start.
_PATIENCE = 2.5


class Provider(NamedTuple):
    location: str
    deepest: int = 15
    credit: str | None = None


_ELEVATION = (
    Provider("https://tiles.mapterhorn.com/{z}/{x}/{y}.webp", 17, "© Mapterhorn, mapterhorn.com/attribution"),
    Provider(
        "https://s3.amazonaws.com/elevation-tiles-prod/terrarium/{z}/{x}/{y}.png",
        15,
        "Terrain Tiles by Mapzen, github.com/tilezen/joerd/blob/master/docs/attribution.md",
    ),
)
_MAPS = (
    Provider("https://tiles.openfreemap.org/planet", 14, "OpenFreeMap © OpenMapTiles"),
    Provider("https://tiles.versatiles.org/tiles/osm/{z}/{x}/{y}", 14, "VersaTiles"),
)


def choose_online(fetcher: Fetcher) -> tuple[TileSet, TileSet]:
    """(elevation, map): the first provider that answers, or else the first that the cache holds."""
    with ThreadPoolExecutor(2) as pool:
        elevation = pool.submit(
            _choose, _providers("EARTH_VIEW_ONLINE_DEM", _ELEVATION), decode_heights, fetcher
        )
        features = pool.submit(_choose, _providers("EARTH_VIEW_ONLINE_OSM", _MAPS), parse_tile, fetcher)
        return elevation.result(), features.result()


def geocoder() -> str:
    return os.environ.get("EARTH_VIEW_ONLINE_SEARCH") or PHOTON


def _providers(variable: str, usual: Sequence[Provider]) -> Sequence[Provider]:
    return [Provider(url, usual[-1].deepest) for url in os.environ.get(variable, "").split()] or usual


def _choose(providers: Sequence[Provider], check: Check, fetcher: Fetcher) -> TileSet:
    reasons, cached = [], []
    for provider in providers:
        try:
            tiles = describe_tiles(provider.location, fetcher, deepest=provider.deepest, patience=_PATIENCE)
            tiles = replace(tiles, attribution=provider.credit or tiles.attribution)
            if tiles.is_listed:
                return tiles
            url = Template(tiles.location, fetcher).url((0, 0, 0))
            if fetcher.has(url):
                cached.append(tiles)
            fetcher.keep(url, fetcher.download(url, check, patience=_PATIENCE))
        except SourceError as error:
            reasons.append(str(error))
        else:
            return tiles
    if cached:
        log.warning("Using what the cache holds of %s, since %s", cached[0].name, " and ".join(reasons))
        return cached[0]
    raise UnavailableError(" and ".join(reasons))
