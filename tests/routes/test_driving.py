"""Each case is a few roads of its own, on a row of one sketch."""

import math

import numpy as np
import pytest
from pytest import approx

from earth_view import Earth, InvalidInputError, RefusedError, create_app
from tests.support.places import Sketch, box, line
from tests.support.routes import degrees, line_of, plan, route, turns_of

EAST, WEST = math.pi / 2, -math.pi / 2
STREET = {"highway": "residential", "maxspeed": 36}
# A straight street of 600 m, whose middle third has these tags, and a way round that of 200 m more.
SHORT_CUTS = {
    "open": {},
    "one way": {"oneway": "-1"},
    "private": {"access": "private"},
    "no cars": {"motor_vehicle": "no"},
    "yard": {"highway": "service"},
    "bollard": {},
    "low": {"maxheight": "6'6\""},
    "just fits": {"maxheight": "2.05"},
    "weak": {"maxweight": "2"},
    "narrow": {"maxwidth": "1.9"},
}
ROWS = {
    name: 400 * i for i, name in enumerate([*SHORT_CUTS, "turn", "via", "ring", "gated", "ferry", "too low"])
}
WAYS = {}


def with_bypass(sketch, north, tags):
    def way(*points, **more):
        return sketch.way([(x, north + y) for x, y in points], STREET | more)

    return [
        way((0, 0), (200, 0), name="West Street"),
        way((200, 0), (300, 0), (400, 0), **tags),
        way((400, 0), (600, 0), name="East Street"),
        way((200, 0), (200, 100), (400, 100), (400, 0), name="<b>Round</b> Way"),
    ]


@pytest.fixture(scope="module")
def town(tmp_path_factory, visit):
    sketch = Sketch(tmp_path_factory.mktemp("cases"))
    sketch.write_dem(50.0, bounds=(-3000, -500, 4000, 7000), pixel=100)
    for name in (*SHORT_CUTS, "turn", "via"):
        WAYS[name] = with_bypass(sketch, ROWS[name], SHORT_CUTS.get(name, {}))
    sketch.node((300, ROWS["bollard"]), barrier="bollard")
    members = [(WAYS["turn"][0], "from"), ((200, ROWS["turn"]), "via"), (WAYS["turn"][1], "to")]
    sketch.relation(members, type="restriction", restriction="no_straight_on")
    members = zip(WAYS["via"], ("from", "via", "to"), strict=False)
    sketch.relation(list(members), type="restriction", restriction="no_straight_on")
    sketch.way([(200, ROWS["via"] - 100), (200, ROWS["via"])], STREET)
    # The way that the ban runs through is two arms.
    sketch.way([(300, ROWS["via"] - 100), (300, ROWS["via"])], STREET)

    y = ROWS["ring"]
    ring = [(300 + 20 * math.cos(a), y + 20 * math.sin(a)) for a in np.linspace(0, math.tau, 17)]
    sketch.way(ring, STREET, junction="roundabout")
    for name, first, last in (("East", 0, (500, y)), ("North", 4, (300, y + 150)), ("West", 8, (100, y))):
        sketch.way([ring[first], last], STREET, name=f"{name} Road")
    sketch.way([ring[12], (300, y - 150)], STREET, name="South Road")

    y = ROWS["gated"]
    sketch.way([(0, y), (500, y), (1000, y)], STREET)
    sketch.way([(500, y), (500, y + 20), (500, y + 60), (540, y + 60)], highway="service")
    sketch.node((500, y + 20), barrier="gate", access="private")
    sketch.way([(900, y + 100), (910, y + 100)], STREET, oneway="yes")
    sketch.way([(700, y + 70), (1000, y + 70)], STREET)

    y = ROWS["ferry"]
    WAYS["ferry"] = [
        sketch.way([(0, y), (500, y)], STREET),
        sketch.way(
            line((500, y), (3000, y), 900), route="ferry", motorcar="yes", name="Sound", duration="00:10"
        ),
        sketch.way([(3000, y), (3500, y)], STREET, name="Quay"),
    ]
    sketch.way([(0, y), (-1000, y)], route="ferry", motorcar="no")
    sketch.way([(-1000, y), (-1500, y)], STREET)

    y = ROWS["too low"]
    for first, tags in ((0, {}), (400, {"maxheight": 1.8}), (800, {})):
        sketch.way([(first, y), (first + 400, y)], STREET | tags)
    return visit(sketch)


