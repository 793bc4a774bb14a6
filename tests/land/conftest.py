import math

import numpy as np
import pytest

from earth_view import Earth
from tests.support.places import Sketch, box, line
from tests.support.visits import Visit

LEVEL = 50.0


def relief(east, north):
    """Level, but for ramps of 30° and 40° that rise northward from north = 400."""
    return LEVEL + (north - 400).clip(0, 80) * np.tan(np.where(east < 0, math.radians(30), math.radians(40)))


@pytest.fixture(scope="session")
def town(tmp_path_factory, cache):
    sketch = Sketch(tmp_path_factory.mktemp("town"))
    sketch.write_dem(relief, bounds=(-9000, -4000, 4000, 4000), pixel=10)
    street = {"highway": "secondary", "lanes": 2, "width": 7, "sidewalk": "both"}
    sketch.way(line((-600, 0), (600, 0)), street, name="<b>High</b> Street", maxspeed="30 mph")
    sketch.area(box(-150, 100, 150, 120), building="yes", height=12)
    sketch.way([(-150, 200), (150, 200)], barrier="fence")
    # An alley of 2.3 m between north = 100 and 120, with a blind end.
    sketch.area(box(200, 100, 220, 120), building="yes")
    sketch.area(box(222.3, 100, 240, 120), building="yes")
    sketch.area(box(200, 120, 240, 130), building="yes")
    sketch.area(box(300, 100, 320, 120), building="roof")
    sketch.area(box(-100, -400, 200, -200), natural="water")
    sketch.area(box(-330, -70, -270, -53), amenity="parking")
    sketch.way([(-360, -61.5), (-240, -61.5)], highway="service", service="parking_aisle")
    for east, tags in ((450, {"bridge": "yes", "layer": 1}), (-480, {"tunnel": "yes", "layer": -1})):
        for ends, own in (((-300, -80), {}), ((-80, 80), tags), ((80, 300), {})):
            sketch.way(
                line(*((east, north) for north in ends), 220), own, highway="primary", lanes=2, width=7
            )
    # A road that ends at a wall.
    sketch.way([(0, 160), (0, 120)], highway="residential", oneway="yes", width=3)
    sketch.write_osm()
    with Earth.open(sketch.folder, cache=cache, workers=1) as earth:
        yield Visit(sketch, earth)
