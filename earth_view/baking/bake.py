"""`bake`: a place into one archive."""

import logging
import sqlite3
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from pathlib import Path

import mercantile

from earth_view.baking.bundles import build_bundles
from earth_view.baking.executors import open_executor, results
from earth_view.baking.journal import Journal
from earth_view.baking.layout import METADATA_KEY
from earth_view.baking.plan import batches_of, plan_tiles, tile_id
from earth_view.baking.reader import is_archive
from earth_view.baking.recipe import Recipe
from earth_view.baking.writer import write_archive
from earth_view.places.place import Location, SourceOptions
from earth_view.places.practice import folder_of
from earth_view.runtime.resources import cache_folder
from earth_view.tiles.summary import ensure_index, summarise
from terrain.arrays import Bounds
from terrain.caching.disk import DiskCache
from terrain.errors import EarthViewError, InvalidInputError, SourceError
from terrain.progress import Progress
from terrain.sources.remote.archives import PMTiles
from terrain.sources.remote.fetch import Fetcher
from terrain.sources.remote.tilesets import is_tile_set
from terrain.sources.versions import FileVersion

log = logging.getLogger(__name__)

# A tile takes about a second, so even a few are worth lines in the log.
_LONG_BAKE = 8


def bake(
    place: Location | None,
    out: Location,
    options: SourceOptions | None = None,
    *,
    bbox: Bounds | None = None,
    scheduler: str | None = None,
    cache: Location | None = None,
    workers: int | None = None,
) -> None:
    """Build all of a place's tiles into one PMTiles file, which `Earth.open` opens from a disk or a URL.

    The file appears only once it is whole. After a failure, the same call goes on from where it stopped.

    Args:
        place: A folder of elevation and OSM files, `"practice"`, or None if `options` names the sources.
        out: The file to write. An existing one is replaced only if it is a baked place.
        options: Further sources, as an `earth_view.places.place.SourceOptions`. All must be on this machine.
        bbox: Bake only this part: west, south, east and north, in degrees.
        scheduler: The address of a Dask scheduler, whose workers then build the tiles.
        cache: The folder for the map's index. By default it is the user's cache folder.
        workers: How many local processes build tiles. By default there is one for each core.

    Raises:
        InvalidInputError: An argument is malformed, or a source is on another host.
        SourceError: A source cannot be read, or changes during the bake.
        RefusedError: The place is too large, or another bake is writing the same file.
        EarthViewError: A worker fails, or the file cannot be written.
    """
    if place is not None and is_archive(place):
        raise InvalidInputError(
            "PLACE: should be a folder or 'practice'. Give other sources to --dem or --osm"
        )
    cache, out = cache_folder(cache), Path(out).expanduser()
    recipe = Recipe.checked(folder_of(place), options or SourceOptions(), cache, bbox)
    _check_out(out, recipe)
    unfinished = out.with_name(f"{out.name}.unfinished")
    sources = recipe.open()
    with closing(sources.fetcher.cache), open_executor(scheduler, workers) as executor:
        summary = summarise(sources, ensure_index(sources), recipe.box)
        tiles, key = plan_tiles(summary.footprint), recipe.key(sources)
        log.info("Baking %s: %s tiles", summary.name, f"{len(tiles):,}")
        try:
            with closing(Journal(unfinished, key)) as journal:
                _fill(journal, executor, recipe, key, tiles)
                _check_unchanged(recipe, key)
                write_archive(journal, summary, out)
            unfinished.unlink()
        except (OSError, sqlite3.Error) as error:
            raise EarthViewError(
                f"cannot write {out}: {getattr(error, 'strerror', None) or error}"
            ) from error


def _fill(journal: Journal, pool: Executor, recipe: Recipe, key: str, tiles: list[mercantile.Tile]) -> None:
    done = {tile for tile, _, _ in journal.listing()}
    if done:
        log.info("Going on from the %s that are done", f"{len(done):,}")
    missing = [tile for tile in tiles if tile_id(tile) not in done]
    batches = results(pool, partial(build_bundles, recipe, key), batches_of(missing))
    bundles = (bundle for batch in batches for bundle in batch)
    for tile, bundle in Progress("Baking", _LONG_BAKE).track("tiles", bundles, len(missing)):
        journal.add(tile_id(tile), bundle)


def _check_unchanged(recipe: Recipe, key: str) -> None:
    sources = recipe.open()
    with closing(sources.fetcher.cache):
        if recipe.key(sources) != key:
            raise SourceError("the sources, or earth-view itself, changed during the bake")


def _check_out(out: Path, recipe: Recipe) -> None:
    """Before the work rather than after it."""
    if out.is_dir():
        raise InvalidInputError(f"--out: {out} is a folder: name a file")
    if not out.parent.is_dir():
        raise InvalidInputError(f"--out: there is no folder {out.parent}")
    if recipe.folder in out.resolve().parents[:2] and is_tile_set(str(out)):
        raise InvalidInputError("--out: inside the place's folder, it would be taken for one of its sources")
    if out.exists() and not _is_replaceable(out):
        raise InvalidInputError(f"--out: {out} exists and is no baked place, so it is not replaced")


def _is_replaceable(path: Path) -> bool:
    try:
        archive = PMTiles(str(path), Fetcher(DiskCache(path.parent), offline=True), FileVersion.of(path))
        return path.stat().st_size == 0 or METADATA_KEY in archive.describe()
    except (SourceError, OSError, ValueError, TypeError):
        return False
