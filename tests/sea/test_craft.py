"""Each craft against the figures that it was designed to, on open water."""

import math

import numpy as np
import pytest
import shapely
import trimesh
from pytest import approx

from earth_view.runtime.resources import PACKS
from sim.conditions import Wave
from terrain.layout import WATER
from tests.support.hulls import BOATS, hull
from tests.support.worlds import EAST, NORTH, Field

# Tonnes, kilonewtons and m/s.
TABLE = {
    "speedboat": (1.2, 2.2, 15.6),
    "sailboat": (5, 3, 5.2),
    "fishing-boat": (33, 20, 6.5),
    "cabin-cruiser": (11, 12, 11.5),
    "motor-yacht": (58, 50, 12),
    "superyacht": (390, 170, 8.5),
    "tug": (292, 175, 7.8),
    "passenger-ferry": (227, 136, 13),
    "car-ferry": (1690, 203, 10.4),
    "bulk-carrier": (12_800, 1540, 10.4),
    "container-ship": (13_900, 1660, 11.7),
}
each_craft = pytest.mark.parametrize("name", TABLE)


def afloat(name, heading=EAST, **conditions):
    field = Field(surface=WATER, **conditions)
    return field, field.spawn(BOATS[name].spec, heading=heading)


@each_craft
def test_starts_with_thrust_over_mass_and_reaches_its_top_speed(name):
    (field, boat), (tonnes, thrust, top_speed) = afloat(name), TABLE[name]
    field.run(0.1, throttle=1)
    assert boat.vx == approx(0.1 * thrust / tonnes, rel=0.01)
    field.run(4 * top_speed * tonnes / thrust)
    assert boat.vx == approx(top_speed, rel=0.03)


@each_craft
def test_drifts_as_fast_as_the_current_and_the_anchor_holds_it(name):
    field, boat = afloat(name, 1.0, current=(0.8, -0.5))
    field.run(30 if name == "speedboat" else 1200)
    assert (boat.vx, boat.vz) == approx((0.8, -0.5), abs=0.03)
    field.run(2, anchor=True)
    held = boat.x, boat.z
    field.run(30)
    assert boat.anchored and (boat.x, boat.z) == held
    field.run(10, anchor=False)
    assert not boat.anchored and boat.x > held[0]


def test_the_anchor_bites_only_below_walking_pace():
    field, boat = afloat("speedboat")
    field.run(10, throttle=1)
    path = field.track(30, throttle=0, anchor=True)
    assert 1.3 < path.vx[~path.anchored].min() < 1.6 and boat.vx == 0


@each_craft
def test_the_rudder_needs_way_or_wash_and_reverses_astern(name):
    turns = []
    for throttle in (0, 1, -1):
        field, boat = afloat(name, NORTH)
        field.run(3, throttle=throttle, steering=1)
        turns.append(np.sign(boat.heading))
    assert turns == [0, 1, -1]
    field, boat = afloat(name, NORTH)
    boat.vz = -3.0
    field.run(3, steering=1)
    assert boat.heading > 0


@pytest.mark.parametrize("name", ["bulk-carrier", "container-ship"])
def test_a_ship_is_slow_to_start_stop_and_turn(name):
    """The IMO allows a tactical diameter of 5 lengths and a crash stop of 15."""
    (field, ship), length = afloat(name), BOATS[name].spec.length
    field.run(30, throttle=1)
    assert ship.vx < TABLE[name][2] / 3
    field.run(300)
    start = ship.x
    assert 3 * length < field.track(200, 5, throttle=-1).x.max() - start < 15 * length
    field.run(400, throttle=1)
    assert abs(field.track(5, 5, steering=1).heading[0] - EAST) < 0.05
    circle = field.track(400, 5)
    assert 3 * length < np.ptp(circle.z) < 5 * length
    assert 0.005 < abs(circle.roll).max() < 0.1


def swell(wavelength, amplitude=0.5):
    speed = math.sqrt(9.81 * wavelength / math.tau)
    return [Wave(amplitude=amplitude, wavelength=wavelength, direction=math.pi / 2, speed=speed)]


@each_craft
def test_heave_on_a_long_swell_has_its_amplitude_and_period(name):
    field, _ = afloat(name, waves=swell(1500, 1.2))
    period = math.sqrt(math.tau * 1500 / 9.81)
    field.run(period)
    heights = field.track(2 * period).y
    assert np.ptp(heights) / 2 == approx(1.2, rel=0.03)
    assert np.diff(np.flatnonzero(np.diff(np.sign(heights)))).mean() * 0.2 == approx(period, rel=0.01)


@pytest.mark.parametrize("heading", [NORTH, 0.8, EAST])
def test_a_22_m_swell_tosses_the_speedboat_and_barely_moves_the_container_ship(heading):
    def motion(name):
        field, _ = afloat(name, heading, waves=swell(22))
        field.run(60)
        path = field.track(10)
        return abs(path.y).max(), np.hypot(path.pitch, path.roll).max()

    assert (np.array(motion("speedboat")) > (0.4, 0.1)).all()
    assert (np.array(motion("container-ship")) < (0.07, 0.003)).all()


@each_craft
def test_its_model_lies_within_the_outline_and_the_height_that_the_solver_keeps_clear(name):
    vertices = trimesh.load(PACKS / "core/models" / BOATS[name].model).to_geometry().vertices
    assert shapely.contains_xy(hull(0, 0, 0, name).buffer(0.25), vertices[:, 0], vertices[:, 2]).all()
    assert vertices[:, 1].max() == approx(BOATS[name].spec.height, abs=0.1)
