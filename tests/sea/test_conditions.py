import math

import numpy as np
import pytest
from pytest import approx

import earth_view
from tests.support.hulls import at_the_helm

SWELL = {"amplitude": 0.6, "wavelength": 90, "direction": 0.0, "speed": 9}


def test_a_wave_of_direction_zero_travels_south():
    z, crest = np.linspace(0, 90, 901), 90 / 4
    assert z[earth_view.sample_waves([SWELL], 0, z).argmax()] == approx(crest)
    assert z[earth_view.sample_waves([SWELL], 0, z, 2.0).argmax()] == approx(crest + 2 * 9)
    assert earth_view.sample_waves([{**SWELL, "direction": math.pi / 2}, SWELL], crest, crest) == approx(1.2)
    assert earth_view.sample_waves([], 1, 2) == 0
    with pytest.raises(earth_view.InvalidInputError, match=r"waves\.0\.wavelength"):
        earth_view.sample_waves([{**SWELL, "wavelength": 0}], 0, 0)


def test_the_default_is_mild_chop_and_no_current(firth):
    conditions = firth.earth.view().conditions
    assert 0.05 < sum(wave.amplitude for wave in conditions.water.waves) < 0.3
    assert conditions.water.current == conditions.wind == (0, 0)


def test_conditions_change_while_it_runs_and_keep_what_is_left_out(firth):
    view = at_the_helm(firth, "speedboat", 0, -800, 0.0)
    assert firth.track(view, 2)[2] == approx(40)
    view.set_conditions(water={"waves": [SWELL]})
    view.set_conditions(water={"current": (0.5, 0)})
    conditions = view.set_conditions(wind=(3, 4))
    assert (len(conditions.water.waves), conditions.water.current, conditions.wind) == (1, (0.5, 0), (3, 4))
    view.step(30)
    for boat in (view.step(1) for _ in range(10)):
        wave = view.sample_waves(latitude=boat.latitude, longitude=boat.longitude)
        assert wave == approx(
            earth_view.sample_waves([SWELL], boat.position[0], boat.position[2], boat.time), abs=1e-6
        )
        assert boat.altitude == approx(40 + wave, abs=0.09)
    assert (boat.speed, firth.water(*firth.where(boat)).height) == approx((0.5, 40), abs=0.01)
    with pytest.raises(earth_view.InvalidInputError, match=r"water\.current\.0"):
        view.set_conditions(water={"waves": [], "current": (99, 0)})
    assert view.conditions == conditions