def across(town, name, **options):
    return route(town, (0, ROWS[name]), (600, ROWS[name]), **options)


@pytest.mark.parametrize(
    ("name", "vehicle", "metres"),
    [
        ("open", "van", 600),
        *(
            (name, "sedan", 800)
            for name in ("one way", "private", "no cars", "yard", "bollard", "turn", "via")
        ),
        *((name, "sedan", 600) for name in ("low", "weak", "narrow")),
        *((name, "van", 800) for name in ("low", "weak", "narrow")),
        ("just fits", "van", 600),
    ],
)
def test_it_goes_round_what_is_closed_to_the_vehicle(town, name, vehicle, metres):
    found = across(town, name, vehicle=vehicle)
    west, short, east, around = WAYS[name]
    assert found.distance == approx(metres, abs=0.1)
    assert found.way_ids == [west, short if metres == 600 else around, east]


@pytest.mark.parametrize("name", ["one way", "turn", "via"])
def test_the_way_back_is_open(town, name):
    assert route(town, (600, ROWS[name]), (0, ROWS[name])).distance == approx(600, abs=0.1)


def test_a_ban_through_a_way_binds_only_those_who_come_from_its_start_and_go_to_its_end(town):
    y = ROWS["via"]
    assert route(town, (200, y - 100), (600, y)).distance == approx(500, abs=0.1)
    assert route(town, (0, y), (350, y)).distance == approx(350, abs=0.1)
    assert route(town, (0, y), (300, y - 100)).distance == approx(400, abs=0.1)
    # A waypoint on the way does not lift it.
    assert route(town, (0, y), (250, y), (600, y)).distance > 790


def test_a_route_has_its_line_and_takes_the_time_of_the_limit(town):
    found = route(town, (50, 20), (550, -30))
    assert np.array(line_of(town, found).coords)[[0, -1], :2] == approx(
        np.array([(50, 0), (550, 0)]), abs=0.05
    )
    assert (found.distance, found.duration, found.legs) == (
        approx(500, abs=0.1),
        approx(50, abs=0.1),
        [found.distance],
    )


def test_steps_name_each_turn_and_add_up(town):
    found = across(town, "one way")
    assert [(x.turn, x.instruction, round(x.distance)) for x in found.steps] == [
        ("depart", "Head east on West Street", 200),
        ("left", "Turn left onto <b>Round</b> Way", 400),
        ("left", "Turn left onto East Street", 200),
        ("arrive", "Arrive at the destination", 0),
    ]
    step = found.steps[1]
    assert town.sketch.local(step.latitude, step.longitude) == approx((200, ROWS["one way"]), abs=0.05)
    assert sum(x.duration for x in found.steps) == approx(found.duration)


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ((300, -150), "1st exit onto South"),
        ((500, 0), "2nd exit onto East"),
        ((300, 150), "3rd exit onto North"),
    ],
)
def test_a_roundabout_is_one_step_with_its_exit(town, goal, words):
    found = route(town, (100, ROWS["ring"]), (goal[0], ROWS["ring"] + goal[1]))
    assert turns_of(found) == ["depart", "roundabout", "arrive"]
    assert (found.steps[1].exit, found.steps[0].distance) == (int(words[0]), approx(180, abs=0.1))
    assert words in found.steps[1].instruction


def test_it_starts_the_way_that_it_faces_unless_that_is_far(town):
    def first_move(start, goal, heading):
        points = line_of(town, route(town, start, goal, heading=heading)).coords
        return math.copysign(1, points[1][0] - points[0][0])

    assert [first_move((290, 0), (290, 100), x) for x in (None, WEST, EAST)] == [-1, -1, 1]
    assert first_move((300, ROWS["gated"]), (100, ROWS["gated"]), EAST) == -1


