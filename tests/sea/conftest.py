import pytest

from earth_view import Earth
from tests.support.places import Sketch, box, line
from tests.support.visits import Visit


@pytest.fixture(scope="session")
def firth(tmp_path_factory, cache):
    """A lake at 40 m south of north = 0, with a river that falls into it from the north."""
    sketch = Sketch(tmp_path_factory.mktemp("firth"))
    sketch.write_dem(
        lambda east, north: 40 + 0.01 * north.clip(0), bounds=(-9000, -3000, 9000, 2500), pixel=30
    )
    islet = [(1000, -1000), (1002, -1001), (1000, -1002), (998, -1001), (1000, -1000)]
    shore = [*line((-8000, -2000), (8000, -2000), 100), *line((8000, 0), (-8000, 0), 100), (-8000, -2000)]
    sketch.area(shore, holes=[islet], natural="water")
    sketch.way([(0, 5), (0, -60)], man_made="pier", width=4)
    sketch.way([(2000, 5), (2000, -400)], man_made="pier", width=0.8)
    sketch.way(line((-2000, 2400), (-2000, -20)), waterway="river", width=60)
    for ends, tags in (((-2300, -2040), {}), ((-2040, -1960), {"bridge": "yes"}), ((-1960, -1700), {})):
        sketch.way(line(*((east, 1500) for east in ends), 90), tags, highway="primary")
    sketch.area(box(490, 290, 510, 310), natural="water", water="pond")
    sketch.way([(4000, 0), (4000, -700), (4300, -1300), (4300, -2000)], route="ferry", motor_vehicle="yes")
    sketch.way([(5000, 0), (5000, -2000)], route="ferry")
    sketch.write_osm()
    with Earth.open(sketch.folder, cache=cache, workers=1, river_currents=True) as earth:
        yield Visit(sketch, earth)
