"""Airplanes, flown by a test pilot through a view's controls."""

import math

import numpy as np
import pyproj
import pytest
from pytest import approx
from scipy.constants import g

from earth_view import Earth, RefusedError
from tests.support.pilot import KNOT, Pilot, airspeed, altitude, attitude, bank, climb, clip, heading, rudder

EAST = math.pi / 2


def flying(plain, east=-12000, **start):
    return Pilot(plain.view("fly", east, -8000, EAST, **{"altitude": 1000, **start}))


@pytest.mark.parametrize(
    ("controls", "knots"),
    [({"power": 1}, 311), ({"power": 0.65}, 262), ({"power": 1, "gear": True, "flaps": True}, 203)],
)
def test_level_speeds_of_the_p51d(plain, controls, knots):
    pilot = flying(plain, speed=60)
    last = pilot.fly(120, altitude(1000), **controls)
    assert last.altitude == approx(1000, abs=3)
    assert last.airspeed / KNOT == approx(knots, rel=0.03)


def test_takes_off_with_flaps_within_the_practice_runway(plain):
    pilot = Pilot(plain.view("fly", -5000, 0, EAST, airfield=True))
    parked, field = pilot.status, pilot.view.airfield.status()
    rotating = pilot.fly(60, until=lambda s: s.airspeed > 85 * KNOT, engine=True, power=1, flaps=True)
    assert rotating.grounded
    airborne = pilot.fly(20, attitude(0.2), until=lambda s: not s.grounded)
    assert 85 < airborne.airspeed / KNOT < 100
    assert 200 < math.dist(airborne.position, parked.position) < 900
    assert pilot.fly(15, attitude(0.2), gear=False).altitude > field.altitude + 50


@pytest.mark.parametrize("side", [1, -1])
def test_a_stall_from_a_bank_recovers_with_nose_down_and_power(plain, side):
    def stalled():
        pilot = flying(plain, altitude=2500, speed=70)
        assert pilot.fly(60, bank(0.6 * side), until=lambda s: s.stalled, power=0, pitch=0.5).stalled
        assert pilot.fly(2).stalled
        assert not pilot.fly(15, bank(0), until=lambda s: not s.stalled, pitch=-1, power=1).stalled
        return pilot

    assert stalled().fly(3, bank(0), until=lambda s: s.stalled, pitch=1).stalled, "pulling too early"
    pilot = stalled()
    pilot.fly(20, bank(0), attitude(-0.4), until=lambda s: s.airspeed > 75)
    last = pilot.fly(20, bank(0), climb(0, firmest=0.3))
    assert not pilot.trace("stalled", 200).any()
    assert (last.vertical_speed, last.roll) == approx((0, 0), abs=0.3)
    assert last.altitude > 1900


def test_a_stall_goes_by_incidence_and_not_by_speed(plain):
    """Level and clean at 1,000 m, its wing carries it down to 51 m/s."""
    pulling = flying(plain, speed=75)
    assert pulling.fly(8, bank(1.2), until=lambda s: s.stalled, pitch=1, power=1).airspeed > 58
    assert pulling.status.stalled
    floating = flying(plain, speed=75)
    floating.fly(20, attitude(1.0), until=lambda s: s.airspeed < 55, power=0)
    floating.fly(
        5,
        lambda s: attitude(math.asin(s.vertical_speed / s.airspeed) - 0.2)(s),
        until=lambda s: s.airspeed < 46,
    )
    assert floating.status.airspeed < 46 and not floating.status.stalled


@pytest.mark.parametrize(("angle", "speed"), [(0.3, 70), (-0.6, 100), (1.0, 130)])
def test_a_level_turn_has_the_rate_of_a_coordinated_one(plain, angle, speed):
    pilot = flying(plain, 0, speed=speed)
    last = pilot.fly(60, bank(angle), climb(0), airspeed(speed))
    rate = np.diff(np.unwrap(pilot.trace("heading", 20))).mean() / 0.1
    assert (last.roll, last.vertical_speed) == approx((angle, 0), abs=0.05)
    assert rate == approx(g * math.tan(last.roll) / last.airspeed, rel=0.05)


def test_letting_go_holds_the_attitude_and_the_limits_hold(plain):
    pilot = flying(plain, speed=140)
    held = pilot.fly(1, pitch=0.5, power=1) and pilot.fly(2, pitch=0)
    assert pilot.fly(5).pitch == approx(held.pitch, abs=1e-3) and held.pitch > 0.1
    pilot.fly(5, pitch=1)
    pilot.fly(4, pitch=0, roll=-1)
    assert (pilot.trace("pitch").max(), pilot.trace("roll").min()) == approx((1.1, -1.3), abs=0.1)


