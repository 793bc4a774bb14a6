import math

import numpy as np
import pytest
from pydantic import ValidationError
from pytest import approx
from scipy.spatial.transform import Rotation

from earth_view import InvalidInputError, RefusedError
from earth_view.catalogue import core_catalogue
from sim.specs import Design

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2
SEAT = {"id": "one", "role": "driver", "position": (0, 0, 0)}


def seated(town, east=0, north=50, heading=NORTH, type="sedan", seat=None):
    view = town.earth.view(**town.sketch.at(east, north))
    vehicle = view.vehicles.spawn(type, **town.sketch.at(east, north), heading=heading)
    view.vehicles.board(vehicle, seat=seat, force=True)
    return view, vehicle


def passenger(town, view, vehicle, east, north, seconds=12, **seat):
    actor = view.actors.spawn(**town.sketch.at(east, north))
    view.actors.set_behaviour(actor, {"kind": "board", "vehicle": vehicle, **seat})
    view.step(seconds)
    return actor


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"seats": [SEAT, SEAT], "exits": [(1, 0, 0)]}, "'one' is used twice"),
        ({"seats": [SEAT, {**SEAT, "id": "two"}], "exits": [(1, 0, 0)]}, "only one can be the driver's"),
        ({"seats": [SEAT]}, "needs at least one"),
    ],
)
def test_a_faulty_list_of_seats_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Design(id="cart", label="Cart", **fields)


def test_a_seat_takes_one_rider(town):
    view, van = seated(town, type="van")
    first = passenger(town, view, van, 6, 50)
    assert view.vehicle_status().riders == {"driver": "player", "front": first}
    second = view.actors.spawn(**town.sketch.at(-3, 50))
    with pytest.raises(RefusedError, match="no free seat"):
        view.actors.set_behaviour(second, {"kind": "board", "vehicle": van})
    with pytest.raises(RefusedError, match=f"taken by {first}"):
        view.vehicles.board(van, seat="front", force=True)
    with pytest.raises(InvalidInputError, match="its seats are driver, front"):
        view.vehicles.board(van, seat="roof")


def test_of_two_who_make_for_one_seat_the_later_is_told(town):
    view, car = seated(town)
    near, far = (view.actors.spawn(**town.sketch.at(east, 50)) for east in (4, -12))
    for actor in (far, near):
        view.actors.set_behaviour(actor, {"kind": "board", "vehicle": car, "seat": "front"})
    view.step(15)
    assert view.vehicle_status().riders["front"] == near
    assert f"taken by {near}" in view.actors.status(far).problem


def test_a_rider_follows_the_full_rotation_and_does_not_fall(town):
    view = town.view("fly", 0, 0, 4.4)
    view.control(roll=1, pitch=0.6)
    plane, rider = view.step(1.2), view.actors.status("player")
    assert plane.roll > 0.8 and plane.pitch > 0.05
    # Aviation's own axes: forward, right and down, turned into north, east and down.
    left, up, forward = core_catalogue().types["p51d"].seats[0].position
    turn = Rotation.from_euler("ZYX", [plane.heading, plane.pitch, plane.roll])
    north, east, down = turn.apply([forward, -left, -up])
    assert np.subtract(rider.position, plane.position) == approx((east, -down, -north), abs=1e-3)
    assert (rider.heading, rider.pitch, rider.roll) == approx(
        (plane.heading, plane.pitch, plane.roll), abs=1e-5
    )
    assert (rider.vehicle, rider.seat, rider.grounded) == (plane.id, "pilot", False)


def test_only_the_driver_steers(town):
    view, car = seated(town, seat="front")
    assert not view.vehicle_status().steers
    with pytest.raises(RefusedError, match="only the driver steers"):
        view.control(throttle=1)
    with pytest.raises(RefusedError, match="only the driver steers"):
        view.recover()
    assert view.step(1).speed == 0
    assert view.vehicles.board(car, seat="driver").steers
    view.control(throttle=1)
    assert view.step(1).speed > 3


def test_a_passenger_gets_in_and_out_and_leaves_the_controls_alone(town):
    view, car = seated(town)
    controls = view.control(throttle=0.4, steering=-0.3, brake=True)
    actor = passenger(town, view, car, -8, 40)
    assert view.actors.status(actor).seat == "front"
    assert view.control() == controls
    view.actors.set_behaviour(actor, {"kind": "alight"})
    view.step(1)
    assert view.actors.status(actor).vehicle is None
    assert view.control() == controls


def test_a_driver_who_gets_out_leaves_the_car_standing(town):
    view, car = seated(town, -100, 430, EAST + 0.7)
    view.control(throttle=1, brake=True)
    before = view.step(1).position
    view.vehicles.alight()
    view.step(5)
    assert view.vehicles.status(car).position == before


def test_leaving_needs_a_stop(town):
    view, _ = seated(town)
    view.control(throttle=1)
    moving = view.step(1)
    with pytest.raises(RefusedError, match="Sedan is moving"):
        view.vehicles.alight()
    with pytest.raises(RefusedError, match="Sedan is moving: stop first, or set force"):
        view.set_mode("fly")
    assert view.vehicle_status() == moving
    assert view.set_mode("fly", force=True).kind == "aircraft"


