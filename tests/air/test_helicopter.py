import math

import numpy as np
import pytest
from pytest import approx
from scipy.constants import g

from earth_view import RefusedError
from earth_view.catalogue import core_catalogue
from tests.support.pilot import KNOT, Collective, Pilot, attitude, bank
from tests.support.worlds import Field

EAST = math.pi / 2


def hovering(plain, **start):
    return Pilot(plain.view("fly", -9000, -8000, EAST, vehicle="oh6", **start))


def cold(plain):
    return Pilot(plain.view("fly", 700, 320, EAST, vehicle="oh6", airborne=False))


def hover_collective(plain, metres):
    pilot = hovering(plain, altitude=metres + 1)
    assert pilot.fly(40, Collective(metres)).altitude == approx(metres, abs=0.05)
    return pilot.view.control().power


def test_fly_starts_in_a_hover_that_holds(plain):
    pilot = hovering(plain)
    first, last = pilot.status, pilot.fly(20)
    assert (first.airspeed, first.rpm, first.altitude_agl) == (0, 1, approx(50))
    assert last.position == approx(first.position, abs=0.01)


def test_in_a_wind_it_starts_in_a_hover_over_the_ground(plain):
    view = plain.earth.view(**plain.sketch.at(-9000, -8000), heading=1.0, wind=(6, -4))
    first = view.set_mode("fly", vehicle="oh6")
    assert view.step(20).position == approx(first.position, abs=0.05)
    assert first.airspeed == approx(math.hypot(6, 4))


@pytest.mark.parametrize("speed", [15, 55])
def test_a_start_under_way_is_trimmed_too(plain, speed):
    last = hovering(plain, altitude=300, speed=speed).fly(20)
    assert (last.altitude, last.airspeed) == approx((300, speed), abs=0.2)


def test_the_rotor_reaches_full_speed_in_about_six_seconds(plain):
    pilot = cold(plain)
    assert pilot.fly(20, until=lambda s: s.rpm == 1, engine=True).time == approx(6, abs=0.5)
    assert pilot.status.grounded and pilot.status.position == pilot.log[0].position


def test_hovers_near_half_collective_less_in_ground_effect_and_more_at_altitude(plain):
    low, free, high = (hover_collective(plain, metres) for metres in (20.5, 70, 2000))
    assert free == approx(0.5, abs=0.02)
    assert low < free - 0.04
    # The standard atmosphere has 1.217 kg/m³ at 70 m, and 1.0065 at 2,000 m.
    assert high / free == approx(1.217 / 1.0065, rel=0.01)


def test_lift_gains_with_speed_through_the_air(plain):
    assert (
        hovering(plain, altitude=70, speed=18).status.power < hovering(plain, altitude=70).status.power - 0.02
    )


def test_has_about_the_published_speed_and_climb(plain):
    """The OH-6A makes about 130 knots, and climbs at about 10 m/s."""
    fast = hovering(plain, altitude=300, speed=50).fly(
        90, lambda s: attitude(-0.2 - 0.02 * s.vertical_speed)(s), power=1
    )
    assert (fast.airspeed / KNOT, fast.vertical_speed) == (approx(130, rel=0.15), approx(0, abs=1.5))
    assert hovering(plain, altitude=300, speed=25).fly(15, power=1).vertical_speed == approx(10, rel=0.25)


@pytest.mark.parametrize(("controls", "direction"), [({"pitch": -1}, (1, 0)), ({"roll": 1}, (0, 1))])
def test_the_cyclic_tilts_the_thrust(plain, controls, direction):
    pilot = hovering(plain)
    pilot.fly(0.3, **controls)
    before, after = pilot.fly(1, pitch=0, roll=0), pilot.fly(1)
    assert after.speed - before.speed == approx(g * math.hypot(after.pitch, after.roll), rel=0.12)
    east, _, south = np.subtract(after.position, before.position)
    assert np.array([east, south]) / math.hypot(east, south) == approx(direction, abs=0.02)


def test_the_pedals_turn_it_on_the_spot_and_under_way_the_nose_follows_a_bank(plain):
    pilot = hovering(plain)
    first, turned = pilot.status, pilot.fly(1, yaw=1) and pilot.fly(3, yaw=0)
    assert turned.heading - first.heading == approx(0.9, abs=0.01)
    assert turned.position == approx(first.position, abs=0.01)
    pilot = hovering(plain, altitude=300, speed=40)
    last = pilot.fly(25, bank(0.4), attitude(pilot.status.pitch), Collective(300))
    rate = np.diff(np.unwrap(pilot.trace("heading", 20))).mean() / 0.1
    assert rate == approx(g * math.tan(last.roll) / last.airspeed, rel=0.1)


def test_lifts_off_lands_shuts_down_and_the_pilot_is_told_what_is_missing(plain):
    def refusal():
        with pytest.raises(RefusedError) as refused:
            pilot.view.vehicles.alight()
        return str(refused.value)

    pilot = cold(plain)
    pilot.fly(6, engine=True)
    assert pilot.fly(15, Collective(35)).altitude_agl > 12
    assert "airborne" in refusal()
    pilot.fly(30, Collective(0, 1.0), until=lambda s: s.grounded)
    assert not pilot.fly(2, power=0).crashed
    assert "engine is running" in refusal()
    pilot.fly(2, engine=False)
    assert "rotor is still turning" in refusal()
    pilot.fly(10)
    assert pilot.view.vehicles.alight().kind == "walker"


def test_dropping_the_collective_ends_in_a_hard_landing(plain):
    assert hovering(plain).fly(20, power=0.1).impact == "hard landing"


@pytest.mark.parametrize("speed", [10, 55])
def test_it_stops_at_the_edge_of_the_data_and_comes_back(speed):
    field = Field(bounds=(-3000, -3000, 1000, 3000))
    field.spawn(core_catalogue().types["oh6"].spec, 1000 - 25 * speed, altitude=300, airspeed=speed)
    path = field.track(70)
    assert 0 < path.near_edge.argmax() < path.turning_back.argmax() - 50
    assert 800 < path.x.max() < 1010 and path.y.min() > 200
    assert path.vx[-1] < -1 and not path.turning_back[-1]
