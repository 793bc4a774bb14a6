"""The public sources. One of each kind is chosen at start, so two providers' heights never meet."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from earth_view.search.photon import PHOTON
from terrain.elevation.tiled import decode_heights
from terrain.errors import SourceError, UnavailableError
from terrain.sources.remote.archives import Template
from terrain.sources.remote.fetch import Check, Fetcher
from terrain.sources.remote.tilesets import TileSet, describe_tiles
from terrain.sources.vector.decoding import parse_tile

# Seconds that a provider has for each answer at start.
_TIMEOUT = 2.5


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


class Choice(NamedTuple):
    tiles: TileSet
    notice: str | None = None
    """Why it is not the first provider, answering."""


def choose_online(fetcher: Fetcher) -> tuple[Choice, Choice]:
    """(elevation, map): the first provider that answers, or else the last used of those in the cache."""
    with ThreadPoolExecutor(2) as pool:
        elevation = pool.submit(_choose, "EARTH_VIEW_ONLINE_DEM", _ELEVATION, decode_heights, fetcher)
        features = pool.submit(_choose, "EARTH_VIEW_ONLINE_OSM", _MAPS, parse_tile, fetcher)
        return elevation.result(), features.result()


def geocoder() -> str:
    return os.environ.get("EARTH_VIEW_ONLINE_SEARCH") or PHOTON


def _choose(variable: str, usual: Sequence[Provider], check: Check, fetcher: Fetcher) -> Choice:
    providers = [Provider(url, usual[-1].deepest) for url in os.environ.get(variable, "").split()] or usual
    reasons: list[str] = []
    cached: dict[str, TileSet] = {}
    key = f"last of {variable}"
    for provider in providers:
        try:
            tiles = describe_tiles(provider.location, fetcher, deepest=provider.deepest, timeout=_TIMEOUT)
            tiles = replace(tiles, attribution=provider.credit or tiles.attribution)
            if not tiles.is_listed:
                template, first = Template(tiles.location, fetcher, tiles.earlier), tiles.first_address()
                if template.has_asked(first):
                    cached[provider.location] = tiles
                body = fetcher.download(template.url(first), check, timeout=_TIMEOUT)
                is_lost = body is None and template.kept(first) is not None
                if is_lost:
                    cached[provider.location] = replace(tiles, is_withdrawn=True)
                # A lone provider that never had that tile may hold only a region.
                if is_lost or (body is None and len(providers) > 1):
                    raise UnavailableError(f"{tiles.name} has no tile {'/'.join(map(str, first))}")
                fetcher.keep(template.url(first), body)
        except SourceError as error:
            reasons.append(str(error))
        else:
            fetcher.cache.put(key, provider.location.encode())
            return Choice(tiles, f"Using {tiles.name}, since {' and '.join(reasons)}." if reasons else None)
    if not cached:
        raise UnavailableError(" and ".join(reasons))
    tiles = cached.get((fetcher.cache.get(key) or b"").decode()) or next(iter(cached.values()))
    return Choice(tiles, f"Using what the cache holds of {tiles.name}, since {' and '.join(reasons)}.")
