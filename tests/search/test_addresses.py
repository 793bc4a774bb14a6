"""Addresses, and the buildings and amenities that have names."""

import random

import osmium
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import earth_view
from earth_view import InvalidInputError
from earth_view.baking.layout import pack_names, unpack_names
from earth_view.search import Search
from earth_view.search.addresses import numbers_in
from earth_view.search.gazetteer import entries_in
from tests.support.places import Sketch, box

BOUNDS = (7.8, 46.9, 8.2, 47.1)


def house(number, street="High Street", **more):
    return {"addr:housenumber": number, "addr:street": street} | {f"addr:{x}": y for x, y in more.items()}


ODD_WORDS = ["12", "a", "High", "St", "OR", "x1", "9" * 20, *',-"*+½٣²é ']
POINTS = [
    ((0, 0), {"place": "town", "name": "Ashby"}),
    ((6000, 0), {"place": "village", "name": "Mühlau"}),
    ((10, 120), house("12") | {"shop": "bakery", "name": "Crumbs"}),
    ((6010, 120), house("12", city="Mühlau", postcode="9490")),
    ((40, 120), house("12a")),
    ((70, 120), house("14 bis")),
    ((100, 120), house("20-24")),
    ((130, 120), house("31;33")),
    ((0, 520), house("12", "High Street East")),
    ((0, 720), house("7", "Königstraße")),
    ((0, 920), house("350", "5th Avenue")),
    ((0, 1120), {"addr:housenumber": "3", "addr:place": "Oberhof"}),
    ((0, 1320), {"addr:housenumber": "9"}),
    ((0, 1520), {"addr:housename": "Rose Cottage"}),
    ((0, 90_000), house("77")),
    ((200, 200), {"shop": "supermarket", "name": "Grocer"}),
    ((6200, 200), {"shop": "supermarket", "name": "Grocer"}),
    ((6100, 300), {"amenity": "pub", "name": "Ashby"}),
    ((505, 505), {"amenity": "cafe", "name": "Old Mill"}),
]


@pytest.fixture(scope="module")
def shire(tmp_path_factory):
    sketch = Sketch(tmp_path_factory.mktemp("shire"))
    sketch.write_dem(100.0, bounds=(-8000, -8000, 8000, 8000), pixel=200)
    for east in (0, 6000):
        sketch.way([(east, 100), (east + 200, 100)], highway="residential", name="High Street")
    sketch.area(box(0, 110, 20, 130), house("12"), building="yes")
    sketch.area(box(160, 110, 180, 130), house("40"), building="yes")
    sketch.area(box(300, 110, 340, 150), house("50"), holes=[box(310, 120, 330, 140)], building="yes")
    sketch.area(box(500, 500, 520, 520), building="yes", name="Old Mill")
    sketch.area(box(900, 900, 930, 910), building="church", amenity="community_centre", name="Lake Church")
    sketch.area(box(1000, 900, 1030, 930), amenity="parking", name="Lake Church Car Park")
    sketch.area(box(1500, 900, 1530, 930), building="city", name="Folly")
    path = sketch.write_osm()
    nodes = [
        '<node id="{}" lat="{:.7f}" lon="{:.7f}">'.format(number, *sketch.at(*point).values())
        + "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        + "</node>"
        for number, (point, tags) in enumerate(POINTS, 1000)
    ]
    relation = (
        '<relation id="900"><member type="node" ref="1012" role="house"/>'
        '<tag k="type" v="associatedStreet"/><tag k="name" v="Rue Grimaldi"/></relation>'
    )
    path.write_text(path.read_text("utf-8").replace("</osm>", "".join([*nodes, relation, "</osm>"])), "utf-8")
    return sketch


@pytest.fixture(scope="module", params=["files", "baked"])
def search(request, shire, tmp_path_factory):
    files, cache = [shire.folder / "map.osm"], tmp_path_factory.mktemp("names")
    names = (
        files
        if request.param == "files"
        else lambda: unpack_names(pack_names(entries_in(files, BOUNDS, cache)))
    )
    return Search(names, cache, "shire", bounds=BOUNDS)


def where(shire, result):
    return shire.local(result.latitude, result.longitude)


@pytest.mark.parametrize(
    ("text", "name", "point"),
    [
        ("12 High Street, Ashby", "12 High Street", (10, 120)),
        ("high street 12 muehlau", "High Street 12", (6010, 120)),
        ("Mühlau, High St. 12", "High Street 12", (6010, 120)),
        ("High Street 12, 9490 Mühlau, Ruritania", "High Street 12", (6010, 120)),
        ("Flat 2, 40 High Street", "40 High Street", (170, 120)),
        ("12A high st", "12a High Street", (40, 120)),
        ("High Street 12 a", "High Street 12a", (40, 120)),
        ("14bis High Street", "14 bis High Street", (70, 120)),
        ("14 High Street", "14 bis High Street", (70, 120)),
        ("22 High Street", "20-24 High Street", (100, 120)),
        ("20-24 High Street", "20-24 High Street", (100, 120)),
        ("33 High Street", "31;33 High Street", (130, 120)),
        ("12 High Street East", "12 High Street East", (0, 520)),
        ("Koenigstr. 7", "Königstraße 7", (0, 720)),
        ("350 5th Ave", "350 5th Avenue", (0, 920)),
        ("Oberhof 3", "Oberhof 3", (0, 1120)),
        ("9, rue Grimaldi", "9 Rue Grimaldi", (0, 1320)),
        ("9 grimaldi", "9 Rue Grimaldi", (0, 1320)),
    ],
)
def test_an_address_is_found_however_it_is_written(search, shire, text, name, point):
    (found,) = (x for x in search.find(text) if x.kind == "address")
    assert (found.name, where(shire, found)) == (name, approx(point, abs=1)) and search.find(text)[0] == found


