"""Known hard spots of the real places, checked against the raw files."""

from contextlib import ExitStack

import numpy as np
import osmium
import pytest
import shapely
from pytest import approx

from earth_view import Earth
from tests.support.raw import raw_heights, raw_way


@pytest.fixture
def open_place(shared, cache):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(Earth.open(shared(f"places/{name}"), cache=cache))


def along(nodes, count):
    points = shapely.line_interpolate_point(
        shapely.LineString(nodes), np.linspace(0, 1, count), normalized=True
    )
    return dict(zip(("longitude", "latitude"), shapely.get_coordinates(points).T, strict=True))


def test_the_vagar_tunnel_dips_under_the_sea_at_a_drivable_grade(open_place, shared):
    points, earth = along(raw_way(shared("places/faroe"), 31987198)[1], 500), open_place("faroe")
    floor, sea = earth.ground_at(**points, below=-1000), earth.water_at(**points).height == 0
    assert set(floor.surface[1:-1]) == {"tunnel"}
    assert sea.sum() > 200 and floor.height[sea].max() < -10
    assert np.abs(np.diff(floor.height)).max() < 0.08 * 4965 / 499


@pytest.mark.long
def test_the_island_in_rutland_water_is_dry(open_place, shared):
    areas = osmium.FileProcessor(next(shared("places/rutland").glob("*.pbf"))).with_areas()
    factory = osmium.geom.WKBFactory()
    (lake,) = [
        shapely.from_wkb(factory.create_multipolygon(area)).geoms[0]
        for area in areas
        if area.is_area() and not area.from_way() and area.orig_id() == 4027582
    ]
    island = shapely.Polygon(lake.interiors[0]).point_on_surface()
    found = open_place("rutland").water_at(latitude=[island.y, 52.6558], longitude=[island.x, -0.62331])
    assert found.height == approx([np.nan, 82.9], abs=0.01, nan_ok=True)


@pytest.mark.long
def test_the_rhine_falls_all_the_way_past_vaduz(open_place, shared):
    folder = shared("places/liechtenstein")
    ways = osmium.FileProcessor(next(folder.glob("*.pbf"))).with_locations()
    pieces = [
        [(node.lon, node.lat) for node in way.nodes]
        for way in ways.with_filter(osmium.filter.TagFilter(("waterway", "river")))
        if way.is_way() and way.tags.get("name") == "Rhein"
    ]
    reach = shapely.line_merge(
        shapely.MultiLineString(pieces).intersection(shapely.box(9, 47.1, 10, 47.17)), directed=True
    )
    points = along(reach.coords, 800)
    levels = open_place("liechtenstein").water_at(**points).height
    assert np.diff(levels).min() > -0.1 and np.diff(levels).max() < 0.002
    assert levels[0] - levels[-1] > 10
    assert np.nanmedian(np.abs(levels - raw_heights(folder, points["longitude"], points["latitude"]))) < 3


@pytest.mark.long
def test_the_sea_off_monaco_reaches_into_its_harbours(open_place):
    """Port Hercule, Fontvieille, off the Rock and far out, then the Rock and the casino."""
    points = [
        (43.7352, 7.4265),
        (43.7292, 7.4215),
        (43.7285, 7.4270),
        (43.70, 7.45),
        (43.7311, 7.4235),
        (43.7395, 7.4275),
    ]
    latitude, longitude = np.transpose(points)
    found = open_place("monaco").water_at(latitude=latitude, longitude=longitude)
    assert found.height == approx([0, 0, 0, 0, np.nan, np.nan], nan_ok=True)
