"""Street lamps, seen from straight above a lit road and an unlit one."""

import pytest

from tests.browser.acts import open_at
from tests.support.pictures import Picture
from tests.support.places import Sketch

# The picture spans 2 × 200 m × tan(27.5°).
SPAN = 208


def along(north):
    y, half = 0.5 - north / SPAN, 2 / SPAN
    return 0.2, y - half, 0.8, y + half


@pytest.mark.long
def test_lamps_light_their_road_at_night_and_change_nothing_by_day(page, serve, tmp_path):
    sketch = Sketch(tmp_path / "place")
    sketch.write_dem(200.0, bounds=(-400, -400, 400, 400))
    for north, lit in ((40, "yes"), (-40, "no")):
        sketch.way([(-200, north), (200, north)], highway="residential", width=8, lit=lit)
    sketch.write_osm()
    sketch.url = serve(sketch.folder)
    page.set_viewport_size({"width": 240, "height": 240})
    # Without traffic, whose headlights would light both roads.
    open_at(page, sketch, 0, 0, heading=0, distance=200, elevation=1.55, panels="off", traffic=0)
    for hour, least, most in ((12, 0.9, 1.1), (0, 1.6, 10), (12, 0.9, 1.1)):
        page.evaluate(f"earthView.setTime({hour})")
        picture = Picture(page)
        assert least < picture.brightness(along(40)) / picture.brightness(along(-40)) < most
