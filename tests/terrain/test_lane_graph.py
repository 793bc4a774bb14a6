import pytest
from pytest import approx

from tests.support.places import Sketch, line

WEST, EAST, NORTH, SOUTH, SPUR, LOOP, TAIL = range(1, 8)


@pytest.fixture(scope="module")
def crossroads(tmp_path_factory, visit):
    sketch = Sketch(tmp_path_factory.mktemp("crossroads"))
    sketch.write_dem(100.0)
    arrows = {"turn:lanes:forward": "left|through|through;right", "lanes:backward": 1}
    sketch.way(line((-1800, 0), (0, 0)), arrows, highway="primary", maxspeed="30 mph", name="Long Road")
    sketch.way(line((0, 0), (200, 0)), highway="primary", lanes=4)
    sketch.way(line((0, 0), (0, 200)), highway="residential")
    sketch.way(line((0, -200), (0, 0)), highway="residential", oneway="yes")
    sketch.way([(-1500, 0), (-1500, 80)], highway="service")
    sketch.way([(200, 0), (200, 60)], highway="residential")
    sketch.way([(200, 60), (120, 60)], highway="residential")
    for kind in ({"highway": "footway"}, {"highway": "steps"}, {"railway": "rail"}, {"route": "ferry"}):
        sketch.way([(0, 0), (50, -50)], kind)
    for rule, members in (
        ("no_left_turn", [(NORTH, "from"), ((0, 0), "via"), (EAST, "to")]),
        ("only_right_turn", [(SOUTH, "from"), ((0, 0), "via"), (EAST, "to")]),
        ("no_u_turn", [(WEST, "from"), ((-1500, 0), "via"), (WEST, "to")]),
        ("no_u_turn", [(EAST, "from"), (LOOP, "via"), (TAIL, "to")]),
    ):
        sketch.relation(members, type="restriction", restriction=rule)
    exempt = {"type": "restriction", "restriction": "no_right_turn", "except": "motorcar"}
    sketch.relation([(NORTH, "from"), ((0, 0), "via"), (WEST, "to")], exempt)
    return visit(sketch)


@pytest.fixture(scope="module")
def links(crossroads):
    found = {}
    for east in range(-1800, 401, 200):
        for north in (-200, 0, 200):
            for link in crossroads.features("graph", east, north):
                assert found.setdefault(link["properties"]["id"], link) == link
    for link in found.values():
        link["ends"] = [
            crossroads.sketch.local(*link["geometry"]["coordinates"][end][::-1]) for end in (0, -1)
        ]
    return {name: {**link["properties"], "ends": link["ends"]} for name, link in found.items()}


def arriving(links, way, east, north):
    """A way's links that end at a junction, from the driver's left."""
    return [
        link
        for _, link in sorted(links.items())
        if link["wayId"] == way and link["ends"][1] == approx((east, north), abs=8)
    ]


def onward(links, link):
    return [links[name]["wayId"] for name in link["next"]]


def test_only_roads_have_links_and_each_goes_on_from_where_it_ends(links):
    assert {link["wayId"] for link in links.values()} == set(range(1, 8))
    for link in links.values():
        for name in link["next"]:
            assert links[name]["ends"][0] == approx(link["ends"][1], abs=9)


def test_arrows_send_each_lane_its_own_way_and_none_the_wrong_way(links):
    left, middle, right = arriving(links, WEST, 0, 0)
    assert [onward(links, link) for link in (left, middle, right)] == [[NORTH], [EAST], [EAST]]
    assert middle["next"] != right["next"]
    assert (left["speedLimit"], left["speedLimitInferred"], left["name"]) == (13.41, False, "Long Road")


def test_without_arrows_a_turn_is_made_from_the_outer_lane(links):
    assert [onward(links, link) for link in arriving(links, EAST, 0, 0)] == [[WEST], [WEST, NORTH]]


def test_turn_restrictions_hold(links):
    assert [set(onward(links, link)) for link in arriving(links, NORTH, 0, 0)] == [{WEST}]
    assert [set(onward(links, link)) for link in arriving(links, SOUTH, 0, 0)] == [{EAST}]
    assert all(link["banned"] == [[LOOP, TAIL]] for link in arriving(links, EAST, 200, 0))
    assert all(WEST in onward(links, link) for link in arriving(links, WEST, -1500, 0))


def test_a_single_track_road_has_a_link_each_way_and_no_u_turn(links):
    assert [link["next"] for link in arriving(links, SPUR, -1500, 80)] == [[]]
    assert [set(onward(links, link)) for link in arriving(links, SPUR, -1500, 0)] == [{WEST}]


def test_an_only_turn_through_a_way_bans_the_other_ways_on(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(100.0)
    ends = [(0, 0), (50, 0)], [(50, 0), (70, 0)], [(70, 0), (70, 50)], [(70, 0), (120, 0)]
    start, via, left, ahead = (sketch.way(points, highway="primary", oneway="yes") for points in ends)
    sketch.relation(
        [(start, "from"), (via, "via"), (left, "to")], type="restriction", restriction="only_left_turn"
    )
    links = [link["properties"] for link in visit(sketch).features("graph", 20, 0, 12)]
    assert [link["banned"] for link in links if link["wayId"] == start] == [[[via, ahead]]]
