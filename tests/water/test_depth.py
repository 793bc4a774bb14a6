"""Whether a survey gives the bed's height or the water's depth."""

import numpy as np
import pytest
import rasterio
from pytest import approx

from earth_view import Earth, SourceError
from tests.support.places import Sketch, box


def bowl(east, north):
    """30 m deep in the middle."""
    return 30 * (1 - np.maximum(abs(east), abs(north)) / 500).clip(0)


@pytest.fixture
def open_lake(tmp_path, visit):
    def open_lake(level, values, positive=None):
        sketch = Sketch(tmp_path)
        sketch.write_dem(level or 3.0, pixel=40)
        if level:
            sketch.area(box(-500, -500, 500, 500), natural="water")
        else:
            sketch.way([(-500, -1900), (-500, 1900)], natural="coastline")
            sketch.way([(900, -1900), (-900, -1900), (-900, 1900), (900, 1900)], highway="residential")
        # In the place's folder, where it must not be taken for the land.
        survey = sketch.write_dem(values, bounds=(-500, -500, 500, 500), pixel=10, name="survey.tif")
        if positive:
            with rasterio.open(survey, "r+") as raster:
                raster.update_tags(positive=positive)
        return visit(sketch, bathymetry=[survey])

    return open_lake


@pytest.mark.parametrize(
    ("level", "values", "positive", "depth"),
    [
        (82.9, 20.0, None, 20),
        (82.9, bowl, None, 24),
        (31.0, bowl, None, 24),
        (82.9, lambda *at: -bowl(*at), None, 24),
        (82.9, lambda *at: 82.9 - bowl(*at), None, 24),
        (31.0, lambda *at: 31 - bowl(*at), None, 24),
        (12.0, lambda *at: 12 - bowl(*at), None, 24),
        (0, bowl, None, 24),
        (0, lambda *at: -bowl(*at), None, 24),
        (50.0, 22.0, "down", 22),
        (50.0, 22.0, "up", 28),
        (50.0, 5.0, "up", 45),
        (10.0, lambda *at: 3.5 - bowl(*at) / 10, None, 8.9),
        (400.0, lambda *at: -4 - bowl(*at), None, 28),
    ],
    ids=[
        *("one depth", "depths", "depths about the level", "negative depths"),
        *(
            "heights",
            "heights about the depths",
            "heights under sea level",
            "depths at sea",
            "heights at sea",
        ),
        *("declared depths", "declared heights"),
        *("declared low heights", "heights in a lowland", "negative depths short of the shore"),
    ],
)
def test_either_gives_the_depth(open_lake, level, values, positive, depth):
    found = open_lake(level, values, positive).water(100, 0)
    # One with both signs is land as well, and a lake over its own bed lies 0.3 m under its shore.
    assert (found.height, found.depth) == approx((level, depth), abs=0.35)


def test_one_that_could_be_either_is_refused(open_lake):
    with pytest.raises(SourceError, match=r"survey\.tif has 22\.0 m in a lake at 50\.0 m.*positive=down"):
        open_lake(50.0, 22.0)


def test_gebco_is_heights(shared, tmp_path):
    gebco = shared("formats/dem/gebco2014_hebrides.tif")
    with rasterio.open(gebco) as raster:
        (longitude, latitude), bed = raster.xy(30, 100), raster.read(1)[30, 100]
    with Earth.open(dem=gebco, bathymetry=gebco, cache=tmp_path, workers=1) as earth:
        assert earth.water_at(latitude=latitude, longitude=longitude).depth == approx(-bed, abs=0.5)
