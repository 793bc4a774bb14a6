"""Where things were in a recorded run. A replay keeps to that under other solvers, or on other ground."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from earth_view.worlds.players import HOST
from earth_view.worlds.world import EarthWorld
from sim.core import WorldCore
from sim.kinds.aircraft.impacts import IMPACTS
from sim.kinds.bodies import Body
from sim.physics.body import wrap_angle
from sim.physics.rotation import Quaternion, from_angles
from sim.settling import layer_of, settle
from sim.specs import Latitude, Longitude
from terrain.arrays import Floats
from terrain.geodesy.frame import turn_clockwise
from terrain.layout import TUNNEL

# The player, and the nearest others that move. So many fill a recording in about four hours.
MOST_POSES = 16
# In metres: far more than a pose is rounded by, and less than can be seen.
_STRAY = 0.02

_Height = Annotated[float, Field(ge=-2e4, le=1e6)]
_Speed = Annotated[float, Field(ge=-2000, le=2000)]
_Angle = Annotated[float, Field(ge=-7, le=7)]


class Pose(NamedTuple):
    """By true north, and free of any solver's record."""

    latitude: Latitude
    longitude: Longitude
    altitude: _Height
    clearance: _Height | None
    """Above its floor, or None beyond the data."""
    east: _Speed
    up: _Speed
    south: _Speed
    heading: _Angle
    pitch: _Angle
    roll: _Angle
    layer: Annotated[int, Field(ge=0, le=TUNNEL)]
    grounded: bool
    impact: Annotated[int, Field(ge=0, lt=len(IMPACTS))]


Poses = dict[str, Pose]


def take_poses(world: EarthWorld) -> Poses:
    host, plan = world.players[HOST], world.airfield.plan
    player = host.person
    x, z = world.frame.to_local(**host.position._asdict())
    moving = []
    for pool in world.pools.values():
        states = np.asarray(pool.states)
        distances = np.where(states["resting"], np.inf, np.hypot(states["x"] - x, states["z"] - z))
        rows = np.argsort(distances)[:MOST_POSES].tolist()
        moving += [(distances[row], pool.bodies[row].id) for row in rows if distances[row] < np.inf]
    names = dict.fromkeys([*([player.body.id] if player else []), *(name for _, name in sorted(moving))])
    deck = plan.height if plan else None
    return {name: _pose_of(world.bodies[name], deck) for name in list(names)[:MOST_POSES]}


def has_strayed(world: WorldCore, poses: Poses) -> bool:
    return any(
        math.dist(_point(body, poses[body.id]), (body.state.x, body.state.y, body.state.z)) > _STRAY
        for body in _present(world, poses)
    )


def follow(world: WorldCore, before: Poses, after: Poses, seconds: float, share: float) -> None:
    """Put bodies at a share of the way between two keyframes that lie some seconds apart."""
    for body in _present(world, after):
        if share == 1 or body.id in before:
            start, end = before.get(body.id, after[body.id]), after[body.id]
            _move(body, start, end, seconds, share)
            _stand(body, world, start, end, share)


def _pose_of(body: Body, deck: float | None) -> Pose:
    state, north, (latitude, longitude) = body.state, body.north, body.position
    east, south = turn_clockwise(state.vx, state.vz, north)
    velocity = (0.0, 0.0, 0.0) if state.waiting else (east, state.vy, south)
    clearance = state.y - body.kind.floor(state)
    return Pose._make(
        (
            round(latitude, 8),
            round(longitude, 8),
            round(state.y, 3),
            None if math.isnan(clearance) else round(clearance, 3),
            *(round(speed, 2) for speed in velocity),
            *(round(angle, 4) for angle in (wrap_angle(state.heading + north), state.pitch, state.roll)),
            layer_of(body, deck),
            bool(state.grounded),
            body.kind.impact(state),
        )
    )


def _present(world: WorldCore, poses: Poses) -> list[Body]:
    return [body for name in poses if (body := world.bodies.get(name)) and world.is_awake(body)]


def _point(body: Body, pose: Pose) -> Floats:
    x, z = body.frame.to_local(latitude=pose.latitude, longitude=pose.longitude)
    return np.array([x, pose.altitude, z])


def _move(body: Body, start: Pose, end: Pose, seconds: float, t: float) -> None:
    """Along the cubic Hermite curve between them."""
    state, (a, b) = body.state, (_point(body, pose) for pose in (start, end))
    north = body.frame.north_offset(a[0], a[2])
    u, v = (np.insert(turn_clockwise(x.east, x.south, -north), 1, x.up) for x in (start, end))
    state.x, state.y, state.z = a + (b - a) * t * t * (3 - 2 * t) + seconds * t * (1 - t) * (u - t * (u + v))
    state.vx, state.vy, state.vz = u + (v - u) * t


def _attitude(body: Body, start: Pose, end: Pose, share: float) -> Quaternion:
    """By quaternions, since heading and roll flip at the top of a loop."""
    north = body.north
    a, b = (np.array(from_angles(x.heading - north, x.pitch, x.roll)) for x in (start, end))
    mixed = a + (math.copysign(1.0, a @ b) * b - a) * share
    w, x, y, z = (mixed / np.linalg.norm(mixed)).tolist()
    return w, x, y, z


def _stand(body: Body, world: WorldCore, start: Pose, end: Pose, share: float) -> None:
    state, latest = body.state, end if share == 1 else start
    state.grounded = latest.grounded if share == 1 else start.grounded and end.grounded
    body.kind.pose(state, _attitude(body, start, end, share), latest.impact)
    if start.clearance is not None and end.clearance is not None:
        state[body.kind.floor_field] = state.y - start.clearance - (end.clearance - start.clearance) * share
        settle(body, world.ground, latest.layer)