def test_a_house_with_a_courtyard_is_found_on_itself(search, shire):
    east, north = where(shire, search.find("50 High Street")[0])
    assert 10 <= max(abs(east - 320), abs(north - 130)) <= 20


def test_a_house_is_one_result_in_each_town_and_the_nearer_comes_first(search, shire):
    for text in ("12 High Street", "Grocer", "High Street"):
        for east, towns in ((0, ["Ashby", "Mühlau"]), (5000, ["Mühlau", "Ashby"])):
            assert [x.near for x in search.find(text, **shire.at(east, 0))] == towns


def test_being_near_outweighs_neither_a_town_nor_the_town_that_was_named(search, shire):
    at_the_pub = shire.at(6100, 300)
    assert [x.kind for x in search.find("Ashby", **at_the_pub)] == ["town", "pub"]
    assert search.find("12 High Street, Ashby", **at_the_pub)[0].near == "Ashby"


@pytest.mark.parametrize(
    "text",
    ["999 High Street, Mühlau", "40 High St, 9490 Mühlau", "77 High Street Mühlau", "21 High St Mühlau"],
)
def test_for_a_house_that_the_town_lacks_its_street_comes_first(search, text):
    first = search.find(text)[0]
    assert (first.name, first.kind, first.near) == ("High Street", "street", "Mühlau")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lake Church", [("Lake Church", "community centre"), ("Lake Church Car Park", "parking")]),
        ("Lake Church Ruritania", [("Lake Church", "community centre")]),
        ("old mill", [("Old Mill", "cafe")]),
        ("crumbs ashby", [("Crumbs", "bakery")]),
        ("rose cottage", [("Rose Cottage", "house")]),
        ("folly", [("Folly", "building")]),
        ("9490 Mühlau", [("Mühlau", "village")]),
        ("12 Low Street", []),
        ("12 High Road", []),
    ],
)
def test_buildings_and_amenities_are_found_by_name(search, text, expected):
    assert [(x.name, x.kind) for x in search.find(text)] == expected


@pytest.mark.parametrize(
    ("tag", "numbers"),
    [
        ("7", "7"),
        ("34 B", "34b"),
        ("5-7", "5 7"),
        ("7-8", "7 8"),
        ("17-17a", "17 17a"),
        ("1-999", ""),
        ("s/n", ""),
    ],
)
def test_the_numbers_of_a_house(tag, numbers):
    assert {key for key in numbers_in(tag) if " " not in key} == {*numbers.split()}


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(ODD_WORDS), max_size=8))
def test_no_text_upsets_it(search, words):
    for text in ("".join(words), " ".join(words)):
        try:
            assert len(search.find(text)) <= 10
        except InvalidInputError:
            assert not text.strip() or any(map(str.isnumeric, text))


def test_a_position_is_taken_over_http_and_half_of_one_is_refused(shire, cache):
    with earth_view.Earth.open(shire.folder, cache=cache, workers=1) as earth:
        http, (lat, lon) = earth_view.create_app(earth).test_client(), shire.at(6000, 0).values()
        assert http.get(f"/api/search?q=12+High+Street&lat={lat}&lon={lon}").json[0]["near"] == "Mühlau"
        reply = http.get(f"/api/search?q=grocer&lat={lat}")
        assert reply.status_code == 422 and "longitude" in reply.json["detail"]


@pytest.mark.long
@pytest.mark.parametrize("place", ["liechtenstein", "rutland", "monaco", "faroe"])
def test_real_addresses_come_first(shared, cache, place):
    (file,) = shared(f"places/{place}").glob("*.pbf")
    nodes = osmium.FileProcessor(file, osmium.osm.NODE).with_filter(
        osmium.filter.KeyFilter("addr:housenumber")
    )
    houses = [
        (dict(x.tags), x.lon, x.lat) for x in nodes if "addr:street" in x.tags and "addr:city" in x.tags
    ]
    search, geod, misses = (
        Search([file], cache, place, bounds=(-20, 40, 20, 70)),
        pyproj.Geod(ellps="WGS84"),
        [],
    )
    for tags, *point in random.Random(0).sample(houses, 100):
        number, street, town = (tags[f"addr:{key}"] for key in ("housenumber", "street", "city"))
        for text in (f"{number} {street}, {town}", f"{street} {number} {town}"):
            if not any(geod.inv(*point, x.longitude, x.latitude)[2] < 100 for x in search.find(text)[:1]):
                misses.append(text)
    # Several villages of one post town each have a Main Street.
    assert len(misses) <= 6, misses
    if place == "rutland":
        church = search.find("Normanton Church")[0]
        assert (church.latitude, church.longitude) == approx((52.6455, -0.6232), abs=5e-3)
