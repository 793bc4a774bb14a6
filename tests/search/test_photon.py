import json
from urllib.parse import parse_qs, urlsplit

import pytest
from pytest import approx

from earth_view import InvalidInputError, SourceError
from earth_view.search import Search
from terrain.caching.disk import DiskCache
from terrain.sources.remote.fetch import Fetcher
from tests.support.hosts import Host


@pytest.fixture
def host():
    with Host() as host:
        yield host


@pytest.fixture
def search(parish, host, tmp_path):
    options = {"fetcher": Fetcher(DiskCache(tmp_path), offline=True), "geocoder": f"{host.url}/api/?lang=en"}
    return Search([parish.folder / "map.osm"], tmp_path, "", bounds=(7.8, 46.9, 8.2, 47.1), **options)


@pytest.fixture
def replay(host, shared):
    return lambda name: host.bodies.update(
        {"/api/": shared(f"formats/geocoder/photon_{name}.json").read_bytes()}
    )


def test_a_city_with_several_boundaries_is_one_result(search, host, replay):
    replay("search_paris")
    found = search.find("Paris & co #1")
    assert [(result.name, result.near) for result in found] == [
        ("Paris", "Île-de-France, France"),
        ("Paris", "Texas, United States"),
        ("Observatoire de Paris", "Paris, Île-de-France, France"),
    ]
    assert (found[1].latitude, found[1].longitude) == (33.6617962, -95.555513)
    # Paris is 18 km from east to west, and 9.5 km from north to south.
    assert found[0].span == approx((18_000**2 + 9_500**2) ** 0.5, rel=0.02)
    query = parse_qs(urlsplit(host.requests[0][1]).query)
    assert (query["q"], query["lang"]) == (["Paris & co #1"], ["en"])


@pytest.mark.parametrize(
    ("reply", "others"),
    [
        ("presov", ["Prešov"]),
        ("search_baker_street_no_extent", ["The Sherlock Holmes Museum and shop"]),
        ("empty", []),
    ],
)
def test_own_names_come_first(search, replay, reply, others):
    replay(reply)
    assert [result.name for result in search.find("moor")] == ["Moor Field", *others]


def test_odd_features_and_repeats_of_own_names_are_left_out(search, host):
    def feature(coordinates, **properties):
        return {"geometry": {"coordinates": coordinates}, "properties": properties}

    features = [None, feature([8, 95], name="Off"), feature([8.001, 47], name="Sorvagur"), feature([1, 2])]
    features.append(feature([1, 2], street="Low Road", housenumber="7"))
    host.bodies["/api/"] = json.dumps({"features": features}).encode()
    assert [result.name for result in search.find("sorvagur")] == ["Sørvágur", "Low Road 7"]


@pytest.mark.parametrize("fault", [500, 429, 403, 404, "html", "cut", "half"])
def test_a_failure_hides_no_own_name_and_is_told_when_there_is_none(search, host, fault):
    host.bodies["/api/"], host.fault = b'{"features": []}', lambda path: fault
    assert [result.name for result in search.find("moor")] == ["Moor Field"]
    with pytest.raises(SourceError, match=r"the geocoder failed: 127\.0\.0\.1"):
        search.find("paris")


def test_coordinates_and_links_are_not_sent_anywhere(search, host):
    assert search.find("47.45 11.71") and search.find(f"{host.url}/#map=9/47/11")
    assert host.requests == []


@pytest.mark.parametrize(
    "text",
    [
        "meet me at 47.4512, 11.7134 at noon",
        "Breite 47,45 Länge 11,71",
        "47° 27' nördlich 11° 42' östlich",
        "32T 704300 5258600",
        "E 2600000 N 1200000",
        "32TQT0430058600",
        "SK 9123 0456",
        "472700N0114236E",
        "8FVHFP26+22",
        "47d27m00sN 11d42m36sE",
        "lat 47.4 lon 11.7 alt 930",
        "2'600'000, 1'200'000",
    ],
)
def test_what_is_plainly_a_position_is_never_sent(search, host, text):
    with pytest.raises(InvalidInputError, match="looks like a position"):
        search.find(text)
    assert not host.requests


@pytest.mark.parametrize(
    "text",
    [
        "10 Downing Street, SW1A 2AA",
        "1600 N 5th St, 94103-1234",
        "Route 66",
        "Straße des 17. Juni 135",
        "Rua 1º de Maio 25, 3º Esq",
        "Salt Lake City, 200 S 300 E",
    ],
)
def test_an_address_is(search, host, text):
    host.bodies["/api/"] = b'{"features": []}'
    assert search.find(text) == [] and len(host.requests) == 1


@pytest.mark.parametrize(
    ("text", "longitudes"),
    [("47,45° N, 11,71° O", [11.71]), ("34°36′S 58°24′O", [-58.4]), ("48.4 N, 4.2 O, 90 m", [4.2, -4.2])],
    ids=["Tyrol", "Buenos Aires", "Champagne or Brittany"],
)
def test_o_is_east_or_west_as_the_land_says(search, text, longitudes):
    assert [round(x.longitude, 6) for x in search.find(text)] == longitudes
