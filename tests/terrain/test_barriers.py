import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view.tiles.products.mesh import mesh_glb
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import box, line


def valley(east, north):
    """Flat at 50 m, with a valley 20 m deep along north = 300."""
    return 50 - 20 * (1 - np.abs(north - 300) / 80).clip(0)


class Farm:
    def __init__(self, folder, cache):
        self.sketch = sketch = sketch_on_a_corner(folder)
        sketch.write_dem(valley, bounds=(-900, -900, 900, 900), pixel=10)
        sketch.way([(-150, 20), (150, 20)], barrier="wall", height="2.5")
        sketch.way(line((-50, -100), (-50, 100)), highway="residential", width="6", sidewalk="right")
        sketch.way([(50, 0), (50, 40)], highway="footway")
        sketch.area(box(90, 10, 110, 30), natural="water")
        sketch.area(box(-200, -200, -150, -150), landuse="meadow", barrier="hedge")
        sketch.area(box(100, -200, 200, -100), holes=[box(140, -160, 160, -140)], barrier="fence")
        sketch.way([(-100, -250), (-20, -250)], barrier="kerb")
        for ends, tags in (((100, 210), {}), ((210, 390), {"bridge": "yes"}), ((390, 500), {})):
            sketch.way(line(*((200, north) for north in ends)), tags, highway="primary")
        sketch.way([(150, 290), (250, 290)], barrier="wall")
        sketch.way([(150, 228), (250, 228)], barrier="city_wall")
        self.contents = contents_of(sketch, cache)
        triangles, self.spans = [], np.vstack([content.ground.solids[:, 3] for content in self.contents])
        for content in self.contents:
            corners = content.grid.from_cells(content.ground.solids[:, :3].reshape(-1, 2).astype(float))
            triangles.append(in_metres(sketch, corners).reshape(-1, 3, 2))
        self.shapes = shapely.polygons(np.vstack(triangles))

    def top(self, east, north):
        """Of what is solid there, or None."""
        tops = self.spans[shapely.dwithin(self.shapes, shapely.Point(east, north), 0.03), 1]
        return tops.max() if len(tops) else None


@pytest.fixture(scope="module")
def farm(tmp_path_factory, cache):
    return Farm(tmp_path_factory.mktemp("barriers"), cache)


def test_a_wall_is_solid_to_its_height_across_a_tile_edge(farm):
    assert [farm.top(east, 20) for east in np.arange(-40, 40, 0.4)] == approx([52.5] * 200, abs=0.05)
    assert farm.top(0, 20.5) is None


@pytest.mark.parametrize(("west", "east"), [(-53.6, -45.2), (49.3, 50.7), (90.1, 109.9)])
def test_it_opens_for_a_road_with_its_sidewalk_for_a_path_and_for_water(farm, west, east):
    assert not any(farm.top(x, 20) for x in np.linspace(west, east, 30))
    assert farm.top(west - 1.5, 20) and farm.top(east + 1.5, 20)


def test_an_area_is_enclosed_and_not_filled_and_a_kerb_is_no_barrier(farm):
    assert farm.top(-200, -175) and farm.top(100, -150) and farm.top(140, -150)
    assert not (farm.top(-175, -175) or farm.top(120, -150) or farm.top(-80, -250))


def test_a_wall_passes_under_a_high_bridge_but_not_through_its_deck(farm):
    assert farm.top(202, 290) == approx(valley(202, 290) + 1.7, abs=1.5)
    assert farm.top(180, 228) and not farm.top(202, 228)


def test_barriers_are_drawn(farm):
    south_west = min(farm.contents, key=lambda content: content.grid.centre.sum())
    assert b'"structures"' in mesh_glb(south_west.sources, south_west.grid.tile)
