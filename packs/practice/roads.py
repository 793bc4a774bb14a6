"""Country roads: finding a drivable line across the ground, and the earthworks that carry it."""

import math

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy import ndimage, sparse
from shapely import LineString
from shapely.geometry.base import BaseGeometry

from . import grid, layout
from .grid import Points, Raster
from .osm import Feature
from .relief import WATER_MARGIN, Island
from .streets import AIRFIELD_GATE, CRESCENTS, LAKE_ROAD_ANGLE, ROUNDABOUT_ANGLE

SEARCH_STEP = 28.0
SEARCH_MARGIN = 600.0
# Sixteen headings, in order round the compass, as (east, north) steps.
_QUADRANT = np.array([1, 2 + 1j, 1 + 1j, 1 + 2j])
HEADINGS = np.concatenate([_QUADRANT * 1j**turn for turn in range(4)])
# The cost of a change of heading, in metres of level road.
TURN_COSTS = {0: 0.0, 1: 14.0, -1: 14.0, 2: 110.0, -2: 110.0}
EASY_GRADE, STEEPEST_GRADE = 0.08, 0.095
WATER_CLEARANCE, ROAD_CLEARANCE = 55.0, 70.0
# Crossing water or another road costs this many times the distance.
OBSTACLE_COST = 300.0
NODE_SPACING = 8.0
# The bed is wide enough that every pixel under the road lies on it.
BED_REACH, BATTER_REACH = 21.0, 60.0
VIEWPOINT_HEIGHT = 380.0
HALF_WIDTHS = {"primary": 7.5, "secondary": 4.0, "tertiary": 3.5, "residential": 3.0}
NARROW_HALF_WIDTH = 2.5
PARKING_WIDTH = 2.0

# fmt: off
_UP_THE_VALLEY = [
    (800, -3720), (480, -3480), (230, -3220), (270, -2900), (300, -2560), (110, -2220), (170, -1850),
    (400, -1500), (470, -1100), (460, -720), (330, -380),
]
_ACROSS_THE_PLAIN = [
    (-800, -4120), (-1250, -3800), (-1800, -3850), (-2350, -4150), (-3000, -4150), (-3650, -4500),
    (-3800, -5000), (-3350, -5400), (-2750, -5560),
]
# fmt: on
_BEHIND_THE_HAMLET = [(545, -1265), (590, -1200), (590, -1050), (555, -950)]
_FORK = (480, -3480)


def lay_country_roads(island: Island) -> list[Feature]:
    """The roads out of town, ending with the climb to the viewpoint."""
    top = CRESCENTS[-1].inland
    north, west = (
        layout.town_point(angle, [top, top + 130]) for angle in (LAKE_ROAD_ANGLE, ROUNDABOUT_ANGLE)
    )
    valley = grid.spline([*north, *_UP_THE_VALLEY], NODE_SPACING)
    plain = [*west, *_ACROSS_THE_PLAIN, layout.airfield_points((-90, 400)), AIRFIELD_GATE]
    first, last = (_node_near(valley, end) for end in (_BEHIND_THE_HAMLET[0], _BEHIND_THE_HAMLET[-1]))
    lane = grid.spline([first, *_BEHIND_THE_HAMLET, last], NODE_SPACING)
    climb = _climb(island, shapely.MultiLineString([valley, lane]), _node_near(valley, _FORK))
    return [
        _road(valley, "secondary", "Mere Road", 70),
        _road(grid.spline(plain, NODE_SPACING), "tertiary", "Westfold Road", 70),
        _road(lane, "residential", "Charcoal Lane", 30),
        _road(climb, "tertiary", "Eagle's Stair", 50),
    ]


def _road(points: Points, highway: str, name: str, speed: int) -> Feature:
    tags = {"highway": highway, "name": name, "maxspeed": str(speed), "surface": "asphalt"}
    return Feature(LineString(points), tags)


def _node_near(points: Points, spot: ArrayLike) -> Points:
    return np.asarray(points[np.hypot(*(points - spot).T).argmin()])


