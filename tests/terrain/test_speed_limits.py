"""The figures are those of each country's highway code, in km/h."""

import pytest
from pytest import approx

from terrain.roads.limits import speed_limit
from tests.support.places import Sketch, box, line

MILE = 1.609344


def limit_of(text, code="", kind="primary", is_in_town=False):
    tags = dict(pair.split("=") for pair in text.split())
    speed, inferred = speed_limit(tags, kind, "forward", code, lambda: is_in_town)
    return round(3.6 * speed, 1), inferred


@pytest.mark.parametrize(
    ("tags", "kph"),
    [
        ("maxspeed=50 maxspeed:forward=70", 70),
        ("maxspeed=50 maxspeed:backward=70", 50),
        ("maxspeed=70 source:maxspeed=DE:rural", 70),
        ("maxspeed=DE:rural", 100),
        ("maxspeed=AT:rural", 100),
        ("maxspeed=CH:rural", 80),
        ("maxspeed=RU:urban", 60),
        ("maxspeed=BE-VLG:rural", 70),
        ("maxspeed=BE-BRU:urban", 30),
        ("maxspeed=BE:rural", 90),
        ("maxspeed=PL:motorway", 140),
        ("maxspeed=CZ:urban_motorway", 80),
        ("maxspeed=DE:zone30", 30),
        ("maxspeed=DE:bicycle_road", 30),
        ("maxspeed=GB:zone20", 20 * MILE),
        ("maxspeed:type=GB:nsl_single", 60 * MILE),
        ("maxspeed:type=UK:nsl_dual", 70 * MILE),
        ("maxspeed:type=GB-WLS:nsl_restricted", 20 * MILE),
        ("maxspeed=GB:motorway", 70 * MILE),
        ("source:maxspeed=FR:rural", 80),
        ("source:maxspeed=DE:zone:30", 30),
        ("zone:maxspeed=DE:30", 30),
        ("zone:traffic=AT:urban", 50),
        ("maxspeed=signals maxspeed:type=IT:rural", 90),
    ],
)
def test_a_mapped_or_named_limit_is_the_same_in_any_country(tags, kph):
    assert {limit_of(tags, code) for code in ("", "NO", "US")} == {(round(kph, 1), False)}


@pytest.mark.parametrize(
    ("code", "kind", "tags", "is_in_town", "kph"),
    [
        ("DE", "primary", "", False, 100),
        ("DE", "primary", "source:maxspeed=survey", True, 50),
        ("DE", "residential", "", False, 50),
        ("DE", "motorway", "maxspeed=none", False, 130),
        ("DE", "service", "", True, 20),
        ("AT", "motorway", "", True, 130),
        ("FR", "trunk", "motorroad=yes", True, 110),
        ("GB-ENG", "unclassified", "", False, 60 * MILE),
        ("GB-ENG", "trunk", "oneway=yes", False, 70 * MILE),
        ("GB-ENG", "residential", "", True, 30 * MILE),
        ("GB-WLS", "residential", "", True, 20 * MILE),
        ("", "primary", "maxspeed=signals", True, 80),
    ],
)
def test_a_road_with_none_takes_its_country_s(code, kind, tags, is_in_town, kph):
    assert limit_of(tags, code, kind, is_in_town) == (round(kph, 1), True)


def test_the_country_and_the_town_come_from_the_map(tmp_path, visit):
    sketch = Sketch(tmp_path, latitude=48.5, longitude=10.5)
    sketch.write_dem(100.0)
    for north in (0, 400, 800):
        sketch.way(line((-150, north), (150, north)), highway="secondary")
    for east in range(-150, 150, 20):
        for north in (12, -22):
            sketch.area(box(east, north, east + 10, north + 10), building="house")
    sketch.area(box(-300, 250, 300, 550), landuse="residential")
    place = visit(sketch)
    limits = {
        x["properties"]["wayId"]: x["properties"]["speedLimit"] for x in place.features("graph", 0, 400, 12)
    }
    assert limits == approx({1: 50 / 3.6, 2: 50 / 3.6, 3: 100 / 3.6}, abs=0.01)
    assert place.view("drive", 0, 800, 0.0).step(0.1).speed_limit == approx(100 / 3.6, abs=0.01)
