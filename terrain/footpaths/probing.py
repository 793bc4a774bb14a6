"""Whether there is room for a person at a point of a line, on the ground that solvers get, and how much."""

import math

import numpy as np
from scipy.spatial import cKDTree

from terrain.arrays import Floats, Records, lengths, repeat_ranges
from terrain.footpaths.lines import CROSSING, RAISED, SPACING
from terrain.geodesy.frame import frame_to_cells, metre_cells
from terrain.geodesy.mercator import TileGrid, to_map
from terrain.kernels.jit import kernel
from terrain.layout import WATER
from terrain.sampling.boxes import SLAB, Box
from terrain.sampling.colliders import StaticColliders
from terrain.sampling.resident_tiles import GroundTile, ResidentTiles, tile_key
from terrain.sampling.sampler import Ground, surface_at
from terrain.sampling.solids import meets_solid
from terrain.sampling.traffic_tile import HALF_LENGTH, LEVEL_HEIGHT, LONGEST_CAR, WIDEST_CAR, TrafficTile

# The free place nearest to a point is `shift` metres to the right of it, and has a NaN `height` if there is
# none. The ground there is the `surface`, rises by `tilt` to the right, and is free for `left` and `right`
# metres.
PROBE = np.dtype(
    [*((name, "f8") for name in ("shift", "height", "tilt", "left", "right")), ("surface", "i8")]
)
# In metres: half a person's width, and what a person steps over and passes under.
_HALF_WIDTH, _KNEE, _HEAD = 0.25, 0.4, 1.8
# Places are tried this many metres apart. A line is moved by so many of those, and room is sought for so
# many.
_TRY, _MOST_SHIFTS, _MOST_ROOM = 0.3, 3, 8
# Beside a line, the ground may differ by a kerb of these metres, and by this slope.
_KERB, _CROSS_SLOPE = 0.2, 0.35
# In metres: how far lanes are looked for, and half the width of what runs on rails.
FARTHEST_LANE, _HALF_TRAIN = 3.0, 1.5


class Prober:
    """Its frame has metres east and south of the tile's corner."""

    def __init__(self, grid: TileGrid, tile: GroundTile) -> None:
        self._grid, resident = grid, ResidentTiles()
        resident.add(tile_key(0, 0), tile)
        cars = np.zeros(len(tile.bays), SLAB)
        points = to_map(latitude=tile.bays["latitude"], longitude=tile.bays["longitude"])
        cars["x"], cars["z"] = self._in_frame(points).T
        cars["sin"], cars["cos"] = np.sin(tile.bays["heading"]), np.cos(tile.bays["heading"])
        cars["half_length"], cars["half_width"] = LONGEST_CAR / 2, WIDEST_CAR / 2
        cars["bottom"], cars["top"] = tile.bays["height"], tile.bays["height"] + _HEAD
        fit = metre_cells() / (grid.cell * grid.scale)
        self._ground = Ground(resident.arrays, fit, np.zeros((0, 4)), False, StaticColliders.of(cars))

    def __call__(self, stations: Records) -> Records:
        """Return a `PROBE` for each `STATION`."""
        poses = np.column_stack([self._in_frame(stations["point"]), stations["ahead"], stations["kind"]])
        probes = np.zeros(len(stations), PROBE)
        probe_all(self._ground, poses, probes)
        return probes

    def _in_frame(self, points: Floats) -> Floats:
        return self._grid.to_cells(points) * (self._grid.cell * self._grid.scale)


@kernel
def probe_all(ground: Ground, poses: Floats, probes: Records) -> None:
    """A pose is x, z, the sine and cosine of a heading, and the kind of line."""
    for i in range(len(poses)):
        pose, probe, kind = (poses[i, 0], poses[i, 1], poses[i, 2], poses[i, 3]), probes[i], poses[i, 4]
        u, v = frame_to_cells(ground.cell_fit, pose[0], pose[1])
        surface, land = surface_at(ground.resident, u, v, math.inf, False)
        below = math.inf if kind == RAISED or surface == WATER else land + _KNEE
        probe.surface, level = surface_at(ground.resident, u, v, below, True)
        probe.height = math.nan
        for attempt in range(1 if kind >= CROSSING else 2 * _MOST_SHIFTS + 1):
            probe.shift = (attempt + 1) // 2 * (_TRY if attempt % 2 else -_TRY)
            probe.height = _footing(ground, pose, probe.shift, level, abs(probe.shift))
            if not math.isnan(probe.height):
                break
        for side in (-1.0, 1.0):
            room = 0.0
            while room < _MOST_ROOM * _TRY - 1e-6 and not math.isnan(probe.height):
                height = _footing(ground, pose, probe.shift + side * (room + _TRY), probe.height, room + _TRY)
                if math.isnan(height):
                    break
                probe.tilt += 0.0 if room else side * (height - probe.height) / (2 * _TRY)
                room += _TRY
            probe.left, probe.right = (room, 0.0) if side < 0 else (probe.left, room)


@kernel
def _footing(ground: Ground, pose: tuple[float, ...], aside: float, level: float, apart: float) -> float:
    """The height of a place to the right of a pose, or NaN if nobody can walk there from a level."""
    x, z = pose[0] + aside * pose[3], pose[1] + aside * pose[2]
    u, v = frame_to_cells(ground.cell_fit, x, z)
    surface, height = surface_at(ground.resident, u, v, level + _KNEE + _CROSS_SLOPE * apart, True)
    if surface < 0 or surface == WATER or not abs(height - level) < _KERB + _CROSS_SLOPE * apart:
        return math.nan
    box = Box(x, z, pose[2], pose[3], 0.55 * SPACING, _HALF_WIDTH, height + _KNEE, height + _HEAD)
    return math.nan if meets_solid(ground, box) else height


def lane_clearances(points: Floats, heights: Floats, traffic: TrafficTile, scale: float) -> Floats:
    """Return the metres from each point to where a car or a train may pass, up to `FARTHEST_LANE`."""
    spots, rails = traffic.spots, traffic.rails
    spans = rails["end"] - rails["start"]
    counts = np.ceil(lengths(spans) * scale / HALF_LENGTH).astype(int)
    edges, ranks = repeat_ranges(counts)
    on_rails = rails["start"][edges] + spans[edges] * ((ranks + 0.5) / counts[edges])[:, None]
    middles = np.vstack([np.column_stack([spots["x"], spots["y"], spots["height"]]), on_rails])
    if not len(middles):
        return np.full(len(points), FARTHEST_LANE)
    headings = np.append(spots["heading"], np.arctan2(spans[edges, 0], spans[edges, 1]))
    widths = np.append(spots["half_width"], np.full(len(edges), _HALF_TRAIN))
    middles, places = middles * (scale, scale, 1), np.column_stack([points * scale, heights])
    reach = FARTHEST_LANE + HALF_LENGTH
    rows = cKDTree(middles, balanced_tree=False).query(places, 4, distance_upper_bound=reach)[1]
    is_near, rows = rows < len(middles), rows % len(middles)
    east, north, up = np.moveaxis(places[:, None] - middles[rows], -1, 0)
    sin, cos = np.sin(headings)[rows], np.cos(headings)[rows]
    beyond = np.abs(east * sin + north * cos) - HALF_LENGTH
    beside = np.abs(east * cos - north * sin) - widths[rows]
    metres = np.where(is_near & (np.abs(up) < LEVEL_HEIGHT), np.hypot(beyond.clip(0), beside.clip(0)), np.inf)
    return np.asarray(metres.min(axis=1).clip(max=FARTHEST_LANE))