def half_width(road: Feature) -> float:
    parking = PARKING_WIDTH * (("parking:both" in road.tags) + ("parking:right" in road.tags) / 2)
    return HALF_WIDTHS.get(road.tags["highway"], NARROW_HALF_WIDTH) + parking


def road_surface(roads: list[Feature]) -> BaseGeometry:
    """The ground that roads cover."""
    widths = [half_width(road) for road in roads]
    lines = shapely.simplify([road.shape for road in roads], 0.3)
    return shapely.union_all(shapely.buffer(lines, widths, quad_segs=3))


def _viewpoint(island: Island) -> Points:
    """A knoll within a road's reach that stands over its surroundings and has the town in sight."""
    spots = layout.VIEWPOINT_HILL + np.mgrid[-700:701:20, -700:701:20].transpose(1, 2, 0)
    height = grid.sample(island.height, spots).reshape(spots.shape[:2])
    prominence = height - ndimage.gaussian_filter(height, 6)
    way = np.linspace(0, 0.5, 60)[:, None, None]
    sight_lines = grid.mix(spots, layout.town_point(90, 300), way[..., None])
    ground = grid.sample(island.height, sight_lines).reshape(-1, *height.shape)
    hidden = (ground - height * (1 - way)).max(axis=0)
    merit = prominence - 0.3 * abs(height - VIEWPOINT_HEIGHT) - 10 * hidden
    return np.asarray(spots.reshape(-1, 2)[merit.argmax()])


def _climb(island: Island, others: BaseGeometry, fork: Points) -> Points:
    """A smooth line from a fork in the valley road up to the viewpoint."""
    path = _cheapest_path(island, others, fork + np.array([100, 110]), _viewpoint(island))
    points = grid.resample(np.array([fork, *path]), NODE_SPACING)
    return grid.resample(_smooth(points, 3.2), NODE_SPACING)