def test_it_turns_round_after_a_waypoint_only_at_a_dead_end(town):
    found = plan(town, (450, 0), (500, 0), (450, 0))
    assert (found.legs, turns_of(found)) == (
        approx([50, 300], abs=0.1),
        ["depart", "waypoint", "uturn", "arrive"],
    )
    assert np.array([(x.start, x.end, x.leg, x.offset, x.lanes) for x in found.arms]) == approx(
        np.array([(0, 150, 0, 50, 1), (150, 300, 1, 0, 1)]), abs=0.1
    )


def test_a_route_to_where_it_starts_is_a_line_of_no_length(town):
    found = route(town, (100, 0), (100, 0))
    assert (found.distance, len(found.line), turns_of(found)) == (0, 2, ["depart", "arrive"])


def test_a_way_to_avoid_can_be_left_and_not_entered(town):
    west, short, east, around = WAYS["open"]
    assert plan(town, (0, 0), (600, 0), avoid=frozenset([short])).way_ids == [west, around, east]
    assert plan(town, (300, 0), (600, 0), avoid=frozenset([short])).way_ids == [short, east]


def test_a_point_passes_over_a_gated_yard(town):
    y = ROWS["gated"]
    assert route(town, (0, y), (540, y + 60)).distance == approx(520, abs=0.1)
    assert route(town, (540, y + 60), (0, y)).distance == approx(520, abs=0.1)
    assert route(town, (540, y + 60), (500, y + 30)).distance == approx(70, abs=0.1)


def test_a_point_passes_over_one_fragment_after_another(town):
    assert route(town, (905, ROWS["gated"] + 100), (0, ROWS["gated"])).distance == approx(905, abs=0.1)


def test_it_takes_a_car_ferry_in_its_mapped_time(town):
    found = route(town, (0, ROWS["ferry"]), (3500, ROWS["ferry"]))
    assert (found.distance, found.way_ids) == (approx(3500, abs=0.5), WAYS["ferry"])
    ferry, ashore = found.steps[1:3]
    assert (ferry.turn, ferry.name, ferry.duration) == ("ferry", "Sound", approx(600 + 600, abs=1))
    assert ashore.instruction == "Leave the ferry onto Quay"


@pytest.mark.parametrize(
    ("points", "options", "why"),
    [
        (
            [(0, 0), (0, 400)],
            {},
            "no way by car from 47.00000,8.00000 to .*no roads or car ferries join them",
        ),
        ([(0, ROWS["ferry"]), (-1500, ROWS["ferry"])], {}, "no roads or car ferries"),
        ([(0, ROWS["ferry"]), (3500, ROWS["ferry"])], {"ferries": False}, "needs a ferry"),
        (
            [(0, ROWS["too low"]), (1200, ROWS["too low"])],
            {"vehicle": "van"},
            "closed to a vehicle of 2.05 m high",
        ),
        ([(0, 0), (-2500, 0)], {}, "no mapped road .* within 2 km"),
        ([(0, 0), (0, -900)], {}, "outside this place's data"),
    ],
)
def test_no_way_says_why(town, points, options, why):
    with pytest.raises(RefusedError, match=why):
        route(town, *points, **options)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"points": [(47, 8)]}, "points: .*at least 2"),
        ({"points": [(47, 8)] * 1001}, "points: .*at most 1000"),
        ({"points": [(47, 8), (91, 8)]}, "points.1.0"),
        ({"points": [(47, 8), (math.nan, 8)]}, "points.1.0"),
        ({"mode": "fly"}, "mode"),
        ({"vehicle": "tank"}, "unknown type"),
        ({"vehicle": "tug"}, "mode boat"),
        ({"mode": "boat", "vehicle": "van"}, "does not take"),
        ({"mode": "walk", "vehicle": "van"}, "takes none"),
        ({"heading": 90}, "looks like degrees"),
    ],
)
def test_bad_input_is_named(town, options, why):
    with pytest.raises(InvalidInputError, match=why):
        town.earth.route(**{"points": [(47, 8), (47, 8.001)]} | options)


