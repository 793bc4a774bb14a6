import math

import numpy as np
import pytest
import shapely
from pytest import approx
from scipy.spatial.transform import Rotation

from earth_view import RefusedError
from tests.support.hulls import BOATS, at_the_helm, hull
from tests.support.places import Sketch, box

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2
ROUTES = {
    "car-ferry": shapely.LineString([(4000, 0), (4000, -700), (4300, -1300), (4300, -2000)]),
    "passenger-ferry": shapely.LineString([(5000, 0), (5000, -2000)]),
}


def alongside(firth, name, gap=1.0, **water):
    return at_the_helm(firth, name, 500, -BOATS[name].spec.beam / 2 - gap, EAST, {"waves": [], **water})


@pytest.mark.parametrize("name", BOATS)
def test_the_helmsman_steps_onto_the_bank_and_back_aboard(firth, name):
    view = alongside(firth, name)
    boat, helm = view.vehicle_status(), view.actors.status("player")
    walker = view.vehicles.alight()
    assert 0 < firth.where(walker)[1] < 1.5
    assert walker.nearby.id == boat.id
    assert BOATS[name].spec.length < 100 or helm.altitude > walker.altitude + 10
    assert view.vehicles.board().seat == "helm"


def test_stepping_off_needs_footing_within_reach(firth):
    with pytest.raises(RefusedError, match="no dry footing"):
        alongside(firth, "speedboat", 3).vehicles.alight()
    on_pier = at_the_helm(firth, "speedboat", 4, -40, NORTH).vehicles.alight()
    assert abs(firth.where(on_pier)[0]) < 2 and on_pier.altitude == approx(41.1, abs=0.05)


def test_a_ship_is_boarded_only_at_its_gangway(firth):
    view = alongside(firth, "container-ship")
    gangway, ship = firth.where(view.vehicles.alight()), view.vehicle_status().nearby.id
    assert view.set_mode("walk", **firth.sketch.at(gangway[0] + 25, 1)).nearby is None
    view.vehicles.board(ship)
    assert view.step(20).id == ship


def test_a_spawned_boat_stays_after_release_and_reanchoring(firth):
    view = alongside(firth, "tug", current=(0.5, 0))
    tug = view.vehicle_status()
    view.vehicles.release()
    for east in (-7000, 600):
        view.set_mode("walk", **firth.sketch.at(east, 20))
        view.step(10)
    assert firth.where(view.vehicles.status(tug.id)) == approx(firth.where(tug), abs=0.01)


def test_a_passenger_walks_aboard_rides_the_hull_and_leaves_by_the_same_rules(firth):
    view = alongside(
        firth, "passenger-ferry", waves=[{"amplitude": 4, "wavelength": 80, "direction": 1, "speed": 9}]
    )
    ferry, actor = view.vehicle_status().id, view.actors.spawn(**firth.sketch.at(520, 15))
    view.actors.set_behaviour(actor, {"kind": "board", "vehicle": ferry})
    boat, rider = view.step(25), view.actors.status(actor)
    seat = next(seat for seat in BOATS["passenger-ferry"].seats if seat.id == rider.seat)
    assert seat.role == "passenger" and math.hypot(boat.pitch, boat.roll) > 0.01
    left, up, forward = seat.position
    north, east, down = Rotation.from_euler("ZYX", [boat.heading, boat.pitch, boat.roll]).apply(
        [forward, -left, -up]
    )
    assert np.subtract(rider.position, boat.position) == approx((east, -down, -north), abs=0.01)
    view.actors.set_behaviour(actor, {"kind": "alight"})
    view.step(10)
    assert firth.where(view.actors.status(actor))[1] > 0 and view.actors.status(actor).vehicle is None


def with_ferries(firth):
    view = firth.earth.view(**firth.sketch.at(4500, 50), traffic={"density": 1})
    view.step(40)
    return view, {boat.type: boat.id for boat in view.vehicles.list()}


