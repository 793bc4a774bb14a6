"""Aircraft on autopilot."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from earth_view import Earth, InvalidInputError, RefusedError
from earth_view.formats.envelope import checksum
from tests.support.packs import write_pack
from tests.support.places import Sketch, box, line
from tests.support.visits import Visit

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2
TEN_KNOTS = 5.144
OWN_TYPES = {
    "trainer": ("p51d", {
        "mass": 1100, "wingArea": 16.2, "span": 11, "staticThrust": 2600, "propellerEfficiency": 0.75,
        "engine": {"position": [0, 1.9, 2.22], "power": 120_000, "spoolTime": 1.5}, "zeroLiftDrag": 0.03,
        "gearDrag": 0.003, "retractableGear": False, "referenceAirspeed": 45, "startSpeed": 55,
        "parkedPitch": 0,
    }),
    "lifter": ("oh6", {
        "mass": 9000, "rotorDiameter": 16, "rotorThrust": 140_000, "dragArea": [20, 25, 3], "controlLag": 0.5,
        "engine": {"position": [0, 2.42, 0], "thrustAxis": [0, 1, 0.05], "power": 2_100_000, "spoolTime": 10},
        "pitchRate": 0.15, "rollRate": 0.25, "yawRate": 0.4, "pitchLimit": 0.35,
    }),
}  # fmt: skip


def land_height(east, north):
    """Level at 20 m, with a wall of 700 m at north = 4000, and a hill of 400 m west of the second runway."""
    wall = 700 * np.exp(-(((north - 4000) / 350) ** 2))
    return 20 + wall + 400 * np.exp(-((east + 1500) ** 2 + (north + 7000) ** 2) / 350**2)


@pytest.fixture(scope="module")
def country(tmp_path_factory, cache):
    sketch = Sketch(tmp_path_factory.mktemp("country"), latitude=10.0)
    sketch.write_dem(land_height, bounds=(-15000, -13000, 15000, 9000), pixel=50)
    sketch.way(line((-600, 0), (600, 0)), aeroway="runway", width=30)
    sketch.way(line((-600, -7000), (600, -7000)), aeroway="runway", width=30)
    sketch.way(line((9000, -5000), (9300, -5000)), aeroway="runway", width=30)
    sketch.area(box(690, 290, 710, 310), aeroway="helipad")
    sketch.area(box(790, 390, 810, 410), aeroway="helipad", building="yes", height=15)
    sketch.area(box(1980, 1480, 2020, 1520), building="yes", height=250)
    sketch.write_osm()
    types = ({"id": x, "extends": base, "bindings": [], "spec": own} for x, (base, own) in OWN_TYPES.items())
    pack = write_pack(tmp_path_factory.mktemp("pack"), *types)
    with Earth.open(sketch.folder, packs=pack, cache=cache, workers=1) as earth:
        yield Visit(sketch, earth)


def start(country, aircraft, east, north, heading, altitude=None, wind=(0, 0), **more):
    """Without an altitude it stands on the ground, with its engine off."""
    view = country.earth.view(**country.sketch.at(east, north), heading=heading, wind=wind)
    view.set_mode("fly", vehicle=aircraft, altitude=altitude or 20.0, airborne=bool(altitude), **more)
    return view


def fly(view, seconds=900, every=1.0, until=lambda status: status.autopilot.state != "following"):
    statuses = [view.step(every)]
    while not until(statuses[-1]) and len(statuses) * every < seconds:
        statuses.append(view.step(every))
    return statuses


def track(country, statuses):
    """East, north and altitude."""
    return np.transpose([(*country.where(status), status.altitude) for status in statuses])


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize("aircraft", ["p51d", long("twin"), long("stunt-plane"), long("trainer")])
def test_an_airplane_backtracks_takes_off_and_lands_into_the_wind(country, aircraft):
    view = start(country, aircraft, -500, 2, WEST, wind=(-3, TEN_KNOTS))
    view.go_to(**country.sketch.at(0, 0), land=True)
    statuses = fly(view, every=0.5)
    east, north, _ = track(country, statuses)
    is_down, last = np.array([status.grounded for status in statuses]), statuses[-1]
    assert (last.autopilot.state, last.phase, last.contacts) == ("arrived", "landed", 0)
    assert np.abs(north[is_down]).max() < 15 and np.abs(east[is_down]).max() < 600
    first, final = (statuses[i] for i in np.flatnonzero(~is_down)[[0, -1]])
    assert (first.heading, final.heading) == approx((EAST, EAST), abs=0.15)
    assert final.vertical_speed > -1.5 and not any(status.stalled for status in statuses)


@pytest.mark.parametrize("aircraft", ["oh6", long("lifter")])
def test_a_helicopter_lands_on_the_nearest_pad(country, aircraft):
    view = start(country, aircraft, 0, 0, WEST, wind=(TEN_KNOTS, 0))
    view.go_to(**country.sketch.at(720, 340), land=True)
    last = fly(view)[-1]
    assert (last.autopilot.state, last.phase, last.contacts) == ("arrived", "landed", 0)
    assert country.where(last) == approx((700, 300), abs=1.5)


@pytest.mark.parametrize("aircraft", ["oh6", "p51d", long("trainer")])
def test_it_clears_a_wall_that_it_could_not_climb_straight_at(country, aircraft):
    view = start(country, aircraft, 0, 1200, NORTH, altitude=170)
    view.go_to(**country.sketch.at(0, 5000), altitude_agl=150)
    statuses = fly(view, every=0.5)
    east, north, altitude = track(country, statuses)
    assert statuses[-1].autopilot.state == "arrived" and north[-1] == approx(5000, abs=60)
    assert (altitude - land_height(east, north)).min() > 110


def test_it_clears_a_tower_and_hovers_at_its_goal(country):
    view = start(country, "oh6", 1000, 1500, EAST, altitude=80, wind=(3, -4))
    view.go_to(**country.sketch.at(3000, 1500), altitude_agl=60)
    east, _, altitude = track(country, fly(view))
    assert altitude[np.abs(east - 2000) < 40].min() > 20 + 250 + 50
    last = view.step(30)
    assert (last.autopilot.state, last.autopilot.remaining) == ("arrived", 0)
    assert (*country.where(last), last.altitude) == approx((3000, 1500, 80), abs=0.5)


def test_an_airplane_passes_each_waypoint_at_its_height_and_speed_and_then_circles(country):
    view = start(country, "p51d", -3000, -2000, EAST, altitude=300, wind=(4, 4))
    points = [(0, -2000, 800, 80), (2500, -3000, 400, 90)]
    view.follow([country.sketch.at(*x[:2]) | {"altitude": x[2], "speed": x[3]} for x in points])
    statuses = fly(view, every=0.25)
    flown = track(country, statuses).T
    for *point, speed in points:
        nearest = np.linalg.norm(flown - point, axis=1).argmin()
        assert math.dist(flown[nearest], point) < 35 and statuses[nearest].airspeed == approx(speed, abs=6)
    remaining = [status.autopilot.remaining for status in statuses]
    assert remaining == sorted(remaining, reverse=True)
    assert remaining[0] == approx(statuses[-1].odometer, rel=0.03)
    east, north, altitude = track(country, fly(view, 200, until=lambda _: False))
    assert np.hypot(east - 2500, north + 3000).max() < 2200 and altitude == approx(400, abs=26)
    assert np.ptp(east) > 1000 and view.vehicle_status().autopilot.state == "arrived"


def test_an_airplane_follows_a_close_row_of_waypoints_without_a_loop(country):
    view = start(country, "p51d", -3000, -2000, EAST, altitude=300)
    row = [country.sketch.at(east - 3000, 200 * math.cos(east / 1000) - 2200) for east in range(50, 5001, 50)]
    assert view.follow(row).autopilot.remaining == approx(5050, rel=0.02)


@pytest.mark.long
def test_terrain_overrules_a_light_wind_in_the_choice_of_a_runways_end(country):
    view = start(country, "p51d", 2000, -5000, SOUTH, altitude=300, wind=(-2, 0))
    view.go_to(**country.sketch.at(0, -7000), land=True)
    last = fly(view)[-1]
    assert (last.autopilot.state, last.heading) == ("arrived", approx(WEST, abs=0.1))


@pytest.mark.long
@pytest.mark.parametrize("aircraft", ["p51d", "oh6"])
def test_it_takes_off_from_the_practice_airfield_and_lands_on_it(country, aircraft):
    view = country.earth.view(**country.sketch.at(-7000, -2500), heading=EAST, wind=(-2, 3))
    view.set_mode("fly", vehicle=aircraft, airfield=True)
    deck = view.airfield.status()
    goal = {"latitude": deck.latitude, "longitude": deck.longitude}
    view.follow([country.sketch.at(-7000, -1000), goal], land=True)
    last = fly(view)[-1]
    assert (last.autopilot.state, last.phase, last.contacts) == ("arrived", "landed", 0)
    assert last.altitude == approx(deck.altitude) and last.odometer > 2500


@pytest.mark.long
@pytest.mark.parametrize("aircraft", ["p51d", "oh6"])
def test_it_waits_in_the_air_when_its_airfield_is_taken_away(country, aircraft):
    view, site = start(country, aircraft, -7000, -1000, WEST, altitude=300), country.sketch.at(-7000, -2500)
    view.airfield.build(**site, heading=EAST)
    view.go_to(**site, land=True)
    view.step(5)
    view.airfield.remove()
    waiting = view.step(70)
    assert (waiting.autopilot.state, waiting.phase) == ("blocked", "flying")
    assert "runway lies within 5 km" in waiting.autopilot.problem and waiting.autopilot.remaining > 1000
    view.airfield.build(**site, heading=EAST)
    last = fly(view)[-1]
    assert (last.autopilot.state, last.phase) == ("arrived", "landed")


@pytest.mark.long
def test_it_gives_up_after_four_approaches(country):
    view = start(country, "stunt-plane", -2500, 0, EAST, altitude=120, wind=(-5, 0), speed=40)
    view.go_to(**country.sketch.at(0, 0), land=True)
    for _ in range(4):
        fly(view, until=lambda status: status.altitude < 40 and status.vertical_speed < 0)
        van = view.vehicles.spawn("van", **country.sketch.at(-560, 0), heading=EAST)
        view.vehicles.control(van, throttle=1.0)
        view.step(6)
        view.vehicles.remove(van)
    waiting = view.step(100)
    assert waiting.autopilot.problem == "it has gone round 4 times, the last since the runway was occupied"
    assert waiting.altitude > 200


def test_it_goes_round_for_a_car_on_the_runway_and_lands_when_that_has_gone(country):
    view = start(country, "stunt-plane", -2500, 0, EAST, altitude=120, wind=(-5, 0), speed=40)
    view.go_to(**country.sketch.at(0, 0), land=True)
    fly(view, until=lambda status: status.altitude < 45)
    cars = [view.vehicles.spawn("van", **country.sketch.at(east, 0)) for east in range(-500, 600, 200)]
    statuses = fly(view)
    assert statuses[-1].autopilot.problem == "the runway is occupied"
    statuses += fly(view, 60, until=lambda _: False)
    assert min(x.altitude for x in statuses) > 30 and statuses[-1].altitude > 200
    for car in cars:
        view.vehicles.remove(car)
    last = fly(view, until=lambda status: status.autopilot.state == "arrived")[-1]
    assert (last.autopilot.state, last.phase) == ("arrived", "landed")


@pytest.mark.long
def test_it_goes_round_when_a_tailwind_spoils_its_approach_and_takes_the_other_end(country):
    view = start(country, "p51d", -5000, 0, EAST, altitude=200, speed=70)
    view.go_to(**country.sketch.at(0, 0), land=True)
    fly(view, until=lambda status: status.altitude < 105)
    for tailwind in range(2, 32, 2):
        view.set_conditions(wind=(tailwind, 0))
        view.step(1)
    statuses = fly(view, 1500)
    last = statuses[-1]
    assert statuses[0].altitude < 60 and not any(x.grounded for x in statuses[:60])
    assert (last.autopilot.state, last.phase, last.heading) == ("arrived", "landed", approx(WEST, abs=0.1))


def test_it_waits_for_what_stands_in_the_way_of_its_take_off(country):
    view = start(country, "p51d", -550, 0, EAST, wind=(-5, 0))
    car = view.vehicles.spawn("van", **country.sketch.at(-300, 0))
    view.go_to(**country.sketch.at(3000, 0))
    waiting = view.step(10)
    assert waiting.autopilot.problem == "something stands in its way" and waiting.odometer < 1
    view.vehicles.remove(car)
    assert view.step(30).phase == "flying"


@pytest.mark.long
def test_a_twin_lands_on_one_engine(country):
    view = start(country, "twin", 3000, -2000, WEST, altitude=300)
    twin = view.go_to(**country.sketch.at(0, 0), land=True)
    view.step(10)
    view.vehicles.set_engine_failed(twin.id, "left")
    last = fly(view)[-1]
    assert (last.autopilot.state, last.phase) == ("arrived", "landed")


def test_without_its_engine_it_says_so_and_glides_and_goes_on_once_that_is_mended(country):
    view = start(country, "p51d", -3000, -2000, EAST, altitude=500)
    plane = view.go_to(**country.sketch.at(2500, -2000), altitude=500)
    view.vehicles.set_engine_failed(plane.id, "main")
    statuses = fly(view, 45, until=lambda _: False)
    assert {(x.autopilot.state, x.autopilot.problem) for x in statuses} == {
        ("blocked", "the engine has failed")
    }
    assert not any(status.stalled for status in statuses)
    view.vehicles.set_engine_failed(plane.id, "main", failed=False)
    assert fly(view)[-1].autopilot.state == "arrived"


def test_a_wreck_is_blocked_and_refused(country):
    view = start(country, "oh6", 0, -500, EAST, altitude=300)
    helicopter = view.go_to(**country.sketch.at(500, -500))
    view.vehicles.set_engine_failed(helicopter.id, "main")
    assert view.step(40).autopilot.problem.startswith("the OH-6 Cayuse has crashed")
    with pytest.raises(RefusedError, match="has crashed"):
        view.go_to(**country.sketch.at(500, -500))


@pytest.mark.parametrize(
    ("aircraft", "origin", "goal", "more", "reason"),
    [
        ("p51d", (0, -500, 300), (-9000, -2000), {"land": True}, "no mapped runway lies within 5 km"),
        ("oh6", (0, -500, 300), (-9000, -2000), {"land": True}, "no mapped helipad or runway"),
        (
            "p51d",
            (0, -500, 300),
            (9100, -5000),
            {"land": True},
            r"runway is 300 m long.* needs \d+ m to land",
        ),
        ("p51d", (9020, -5000, None), (0, 0), {}, r"runway is 300 m long.* needs \d+ m to take off"),
        ("p51d", (0, -500, None), (0, -3000), {}, "is not on a runway"),
        ("oh6", (0, -500, 300), (0, 0), {"altitude": 6000}, "cannot climb to 6,000 m"),
        ("p51d", (0, -500, 300), (20000, 0), {}, "waypoints.0: it lies outside"),
        long("p51d", (0, -500, 300), (14950, 0), {}, "edge of the data"),
        long("p51d", (0, 3200, 100), (0, 6000), {}, "cannot climb clear of the terrain"),
    ],
)
def test_a_flight_that_cannot_be_flown_is_refused_with_the_reason(
    country, aircraft, origin, goal, more, reason
):
    view = start(country, aircraft, *origin[:2], NORTH if origin[2] else EAST, origin[2])
    with pytest.raises(RefusedError, match=reason):
        view.go_to(**country.sketch.at(*goal), **more)
    assert view.vehicle_status().autopilot is None


def test_touching_a_control_takes_over_and_keeps_the_power(country):
    view = start(country, "p51d", -3000, -2000, EAST, altitude=300)
    view.go_to(**country.sketch.at(0, -5000))
    power = view.step(3).power
    controls = view.control(yaw=0.1)
    assert (controls.pitch, controls.roll, controls.power) == (0, 0, power) and view.step(1).autopilot is None


@pytest.mark.parametrize("aircraft", ["oh6", long("stunt-plane")])
def test_a_fleet_with_one_goal_stacks_up_over_it(country, aircraft):
    fleet, angles = country.earth.fleet(), np.arange(5) * math.tau / 5
    starts = country.sketch.at(900 * np.sin(angles), 900 * np.cos(angles) - 2000)
    fleet.add(aircraft, **starts, altitude=170, heading=angles + math.pi)
    fleet.go_to(**country.sketch.at(0, -2000), altitude=170)
    fleet.step(150)
    states = fleet.states()
    assert set(states["autopilot"]) == {"arrived"} and not states["crashed"].any()
    assert aircraft != "oh6" or np.sort(states["altitude"]) == approx(170 + 30 * np.arange(5), abs=2)


@pytest.mark.long
def test_helicopters_with_one_goal_land_on_spots_of_their_own(country):
    fleet = country.earth.fleet()
    fleet.add("oh6", **country.sketch.at(np.array([-400.0, 0, 400]), np.full(3, -600.0)), altitude=100)
    fleet.go_to(**country.sketch.at(0, 0), land=True)
    fleet.step(400)
    states = fleet.states()
    assert set(states["autopilot"]) == {"arrived"} and states["altitude"] == approx(20, abs=0.1)


@pytest.mark.long
def test_a_model_flies_at_its_own_scale(country):
    view = start(country, "stunt-plane", -1000, -500, NORTH, altitude=70, scale=0.2)
    view.go_to(**country.sketch.at(0, 0), land=True)
    statuses = fly(view)
    assert (statuses[-1].autopilot.state, statuses[-1].phase) == ("arrived", "landed")
    assert statuses[-1].odometer < 2500


def test_a_flight_repeats_bit_for_bit_over_a_restore_a_replay_a_new_plan_and_a_new_anchor(country, caplog):
    view = start(country, "p51d", -3000, -2000, EAST, altitude=300)
    anchor = view.frame
    view.start_recording()
    view.follow([country.sketch.at(0, -2000), country.sketch.at(4000, -2000)])
    view.step(3.3)
    view.set_conditions(wind=(0, 9))
    saved = json.dumps(view.snapshot())
    view.step(60)
    recording, ending = view.stop_recording(), view.snapshot()
    assert view.frame != anchor and country.where(view.vehicle_status())[1] == approx(-2000, abs=10)
    other = country.earth.view()
    other.restore(saved)
    for seconds in (0.025, 0.975, 59):
        other.step(seconds)
    assert other.snapshot() == ending
    other.step(other.replay(recording))
    assert other.snapshot() == ending and not caplog.records


@pytest.mark.parametrize(
    ("part", "name", "values", "message"),
    [
        ("record", "index", [150_000], "record.index: lies beyond the path"),
        ("record", "loop_to", [-1], "loop_to: -1 is out of range"),
        ("path", "along", None, "along: should rise"),
        ("path", "y", [1.0], "path.y: should be a list"),
        ("notes", "misses", "many", "misses"),
    ],
)
def test_a_damaged_trip_is_not_restored(country, part, name, values, message):
    view = start(country, "oh6", 0, -500, EAST, altitude=300)
    helicopter = view.go_to(**country.sketch.at(500, -500))
    saved = view.snapshot()
    trip = saved["contents"]["world"]["trips"][helicopter.id]
    trip[part][name] = values or trip[part][name][::-1]
    with pytest.raises(InvalidInputError, match=message):
        view.restore(saved | {"checksum": checksum(saved | {"checksum": ""})})
    assert view.step(1).autopilot.state == "following"
