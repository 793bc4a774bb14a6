import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from terrain.geodesy.mercator import to_map
from terrain.roads.lanes import cross_section
from terrain.roads.limits import speed_limit
from terrain.roads.road import Road
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.measures import parse_length, parse_speed

_SIGNS = {"forward": "^", "backward": "v", "both": "x"}


def tags_of(text):
    return {"highway": "primary", **dict(pair.split("=") for pair in text.split())}


def picture(section):
    """Car lanes as arrows, and the others by their initials, from the left."""
    return "".join(_SIGNS[lane.direction] if lane.for_cars else lane.use[0].upper() for lane in section.lanes)


@pytest.mark.parametrize(
    ("tags", "right", "left"),
    [
        ("", "v^", "^v"),
        ("lanes=1", "x", "x"),
        ("lanes=2;3", "v^", "^v"),
        ("lanes=many", "v^", "^v"),
        ("lanes=3 lanes:backward=2", "vv^", "^vv"),
        ("lanes=3 lanes:both_ways=1", "vx^", "^xv"),
        ("lanes=2 oneway=-1", "vv", "vv"),
        ("highway=motorway", "^^", "^^"),
        ("highway=motorway oneway=no", "v^", "^v"),
        ("junction=roundabout", "^", "^"),
        ("highway=service", "x", "x"),
        ("width=3,5", "x", "x"),
        ("oneway=yes turn:lanes=left|through|right", "^^^", "^^^"),
        ("oneway=yes lanes=2 lanes:psv=1", "^B", "B^"),
        ("oneway=yes lanes=2 busway:left=lane", "B^", "B^"),
        ("oneway=yes lanes=3 psv:lanes=|designated|", "^B^", "^B^"),
        ("oneway=yes lanes=2 busway=opposite_lane", "B^", "^B"),
        ("lanes=4 bus:lanes:backward=|designated", "Bv^^", "^^Bv"),
        ("oneway=yes lanes=4 lanes:bus=2", "^^BB", "BB^^"),
        ("busway=lane", "Bv^B", "B^vB"),
        ("busway:left=lane", "Bv^", "B^v"),
        ("oneway=yes busway:right=lane", "^B", "^B"),
        ("oneway=yes lanes=2 access:lanes=no|no motorcar:lanes=yes|no", "^C", "^C"),
        ("oneway=yes lanes=2 access=no motor_vehicle:lanes=no|yes", "C^", "C^"),
        ("lanes=2 lanes:forward=9", "v^", "^v"),
        ("cycleway=lane", "Cv^C", "C^vC"),
        ("oneway=yes cycleway=lane", "^C", "C^"),
        ("oneway=yes cycleway=opposite_lane", "C^", "^C"),
        ("oneway=yes lanes=2 bicycle:lanes=no|designated|no turn:lanes=through|through|right", "^C^", "^C^"),
        ("oneway=yes cycleway:right=lane cycleway:lanes=no|no|lane turn:lanes=||", "^^C", "^^C"),
        ("parking:lane:both=parallel cycleway:right=lane", "Pv^CP", "P^vCP"),
        ("parking:left=lane parking:right=street_side", "Pv^", "P^v"),
        ("parking:lane:right=parallel parking:lane:right:parallel=on_kerb", "v^", "^v"),
    ],
)
def test_lanes_lie_in_the_order_of_the_country(tags, right, left):
    assert picture(cross_section(tags_of(tags), keep_left=False)) == right
    assert picture(cross_section(tags_of(tags), keep_left=True)) == left


def test_the_osm2lanes_cases(shared):
    cases = json.loads(shared("formats/streets/lane-cases.json").read_text())
    assert cases
    for case in cases:
        found = picture(cross_section(case["tags"], keep_left=case["drivingSide"] == "left"))
        assert {name: found.count(sign) for name, sign in _SIGNS.items()} == case["carLanes"], case["tags"]


