import math

import numpy as np
import pytest
import shapely
from pytest import approx

from tests.support.places import Sketch, line

# Of a primary road, in metres.
LANE, SHOULDER = 3.4, 0.35


@pytest.fixture(scope="module")
def narrows(tmp_path_factory, visit):
    """Four lanes become two at east = 0: at a portal, against the way's direction, and at a crossroads."""
    sketch = Sketch(tmp_path_factory.mktemp("narrows"))
    sketch.write_dem(
        lambda east, north: 100 + np.maximum(30 - np.hypot(east - 100, north) / 3, 0),
        pixel=10,
        bounds=(-600, -600, 600, 900),
    )
    sketch.way(line((-400, 0), (0, 0)), highway="primary", lanes=4)
    sketch.way(line((0, 0), (200, 0)), highway="primary", lanes=2, tunnel="yes")
    sketch.way(line((200, 0), (400, 0)), highway="primary", lanes=4)
    sketch.way([(0, 330), (-400, 330)], highway="primary", lanes=4)
    sketch.way([(0, 330), (400, 330)], highway="primary", lanes=2)
    sketch.way([(-400, 600), (0, 600)], highway="primary", lanes=4)
    sketch.way([(0, 600), (400, 600)], highway="primary", lanes=2)
    sketch.way([(0, 500), (0, 600), (0, 700)], highway="residential")
    return visit(sketch)


def lanes_at(place, product, east, north):
    cut, found = shapely.LineString([(east, north - 20), (east, north + 20)]), []
    for feature in place.features(product, east, north):
        longitudes, latitudes = np.transpose(feature["geometry"]["coordinates"])[:2]
        lane = shapely.linestrings(*place.sketch.local(latitudes, longitudes))
        found += [y - north for _, y in shapely.get_coordinates(lane.intersection(cut))]
    return sorted(found)


@pytest.mark.parametrize("product", ["lanes", "graph"])
@pytest.mark.parametrize("north", [0, 330])
def test_the_outer_lanes_merge_at_one_in_twelve(narrows, product, north):
    for east, outer in ((-60, 1.5), (-6 * LANE, 1.0), (-0.2, 0.5)):
        wanted = np.array([-outer, -0.5, 0.5, outer]) * LANE
        assert lanes_at(narrows, product, east, north) == approx(wanted, abs=0.1)


@pytest.mark.parametrize("north", [0, 330])
def test_the_paving_narrows_with_them(narrows, north):
    for east, lanes in ((-60, 2), (-6 * LANE, 1.5), (-3 * LANE, 1.25)):
        edge = lanes * LANE + SHOULDER
        across = north + np.array([-edge - 0.2, 0.2 - edge, edge - 0.2, edge + 0.2])
        assert list(narrows.ground(east, across).surface) == ["terrain", "road", "road", "terrain"]


def test_lanes_that_end_at_a_junction_stay_whole(narrows):
    assert lanes_at(narrows, "graph", -5, 600) == approx(np.array([-1.5, -0.5, 0.5, 1.5]) * LANE, abs=0.1)


def test_traffic_merges_into_the_tunnel_and_keeps_off_its_walls(narrows):
    view, through = narrows.earth.view(**narrows.sketch.at(0, -100), traffic={"density": 12}), set()
    for _ in range(240):
        view.step(0.5)
        for car in view.traffic.cars():
            east, north = narrows.where(car)
            if -3 < east < 203 and abs(north) < 20:
                assert abs(north) < LANE - 0.9 and abs(math.cos(car.heading)) < 0.15
                through.add(car.id)
    assert len(through) > 12
