"""The curves that traffic drives: each lane smoothed, and a turn from it into each lane that follows."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from terrain.arrays import Floats, Records, cross, distances_along, leftward, lengths
from terrain.roads.graph import Link
from terrain.roads.profiles import Profile
from terrain.sampling.traffic_tile import LANE_STEP, SPOT, WIDEST_CAR, first_key

# Metres between the spots of a turn.
_TURN_STEP = 1.2
# In metres: corners of a way are rounded over the first, and drivers judge a bend over the second.
_ROUNDING, _BEND_LENGTH = 2.0, 6.0
# Sideways m/s² on a lane and in a turn, and the least speed in m/s.
_COMFORT, _TURN_COMFORT, _CRAWL = 2.2, 3.0, 1.0
# A turn starts this many metres before the lanes cross. A change of line takes up to these metres.
_TURN_LEAD, _LONGEST_LEAD = 4.5, 24.0
# Walls and parapets are not rounded off as kerbs are.
_WALLED_LEAD = 2.5
# In radians.
STRAIGHT_ON = 0.5
# A three-point turn: the radius of its arcs, the room left at the road's end and the least between lanes.
_LOCK_RADIUS, _END_ROOM, _NARROWEST = 4.0, 6.0, 2.2
_SIDE_GAP = 0.08
# A car that turns by one radian between two spots sweeps about this many metres beyond both.
_SWEEP = 0.9


class Turn(NamedTuple):
    """It leaves one lane after the spot numbered `leaves`, and goes on at the spot `joins` of the next."""

    spots: Records
    leaves: int
    joins: int
    angle: float
    """To the right."""


def lane_spots(link: Link, profile: Profile | None) -> Records:
    """Heights are NaN where the profile has none."""
    scale = link.road.scale
    along = distances_along(link.points) * scale
    wanted, step = np.linspace(0, along[-1], max(round(along[-1] / LANE_STEP), 1) + 1, retstep=True)
    x, y, chainage = (np.interp(wanted, along, values) for values in (*link.points.T, link.chainage))
    points = _smoothed(np.column_stack([x, y]), _ROUNDING / LANE_STEP)
    spots = _spots(link.id, points, _headings(points), scale)
    spots["height"] = profile.at(chainage, link.road.lane_offsets(link.lane, chainage)) if profile else np.nan
    if profile:
        crossfall = np.interp(chainage, link.road.stations.chainage, profile.crossfalls)
        spots["roll"] = np.arctan(crossfall) * (1 if link.direction == "forward" else -1)
    step = max(float(step), 1e-3)
    spots["pitch"] = np.arctan(np.gradient(spots["height"]) / step)
    bends = ndimage.gaussian_filter1d(np.gradient(np.unwrap(spots["heading"])), _BEND_LENGTH / LANE_STEP)
    spots["speed"] = _safe_speeds(np.abs(bends) / step, _COMFORT, link.pace)
    return spots


def turn_between(start: Link, before: Records, end: Link, after: Records) -> Turn:
    """A cubic from one lane to the next. Each lane gives at most its nearer half to it."""
    angle = math.remainder(float(after["heading"][0] - before["heading"][-1]), math.tau)
    gap = (_point(after[0]) - _point(before[-1])) * start.road.scale
    incoming, outgoing = _direction(before["heading"][-1]), _direction(after["heading"][0])
    limit = min(start.pace, end.pace)
    if abs(angle) < STRAIGHT_ON:
        lead = limit * math.sqrt(abs(cross(incoming, gap)) / _TURN_COMFORT + abs(angle) / 2)
        leads = np.full(2, lead)
    else:
        # From where the two lanes' lines cross, which is short of their ends on the inside of a corner.
        sine = math.copysign(max(abs(math.sin(angle)), math.sin(STRAIGHT_ON)), -angle)
        shortfalls = -cross(gap, outgoing) / sine, cross(gap, incoming) / sine
        is_open = start.road.is_on_ground and end.road.is_on_ground
        lead = (_TURN_LEAD if is_open else _WALLED_LEAD) * max(math.tan(min(abs(angle), 2.4) / 2), 0.8)
        leads = lead + np.array(shortfalls)
    leads = leads.clip(LANE_STEP, _LONGEST_LEAD)
    leaves = max(len(before) - 1 - round(leads[0] / LANE_STEP), len(before) // 2)
    joins = min(round(leads[1] / LANE_STEP), len(after) // 2)
    first, last, scale = before[leaves], after[joins], start.road.scale
    points = _cubic(first, last, scale)
    headings = np.unwrap([first["heading"], *_headings(points)[1:-1], last["heading"]])
    if lengths(points[-1] - points[0]) * scale < LANE_STEP:
        headings = np.linspace(headings[0], headings[0] + angle, len(points))
    spots = _spots(f"{start.id}>{end.id}", points, headings, scale)
    passed = np.concatenate([before[leaves:], after[: joins + 1]])
    _lay_over(spots, passed)
    bends = np.abs(np.gradient(headings)) / np.maximum(spots["step"], _TURN_STEP / 2)
    spots["speed"] = _safe_speeds(bends, _TURN_COMFORT, limit)
    return Turn(spots[1:-1], leaves, joins, angle)


def turn_back(start: Link, before: Records, end: Link, after: Records) -> Turn | None:
    """Three arcs at a dead end, the second in reverse. None where the road is too narrow."""
    leaves = max(len(before) - 1 - round(_END_ROOM / LANE_STEP), len(before) // 2)
    joins = min(len(before) - 1 - leaves, len(after) // 2)
    first, scale = before[leaves], start.road.scale
    ahead, across = _direction(first["heading"]), (_point(after[joins]) - _point(first)) * scale
    width = float(across @ leftward(ahead))
    if not _NARROWEST < abs(width) < 2 * _LOCK_RADIUS:
        return None
    arc = math.acos((2 * _LOCK_RADIUS - abs(width)) / (4 * _LOCK_RADIUS))
    turned = np.concatenate([np.linspace(0, arc, 6)[:-1], np.linspace(arc, math.pi - arc, 4)[:-1]])
    turned = np.append(turned, np.linspace(math.pi - arc, math.pi, 6))
    middles = (turned[1:] + turned[:-1]) / 2
    travel = (
        np.diff(turned) * _LOCK_RADIUS * np.where(np.abs(middles - math.pi / 2) < math.pi / 2 - arc, -1, 1)
    )
    side = -math.copysign(1.0, width)
    offsets = np.vstack(
        [(0, 0), np.cumsum(_direction(first["heading"] + side * middles) * travel[:, None], 0)]
    )
    offsets += np.outer(turned / math.pi, across - offsets[-1])
    spots = _spots(
        f"{start.id}>{end.id}", _point(first) + offsets / scale, first["heading"] + side * turned, scale
    )
    spots["height"] = first["height"] + np.tan(first["pitch"]) * (offsets @ ahead)
    spots["pitch"], spots["roll"] = first["pitch"] * np.cos(turned), first["pitch"] * np.sin(side * turned)
    spots["speed"] = _CRAWL
    return Turn(spots[1:-1], leaves, joins, math.pi)


def _spots(name: str, points: Floats, headings: Floats, scale: float) -> Records:
    spots = np.zeros(len(points), SPOT)
    spots["key"] = first_key(name) + np.arange(len(points))
    spots["x"], spots["y"], spots["heading"] = *points.T, headings
    steps, turns = lengths(np.diff(points, axis=0)) * scale, np.abs(np.diff(np.unwrap(headings)))
    spots["step"] = np.append(steps, steps[-1])
    sharpest = np.maximum(np.append(turns, 0.0), np.append(0.0, turns))
    spots["half_width"] = WIDEST_CAR / 2 + _SIDE_GAP + _SWEEP * sharpest
    return spots


def _lay_over(spots: Records, passed: Records) -> None:
    """A turn takes its heights from the stretches of lane that it stands for."""
    shares, known = (
        np.append(0.0, np.cumsum(lengths(np.diff(_point(each), axis=0)) + 1e-6)) for each in (spots, passed)
    )
    for name in ("height", "pitch", "roll"):
        spots[name] = np.interp(shares / shares[-1], known / known[-1], passed[name])


def _cubic(first: Records, last: Records, scale: float) -> Floats:
    start, end = _point(first), _point(last)
    chord = float(lengths(end - start))
    angle = abs(math.remainder(float(last["heading"] - first["heading"]), math.tau))
    # The handle with which a cubic is nearest to a circular arc.
    handle = chord / (3 * math.cos(angle / 4) ** 2)
    handles = start + handle * _direction(first["heading"]), end - handle * _direction(last["heading"])
    t = np.linspace(0, 1, max(math.ceil(3 * handle * scale / _TURN_STEP), 2) + 1)[:, None]
    curve: Floats = (
        (1 - t) ** 3 * start + 3 * t * (1 - t) * ((1 - t) * handles[0] + t * handles[1]) + t**3 * end
    )
    return curve


def _smoothed(points: Floats, sigma: float) -> Floats:
    """Mirrored through its ends, which thus stay where they are."""
    pad = math.ceil(4 * sigma)
    padded = np.pad(points, ((pad, pad), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(ndimage.gaussian_filter1d(padded, sigma, axis=0)[pad:-pad])


def _safe_speeds(curvatures: Floats, comfort: float, limit: float) -> Floats:
    return np.asarray(np.minimum(np.sqrt(comfort / np.maximum(curvatures, 1e-9)).clip(_CRAWL), limit))


def _headings(points: Floats) -> Floats:
    headings: Floats = np.arctan2(*np.gradient(points, axis=0).T)
    return headings


def _direction(heading: Floats) -> Floats:
    return np.stack([np.sin(heading), np.cos(heading)], axis=-1).astype(float)


def _point(spots: Records) -> Floats:
    return np.stack([spots["x"], spots["y"]], axis=-1)
