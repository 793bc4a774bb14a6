"""`sim` alone, on a host's own functions."""

import math
import subprocess
import sys
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from pytest import approx

import sim
from earth_view import InvalidInputError, NotFoundError, RefusedError, vehicle_types

TYPES = vehicle_types()
SEDAN, P51D, BOAT = TYPES["sedan"], TYPES["p51d"], TYPES["speedboat"]
EAST = math.pi / 2


def ramp(x, z):
    return 0.1 * x


def run(world, seconds, **controls):
    world.control(**controls)
    world.step(seconds)
    return world.states()


def test_it_loads_no_service_and_no_map_reader():
    code = (
        "import sim, sys; sim.World; print({'flask', 'rasterio', 'osmium', 'earth_view'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_car_climbs_the_hosts_ground_alike_from_plain_and_jitted_functions():
    ends = []
    for function in (ramp, numba.njit(ramp)):
        world = sim.World(SimpleNamespace(ground_height=function))
        world.add(SEDAN, heading=EAST)
        ends.append(run(world, 4, throttle=1))
    (car,) = ends[0]
    assert car.x > 15 and (car.y, car.pitch) == approx((0.1 * car.x, math.atan(0.1)), abs=1e-3)
    assert ends[0].tobytes() == ends[1].tobytes()


def test_a_car_stops_at_the_hosts_wall_and_a_boat_at_its_shore():
    world = sim.World(
        {
            "ground_height": lambda x, z: -5.0 if z > 50 and x < 40 else 1.0,
            "water_at": lambda x, z: 0.0,
            "can_occupy": lambda space: space.z > 50 or space.x + space.length / 2 < 20,
        }
    )
    world.add([SEDAN, BOAT], z=[0, 100], heading=EAST)
    car, boat = run(world, 10, throttle=1)
    assert car.blocked and car.x == approx(20 - SEDAN.spec.length / 2, abs=0.1)
    assert boat.grounded and boat.x == approx(40 - BOAT.spec.length / 2, abs=0.5)


def test_the_hosts_wind_carries_an_aircraft():
    ends = []
    for wind in (None, lambda x, y, z, time: (7.0, 0.0)):
        world = sim.World({"wind": wind, "ground_height": lambda x, z: 0.0})
        world.add(P51D, y=500)
        ends.append(run(world, 5)[0])
    assert (ends[1].x - ends[0].x, ends[1].z - ends[0].z) == approx((35, 0), abs=0.01)


def test_the_host_chooses_among_the_exits():
    for side in (-1, 1):
        world = sim.World({"can_exit": lambda x, y, z, side=side: side * x > 1})
        assert world.find_exit(world.add(SEDAN)) == approx((1.36 * side, 0, 0), abs=0.01)
    world = sim.World({"can_exit": lambda x, y, z: False})
    with pytest.raises(RefusedError, match="blocked"):
        world.find_exit(world.add(SEDAN))


def test_an_exception_in_a_hosts_function_comes_out_and_undoes_the_step():
    world = sim.World({"ground_height": lambda x, z: 0.0 if x < 2 else 1 // 0})
    world.add(SEDAN, heading=EAST)
    before = run(world, 0.1, throttle=1)
    with pytest.raises(ZeroDivisionError):
        world.step(1)
    assert world.states().tobytes() == before.tobytes() and world.time == approx(0.1)


@pytest.mark.parametrize(
    ("kind", "vehicle", "start", "controls"),
    [
        ("car", SEDAN, {}, {"throttle": 1, "steering": 0.3}),
        ("aircraft", P51D, {"y": 300}, {"power": 1, "roll": 0.1}),
        ("boat", BOAT, {"z": 500}, {"throttle": 1, "steering": -0.4}),
    ],
)
def test_single_steps_are_a_worlds_steps(kind, vehicle, start, controls):
    waves = [{"amplitude": 0.4, "wavelength": 30, "speed": 6}]
    environment = sim.Environment(water_at=lambda x, z: 2.0 if z > 200 else None, waves=waves)
    state, world = getattr(sim, f"initial_{kind}")(vehicle, environment, **start), sim.World(environment)
    world.add(vehicle, **start)
    for step in range(240):
        timing = {} if kind == "car" else {"time": step * (1 / 120)}
        getattr(sim, f"step_{kind}")(state, environment, **timing, **controls)
    (same,) = run(world, 2, **controls)
    assert math.hypot(state.vx, state.vz) > 1
    assert [state[x] for x in ("x", "y", "z", "roll")] == [same[x] for x in ("x", "y", "z", "roll")]
    with pytest.raises(InvalidInputError, match="a World steps its own"):
        getattr(sim, f"step_{kind}")(same, environment)


def test_equal_cars_that_meet_head_on_stop_unless_collisions_are_off():
    for collisions, gap in ((True, SEDAN.spec.length), (False, None)):
        world = sim.World(collisions=collisions)
        world.add(SEDAN, x=[-20, 20], heading=[EAST, -EAST])
        west, east = run(world, 6, throttle=1)
        assert east.x - west.x == approx(gap, abs=0.3) if gap else west.x > 20


@pytest.mark.parametrize(
    ("act", "error", "cause"),
    [
        (
            lambda w: w.control(throttle=[1, math.nan]),
            InvalidInputError,
            "throttle: should be a finite number",
        ),
        (lambda w: w.control(steering=1, throttle=[1, 1, 1]), InvalidInputError, "one for each vehicle"),
        (lambda w: w.control(throtle=1), InvalidInputError, "throtle: unknown control"),
        (lambda w: w.control(power=1), InvalidInputError, "power: none of these"),
        (lambda w: w.step(-1), InvalidInputError, "seconds"),
        (lambda w: w.states(7), NotFoundError, "7"),
        (lambda w: w.add([SEDAN, BOAT], x=[20, 40]), RefusedError, "index 1: a boat needs water"),
        (lambda w: w.add("sedan"), InvalidInputError, "vehicle_types"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(act, error, cause):
    world = sim.World()
    world.add(SEDAN, x=[0, 5])
    before = world.states()
    with pytest.raises(error, match=cause):
        act(world)
    assert run(world, 1).tobytes() == before.tobytes()


def test_ids_outlast_removals():
    world = sim.World()
    world.add(SEDAN, x=np.arange(4) * 10)
    world.remove([0, 2])
    world.control(3, throttle=1)
    world.step(1)
    assert world.ids.tolist() == [1, 3] and world.states().x.tolist() == approx([10, 30])
    assert (world.states().speed > 1).tolist() == [False, True]
