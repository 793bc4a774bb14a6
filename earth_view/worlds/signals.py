"""A world's traffic lights: what they show, and who runs them."""

import math

import numpy as np

from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.statuses import SignalStatus
from earth_view.worlds.world import EarthWorld
from sim.physics.body import STEPS_PER_SECOND, UPKEEP_STEPS, to_frame
from terrain.arrays import Floats, Records
from terrain.geodesy.frame import Position, frame_to_cells
from terrain.geodesy.mercator import from_cell, ground_scale, to_degrees, to_map
from terrain.layout import CELLS
from terrain.sampling.resident_tiles import tile_key
from terrain.sampling.stop_lines import ASPECTS, RED, aspects

# Signals are listed within this many metres of the player.
SIGNAL_RANGE = 300.0
_JUDGING_TIME = UPKEEP_STEPS / STEPS_PER_SECOND
# A car is watched within this many metres of a line, which it cannot cover between two looks.
_WATCHED = 45.0
# It crosses one with its middle up to these metres beyond the ends, and up to those above or below.
_OVERHANG, _SAME_LEVEL = 1.0, 4.0
# The cosine of the angle within which it goes the way of the traffic that a line holds.
_SAME_WAY = 0.5


def lights_near(place_data: PlaceData, position: Position) -> Records:
    """The stop lines that have lights, the nearest first. It waits for their tiles."""
    lines, here = place_data.stop_lines(keys_around(position, SIGNAL_RANGE)), to_map(**position._asdict())
    metres = np.hypot(lines["x"] - here[0], lines["y"] - here[1]) * ground_scale(here[1])
    order = np.argsort(metres, kind="stable")
    return lines[order[(metres[order] <= SIGNAL_RANGE) & (lines["cycle"][order] > 0)]]


def signal_statuses(lines: Records, time: float) -> list[SignalStatus]:
    degrees = to_degrees(np.column_stack([lines["x"], lines["y"]])).tolist()
    return [
        SignalStatus(
            latitude=latitude,
            longitude=longitude,
            heading=float(line["heading"]) % math.tau,
            state=ASPECTS[aspect],
            inferred=bool(line["inferred"]),
        )
        for line, (longitude, latitude), aspect in zip(lines, degrees, aspects(lines, time), strict=True)
    ]


def judge_red_lights(world: EarthWorld) -> None:
    """Count each line that the front of a car has crossed at red since the last look."""
    pool = world.pools["car"]
    for row in np.flatnonzero(~pool.states["resting"]).tolist() if pool.bodies else ():
        car = pool.bodies[row].state
        x, z = to_frame(car.heading, car.spec.length / 2, 0.0)
        u, v = frame_to_cells(world.frame.cell_fit, car.x + x, car.z + z)
        before, (car.front_u, car.front_v) = (car.front_u, car.front_v), (0.0, 0.0)
        roadside = world.resident.roadsides.get(tile_key(int(u // CELLS), int(v // CELLS)))
        if roadside is None or not len(lines := roadside.stop_lines):
            continue
        here = from_cell(u, v)
        metres = np.hypot(lines["x"] - here[0], lines["y"] - here[1]) * ground_scale(here[1])
        if len(lines := lines[(metres < _WATCHED) & (lines["cycle"] > 0)]):
            car.front_u, car.front_v = u, v
            lines = lines[np.abs(lines["height"] - car.y) < _SAME_LEVEL]
            for time in _times_at_red(lines, from_cell(*before), here, world.time) if any(before) else ():
                car.red_lights_run, car.ran_red_at = car.red_lights_run + 1, time


def _times_at_red(lines: Records, start: Floats, end: Floats, now: float) -> list[float]:
    """When a straight move between two map points, which has just ended, crossed lines that were red."""
    turn = np.exp(1j * lines["heading"].astype(float)) * ground_scale(end[1])
    # The real part is to the right of a line's middle, and the imaginary part beyond the line.
    first, last = ((complex(*point) - lines["x"] - 1j * lines["y"]) * turn for point in (start, end))
    crosses = (first.imag <= 0) & (last.imag > 0) & ((last - first).imag > _SAME_WAY * abs(last - first))
    if not crosses.any():
        return []
    lines, first, last = lines[crosses], first[crosses], last[crosses]
    shares = first.imag / (first - last).imag
    times = np.maximum(now - (1 - shares) * _JUDGING_TIME, 0.0)
    is_across = np.abs((first + shares * (last - first)).real) < lines["half_width"] + _OVERHANG
    return sorted(times[is_across & (aspects(lines, times) == RED)].tolist())
