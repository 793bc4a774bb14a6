import pytest

from earth_view import Earth
from tests.support.places import Sketch, box, line
from tests.support.players import EAST
from tests.support.visits import Visit


@pytest.fixture(scope="session")
def plain(tmp_path_factory, cache):
    """Level at 50 m, with a grid of streets, a lake with a ferry, and room to fly."""
    sketch = Sketch(tmp_path_factory.mktemp("plain"))
    sketch.write_dem(50.0, bounds=(-9000, -9000, 9000, 9000), pixel=150)
    for at in range(-300, 301, 150):
        sketch.way(line((-300, at), (300, at), 50), highway="residential")
        sketch.way(line((at, -300), (at, 300), 50), highway="residential")
    sketch.area(box(10, -290, 60, -260), amenity="parking")
    sketch.area(box(30, 30, 80, 80), building="yes")
    sketch.area(box(-700, -1300, 700, -400), natural="water")
    sketch.way([(0, -400), (0, -1300)], route="ferry")
    sketch.write_osm()
    with Earth.open(sketch.folder, cache=cache, workers=1) as earth:
        yield Visit(sketch, earth)


@pytest.fixture
def join(plain):
    def joined(world, name, mode=None, east=None, north=None, heading=EAST, **more):
        at = {} if east is None else plain.sketch.at(east, north) | {"heading": heading}
        view = plain.earth.view(world=world, name=name, **at)
        if mode:
            view.set_mode(mode, **more)
        return view

    return joined


@pytest.fixture
def pair(plain, join):
    """Ann has made the world. Her car is 30 m behind Bob's van."""
    ann = plain.view("drive", -100, -2, EAST)
    return ann, join(ann.invite("Ann"), "Bob", "drive", -70, -2, vehicle="van")
