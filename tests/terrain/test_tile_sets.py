"""Containers of tiles, and hosts that move, lose or replace them."""

import gzip
import json
import os
import sqlite3
import tracemalloc
from contextlib import closing

import mapbox_vector_tile
import pytest
import shapely
from pmtiles.tile import Compression, Entry, TileType, serialize_directory, serialize_header

from terrain.caching.disk import DiskCache
from terrain.errors import SourceError, UnavailableError
from terrain.geodesy.mercator import to_map
from terrain.sources.remote.fetch import Fetcher
from terrain.sources.remote.tilesets import describe_tiles
from terrain.sources.vector.store import check_schema
from tests.support.hosts import Host


@pytest.fixture
def fetcher(tmp_path, monkeypatch):
    monkeypatch.setattr("terrain.sources.remote.retries._pause", lambda seconds: None)
    return Fetcher(DiskCache(tmp_path), offline=True)


@pytest.fixture
def host():
    with Host() as host:
        yield host


def opened(location, fetcher):
    return describe_tiles(str(location), fetcher).open(fetcher)


def write_mbtiles(path, rows, **metadata):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE metadata (name, value);"
            "CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data);"
            "CREATE UNIQUE INDEX tile_index ON tiles (zoom_level, tile_column, tile_row)"
        )
        database.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
        database.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", rows)
    return path


def pmtiles(tiles):
    """With nothing compressed. The tiles are 0/0/0, 1/0/0 and so on."""
    entries = [Entry(i, sum(map(len, tiles[:i])), len(tile), 1) for i, tile in enumerate(tiles)]
    parts = {
        "root": gzip.decompress(serialize_directory(entries)),
        "metadata": b"{}",
        "tile_data": b"".join(tiles),
    }
    header = {
        "internal_compression": Compression.NONE,
        "tile_compression": Compression.NONE,
        "clustered": True,
    }
    header |= {"tile_type": TileType.PNG, "min_zoom": 0, "max_zoom": 1, "center_zoom": 0}
    header |= {f"{x}_e7": 0 for x in ("min_lon", "min_lat", "max_lon", "max_lat", "center_lon", "center_lat")}
    offset = 127
    for name, part in parts.items():
        header |= {f"{name}_offset": offset, f"{name}_length": len(part)}
        offset += len(part)
    return serialize_header(header) + b"".join(parts.values())


def test_what_was_seen_outlasts_a_provider_s_weekly_moves(host, fetcher):
    def release(name):
        host.bodies = {
            f"/{name}/1/0/0": name.encode(),
            "/planet": json.dumps({"tiles": [f"/{name}/{{z}}/{{x}}/{{y}}"]}).encode(),
        }
        return opened(f"{host.url}/planet", fetcher)

    assert release("week1").get((1, 0, 0), bytes) == b"week1"
    release("week2")
    latest = release("week3")
    host.fault = lambda path: 503
    assert opened(f"{host.url}/planet", Fetcher(fetcher.cache)).get((1, 0, 0), bytes) == b"week1"
    host.fault = lambda path: None
    assert latest.get((1, 0, 0), bytes) == b"week3"


def test_a_403_is_a_missing_tile_only_while_others_are_served(host, fetcher):
    host.bodies["/2/1/1"] = b"parent"
    host.fault = lambda path: None if path in host.bodies else 403
    tiles = opened(host.url + "/{z}/{x}/{y}", fetcher)
    assert [tiles.get(address, bytes) for address in ((4, 5, 5), (2, 1, 1), (0, 0, 0))] == [
        None,
        b"parent",
        None,
    ]
    host.fault = lambda path: 403
    with pytest.raises(UnavailableError, match="403"):
        tiles.get((4, 6, 6), bytes)
    host.bodies["/4/6/6"], host.fault = b"renewed", lambda path: None
    assert tiles.get((4, 6, 6), bytes) == b"renewed"


def test_a_large_mbtiles_file_is_not_listed(tmp_path, fetcher):
    rows = ((14, 8500 + x, 10500 + y, b"") for x in range(450) for y in range(450))
    path = write_mbtiles(tmp_path / "a.mbtiles", rows, format="png")
    tracemalloc.start()
    tiles = describe_tiles(str(path), fetcher)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # All its 202,500 addresses would take over 25 MB.
    assert peak < 8e6 and tiles.zooms == range(14, 15)
    assert tiles.area.contains(shapely.points(to_map(latitude=48.0, longitude=11.0)))
    assert tiles.area.area == pytest.approx((450 * 40_075_016.686 / 2**14) ** 2)


@pytest.mark.parametrize("is_listed", [True, False], ids=["by its json row", "by its tiles"])
def test_an_mbtiles_file_of_another_schema_is_refused(tmp_path, fetcher, is_listed):
    tile = mapbox_vector_tile.encode(
        {"name": "contours", "features": [{"geometry": "POINT(1 1)", "properties": {}}]}
    )
    notes = {"json": json.dumps({"vector_layers": [{"id": "contours"}]})} if is_listed else {}
    path = write_mbtiles(
        tmp_path / "a.mbtiles", [(3, 1, 1, b"" if is_listed else tile)], format="pbf", **notes
    )
    with pytest.raises(SourceError, match=r"a\.mbtiles is not in the OpenMapTiles.*its layers are contours"):
        check_schema(describe_tiles(str(path), fetcher), fetcher)


def test_a_pmtiles_archive_may_leave_its_directories_uncompressed(tmp_path, fetcher):
    (tmp_path / "a.pmtiles").write_bytes(pmtiles([b"world", b"north-west"]))
    assert opened(tmp_path / "a.pmtiles", fetcher).get((1, 0, 0), bytes) == b"north-west"


@pytest.mark.parametrize("has_etag", [False, True])
def test_a_remote_archive_that_is_replaced_is_not_read_at_stale_offsets(host, fetcher, has_etag):
    old, new = pmtiles([bytes(20_000), b"old tile"]), pmtiles([bytes(20_003), b"new tile"])
    host.bodies["/a.pmtiles"] = old
    host.headers_of = lambda path: {"ETag": len(host.bodies[path])} if has_etag else {}
    archive = opened(f"{host.url}/a.pmtiles", fetcher)
    archive.get((0, 0, 0), bytes)
    host.bodies["/a.pmtiles"] = new
    with pytest.raises(SourceError, match=r"a\.pmtiles on .* has changed since the place was opened"):
        archive.get((1, 0, 0), bytes)
    assert opened(f"{host.url}/a.pmtiles", fetcher).get((1, 0, 0), bytes) == b"new tile"
    host.bodies["/a.pmtiles"] = old
    assert opened(f"{host.url}/a.pmtiles", fetcher).get((1, 0, 0), bytes) == b"old tile"


@pytest.mark.parametrize("name", ["a.pmtiles", "a.mbtiles", "tiles/0/0/0.png"])
def test_nor_is_one_on_disk(tmp_path, fetcher, name):
    path, location = tmp_path / name, tmp_path / name.split("/")[0]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_mbtiles(path, [(0, 0, 0, b"a")]) if "mb" in name else path.write_bytes(pmtiles([b"a"]))
    before = describe_tiles(str(location), fetcher)
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**9))
    with pytest.raises(SourceError, match="has changed since the place was opened"):
        before.open(fetcher).get((0, 0, 0), bytes)
    assert describe_tiles(str(location), fetcher).key != before.key