def test_http_gives_a_feature_or_the_status_that_fits(town):
    def post(*points, **more):
        return http.post(
            "/api/route", json={"points": degrees(town.sketch, points), "heights": False, **more}
        )

    http = create_app(town.earth).test_client()
    feature = post((0, 0), (600, 0), vehicle="van", heading=EAST).json
    assert feature == across(town, "open").__geo_interface__
    assert (feature["geometry"]["coordinates"][0], feature["properties"]["wayIds"]) == ([8, 47, 0], [1, 2, 3])
    assert {"instruction", "name", "distance", "latitude", "longitude"} < feature["properties"]["steps"][
        0
    ].keys()
    assert [post((0, 0), (0, 400)).status_code, post((0, 0)).status_code] == [409, 422]


def relief(east, north):
    """A slope of 2%, with a gorge of 40 m at east = -300 and a hill of 60 m at east = 300."""
    return (
        100
        + 0.02 * east
        - 40 * (1 - abs(east + 300) / 100).clip(0)
        + 60 * (1 - abs(east - 300) / 100).clip(0)
    )


@pytest.fixture(scope="module")
def hills(tmp_path_factory, visit):
    sketch = Sketch(tmp_path_factory.mktemp("hills"))
    sketch.write_dem(relief, bounds=(-800, -400, 800, 400), pixel=10)
    levels = {-450: {"bridge": "yes", "layer": 1}, 150: {"tunnel": "yes", "layer": -1}}
    for first in range(-750, 750, 300):
        sketch.way([(first, 0), (first + 300, 0)], levels.get(first, {}), highway="secondary")
    sketch.way([(-300, -390), (-300, 390)], highway="residential")
    sketch.area(box(0, 50, 20, 70), building="yes")
    return visit(sketch, raw_dem=True)


@pytest.mark.parametrize("mode", ["drive", "walk"])
def test_bridges_and_tunnels_keep_their_own_heights_and_no_tile_is_built(hills, mode, monkeypatch):
    monkeypatch.setattr(hills.earth._backend, "submit", None)
    found = route(hills, (-700, 0), (700, 0), mode=mode, heights=True)
    east, _, height = np.transpose(line_of(hills, found).coords)
    # A road is graded to dip into its tunnel.
    assert height == approx(100 + 0.02 * east, abs=3 if mode == "drive" else 0.5)
    assert found.ascent - found.descent == approx(28, abs=0.1) and found.descent < 1


@pytest.mark.long
def test_a_drive_lies_on_the_surface_that_wheels_touch(hills):
    east, north, height = np.transpose(line_of(hills, route(hills, (-700, 0), (700, 0), heights=True)).coords)
    ground = hills.ground(east, north, below=height + 1)
    assert height == approx(ground.height, abs=0.1)
    assert set(ground.surface) == {"road", "bridge", "tunnel"}


@pytest.mark.parametrize("mode", ["drive", "walk", "boat"])
def test_a_place_without_a_map_has_no_routes(tmp_path, cache, mode):
    Sketch(tmp_path).write_dem(5.0, pixel=200)
    with (
        Earth.open(tmp_path, cache=cache, workers=1) as earth,
        pytest.raises(RefusedError, match="no mapped"),
    ):
        earth.route([(47, 8), (47, 8.001)], mode)


def test_a_vehicles_altitude_tells_a_bridge_from_the_road_under_it(hills):
    assert plan(hills, (-300, 0), (0, 0), altitude=94.0).way_ids == [2, 3]
    assert plan(hills, (-300, 0), (-300, 150), altitude=54.0).way_ids == [6]
    with pytest.raises(RefusedError, match="no way"):
        plan(hills, (-300, 0), (-300, 150), altitude=94.0)