def test_ferries_shuttle_along_their_routes_and_keep_off_the_land(firth):
    view, ferries = with_ferries(firth)
    assert ferries.keys() == ROUTES.keys()
    tracks = {name: [] for name in ferries}
    for _ in range(240):
        view.step(5)
        for name, ferry in ferries.items():
            boat = view.vehicles.status(ferry)
            shape = hull(*firth.where(boat), boat.heading, name)
            assert boat.on_route and shape.distance(ROUTES[name]) < 25
            assert shape.bounds[1] > -2000.2 and shape.bounds[3] < 0.2
            tracks[name].append((shape.bounds[1], shape.bounds[3], boat.speed))
    for name, (south, north, speed) in ((name, np.transpose(track)) for name, track in tracks.items()):
        assert south.min() < -1997 and north.max() > -3
        assert speed.max() == approx(0.75 * BOATS[name].spec.top_speed, rel=0.02)
        assert (speed == 0).sum() * 5 > 100


def test_a_passenger_leaves_a_ferry_on_its_route_and_a_driver_takes_it_off(firth):
    view, ferries = with_ferries(firth)
    ferry = ferries["passenger-ferry"]
    while view.vehicles.status(ferry).speed < 9:
        view.step(5)
    seat = BOATS["passenger-ferry"].seats[1].id
    assert view.vehicles.board(ferry, seat=seat, force=True).on_route
    cruising = view.step(1)
    assert not view.vehicles.board(ferry, seat="helm", force=True).on_route
    # With its throttle closed, only drag acts on it: at this speed about a third of its full thrust.
    assert 0.2 < cruising.speed - view.step(1).speed < 0.5


def test_a_ferry_waits_for_a_boat_in_its_way(firth):
    view, ferries = with_ferries(firth)
    ferry = ferries["passenger-ferry"]
    while not -1200 < firth.where(view.vehicles.status(ferry))[1] < -800:
        view.step(5)
    north = -1000 + 500 * np.sign(math.cos(view.vehicles.status(ferry).heading))
    view.vehicles.spawn("tug", **firth.sketch.at(5000, north), heading=EAST)
    view.step(150)
    waiting = view.vehicles.status(ferry)
    assert waiting.speed == 0 and 16.1 + 4.5 + 3 < abs(firth.where(waiting)[1] - north) < 60


def test_where_there_is_no_room_to_turn_it_goes_back_stern_first(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(40.0, bounds=(-400, -400, 400, 400))
    sketch.area(box(-14, -120, 14, 120), natural="water")
    sketch.way([(0, -120), (0, 120)], route="ferry")
    dock = visit(sketch)
    view = dock.earth.view(**sketch.at(30, 0), traffic={"density": 1})
    north = [dock.where(ferry)[1] for _ in range(90) for ferry in view.step(5) and view.vehicles.list()]
    ends = [np.sign(x) for x in north if abs(x) > 100]
    assert np.count_nonzero(np.diff(ends)) >= 2


def test_there_are_none_without_traffic(firth):
    view, _ = with_ferries(firth)
    for settings in ({"ferries": False}, {"ferries": True, "density": 0}):
        view.traffic.set(**settings)
        view.step(20)
        assert view.vehicles.list() == []


ROUGH = [{"amplitude": 1.3, "wavelength": 55, "direction": 0.9, "speed": 9.3}]


@pytest.mark.parametrize("name", ["speedboat", "fishing-boat", "tug"])
@pytest.mark.parametrize("degrees", [0, 30, 60])
def test_a_boat_that_has_run_into_the_bank_is_left_and_boarded_in_any_sea(firth, name, degrees):
    view = at_the_helm(firth, name, 500, -30, math.radians(degrees), {"waves": ROUGH})
    view.control(throttle=0.3)
    while not view.step(0.5).grounded:
        pass
    view.control(throttle=0, anchor=True)
    view.step(30)
    for _ in range(8):
        view.step(0.8)
        assert firth.where(view.vehicles.alight())[1] > 0
        view.vehicles.board()


def test_the_waves_die_away_toward_the_bank(firth):
    def heave(gap):
        view = alongside(firth, "speedboat", gap, waves=ROUGH)
        return np.ptp([view.step(0.25).altitude for _ in range(60)])

    assert heave(0.5) < 0.15 and 0.8 < heave(9) < 1.8 and heave(30) == approx(2.6, rel=0.1)


def test_a_boat_that_drifts_is_told_to_anchor(firth):
    view = alongside(firth, "speedboat", current=(1, 0))
    view.step(60)
    with pytest.raises(RefusedError, match="drifting: drop its anchor"):
        view.vehicles.alight()
