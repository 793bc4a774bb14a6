"""The mapped places: waters, harbour, airfield, landmarks and names."""

from collections.abc import Iterator

import numpy as np
import shapely
from scipy import ndimage
from shapely import LineString, Point, Polygon
from shapely.geometry.base import BaseGeometry

from . import grid, layout
from .grid import Points, Raster
from .layout import airfield_box, airfield_points, town_point, town_sector
from .osm import Feature
from .relief import Island
from .streets import AIRFIELD_GATE, MAIN

LAKE_NAME, RIVER_NAME = "Glimmermere", "River Aven"
PEAK_NAMES = (
    "Averhorn",
    "Stormkeld",
    "The Grey Sister",
    "Orrin's Tooth",
    "Mount Ysolt",
    "Hallowfell",
    "Corvane",
)
PEAK_SPACING, LOWEST_PEAK = 2400.0, 1000.0
PARK = town_sector(109.5, 120, 238, 302) | town_sector(95, 107, 150, 388)
# Left unbuilt, so that the main road comes into town with a view of the bay.
SEAFRONT = town_sector(1, 29, 10, 125)
HARBOUR = town_sector(57, 93, -45, 30)
CHURCHYARD = town_sector(70, 77.3, 236, 304)
COURTYARD = town_sector(83.4, 92.6, 152, 216)


def waters(island: Island) -> Iterator[Feature]:
    for part in grid.polygons(island.land):
        yield Feature(shapely.orient_polygons(part).exterior, {"natural": "coastline"})
    lake = {"natural": "water", "water": "lake", "name": LAKE_NAME, "ele": f"{layout.LAKE_LEVEL:.0f}"}
    yield Feature(island.lake, lake)
    yield Feature(island.river, {"natural": "water", "water": "river"})
    course = layout.RIVER[shapely.dwithin(island.river, shapely.points(layout.RIVER), 6)]
    yield Feature(LineString(course).simplify(0.3), {"waterway": "river", "name": RIVER_NAME})


def harbour(island: Island) -> Iterator[Feature]:
    yield Feature(layout.BREAKWATER, {"man_made": "breakwater"})
    yield Feature(LineString(town_point([58, 92], -42)), {"man_made": "quay", "name": "Herring Quay"})
    west, east = town_point([92, 58], -42)
    seaward = np.array([[0, 1], [-1, 0]]) @ (east - west) / np.hypot(*(east - west))
    for share, length in ((0.2, 85), (0.45, 100), (0.7, 75)):
        root = west + share * (east - west)
        yield _pier(root - 3 * seaward, root + length * seaward)
    yield Feature(Point(town_point(74, -190)), {"harbour": "yes", "name": "Averney Harbour"})
    root, bank = shapely.get_coordinates(shapely.shortest_line(layout.HAMLET, island.lake))
    outward = (bank - root) / np.hypot(*(bank - root))
    yield _pier(bank - 8 * outward, bank + 40 * outward)


def _pier(root: Points, tip: Points) -> Feature:
    return Feature(LineString([root, tip]), {"man_made": "pier", "width": "4", "mooring": "yes"})


def airfield() -> Iterator[Feature]:
    half = layout.RUNWAY_LENGTH / 2
    paved = {"surface": "asphalt"}
    yield Feature(layout.AIRFIELD, {"aeroway": "aerodrome", "name": "Averney Airfield"})
    runway = _airfield_line((-half, 0), (-half + 40, 0), (0, 0), (half - 40, 0), (half, 0))
    size = {"width": "30", "length": f"{layout.RUNWAY_LENGTH:.0f}"}
    yield Feature(runway, {"aeroway": "runway", "ref": "11/29", **size, **paved})
    turn = [
        (half - 80 + 40 * np.cos(angle), 55 + 40 * np.sin(angle)) for angle in np.linspace(0, np.pi / 2, 7)
    ]
    east = [(half - 40, 0), *turn]
    parallel = _airfield_line(*[(-along, left) for along, left in east], (0, 95), *east[::-1])
    yield Feature(parallel, {"aeroway": "taxiway", "ref": "A", "width": "15", **paved})
    link = _airfield_line((0, 0), (0, 95), (0, 140))
    yield Feature(link, {"aeroway": "taxiway", "ref": "B", "width": "15", **paved})
    yield Feature(airfield_box(-130, 125, 130, 215), {"aeroway": "apron", **paved})
    for start in (-120, -65):
        hangar = {"aeroway": "hangar", "building": "hangar", "height": "11"}
        yield Feature(airfield_box(start, 217, start + 42, 250), hangar)
    terminal = {"aeroway": "terminal", "building": "transportation", "building:levels": "2"}
    yield Feature(airfield_box(30, 220, 95, 242), terminal)
    yield Feature(airfield_box(108, 222, 116, 230), {"building": "yes", "man_made": "tower", "height": "19"})