@pytest.mark.parametrize("vehicle", ["p51d", "twin", "oh6"])
def test_without_power_the_energy_never_rises(plain, vehicle):
    pilot, rng = flying(plain, 0, vehicle=vehicle, altitude=6000, speed=50), np.random.default_rng(6)
    for pitch, roll, yaw in rng.uniform(-1, 1, (10, 3)):
        pilot.fly(3, engine=False, pitch=pitch, roll=roll, yaw=yaw)
    assert (np.diff(g * pilot.trace("altitude") + pilot.trace("speed") ** 2 / 2) < 0).all()


def manoeuvre(view, steps_per_second):
    for controls in (
        {"roll": 0.5, "pitch": 0.3},
        {"roll": -0.6, "yaw": 1, "power": 0.7},
        {"pitch": -0.4, "roll": 0},
    ):
        view.control(**controls)
        for _ in range(2 * steps_per_second):
            view.step(1 / steps_per_second)
    return view.vehicle_status()


@pytest.mark.parametrize("vehicle", ["p51d", "oh6"])
def test_in_a_steady_wind_it_moves_through_the_air_as_in_a_calm(plain, vehicle):
    views = [plain.earth.view(**plain.sketch.at(0, -8000), heading=1.0, wind=x) for x in ((0, 0), (12, -9))]
    for view in views:
        view.set_mode("fly", vehicle=vehicle, altitude=1000, speed=60)
    calm, windy = (manoeuvre(view, 1) for view in views)
    assert np.subtract(windy.position, calm.position) == approx((6 * 12, 0, 6 * -9), abs=1e-3)
    assert (windy.airspeed, windy.pitch, windy.roll) == approx(
        (calm.airspeed, calm.pitch, calm.roll), abs=1e-5
    )


@pytest.mark.parametrize("vehicle", ["p51d", "oh6"])
def test_callers_at_30_60_and_120_hz_get_the_same_state(plain, vehicle):
    first, *others = (manoeuvre(flying(plain, vehicle=vehicle).view, rate) for rate in (30, 60, 120))
    assert others == [first, first] and first.time == 6


@pytest.mark.long
def test_a_full_circuit_at_vagar(shared, cache):
    with Earth.open(shared("places/faroe"), cache=cache, offline=True) as earth:
        view = earth.view(latitude=62.055, longitude=-7.235, heading=5.0)
        start, pilot = view.set_mode("fly", airborne=False), Pilot(view)
        # The ends of OpenStreetMap's way 43440885.
        course = math.radians(
            pyproj.Geod(ellps="WGS84").inv(-7.2603022, 62.0593282, -7.2919352, 62.0671465)[0]
        )
        local = pyproj.Proj(proj="aeqd", lat_0=62.0593282, lon_0=-7.2603022, datum="WGS84")

        def place(status):
            """Metres along the runway from its threshold, and to the right of it."""
            spot = complex(*local(status.longitude, status.latitude)) * np.exp(1j * course)
            return spot.imag, spot.real

        def on_line(gain):
            return lambda status: course - clip(gain * place(status)[1], 0.8)

        def glide_path(status):
            wanted = start.altitude + 0.07 * (200 - place(status)[0])
            return clip(0.2 * (wanted - status.altitude) - 0.07 * status.airspeed, 9)

        assert place(start) == approx((25, 0), abs=3)
        assert (start.engine, start.rpm, start.grounded, start.gear_down) == (False, 0, True, True)
        pilot.fly(
            60, rudder(on_line(0.01)), until=lambda s: s.airspeed > 46, engine=True, power=1, flaps=True
        )
        pilot.fly(60, attitude(0.2), bank(0), until=lambda s: s.altitude_agl > 60, yaw=0)
        circuit = altitude(start.altitude + 650, 16), airspeed(75)
        pilot.fly(60, *circuit, heading(course), until=lambda s: place(s)[0] > 3200, gear=False, flaps=False)
        pilot.fly(15, *circuit, heading(course - EAST))
        pilot.fly(200, *circuit, heading(course - math.pi + 0.01), until=lambda s: place(s)[0] < -6000)
        pilot.fly(15, *circuit, heading(course + EAST))
        pilot.fly(
            240,
            *(climb(glide_path), heading(on_line(0.002)), airspeed(56)),
            until=lambda s: s.altitude_agl < 5,
            gear=True,
            flaps=True,
        )
        pilot.fly(30, climb(-1), bank(0), until=lambda s: s.grounded, power=0)
        stopped = pilot.fly(
            60, rudder(on_line(0.01)), until=lambda s: s.speed == 0, pitch=0, roll=0, brake=True
        )
        assert (stopped.impact, stopped.speed) == (None, 0)
        assert earth.ground_at(latitude=stopped.latitude, longitude=stopped.longitude).surface == "runway"

        with pytest.raises(RefusedError, match="engine is running"):
            view.vehicles.alight()
        pilot.fly(10, until=lambda s: s.rpm == 0, engine=False)
        walker = view.vehicles.alight()
        assert walker.kind == "walker" and math.dist(walker.position, stopped.position) < 4
