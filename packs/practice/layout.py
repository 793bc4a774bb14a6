"""The island's plan: what stays in place whatever the seed. Metres east and north of the centre."""

import math

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import LineString, MultiLineString, Point, Polygon

from .grid import Points, spline

ISLAND_NAME = "Averney"
LAKE_LEVEL = 36.0
RIVER_WIDTH = 34.0
QUAY_HEIGHT = 2.8
AIRFIELD_HEIGHT = 16.0

BAY_CENTRE = np.array([500.0, -5200.0])
RIVER_ANGLE = 101
RUNWAY_CENTRE = np.array([-2400.0, -6350.0])
RUNWAY_BEARING = math.radians(110)
RUNWAY_LENGTH = 1400.0


def town_point(angle: ArrayLike, inland: ArrayLike) -> Points:
    """The point `inland` metres from the bay's shore, `angle` degrees anticlockwise from east.

    The town is an amphitheatre round the bay. The waves grow inland, so that no two blocks match.
    """
    turn, depth = np.broadcast_arrays(np.radians(angle), np.asarray(inland, dtype=float))
    shore = 480 * (1 + 0.45 * (turn / (math.pi / 2) - 1) ** 2)
    loose = np.clip(depth - 125, 0, 600) / 600
    radius = shore + depth + loose * (50 * np.sin(4.3 * turn + 1) + 22 * np.sin(9 * turn + depth / 170))
    turn = turn + loose * 0.05 * np.sin(depth / 130 + 3 * turn)
    return np.asarray(BAY_CENTRE + np.stack([radius * np.cos(turn), radius * np.sin(turn)], axis=-1))


def town_sector(first: float, last: float, near: float, far: float) -> Polygon:
    """The part of town between two angles and two distances inland."""
    sector = shapely.segmentize(shapely.box(first, near / 10, last, far / 10), 1.5)
    return shapely.transform(sector, lambda points: town_point(points[:, 0], points[:, 1] * 10))


def airfield_points(points: ArrayLike) -> Points:
    """Positions given as (along the runway, to its left) from the runway's centre."""
    east, north = math.sin(RUNWAY_BEARING), math.cos(RUNWAY_BEARING)
    return np.asarray(RUNWAY_CENTRE + np.asarray(points) @ np.array([[east, north], [-north, east]]))


def airfield_box(start: float, right: float, end: float, left: float) -> Polygon:
    return shapely.transform(shapely.box(start, right, end, left), airfield_points)


# fmt: off
_OUTER_COAST = [
    (1330, -5900), (1650, -6500), (2150, -6900), (2650, -7750), (3150, -7300), (3500, -6550),
    (4100, -6150), (4350, -5500), (5000, -5150), (5900, -5500), (6600, -4700), (6300, -3600),
    (7200, -2600), (8300, -1500), (7900, -200), (6700, 500), (7300, 1600), (8100, 3000),
    (7200, 4500), (5700, 4900), (4300, 4300), (4600, 5700), (4300, 7400), (2700, 8100),
    (1200, 7400), (-200, 8200), (-2100, 8300), (-3300, 7000), (-3700, 5700), (-5200, 6300),
    (-6900, 5500), (-7200, 3900), (-8300, 2500), (-8100, 700), (-6800, -300), (-7500, -1700),
    (-7100, -3200), (-5600, -3500), (-4600, -4300), (-4500, -5400), (-4000, -6500), (-2800, -7100),
    (-1500, -7400), (-750, -6800), (-480, -5900),
]
_LAKE_SHORE = [
    (-150, -1650), (250, -1350), (330, -750), (120, -200), (180, 450), (-300, 950), (-650, 1600),
    (-1050, 1500), (-1000, 800), (-1200, 150), (-900, -500), (-620, -1150), (-150, -1650),
]
_RIVER_COURSE = [
    (-130, -1350), (-170, -1750), (-330, -2080), (-170, -2400), (90, -2650), (10, -2980),
    (-190, -3270), (-60, -3600), (200, -3830),
]
# Position and radius.
SKERRIES = [
    (-250, -7900, 150), (250, -8250, 90), (900, -7350, 110), (2500, -8450, 130), (2950, -8750, 80),
    (5200, -6500, 240), (5750, -6850, 110), (-5700, -5000, 230), (-6350, -4700, 120), (8300, 900, 170),
    (6100, 6300, 330), (6800, 6800, 140), (-4900, 7500, 210), (-8500, -1100, 160),
]
RANGES = MultiLineString([
    [(-4600, -1500), (-4400, 1500), (-3000, 3700), (-800, 4700), (1700, 4200), (2900, 1700), (3300, -700)],
    [(3300, -700), (5200, -1200)],
])
LOWLAND = Polygon([
    (-7000, -4300), (-3500, -3500), (-1700, -2900), (-800, -1700), (-100, -1000), (520, -500),
    (800, -1400), (900, -2800), (1700, -3900), (1950, -5000), (1950, -6300), (1000, -9500), (-7000, -9500),
])
EAST_LOWLAND = Polygon([(3300, -6500), (3400, -4700), (4500, -3900), (6000, -3900), (7500, -6500)])
# fmt: on

COAST = Polygon(spline([*town_point(np.arange(180, -1, -15), 0), *_OUTER_COAST, town_point(180, 0)], 30))
LAKE = Polygon(spline(_LAKE_SHORE, 30))
LAKE_ISLAND = Point(-480, 50).buffer(150).union(Point(-560, 230).buffer(100))
RIVER = spline([*_RIVER_COURSE, *town_point(RIVER_ANGLE, [640, 480, 320, 160, 0, -120])], 6)
TOWN = town_sector(2, 174, 0, 700)
HAMLET = Point(480, -1100)
AIRFIELD = airfield_box(-830, -110, 830, 380)
VIEWPOINT_HILL = np.array([2100.0, -2300.0])
# The spur that shelters the bay from the east, and the tunnel through it.
SPUR = LineString([(3100, -2200), (2700, -4200), (2620, -6000), (2650, -7100)])
TUNNEL = LineString([(2290, -6050), (2950, -5990)])
COVE = Point(4150, -5300)

QUAY = Polygon(town_point([58, 92, 92, 84, 75, 66, 58], [-42, -42, 25, 25, 25, 25, 25]))
BREAKWATER = LineString(spline(town_point([38, 48, 72], [15, -190, -290]), 20)).buffer(11, quad_segs=3)
