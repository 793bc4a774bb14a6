"""Names by tile. Expected values are those of the sketch, and of the raw tiles."""

import mercantile
import pytest
import shapely
from pytest import approx

from earth_view import InvalidInputError, NotFoundError
from earth_view.search import Search, gazetteer
from terrain.caching.disk import DiskCache
from terrain.sources.remote.fetch import Fetcher
from terrain.sources.remote.tilesets import describe_tiles
from tests.support.hosts import Host
from tests.support.places import Sketch
from tests.support.tiles import templates, vector_tiles

WORLD = (-180, -85, 180, 85)


def labels_at(search, zoom, latitude, longitude):
    x, y, z = mercantile.tile(longitude, latitude, zoom)
    return {label.name: label for label in search.labels(z, x, y)}


def search_tiles(location, folder):
    fetcher = Fetcher(DiskCache(folder, 2**24), offline=True)
    tiles = describe_tiles(str(location), fetcher, deepest=14)
    return Search((), folder, "", bounds=WORLD, fetcher=fetcher, map_tiles=[tiles])


@pytest.mark.parametrize("quickly_read", [2**20, 0], ids=["in a thread", "in a process"])
def test_a_file_gives_its_towns_peaks_and_lakes_but_no_streets(parish, tmp_path, monkeypatch, quickly_read):
    monkeypatch.setattr(gazetteer, "_QUICKLY_READ", quickly_read)
    search = Search([parish.folder / "map.osm"], tmp_path, "", bounds=(7.8, 46.9, 8.2, 47.1))
    found = labels_at(search, 6, 47, 8)
    assert list(found) == ["Sørvágur", "Mühlau", "Moor Field", "Great Horn", "Little Horn", "Ring Mere"]
    horn = found["Great Horn"]
    assert (horn.kind, horn.elevation) == ("peak", 2400)
    assert parish.local(horn.latitude, horn.longitude) == approx((900, 3000), abs=1)
    assert list(labels_at(search, 14, **parish.at(6000, 0))) == ["Mühlau"]
    with pytest.raises(NotFoundError, match="from zoom 0 to 14"):
        search.labels(15, 0, 0)
    with pytest.raises(InvalidInputError, match="x and y"):
        search.labels(1, 2, 0)


def test_a_crowd_of_villages_leaves_room_for_a_lake(tmp_path):
    sketch = Sketch(tmp_path / "sketch")
    villages = [
        ("place", shapely.Point(10 * i, 0), {"class": "village", "name": f"V{i}", "population": 100 * i})
        for i in range(1, 41)
    ]
    lake = "water_name", shapely.LineString([(0, 200), (400, 200)]), {"class": "lake", "name": "Mere"}
    with Host(bodies=vector_tiles(sketch, [*villages, lake], 10, reach=1)) as host:
        found = labels_at(search_tiles(templates(host)["osm"], tmp_path), 10, **sketch.at(0, 0))
    assert list(found) == [*(f"V{i}" for i in range(40, 24, -1)), "Mere"]
    mere = found["Mere"]
    assert (*sketch.local(mere.latitude, mere.longitude), mere.span) == approx((200, 200, 400), abs=10)


@pytest.mark.parametrize(
    ("source", "zoom", "name", "kind", "latitude", "longitude", "elevation"),
    [
        ("vector/openmaptiles-tyrol", 9, "Innsbruck", "city", 47.265, 11.393, None),
        ("vector/openmaptiles-tyrol", 11, "Achensee", "lake", 47.46, 11.71, None),
        ("vector/openmaptiles-tyrol", 10, "Birkkarspitze", "peak", 47.411, 11.438, 2749),
        ("vector/shortbread-berlin", 13, "Neukölln", "suburb", 52.481, 13.435, None),
        ("vector/protomaps-v4-perth", 14, "Herdsman Lake", "lake", -31.92, 115.805, None),
        ("pmtiles/protomaps-2023-half-moon-bay.pmtiles", 13, "Peak Mountain", "peak", 37.557, -122.483, 545),
    ],
)
def test_each_schema_gives_its_names(
    shared, tmp_path, source, zoom, name, kind, latitude, longitude, elevation
):
    label = labels_at(search_tiles(shared(f"tiles/{source}"), tmp_path), zoom, latitude, longitude)[name]
    assert (label.kind, label.elevation) == (kind, elevation)
    assert (label.latitude, label.longitude) == approx((latitude, longitude), abs=0.015)
