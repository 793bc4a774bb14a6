"""All that moves about the player: `view.traffic`, and the crowd that the page draws."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from earth_view.worlds.airfield_plan import DECKS, AirfieldPlan
from earth_view.worlds.messages import Crowd, CrowdAirfield, CrowdBodies
from earth_view.worlds.scene import parts_of
from earth_view.worlds.statuses import LightCar, Status
from earth_view.worlds.world import Simulation
from sim.parsing import parse
from sim.pool import Body
from sim.traffic.ambient import TrafficSettings
from terrain.arrays import Floats, Records
from terrain.geodesy.frame import Frame

# The page is told of this many vehicles and walkers at most, the nearest to the player.
_MOST_DRAWN = 500
# The order of a row's values.
_COLUMNS = tuple(CrowdBodies.__annotations__)


class AmbientTraffic:
    def __init__(self, simulation: Simulation, publish: Callable[[], Status]) -> None:
        self._simulation = simulation
        self._publish = publish

    @property
    def settings(self) -> TrafficSettings:
        return self._simulation.world.traffic.settings

    def set(self, **changes: Any) -> TrafficSettings:
        """Change some of `density`, `radius`, `limit` and `seed`. The traffic starts over."""
        return self.change(changes)

    def change(self, changes: dict[str, Any] | bytes | str) -> TrafficSettings:
        """`set`, from a dictionary or JSON."""
        given = parse(TrafficSettings, changes).model_dump(exclude_unset=True)
        with self._simulation.changing():
            self._simulation.set_traffic(self.settings.model_copy(update=given))
            self._publish()
            return self.settings

    def cars(self) -> list[LightCar]:
        with self._simulation.lock:
            rows = _traffic_rows(self._simulation)
        return [
            LightCar(**dict(zip(_COLUMNS[:9], row, strict=False)), speed=math.hypot(row[9], row[11]))
            for row in rows
        ]


def crowd_of(simulation: Simulation) -> Crowd:
    world = simulation.world
    x, z = world.frame.to_local(**simulation.position._asdict())
    found: list[tuple[float, Body, list[float]]] = []
    for pool in (pool for pool in world.pools.values() if pool.bodies):
        distances = np.hypot(pool.states["x"] - x, pool.states["z"] - z).tolist()
        found += zip(distances, pool.bodies, _poses(pool.states, world.frame).tolist(), strict=True)
    bodies = [
        [body.id, body.design.id, body.color, *pose, parts_of(body)]
        for _, body, pose in sorted(found, key=lambda entry: entry[0])[:_MOST_DRAWN]
    ]
    columns = [*zip(*bodies, *_traffic_rows(simulation), strict=True)] or [()] * len(_COLUMNS)
    people = simulation.people.by_id.values()
    return {
        "time": world.time,
        "bodies": cast(CrowdBodies, dict(zip(_COLUMNS, map(list, columns), strict=True))),
        "riders": [
            {"id": x.id, "color": x.color, "vehicle": x.body.id, "seat": x.seat.id} for x in people if x.seat
        ],
        "airfield": _airfield(simulation.airfield) if simulation.airfield else None,
        "stamps": simulation.stamps.version,
        "absent": sorted(simulation.parking.absent),
    }


def _airfield(plan: AirfieldPlan) -> CrowdAirfield:
    latitude, longitude = plan.frame.anchor
    return CrowdAirfield(
        latitude=latitude, longitude=longitude, altitude=plan.height, heading=plan.heading, decks=DECKS
    )


def _traffic_rows(simulation: Simulation) -> list[list[Any]]:
    traffic = simulation.world.traffic
    slots = traffic.slots
    cars = traffic.roads.cars[slots]
    poses = _poses(cars, simulation.world.frame).tolist()
    return [
        [f"traffic-{serial}", traffic.looks[slot].design.id, traffic.looks[slot].color, *pose, None]
        for slot, serial, pose in zip(slots.tolist(), cars["serial"].tolist(), poses, strict=True)
    ]


def _poses(states: Records, frame: Frame) -> Floats:
    if not len(states):
        return np.zeros((0, 9))
    x, z = states["x"].copy(), states["z"].copy()
    north = frame.north_offsets(x, z)
    is_moving = ~states["waiting"] if "waiting" in states.dtype.names else True
    level = (states["vx"] + 1j * states["vz"]) * np.exp(1j * north) * is_moving
    angles = (states["heading"] + north) % math.tau, states["pitch"], states["roll"]
    rest = np.column_stack([states["y"], *angles, level.real, states["vy"] * is_moving, level.imag])
    return np.column_stack([np.round(frame.to_positions(x, z), 8).T, rest.round(3)])
