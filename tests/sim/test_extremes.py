"""Every type, under seeded controls and conditions at their limits. The tests run with bounds checks on."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earth_view import vehicle_types
from sim.conditions import Wave
from terrain.layout import TERRAIN, WATER
from terrain.sampling.sampler import ground_height
from tests.support.worlds import Field

SWITCHES = "anchor", "engine", "gear", "flaps"
CONTROL_RANGES = {
    **dict.fromkeys(("throttle", "steering", "pitch", "roll", "yaw"), (-1.0, 1.0)),
    **dict.fromkeys(("power", "brake", *SWITCHES), (0.0, 1.0)),
}


def edgy(low, high):
    return st.sampled_from([low, high]) | st.floats(low, high)


WAVES = st.lists(
    st.builds(
        Wave, amplitude=edgy(0, 15), wavelength=edgy(0.5, 2000), direction=edgy(0, 7), speed=edgy(0, 100)
    ),
    max_size=8,
)


def hills(east, north):
    return 25 * np.sin(east / 60) * np.sin(north / 45) + 30 * (east > 90)


def shores(east, north):
    return np.where((abs(east) < 260) & (abs(north) < 260), WATER, TERRAIN)


def test_bounds_are_checked():
    assert numba.config.BOUNDSCHECK


@pytest.mark.parametrize("vehicle", vehicle_types().values(), ids=vehicle_types())
@settings(max_examples=5)
@given(WAVES, st.tuples(*[edgy(-20, 20)] * 2), st.tuples(*[edgy(-100, 100)] * 2), st.integers(0, 2**32))
def test_nothing_turns_to_nan_or_escapes_through_the_ground(vehicle, waves, current, wind, seed):
    rng, is_boat = np.random.default_rng(seed), vehicle.kind == "boat"
    land = (0.0, shores) if is_boat else (hills,)
    field = Field(*land, bounds=(-700, -700, 700, 700), waves=waves, current=current, wind=wind)
    is_flying = vehicle.kind == "aircraft" and rng.random() < 0.7
    flight = {"altitude": rng.uniform(60, 400), "airspeed": rng.choice([0, 60, 300])} if is_flying else {}
    state = field.spawn(vehicle.spec, heading=rng.uniform(0, 7), **flight)
    for _ in range(12):
        names = [name for name in state.controls.dtype.names if name in CONTROL_RANGES]
        levers = {name: rng.choice([*CONTROL_RANGES[name], 0.0, 1.0]) for name in names}
        field.run(1.5, **{name: bool(x) if name in SWITCHES else x for name, x in levers.items()})
        assert np.isfinite(state.item()[:9]).all()
        surface, floor = ground_height(field.ground, state.x, state.z, np.inf)
        if is_boat:
            # Resonance may double the waves' height.
            assert surface == WATER and abs(state.y) <= 2 * sum(wave.amplitude for wave in waves) + 0.1
        elif surface >= 0:
            # A wreck stops within one step of where it struck, which on a cliff is some way under its top.
            assert state.y > floor - (8 if vehicle.kind == "aircraft" and state.impact else 1)
