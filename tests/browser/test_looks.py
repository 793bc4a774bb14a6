"""Imagery, the sun and shadows, seen from straight above a tower on a photographed square."""

import numpy as np
import pytest

from tests.browser.acts import open_at
from tests.support import pictures
from tests.support.photos import write_photo
from tests.support.pictures import Picture
from tests.support.places import Sketch, box

# The picture spans 2 × 400 m × tan(27.5°).
SPAN = 416
TOWER = (80, -80)


def around(east, north, metres=5):
    x, y, half = 0.5 + east / SPAN, 0.5 - north / SPAN, metres / SPAN
    return x - half, y - half, x + half, y + half


@pytest.fixture(scope="module")
def square(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("square")
    sketch = Sketch(folder / "place")
    sketch.write_dem(200.0, bounds=(-400, -400, 400, 400))
    sketch.area(box(*np.subtract(TOWER, 10), *np.add(TOWER, 10)), building="yes", height=30)
    sketch.write_osm()
    sketch.url = serve(sketch.folder, "--imagery", str(write_photo(sketch, folder / "ortho.tif", 160)))
    return sketch


@pytest.mark.long
def test_imagery_lies_true_and_shadows_follow_the_sun(page, square):
    page.set_viewport_size({"width": 240, "height": 240})
    # The first request fails, and the tile must get its photograph all the same.
    page.route("**/tiles/imagery/15/**", lambda route: route.abort(), times=1)
    open_at(page, square, 0, 0, heading=0, distance=400, elevation=1.55, panels="off")
    assert "Imagery: ortho.tif" in page.locator("footer").inner_text()
    page.evaluate("earthView.setTime(12)")
    noon = Picture(page)
    assert noon.share(pictures.red_paint, around(-80, 80, 50)) == 1
    assert noon.share(pictures.blue_paint, around(-80, -80, 50)) == 1
    assert noon.share(pictures.white_paint, around(30, -30, 15)) == 1
    assert noon.share(pictures.vegetation, around(-190, 0, 12)) == 1

    # At 47° north on an equinox, three hours from noon, the sun is 29° high and 54° from the south.
    # The tower's shadow then reaches 54 m, to the north-west in the morning.
    west, east = (around(TOWER[0] + side * 32, TOWER[1] + 24) for side in (-1, 1))
    for instant, shaded, lit in (("08:35", west, east), ("14:35", east, west)):
        page.evaluate(f"earthView.setTime(new Date('2025-03-20T{instant}Z'))")
        picture = Picture(page)
        assert picture.brightness(shaded) < 0.75 * picture.brightness(lit)
    page.evaluate("earthView.setTime(0)")
    assert Picture(page).brightness() < 0.5 * noon.brightness()
