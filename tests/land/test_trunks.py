"""A car among trunks."""

import math

from pytest import approx

from tests.support.places import Sketch


def test_a_trunk_stops_a_car_and_one_that_was_left_in_a_trunk_drives_free(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(50.0, bounds=(-300, -300, 300, 300))
    sketch.node((0, 0), natural="tree", height=15)
    place = visit(sketch)
    view = place.view("walk", 0, 40, 0.0)

    def driven(east, north, throttle):
        car = view.vehicles.spawn("sedan", **sketch.at(east, north), heading=math.pi / 2)
        view.vehicles.control(car, throttle=throttle)
        view.step(4)
        status = view.vehicles.status(car)
        view.vehicles.remove(car)
        return place.where(status)[0], status.contacts

    assert driven(-12, 0, 0.5) == (approx(-4.65 / 2 - 0.35, abs=0.2), 1)
    for start in ((0, 0), (-2, 0), (0, 0.8), (2, -0.5)):
        assert max(abs(driven(*start, throttle)[0]) for throttle in (0.6, -0.6)) > 5
