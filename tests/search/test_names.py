import shutil

import osmium
import pytest
from pytest import approx

import earth_view
from earth_view.search import Search

BOUNDS = (7.8, 46.9, 8.2, 47.1)


@pytest.fixture(scope="module")
def search(parish, cache):
    return Search([parish.folder / "map.osm"], cache, "parish", bounds=BOUNDS)


def names(results):
    return [result.name for result in results]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SORVAGUR", ["Sørvágur"]),
        ("sørv", ["Sørvágur"]),
        ("сервагур", ["Sørvágur"]),
        ("muehlau", ["Mühlau", "Mühlauer Weg"]),
        ("muh", ["Mühlau", "Mühlauer Weg"]),
        ("horn", ["Great Horn", "Little Horn"]),
        ("st. olafs", ["St Olaf’s Church"]),
        ("xmor", ["Moor Field"]),
        ("dark", ["Dark Tunnel"]),
        ('"ring* (mere', ["Ring Mere"]),
        ("https://www.google.com/maps/place/Ring+Mere/", ["Ring Mere"]),
        ("geo:0,0?q=Ring+Mere", ["Ring Mere"]),
        ("Mühlau, Ruritania", ["Mühlau"]),
        ("muhlau ruritania", ["Mühlau"]),
        ("Ring Mere, Some County, Ruritania", ["Ring Mere"]),
        ("ring OR horn", []),
        ("vagur", []),
        ("zebra", []),
        ("memory", []),
        ("beyond", []),
    ],
)
def test_names_are_found_best_first(search, text, expected):
    assert names(search.find(text)) == expected


def test_a_street_is_one_result_in_each_settlement(search, parish):
    found = {r.near: parish.local(r.latitude, r.longitude) for r in search.find("hauptstrasse")}
    assert found == {"Sørvágur": approx((0, 100), abs=1), "Mühlau": approx((6000, 100), abs=1)}
    assert len(search.find("hauptstrasse")) == 2
    for settlement in found:
        assert search.find(f"Hauptstraße, {settlement}")[0].near == settlement


def test_a_lake_is_found_on_its_water_and_not_on_its_island(search, parish):
    (lake,) = search.find("ring mere")
    east, north = parish.local(lake.latitude, lake.longitude)
    assert 700 < max(abs(east + 2000), abs(north + 2000)) < 1000
    assert (lake.kind, lake.span) == ("lake", approx(2000 * 2**0.5, rel=0.01))


def test_files_that_cannot_be_read_are_skipped_and_overlaps_are_merged(parish, tmp_path):
    (tmp_path / "overpass.json").write_text('{"elements": []}')
    (tmp_path / "cut.pbf").write_bytes(b"\0\0\0\x0d\x0a\x09OSMH")
    (tmp_path / "josm.osm").write_text(
        '<osm version="0.6"><way id="-1"><nd ref="-2"/><nd ref="-3"/><tag k="name" v="New"/>'
        '<tag k="highway" v="service"/></way><node id="-2" lat="47" lon="8"/></osm>'
    )
    shutil.copy(parish.folder / "map.osm", tmp_path / "TWIN.OSM")
    files = [*tmp_path.iterdir(), tmp_path / "gone.osm", parish.folder / "map.osm"]
    assert names(Search(files, tmp_path, "", bounds=BOUNDS).find("horn")) == ["Great Horn", "Little Horn"]


def test_names_are_read_late_and_once_for_each_fingerprint(parish, tmp_path):
    file = shutil.copy(parish.folder / "map.osm", tmp_path / "map.osm")
    search = Search([file], tmp_path, "a", bounds=BOUNDS)
    search.find("47,8")
    assert list(tmp_path.iterdir()) == [file]
    search.find("moor")
    (kept,) = set(tmp_path.iterdir()) - {file}
    kept.write_bytes(b"damaged" * 100)
    assert search.find("moor")
    file.unlink()
    assert Search([file], tmp_path, "a", bounds=BOUNDS).find("moor")
    assert not Search([file], tmp_path, "b", bounds=BOUNDS).find("moor")


def test_a_real_town_comes_first_at_its_mapped_point(shared, cache):
    (file,) = shared("places/liechtenstein").glob("*.pbf")
    nodes = osmium.FileProcessor(file, osmium.osm.NODE).with_filter(osmium.filter.KeyFilter("place"))
    towns = {n.tags["name"]: (n.lat, n.lon) for n in nodes if n.tags["place"] in ("town", "village")}
    search = Search([file], cache, "liechtenstein", bounds=(9, 47, 10, 48))
    assert {"Vaduz", "Schaan", "Balzers"} < towns.keys()
    for name, point in towns.items():
        for text in (name.upper(), f"{name}, Liechtenstein", f"{name} Liechtenstein", f"{name}, FL"):
            first = search.find(text)[0]
            assert (first.name, (first.latitude, first.longitude)) == (name, approx(point)), text
    for text in ("Landstrasse, Triesen, Liechtenstein", "Triesen, Landstrasse"):
        assert search.find(text)[0].model_dump(include={"name", "near"}) == {
            "name": "Landstrasse",
            "near": "Triesen",
        }
    assert search.find("Landstrasse, Vaduz")[0].name == "Landstrasse"


def test_the_route_answers_and_names_faults(parish, cache):
    with earth_view.Earth.open(parish.folder, cache=cache, workers=1) as earth:
        client = earth_view.create_app(earth).test_client()
        town = {"name": "Sørvágur", "latitude": 47.0, "longitude": 8.0, "kind": "town", "span": 2000}
        assert client.get("/api/search?q=sorvagur").json == [town]
        assert client.get("/api/search?q=beyond").json == []
        for query, cause in (("", "q: Field required"), ("q=95,8", "latitude")):
            reply = client.get(f"/api/search?{query}")
            assert reply.status_code == 422 and cause in reply.json["detail"]
