"""Files of different grids, and a backdrop, as one surface."""

import numpy as np
import pytest
import shapely
from pytest import approx

from terrain.errors import SourceError, UnavailableError
from tests.support.elevation import SCATTER, TO_MAP, dem_of, hills, on_map
from tests.support.places import Sketch

INNER = (-500, -500, 500, 500)
ALONG = np.arange(-1500, 1500, 0.5)


class Backdrop:
    """The whole world, which remembers where it was asked."""

    footprint = shapely.box(-2e7, -2e7, 2e7, 2e7)
    pixel_size = 40.0

    def __init__(self, sketch, height):
        self.sketch, self.height, self.asked = sketch, height, []

    def heights(self, points, spacing, *, smooth):
        longitude, latitude = TO_MAP.transform(*points.T, direction="INVERSE")
        east, north = self.sketch.local(latitude, longitude)
        self.asked += zip(east, north, strict=True)
        return self.height(east, north)


@pytest.fixture
def sketch(tmp_path):
    return Sketch(tmp_path)


def raised(east, north):
    return hills(east, north) + 10


def holed(east, north):
    return np.where(np.hypot(east, north) < 300, np.nan, raised(east, north))


@pytest.fixture(params=["file", "backdrop"])
def over_hills(request, sketch):
    """`over_hills(path)` is that file above coarser hills."""
    if request.param == "backdrop":
        return lambda path, **options: dem_of(path, backdrop=Backdrop(sketch, hills), **options)
    coarse = sketch.write_dem(hills, crs="EPSG:4326", pixel=0.0005, name="coarse.tif")
    return lambda path, **options: dem_of(coarse, path, **options)


@pytest.mark.parametrize("pixel", [2, 25])
@pytest.mark.parametrize("slant", [0, 0.4, 1])
def test_a_fine_file_wins_inside_and_ramps_down_outside(sketch, over_hills, pixel, slant):
    dem = over_hills(sketch.write_dem(raised, bounds=INNER, pixel=pixel))
    above = dem.heights(on_map(sketch, ALONG, slant * ALONG)) - hills(ALONG, slant * ALONG)
    assert above[abs(ALONG) < 499] == approx(10, abs=0.05)
    assert above[abs(ALONG) > 700] == approx(0, abs=0.05)
    # Ten metres over some fifty or more, in steps of half a metre.
    assert np.abs(np.diff(above)).max() < 0.25


@pytest.mark.parametrize("spacing", [0, 40])
def test_layers_that_agree_leave_no_mark(sketch, over_hills, spacing):
    dem = over_hills(sketch.write_dem(hills, bounds=INNER, pixel=5))
    assert dem.heights(on_map(sketch, ALONG, 77), spacing) == approx(hills(ALONG, 77), abs=0.05)


def test_a_void_shows_the_layer_below_with_no_step(sketch, over_hills):
    dem = over_hills(sketch.write_dem(holed, pixel=10))
    above = dem.heights(on_map(sketch, ALONG, 0)) - hills(ALONG, 0)
    assert above[abs(ALONG) < 150] == approx(0, abs=0.05)
    assert above[abs(ALONG) > 300] == approx(10, abs=0.05)
    assert np.abs(np.diff(above)).max() < 0.25


def test_a_void_at_sea_does_not_show_the_layer_below(sketch, over_hills):
    dem = over_hills(sketch.write_dem(holed, pixel=10), is_sea=lambda points: np.ones(len(points), bool))
    assert dem.heights(on_map(sketch, 0, 0)) == approx([0])


def test_a_blended_height_does_not_depend_on_what_else_was_asked(sketch, over_hills):
    path = sketch.write_dem(holed, bounds=INNER, pixel=5)
    points, other = on_map(sketch, *SCATTER[:, :40] / 3), over_hills(path)
    one_by_one = [other.heights(point[None])[0] for point in points[::-1]]
    assert over_hills(path).heights(points)[::-1] == approx(one_by_one, abs=1e-9)


def test_grids_side_by_side_meet_and_keep_their_own_voids_and_edges(sketch):
    def pitted(east, north):
        return np.where(np.hypot(east + 1000, north) < 100, np.nan, 110.0)

    west = sketch.write_dem(pitted, bounds=(-1500, -900, 0, 900), pixel=10, name="west.tif")
    dem = dem_of(west, sketch.write_dem(100.0, bounds=(0, -900, 1500, 900), pixel=30))
    heights = dem.heights(on_map(sketch, ALONG, 0))
    assert heights[ALONG < 0] == approx(110, abs=0.05)
    assert np.abs(np.diff(heights)).max() < 0.25
    assert dem.heights(on_map(sketch, [-5000, 5000], 0)) == approx([110, 100], abs=0.05)


def test_the_backdrop_is_asked_only_where_it_shows(sketch):
    backdrop = Backdrop(sketch, hills)
    dem = dem_of(sketch.write_dem(raised, pixel=10), backdrop=backdrop)
    dem.heights(on_map(sketch, *SCATTER))
    assert backdrop.asked == []
    dem.heights(on_map(sketch, 2500, 0))
    assert backdrop.asked == [approx((2500, 0), abs=1e-3)]
    assert dem.footprint.equals(backdrop.footprint)


def test_a_backdrop_that_fails_heals(sketch):
    def fail(east, north):
        raise UnavailableError("no answer")

    backdrop = Backdrop(sketch, fail)
    dem = dem_of(sketch.write_dem(hills, bounds=INNER), backdrop=backdrop)
    with pytest.raises(UnavailableError):
        dem.heights(on_map(sketch, 510, 0))
    backdrop.height = hills
    assert dem.heights(on_map(sketch, 510, 0)) == approx([hills(510, 0)], abs=0.05)


def test_a_backdrop_needs_no_files(sketch):
    dem = dem_of(backdrop=Backdrop(sketch, hills))
    assert dem.heights(on_map(sketch, *SCATTER)) == approx(hills(*SCATTER))
    assert dem.pixel_size == 40
    with pytest.raises(SourceError, match="no elevation"):
        dem_of()
