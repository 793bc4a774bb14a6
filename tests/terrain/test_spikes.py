import numpy as np
import pytest
from pytest import approx

from terrain.elevation.spikes import without_spikes
from tests.support.elevation import dem_of, on_map
from tests.support.places import Sketch

ROWS, COLUMNS = np.indices((21, 21)) - 10
SLOPE = 500.0 + 9 * COLUMNS


@pytest.mark.parametrize("error", [300, -300, 8000])
@pytest.mark.parametrize(
    "pixels", [np.s_[5, 5], np.s_[5, 5:7], np.s_[0, 9]], ids=["one", "two", "at the side"]
)
def test_a_spike_gives_way_to_the_slope_around_it(pixels, error):
    heights = SLOPE.copy()
    heights[pixels] += error
    heights[12, 12] = np.nan
    given, cleaned = heights.copy(), without_spikes(heights, 30)
    assert cleaned[pixels] == approx(SLOPE[pixels], abs=9)
    assert np.array_equal(heights, given, equal_nan=True)
    cleaned[pixels] = given[pixels]
    assert np.array_equal(cleaned, given, equal_nan=True)


@pytest.mark.parametrize(
    "heights",
    [
        4000 - 30 * np.tan(np.radians(70)) * np.hypot(ROWS, COLUMNS),
        900.0 * (COLUMNS > 0),
        900.0 * (abs(ROWS) < COLUMNS),
        400.0 * ((ROWS == 0) & (COLUMNS > 0)),
        -400.0 * (ROWS == COLUMNS),
        80.0 * ((ROWS == 0) & (COLUMNS == 0)),
        np.where((ROWS == 0) & (COLUMNS == 0), 700, np.nan),
    ],
    ids=["horn", "cliff", "headland", "ridge", "gorge", "sea stack", "among voids"],
)
def test_landforms_are_left_alone(heights):
    assert np.array_equal(without_spikes(heights, 30), heights, equal_nan=True)


@pytest.mark.parametrize("spacing", [0, 70, 300])
def test_a_spike_in_a_file_shows_at_no_level(tmp_path, spacing):
    sketch = Sketch(tmp_path)
    path = sketch.write_dem(lambda east, north: np.where(np.hypot(east - 10, north - 10) < 5, 3000, 200))
    assert dem_of(path).heights(on_map(sketch, 10, 10), spacing) == approx([200])