def test_lanes_share_the_width_that_parking_and_cycling_leave():
    tags = tags_of("lanes=2 width=10 parking:left=lane cycleway:right=lane sidewalk=right sidewalk:width=2.5")
    section = cross_section(tags, keep_left=False)
    assert [lane.width for lane in section.lanes] == approx([2, 3.25, 3.25, 1.5])
    assert [lane.offset for lane in section.lanes] == approx([4, 1.375, -1.875, -4.25])
    assert (section.sidewalks, section.inferred) == ((0, 2.5), False)


def test_arrows_and_widths_go_to_their_own_lanes():
    tags = tags_of("lanes=3 turn:lanes:backward=left|through;right width:lanes:backward=2.8|3.6")
    lanes = cross_section(tags, keep_left=False).lanes
    assert [(lane.turns, lane.width) for lane in lanes[:2]] == [(("through", "right"), 3.6), (("left",), 2.8)]


@pytest.mark.parametrize("tags", ["access=private", "motor_vehicle=no", "highway=track", "highway=busway"])
def test_a_closed_road_has_no_car_lane(tags):
    assert not any(lane.for_cars for lane in cross_section(tags_of(tags), keep_left=False).lanes)


_KEYS = [
    key + side
    for key in (
        "lanes",
        "turn:lanes",
        "bus:lanes",
        "bicycle:lanes",
        "width:lanes",
        "access:lanes",
        "lanes:bus",
    )
    for side in ("", ":forward", ":backward", ":both_ways")
] + ["oneway", "width", "cycleway", "busway", "parking:both", "sidewalk", "maxspeed"]
_WORDS = st.sampled_from(
    ["", "0", "1", "2", "-1", "99", "3,5", "yes", "no", "lane", "designated", "left", "1e9"]
)


@settings(max_examples=1500)
@given(
    st.dictionaries(st.sampled_from(_KEYS), st.lists(_WORDS, max_size=4).map("|".join) | st.text(max_size=5))
)
def test_any_tags_give_lanes_that_fill_a_sane_road(tags):
    section = cross_section({"highway": "secondary", **tags}, keep_left=False)
    widths, offsets = np.transpose([(lane.width, lane.offset) for lane in section.lanes])
    assert offsets == approx(section.width / 2 - np.cumsum(widths) + widths / 2)
    assert widths.min() >= 0.5 and 1.8 <= section.width < 400
    assert 1 <= speed_limit(tags, "secondary", "forward", "GB", bool).speed <= 50


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        ("7", 7),
        ("3,5", 3.5),
        ("7 m", 7),
        ("12'6\"", 3.81),
        ("20 ft", 6.096),
        ("4;6", 4),
        ("wide", None),
        ("-3", None),
    ],
)
def test_lengths_as_mappers_type_them(text, metres):
    assert parse_length(text, 1, 60) == approx(metres)


@pytest.mark.parametrize(
    ("text", "speed"), [("36", 10), ("30 mph", 13.4112), ("72 km/h", 20), ("30 25 mph", None)]
)
def test_speeds_as_mappers_type_them(text, speed):
    assert parse_speed(text) == approx(speed)


@pytest.mark.parametrize(
    ("latitude", "longitude", "is_left"),
    [
        (52.67, -0.73, True),
        (-32.0, 115.9, True),
        (35.7, 139.7, True),
        (62.0, -6.8, False),
        (36.14, -5.35, False),
    ],
    ids=["England", "Australia", "Japan", "Faroes", "Gibraltar"],
)
def test_the_side_follows_the_country_unless_the_way_says(latitude, longitude, is_left):
    point = to_map(latitude=latitude, longitude=longitude)
    line = shapely.linestrings([point, point + 1])
    assert Road(Feature(FeatureKind.ROAD, 1, {}, line)).keep_left == is_left
    assert (
        Road(Feature(FeatureKind.ROAD, 1, {"driving_side": "right" if is_left else "left"}, line)).keep_left
        != is_left
    )
