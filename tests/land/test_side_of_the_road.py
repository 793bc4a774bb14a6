"""The driver sits on the right where traffic keeps left."""

import pytest
from pytest import approx

from earth_view import Earth
from tests.support.places import Sketch, line
from tests.support.visits import Visit


@pytest.fixture(scope="module")
def england(tmp_path_factory, cache):
    sketch = Sketch(tmp_path_factory.mktemp("england"), latitude=52.67, longitude=-0.73)
    sketch.write_dem(100.0, bounds=(-300, -300, 300, 300), pixel=20)
    sketch.way(line((-200, 0), (200, 0)), highway="unclassified")
    sketch.write_osm()
    with Earth.open(sketch.folder, cache=cache, workers=1) as earth:
        yield Visit(sketch, earth)


def seated(visit):
    """In a car that faces north."""
    view = visit.earth.view(**visit.sketch.at(0, 50))
    car = view.vehicles.spawn("sedan", **visit.sketch.at(0, 50), heading=0)
    view.vehicles.board(car, force=True)
    return view, car


@pytest.mark.parametrize(("name", "east"), [("england", 1), ("town", -1)])
def test_the_driver_sits_and_gets_out_on_the_side_that_is_toward_the_middle_of_the_road(request, name, east):
    visit = request.getfixturevalue(name)
    view, car = seated(visit)
    assert view.vehicle_status().right_hand_drive == (east > 0)
    for seat, metres in (("front", -0.37 * east), ("rear-left", -0.34)):
        actor = view.actors.spawn(**visit.sketch.at(0, 46))
        view.actors.set_behaviour(actor, {"kind": "board", "vehicle": car, "seat": seat})
        view.step(4)
        assert visit.where(view.actors.status(actor))[0] == approx(metres, abs=0.02)
    view.vehicles.alight()
    assert visit.where(view.vehicle_status()) == approx((1.36 * east, 50), abs=0.05)


def test_a_car_keeps_its_side_through_a_snapshot_and_a_fresh_start(england):
    view, _ = seated(england)
    other = england.earth.view()
    other.restore(view.snapshot())
    assert other.vehicle_status().right_hand_drive
    other.recover()
    assert other.vehicle_status().right_hand_drive