def test_a_rider_who_wants_out_waits_for_the_stop(town):
    view, car = seated(town, heading=EAST)
    actor = passenger(town, view, car, 0, 45)
    view.control(throttle=1)
    view.step(1)
    view.actors.set_behaviour(actor, {"kind": "alight"})
    view.step(1)
    assert "moving" in view.actors.status(actor).problem
    view.control(throttle=0, brake=True)
    view.step(3)
    assert (view.actors.status(actor).vehicle, view.actors.status(actor).problem) == (None, None)


@pytest.mark.parametrize(
    ("start", "exit"),
    [
        ((0, 50, NORTH), (-1.36, 50)),
        ((0, 98.9, EAST), (0, 97.54)),
        ((0, -198.9, WEST), (0, -197.54)),
        ((221.15, 110, NORTH), (221.15, 107.17)),
    ],
    ids=["left", "right, since a wall is on the left", "right, since a lake is", "rear, in an alley"],
)
def test_exits_are_tried_in_order(town, start, exit):
    view, _ = seated(town, *start)
    walker = view.vehicles.alight()
    assert town.where(walker) == approx(exit, abs=0.03)
    assert (walker.kind, walker.altitude) == ("walker", approx(town.height(*exit), abs=0.01))


def test_nobody_gets_out_through_a_fence(town):
    view, _ = seated(town, 0, 198.98, EAST)
    assert town.where(view.vehicles.alight())[1] < 198


def test_nobody_gets_out_over_the_side_of_a_bridge(town):
    view, _ = seated(town, 447, 0, NORTH)
    walker = view.vehicles.alight()
    assert town.where(walker)[0] > 448
    assert walker.altitude > 54


@pytest.mark.parametrize(
    ("start", "type"),
    [((221.15, 117.5, SOUTH), "sedan"), ((50, -300, NORTH), "speedboat")],
    ids=["alley", "lake"],
)
def test_with_every_exit_blocked_the_rider_stays_and_is_told_why(town, start, type):
    view, _ = seated(town, *start, type)
    before = view.vehicle_status()
    for leave in (view.vehicles.alight, lambda: view.set_mode("walk"), lambda: view.set_mode("orbit")):
        with pytest.raises(RefusedError, match=r"every way out .* is blocked, or has no dry footing"):
            leave()
        assert view.vehicle_status() == before
    assert view.vehicles.release().kind == "walker"


def test_another_car_blocks_an_exit(town):
    view, _ = seated(town)
    view.vehicles.spawn("van", **town.sketch.at(-2.2, 50))
    assert town.where(view.vehicles.alight()) == approx((1.36, 50), abs=0.03)


def test_riders_are_set_down_apart_when_their_vehicle_is_removed(town):
    view, car = seated(town)
    actors = ["player", *(passenger(town, view, car, 5, 50, 6) for _ in range(3))]
    view.control(throttle=1)
    where = view.step(2).position
    view.vehicles.remove(car)
    assert view.vehicles.list() == []
    walkers = [view.actors.status(actor) for actor in actors]
    assert all(x.vehicle is None and x.grounded and math.dist(x.position, where) < 4 for x in walkers)
    assert min(math.dist(a.position, b.position) for a in walkers for b in walkers if a is not b) > 0.44
    assert view.vehicle_status().kind == "walker"


def test_boarding_takes_a_walk_round_what_is_in_the_way_unless_forced(town):
    view = town.view("walk", 130, 95, NORTH)
    car = view.vehicles.spawn("suv", **town.sketch.at(130, 126))
    assert view.vehicles.board(car).behaviour.kind == "board"
    assert view.step(20).kind == "walker"
    assert view.step(35).seat == "driver"
    far = view.vehicles.spawn("van", **town.sketch.at(-8500, 300))
    with pytest.raises(RefusedError, match="get out first"):
        view.vehicles.board(far)
    assert town.where(view.vehicles.board(far, force=True)) == approx((-8500, 300), abs=0.01)
    assert view.vehicles.status(car).riders == {}


def test_release_skips_the_checks(town):
    view, car = seated(town)
    view.control(throttle=1)
    view.step(2)
    assert view.vehicles.release().kind == "walker"
    view.step(3)
    assert view.vehicles.status(car).speed == 0


def test_a_change_to_walking_is_an_exit_and_the_car_stays(town):
    view = town.view("drive", 0, -10, EAST)
    car = view.vehicle_status().id
    walker = view.set_mode("walk")
    assert (walker.nearby.id, walker.nearby.label) == (car, "Sedan")
    assert view.vehicles.board().id == car


def test_a_parked_aircraft_is_boarded_at_its_entry(town):
    view = town.view("walk", 0, 70, SOUTH)
    plane = view.vehicles.spawn("p51d", **town.sketch.at(0, 50))
    view.vehicles.board(plane)
    assert view.step(30).seat == "pilot"
    assert town.where(view.vehicles.alight()) == approx((-1.8, 50 - 3.2), abs=0.1)