def _smooth(values: Raster, width: float) -> Raster:
    """Gaussian smoothing along the first axis that leaves both ends where they are."""
    pad = math.ceil(4 * width) + 1
    padded = np.pad(values, [(pad, pad)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return np.asarray(ndimage.gaussian_filter1d(padded, width, axis=0))[pad:-pad]


def _cheapest_path(island: Island, others: BaseGeometry, start: Points, end: Points) -> Points:
    """Dijkstra's search over position and heading, so that climbs become hairpins and not zigzags."""
    low, high = np.minimum(start, end) - SEARCH_MARGIN, np.maximum(start, end) + SEARCH_MARGIN
    spots = np.stack(np.meshgrid(*map(np.arange, low, high, [SEARCH_STEP] * 2), indexing="ij"), axis=-1)
    flat = spots.reshape(-1, 2)
    height = ndimage.gaussian_filter(grid.sample(island.height, flat).reshape(spots.shape[:2]), 0.9)
    taken = others.simplify(10).buffer(ROAD_CLEARANCE, quad_segs=2)
    water = np.minimum(grid.sample(island.shore, flat), grid.sample(island.inland_water, flat))
    blocked = (water < WATER_CLEARANCE) | shapely.contains_xy(taken, *flat.T)
    graph = _moves(height, blocked.reshape(height.shape))
    first, last = (len(HEADINGS) * int(np.hypot(*(flat - stop).T).argmin()) for stop in (start, end))
    source = first + int(abs(np.angle(HEADINGS / complex(*(end - start)))).argmin())
    costs, previous = sparse.csgraph.dijkstra(graph, indices=[source], return_predecessors=True)
    states = [last + int(costs[0, last : last + len(HEADINGS)].argmin())]
    while states[-1] != source:
        states.append(int(previous[0, states[-1]]))
    return np.asarray(flat[np.array(states[::-1]) // len(HEADINGS)])


def _moves(height: Raster, blocked: Raster) -> "sparse.csr_array[np.float64]":
    """The cost of each move between states, numbered by cell and then by heading."""
    cells = np.arange(height.size).reshape(height.shape)
    hillside = np.hypot(*np.gradient(height, SEARCH_STEP))
    ground_cost = 1 + 2 * hillside**2 + OBSTACLE_COST * blocked
    inner = (slice(2, -2), slice(2, -2))
    sources, targets, costs = [], [], []
    for index, step in enumerate(HEADINGS):
        reached = np.roll(cells, (-round(step.real), -round(step.imag)), (0, 1))[inner].ravel()
        length = abs(step) * SEARCH_STEP
        grade = abs(height.ravel()[reached] - height[inner].ravel()) / length
        effort = 0.5 * (grade / EASY_GRADE) ** 2 + 150 * np.maximum(grade - EASY_GRADE, 0)
        for turn, turn_cost in TURN_COSTS.items():
            sources.append(cells[inner].ravel() * len(HEADINGS) + (index + turn) % len(HEADINGS))
            targets.append(reached * len(HEADINGS) + index)
            costs.append(length * (ground_cost.ravel()[reached] + effort) + turn_cost)
    ends = np.concatenate(sources).astype(np.int32), np.concatenate(targets).astype(np.int32)
    return sparse.csr_array((np.concatenate(costs), ends), shape=(height.size * len(HEADINGS),) * 2)


def build_earthworks(island: Island, roads: list[Feature]) -> Raster:
    """The ground once each road has a bed at a drivable grade."""
    height = island.height.copy()
    movable = (height > 0) & (island.inland_water > WATER_MARGIN)
    finished = np.zeros(height.shape, dtype=bool)
    for road in roads:
        points = grid.resample(shapely.get_coordinates(road.shape), 2)
        pixels, distance, nearest = grid.corridor(points, BATTER_REACH)
        weight = grid.ramp(distance, BATTER_REACH, BED_REACH) * movable[pixels] * ~finished[pixels]
        height[pixels] = grid.mix(height[pixels], _profile(height, finished, points)[nearest], weight)
        finished[pixels] |= distance < BED_REACH
    return height


def open_view(height: Raster, climb: Feature) -> None:
    """Cut away what hides the town from the top of the climb, where the road's bed may lie in a cutting."""
    road = grid.resample(shapely.get_coordinates(climb.shape), 2)
    sight = grid.resample(np.array([road[-1], layout.town_point(78, 190)]), 2)
    pixels, distance, nearest = grid.corridor(sight[: len(sight) // 2], 2 * BATTER_REACH)
    top, town = grid.sample(height, sight[[0, -1]])
    excess = np.maximum(height[pixels] - np.linspace(top, town, len(sight))[nearest], 0)
    bed, is_bed = grid.corridor(road, BED_REACH), np.zeros(height.shape, bool)
    is_bed[bed.pixels] = bed.distance < BED_REACH
    height[pixels] -= (
        excess * grid.ramp(distance, 2 * BATTER_REACH, BED_REACH) * (nearest > 0) * ~is_bed[pixels]
    )


def _profile(height: Raster, finished: Raster, points: Points) -> Raster:
    """Heights along a road that balance cut and fill, and meet its start and any finished road bed."""
    ground = grid.sample(height, points)
    climb = STEEPEST_GRADE * grid.stations(points)
    smooth = _smooth(ground, 20)
    balanced = (_all_cut(smooth, climb) - _all_cut(-smooth, climb)) / 2
    fixed = grid.sample(finished.astype(np.float32), points) > 0.3
    fixed[0] = True
    highest, lowest = (side * _all_cut(np.where(fixed, side * ground, np.inf), climb) for side in (1, -1))
    return _smooth(np.clip(balanced, lowest, highest), 8)


def _all_cut(ground: Raster, climb: Raster) -> Raster:
    """The highest profile that is nowhere above the ground and nowhere too steep."""
    forward = np.minimum.accumulate(ground - climb) + climb
    backward = np.minimum.accumulate((ground + climb)[::-1])[::-1] - climb
    return np.asarray(np.minimum(forward, backward))
