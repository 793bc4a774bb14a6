import math

import numpy as np
import pyproj
import pytest
from pytest import approx

from sim.conditions import MILD_CHOP
from terrain.layout import TERRAIN, WATER
from tests.support.worlds import P51D, SEDAN, SPEEDBOAT, Field
from water.waves import wave_heights

GEOD = pyproj.Geod(ellps="WGS84")
MOTION = ["x", "y", "z", "vx", "vy", "vz", "heading", "pitch", "roll"]
each_kind = pytest.mark.parametrize("kind", ["car", "aircraft", "boat"])


def under_way(kind, **conditions):
    field = Field(surface=WATER if kind == "boat" else TERRAIN, **conditions)
    if kind == "aircraft":
        field.spawn(P51D, 100, 100, altitude=500, airspeed=105)
    else:
        field.spawn(SEDAN if kind == "car" else SPEEDBOAT, 100, 100)
        field.control(throttle=1)
    return field


def motion(field):
    return field.vehicle.state[MOTION].item()


@each_kind
def test_holds_still_while_a_tile_loads_and_resumes_with_nothing_lost(kind):
    held, unhindered = under_way(kind), under_way(kind)
    while not (missing := held.world.advance(1, pause=False)):
        unhindered.run(1 / 120)
    before = motion(held)
    assert held.world.advance(600, pause=False) == missing
    assert held.vehicle.state.waiting
    assert motion(held) == before == motion(unhindered)
    assert math.hypot(*before[3:6]) > 10

    held.run(5)
    unhindered.run(5)
    assert not held.vehicle.state.waiting
    assert motion(held) == motion(unhindered)


@each_kind
def test_a_paused_world_stops_its_clock_at_a_missing_tile(kind):
    field = under_way(kind)
    assert field.world.advance(120 * 600, pause=True)
    stopped_at = field.world.time
    field.world.advance(120, pause=True)
    assert field.world.time == stopped_at < 600


def test_one_vehicle_waiting_does_not_hold_up_another():
    field = under_way("car")
    lost = field.world.spawn(P51D, (9000.0, 500.0, 0.0), 0.0, 105.0)
    field.world.advance(120, pause=False)
    assert (lost.state.waiting, lost.state.z) == (True, 0)
    assert field.vehicle.state.x > 101


def test_a_handle_outlives_the_removal_of_another_vehicle():
    field = Field()
    field.load_around(0, 0)
    first, second = (field.world.spawn(SEDAN, (x, 0.0, 0.0), 0.0) for x in (0.0, 10.0))
    field.world.remove(first)
    assert second.state.x == 10


def on_earth(world, x, z, *vectors):
    """Latitude and longitude, then each vector's true azimuth and length, by geodesics."""
    here = world.frame.to_position(x, z)
    result = [*here]
    for dx, dz in vectors:
        there = world.frame.to_position(x + dx, z + dz)
        azimuth, _, length = GEOD.inv(*here[::-1], *there[::-1])
        result += [math.radians(azimuth), length]
    return result


@each_kind
@pytest.mark.parametrize("latitude", [-33.0, 62.0, 84.0])
def test_reanchoring_changes_nothing_on_earth(kind, latitude):
    field = under_way(kind, latitude=latitude, waves=MILD_CHOP, current=(0.3, 0.2), wind=(4.0, -3.0))
    world, state = field.world, field.vehicle.state
    while state.x < 5000:
        field.run(10)

    def observe():
        state = field.vehicle.state
        nose = math.sin(state.heading), -math.cos(state.heading)
        vectors = nose, (state.vx, state.vz), world.current, world.wind
        return on_earth(world, state.x, state.z, *vectors), (state.y, state.pitch, state.roll)

    def swell(positions):
        spots = [world.frame.to_local(**position._asdict()) for position in positions]
        return [
            float(wave_heights(world.waves, x, z, world.time + wait)) for x, z in spots for wait in (0, 7)
        ]

    nearby = [world.frame.to_position(state.x + dx, state.z + dz) for dx, dz in [(0, 0), (80, 0), (0, -80)]]
    (place, attitude), waves = observe(), swell(nearby)
    world.reanchor(state.x, state.z)
    assert motion(field)[0:3:2] == approx((0, 0), abs=1e-4)
    assert observe()[0][:2] == approx(place[:2], abs=1e-9)
    assert observe()[0][2:] == approx(place[2:], rel=1e-6, abs=1e-6)
    assert observe()[1] == approx(attitude, abs=1e-9)
    assert swell(nearby) == approx(waves, abs=1e-4)


def test_a_flight_across_many_anchors_follows_the_geodesic():
    field = Field(latitude=80.0)
    plane = field.spawn(P51D, altitude=500, airspeed=125)
    start = field.world.frame.anchor
    for _ in range(8):
        field.run(40)
        field.world.reanchor(plane.x, plane.z)
        plane = field.vehicle.state
    end = field.world.frame.anchor
    longitude, latitude, back = GEOD.fwd(*start[::-1], 90, 125 * 320)
    assert GEOD.inv(longitude, latitude, *end[::-1])[2] < 0.4
    assert np.degrees(plane.heading) == approx(back + 180, abs=1e-3)


def test_a_vehicle_left_far_behind_sleeps_and_is_there_on_return():
    field = Field(latitude=70.0)
    field.spawn(SEDAN, 100, 50, heading=1.0)
    field.run(3, throttle=1)
    world, car, home = field.world, field.vehicle, field.world.frame.anchor
    before = car.state.x, car.state.z, car.state.heading, car.state.speed
    for _ in range(100):
        world.reanchor(5000.0, 0.0)
    field.terrain.resident.clear()
    assert world.advance(120, pause=True) == []
    world.reanchor(*world.frame.to_local(**home._asdict()))
    assert (car.state.x, car.state.z, car.state.heading, car.state.speed) == approx(before, abs=1e-6)
    field.run(1)
    assert car.state.speed > before[3]
