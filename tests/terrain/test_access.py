"""Where cars may go: access tags, gates, circuits and ferries."""

import math

import numpy as np
import pytest
from pytest import approx

from terrain.geodesy.frame import Position
from terrain.roads.access import stops_cars
from terrain.roads.lanes import cross_section
from tests.support.places import Sketch, box, line

EAST = math.pi / 2
BOLLARD, LOCKED, OPEN, MAIN, DRIVE = range(1, 6)


def tags_of(text):
    return dict(pair.split("=") for pair in text.split())


@pytest.mark.parametrize(
    ("tags", "directions"),
    [
        ("access=permit", []),
        ("motor_vehicle=delivery", []),
        ("access=destination", ["backward", "forward"]),
        ("access=permit motorcar=yes", ["backward", "forward"]),
        ("motor_vehicle:backward=no", ["forward"]),
        ("vehicle=no motorcar:backward=yes", ["backward"]),
        ("oneway:motor_vehicle=yes", ["forward"]),
        ("highway=service motor_vehicle:forward=no", ["backward"]),
        ("oneway=reversible lanes=2", ["forward", "forward"]),
        ("highway=raceway oneway=yes access=private", ["forward"]),
    ],
)
def test_which_lanes_are_for_cars(tags, directions):
    lanes = cross_section({"highway": "residential", **tags_of(tags)}, keep_left=False).lanes
    assert [lane.direction for lane in lanes if lane.for_cars] == directions


@pytest.mark.parametrize(
    ("tags", "stops"),
    [
        *((f"barrier={kind}", True) for kind in ("bollard", "block", "cycle_barrier", "bus_trap")),
        *((f"barrier={kind}", False) for kind in ("gate", "lift_gate", "cattle_grid", "toll_booth", "kerb")),
        ("barrier=gate locked=yes", True),
        ("barrier=lift_gate access=private", True),
        ("barrier=gate access=no motorcar=yes", False),
        ("barrier=bollard motor_vehicle=destination", False),
        ("barrier=bollard bollard=rising", False),
        ("barrier=bollard foot=yes bicycle=yes", True),
    ],
)
def test_which_nodes_stop_a_car(tags, stops):
    assert stops_cars(tags_of(tags)) == stops


@pytest.fixture(scope="module")
def gates(tmp_path_factory, visit):
    """Three streets with something in the middle, and a driveway whose gate is drawn on its junction."""
    sketch = Sketch(tmp_path_factory.mktemp("gates"))
    sketch.write_dem(100.0)
    barriers = "barrier=bollard", "barrier=gate locked=yes", "barrier=gate", "barrier=gate access=private"
    for north, tags in zip((0, 100, 200, 300), barriers, strict=True):
        sketch.way(line((-200, north), (200, north)), highway="residential")
        sketch.node((0, north), **tags_of(tags))
    sketch.way([(0, 300), (0, 360)], highway="service")
    return visit(sketch)


def test_no_lane_passes_a_bollard_or_a_locked_gate(gates):
    links = {x["properties"]["id"]: x for x in gates.features("graph", 0, 150, 12)}

    def passes(link):
        run = [link, *(links[name] for name in link["properties"]["next"])]
        east = [gates.sketch.local(*point[::-1])[0] for x in run for point in x["geometry"]["coordinates"]]
        return min(east) < -10 and max(east) > 10

    assert {x["properties"]["wayId"] for x in links.values() if passes(x)} == {OPEN, MAIN}
    into_drive = [
        x for link in links.values() for x in link["properties"]["next"] if x.startswith(f"{DRIVE}/")
    ]
    assert not into_drive and sum(x["properties"]["wayId"] == BOLLARD for x in links.values()) == 4


@pytest.mark.parametrize(("north", "is_stopped"), [(0, True), (100, True), (200, False), (300, False)])
def test_nor_does_a_car(gates, north, is_stopped):
    east, *_ = gates.track(gates.view("drive", -20, north - 1.4, EAST), 8, throttle=0.4)
    assert (east.max() < 0) == is_stopped


def test_a_person_walks_between_bollards(gates):
    east, *_ = gates.track(gates.view("walk", -3, 0.62, EAST), 6, forward=1)
    assert east.max() > 2


def test_a_car_does_not_start_in_a_bollard(gates):
    view = gates.view("drive", 0, -1.4, EAST)
    assert abs(gates.where(view.step(0.5))[0]) > 2


def test_traffic_turns_round_before_it(gates):
    view = gates.earth.view(**gates.sketch.at(0, 50), traffic={"density": 40, "seed": 3})
    view.set_mode("walk")
    sides = {}
    for _ in range(40):
        view.step(2)
        for car in view.traffic.cars():
            east, north = gates.sketch.local(car.latitude, car.longitude)
            if abs(north) < 10:
                sides.setdefault(car.id, set()).add(east > 0)
    assert sides and all(len(seen) == 1 for seen in sides.values())


def test_a_circuit_is_driven(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(100.0)
    ring = [(400 * math.cos(a), 400 * math.sin(a)) for a in np.linspace(0, math.tau, 41)]
    sketch.way(ring, highway="raceway", oneway="yes", width=12)
    place = visit(sketch)
    start = place.view("drive", 380, 0, 0.0).step(0.5)
    assert (math.hypot(*place.where(start)), start.altitude) == approx((400, 100), abs=1.5)
    assert len(place.earth.fleet().scatter("sedan", 5, **sketch.at(0, 0), radius=500)) == 5
    watched = place.earth.view(**sketch.at(0, 0), traffic={"density": 30})
    watched.step(5)
    assert not watched.traffic.cars()


def test_a_ferry_carries_cars_if_it_says_so_or_else_if_roads_lead_to_it(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(100.0)
    sketch.area(box(-500, -900, 500, 900), natural="water")
    routes = {-600: "", -300: "motor_vehicle=no", 0: "motorcar=yes", 300: "", 600: ""}
    for north, tags in routes.items():
        sketch.way([(-500, north), (500, north)], tags_of(tags), route="ferry")
    for north, side in ((-600, -1), (-600, 1), (-300, -1), (-300, 1), (300, 1)):
        sketch.way([(500 * side, north), (600 * side, north)], highway="service")
    found = visit(sketch).earth.place_data.ferry_routes(Position(**sketch.at(0, 0)))
    carrying = {round(sketch.local(*route.positions[0])[1]) for route in found if route.carries_cars}
    assert (len(found), carrying) == (5, {-600, 0})
