import math

import mercantile
import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view.tiles.content import TileContent
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import box, line

EAST, WEST = math.pi / 2, 3 * math.pi / 2
HOUSE, POND, CLIFF = box(120, 100, 132, 112), box(150, 120, 165, 135), 290


def scatter(sketch, rng):
    """Car parks, houses and crooked streets, all over one another and over a tile's edge."""
    houses, lanes, widths = [], [], []
    for north in range(-400, -120, 40):
        for tags, size, kept in [({"amenity": "parking"}, 40, [])] * 2 + [({"building": "yes"}, 9, houses)]:
            shape = shapely.MultiPoint(
                rng.uniform(-size, size, (6, 2)) + rng.normal((0, north), 15)
            ).convex_hull
            sketch.area(shape.exterior.coords, tags)
            kept.append(shape)
        lanes.append(
            shapely.LineString([(east, north + rng.uniform(-12, 12)) for east in (-90, -25, 20, 90)])
        )
        orientation = rng.choice(["parallel", "diagonal", "perpendicular"])
        tags = {"parking:both": "lane", "parking:both:orientation": orientation} if north % 80 else {}
        sketch.way(lanes[-1].coords, tags, highway="service")
        widths.append(7.7 if tags else 2.6)
    # A road takes its own width out of a house.
    paved = shapely.union_all(shapely.buffer(lanes, widths))
    return shapely.union_all(houses) - paved, shapely.union_all(lanes)


class Town:
    def __init__(self, folder, cache):
        sketch = sketch_on_a_corner(folder)
        sketch.write_dem(
            lambda east, north: 50 + 0.5 * (north - CLIFF).clip(0), bounds=(-900, -900, 900, 900)
        )
        sketch.area(box(-25.5, -8.5, 25.5, 8.5), amenity="parking")
        sketch.way([(-60, 0), (60, 0)], highway="service", service="parking_aisle")
        sketch.area(box(100, 90, 180, 140), amenity="parking")
        sketch.area(HOUSE, building="roof")
        sketch.area(POND, natural="water")
        sketch.area(box(-200, 20, -150, 50), amenity="parking", parking="underground")
        sketch.area(box(-300, 20, -250, 50), aeroway="apron")
        lanes = {"highway": "residential", "parking:both": "lane"}
        sketch.way(line((-200, 200), (200, 200)), lanes)
        sketch.way([(0, 200), (0, 170)], highway="residential")
        sketch.way(line((-200, 240), (-100, 240)), lanes, oneway="yes")
        sketch.way(line((200, CLIFF + 40), (200, CLIFF + 100)), lanes, highway="track")
        sketch.way(line((-300, 100), (-200, 100)), highway="residential")
        sketch.area(box(-281, 103.2, -249, 105.4), amenity="parking", parking="street_side")
        self.houses, self.lanes = scatter(sketch, np.random.default_rng(3))
        self.contents = contents_of(sketch, cache)
        bays = np.vstack([content.bays for content in self.contents])
        self.middles, self.heights, self.headings = in_metres(sketch, bays[:, :2]), bays[:, 2], bays[:, 3]
        self.cars = self.rectangles(-2.525, 2.525)

    def rectangles(self, back, front):
        sin, cos = np.sin(self.headings), np.cos(self.headings)
        ahead, right = np.column_stack([sin, cos]), np.column_stack([cos, -sin])
        corners = [(back, -0.99), (front, -0.99), (front, 0.99), (back, 0.99)]
        return shapely.polygons(np.stack([self.middles + a * ahead + b * right for a, b in corners], axis=1))

    def within(self, *bounds):
        return shapely.contains_xy(shapely.box(*bounds), *self.middles.T)


@pytest.fixture(scope="module")
def town(tmp_path_factory, cache):
    return Town(tmp_path_factory.mktemp("parking"), cache)


def test_an_aisle_has_a_row_on_each_side_across_four_tiles(town):
    for side in (1, -1):
        row = town.within(-30, 0, 30, side * 12)
        assert np.diff(np.sort(town.middles[row, 0])) == approx([2.5] * 19, abs=0.02)
        assert np.cos(town.headings[row]) == approx(side, abs=1e-3)
        assert town.heights[row] == approx(50, abs=0.01)


def test_a_car_park_without_aisles_is_as_full_as_a_real_one(town):
    """Planners allow 20 to 35 m² for each car."""
    inside = town.within(100, 90, 180, 140)
    assert 20 < (80 * 50 - 15 * 15) / inside.sum() < 35
    assert not shapely.intersects(town.cars, shapely.Polygon(POND)).any()
    assert not shapely.intersects(town.cars, shapely.MultiPoint(HOUSE)).any()
    assert not shapely.intersects(town.rectangles(-6.5, -2.6)[inside], shapely.union_all(town.cars)).any()


def test_cars_in_a_street_face_with_the_traffic_and_keep_clear_of_junctions(town):
    assert town.headings[town.within(-200, 190, 200, 200)] == approx(EAST, abs=0.01)
    assert town.headings[town.within(-200, 200, 200, 210)] == approx(WEST, abs=0.01)
    assert town.headings[town.within(-200, 230, -100, 250)] == approx([EAST] * 30, abs=0.01)
    assert town.headings[town.within(-300, 100, -200, 110)] == approx([WEST] * 5, abs=0.01)
    assert 110 < town.within(-200, 190, 200, 210).sum() < 2 * 400 / 6
    assert not town.within(-13, 190, 13, 210).any()


def test_there_are_no_bays_underground_on_aprons_on_steep_slopes_or_in_coarse_tiles(town):
    assert not town.within(-300, 20, -150, 50).any() and not town.within(150, CLIFF, 250, CLIFF + 100).any()
    content = town.contents[0]
    assert TileContent(content.sources, mercantile.parent(content.grid.tile)).bays.shape == (0, 4)


def test_in_a_jumble_no_car_touches_another_a_house_or_passing_traffic(town):
    assert town.within(-150, -480, 150, -90).sum() > 150
    first, second = shapely.STRtree(town.cars).query(town.cars, "intersects")
    assert (first == second).all()
    assert not shapely.intersects(town.cars, town.houses).any()
    assert shapely.distance(town.cars, town.lanes).min() > 0.99 + 0.3
