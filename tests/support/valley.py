"""A place that the tests of the library and of the service share."""

import pytest

import earth_view
from tests.support.places import Sketch, box


@pytest.fixture(scope="session")
def valley(tmp_path_factory):
    """16 km of a plane that rises to the north, with a road along north = 0 and a lake at 100 m."""
    sketch = Sketch(tmp_path_factory.mktemp("valley"))
    sketch.write_dem(
        lambda east, north: 100 + 0.02 * (north + 400).clip(0), bounds=(-8000, -2000, 8000, 2000), pixel=40
    )
    sketch.way([(east, 0) for east in range(-8500, 8501, 250)], highway="primary", lanes=2, width=7)
    sketch.area(
        box(-900, -1500, 900, -500), holes=[box(500, -1200, 700, -1000)], natural="water", name="Mere"
    )
    sketch.area(box(100, 30, 120, 45), building="yes")
    sketch.area(box(200, 100, 400, 300), landuse="forest")
    sketch.write_osm()
    return sketch


@pytest.fixture(scope="session")
def earth(valley, cache):
    with earth_view.Earth.open(valley.folder, cache=cache, workers=2) as earth:
        yield earth