def car_park() -> Iterator[Feature]:
    yield Feature(airfield_box(10, 258, 110, 324), {"amenity": "parking", "parking": "surface"})
    entrance = LineString([AIRFIELD_GATE, *airfield_points([(60, 312), (60, 291), (60, 270)])])
    yield Feature(entrance, {"highway": "service"})
    aisle = {"highway": "service", "service": "parking_aisle"}
    loop = [
        (60, 312),
        (20, 312),
        (20, 291),
        (20, 270),
        (60, 270),
        (100, 270),
        (100, 291),
        (100, 312),
        (60, 312),
    ]
    yield Feature(_airfield_line(*loop), aisle)
    yield Feature(_airfield_line((20, 291), (60, 291), (100, 291)), aisle)


def town_car_parks() -> Iterator[Feature]:
    """On the seafront, beside the main road where it comes into town."""
    yield Feature(facing_bay(shapely.box(-32, -25, 32, 25), 20, 92), {"amenity": "parking"})
    aisle = {"highway": "service", "service": "parking_aisle"}
    loop = [
        (0, 16.5),
        (-23.5, 16.5),
        (-23.5, 0),
        (-23.5, -16.5),
        (23.5, -16.5),
        (23.5, 0),
        (23.5, 16.5),
        (0, 16.5),
    ]
    for line in (loop, [(-23.5, 0), (23.5, 0)]):
        yield Feature(facing_bay(LineString(line), 20, 92), aisle)
    gate = facing_bay(Point(loop[0]), 20, 92)
    yield Feature(LineString([town_point(20, MAIN.inland), gate.coords[0]]), {"highway": "service"})
    yield Feature(facing_bay(shapely.box(-22, -8.2, 22, 8.2), 11, 115), {"amenity": "parking"})


def _airfield_line(*points: tuple[float, float]) -> LineString:
    return LineString(airfield_points(points))


def landmarks() -> Iterator[Feature]:
    """The buildings that are placed first, for the rest of the town to fit round."""
    nave = [(-7, -20), (7, -20), (7, 4), (13, 4), (13, 13), (7, 13), (7, 21)]
    church = facing_bay(Polygon(nave + [(-x, y) for x, y in nave[:1:-1]]), 73.6, 276)
    worship = {"amenity": "place_of_worship", "religion": "christian", "name": "St Ilvane's Church"}
    yield Feature(church, {"building": "church", "height": "15", "roof:shape": "gabled", **worship})
    tower = {"building": "yes", "man_made": "tower", "tower:type": "bell_tower", "roof:shape": "pyramidal"}
    yield Feature(facing_bay(shapely.box(-4.5, -29.2, 4.5, -20.2), 73.6, 276), {**tower, "height": "38"})
    block = COURTYARD.simplify(4)
    flats = {"building": "apartments", "building:levels": "5", "name": "Pilots' Court"}
    yield Feature(block - block.buffer(-14, join_style="mitre"), flats)
    for angle in (62, 68.5, 75, 81.5, 88):
        shed = facing_bay(shapely.box(-20, -11, 20, 11), angle, 8)
        yield Feature(shed, {"building": "warehouse", "height": "10"})
    light = Point(town_point(71.6, -288.5)).buffer(3.5, quad_segs=3)
    yield Feature(light, {"building": "yes", "man_made": "lighthouse", "height": "18"})


def facing_bay(outline: BaseGeometry, angle: float, inland: float) -> BaseGeometry:
    """Move an outline into town, with its x axis along the crescents and its y axis pointing inland."""
    origin = town_point(angle, inland)
    along = town_point(angle - 1, inland) - town_point(angle + 1, inland)
    east, north = along / np.hypot(*along)
    return shapely.transform(
        outline, lambda points: origin + points @ np.array([[east, north], [-north, east]])
    )


def names(height: Raster, viewpoint: Point) -> Iterator[Feature]:
    yield Feature(Point(town_point(78, 190)), {"place": "town", "name": "Port Averney", "population": "4200"})
    yield Feature(layout.HAMLET, {"place": "hamlet", "name": "Merefoot"})
    yield Feature(Point(0, 2800), {"place": "island", "name": layout.ISLAND_NAME})
    yield Feature(viewpoint, {"tourism": "viewpoint", "name": "Eagle's Seat"})
    tallest = ndimage.maximum_filter(height, round(PEAK_SPACING / grid.PIXEL))
    rows, columns = np.nonzero((height == tallest) & (height > LOWEST_PEAK))
    for name, index in zip(PEAK_NAMES, np.argsort(-height[rows, columns]), strict=False):
        row, column = rows[index], columns[index]
        tags = {"natural": "peak", "name": name, "ele": f"{height[row, column]:.0f}"}
        yield Feature(Point(grid.axis()[column], grid.axis()[row]), tags)
