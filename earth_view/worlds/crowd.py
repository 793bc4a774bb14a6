"""All that moves about a player, as the page draws it."""

import math
from typing import Any

import numpy as np

from earth_view.worlds.airfield_plan import DECKS
from earth_view.worlds.messages import ROW, Crowd, CrowdAirfield
from earth_view.worlds.players import Player
from earth_view.worlds.statuses import LightCar, PedestrianStatus
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.traffic.pedestrian_state import ASKING, CROSSING, WAITING
from sim.traffic.pedestrians.population import SIGHT
from terrain.arrays import Floats, Record, Records
from terrain.geodesy.frame import Frame

# The page is told of this many vehicles and walkers at most, the nearest to the player, and of all players.
MOST_DRAWN = 500
_MOTION = np.dtype([(name, "f8") for name in ("x", "y", "z", "vx", "vy", "vz", "heading", "pitch", "roll")])
_JACKETS = (
    *("#22262d", "#30343b", "#1f2f4d", "#3d5a80", "#7fa3c7", "#8a3b3b", "#c2452d", "#4f6f52", "#5b5a3a"),
    *("#b9a37e", "#6b4f8a", "#d8d8d4", "#f0ece2", "#8c8f94", "#d9a62b", "#c98a9b"),
)
_STATES: dict[int, Any] = {WAITING: "waiting", ASKING: "waiting", CROSSING: "crossing"}


def ambient_cars(world: EarthWorld) -> list[LightCar]:
    cars = (dict(zip(ROW, row, strict=True)) for row in _traffic_rows(world))
    speeds = ((car, math.hypot(car.pop("east"), car.pop("south")), car.pop("up")) for car in cars)
    return [LightCar(**car, speed=speed) for car, speed, _ in speeds]


def pedestrians(world: EarthWorld) -> list[PedestrianStatus]:
    people = world.traffic.roads.pedestrians.people[world.traffic.walking]
    return [
        PedestrianStatus(
            **dict(zip(("id", "color"), pedestrian_look(person), strict=True)),
            **dict(zip(("latitude", "longitude", "altitude", "heading"), pose, strict=False)),
            speed=math.hypot(person["vx"], person["vz"]),
            state=_STATES.get(int(person["doing"]), "walking"),
        )
        for person, pose in zip(people, _poses(people, world.frame).tolist(), strict=True)
    ]


def pedestrian_look(person: Record) -> tuple[str, str]:
    """Their id, and the colour of their jacket."""
    return f"pedestrian-{person['serial']}", _JACKETS[person["seed"] % len(_JACKETS)]


def crowd_of(world: EarthWorld, player: Player) -> Crowd:
    x, z = world.frame.to_local(**player.position._asdict())
    found: list[tuple[float, Body, list[float]]] = []
    for pool in (pool for pool in world.pools.values() if pool.bodies):
        distances = np.hypot(pool.states["x"] - x, pool.states["z"] - z).tolist()
        found += zip(distances, pool.bodies, _poses(pool.states, world.frame).tolist(), strict=True)
    ridden = {x.person.body for x in world.players.values() if x.person}
    bodies = [
        [body.id, body.design.id, body.color, *pose, body.kind.parts(body)]
        for number, (_, body, pose) in enumerate(sorted(found, key=lambda entry: entry[0]))
        if number < MOST_DRAWN or body in ridden
    ]
    people = world.people.by_id.values()
    return {
        "time": world.time,
        "rows": bodies + _traffic_rows(world) + _railway_rows(world) + _pedestrian_rows(world, x, z),
        "riders": [(x.id, x.color, x.body.id, x.seat.id) for x in people if x.seat],
        "airfield": airfield_of(world),
        "stamps": world.stamps.version,
        "absent": sorted(world.parking.absent),
    }


def airfield_of(world: EarthWorld) -> CrowdAirfield | None:
    if (plan := world.airfield.plan) is None:
        return None
    latitude, longitude = plan.frame.anchor
    return CrowdAirfield(
        latitude=latitude, longitude=longitude, altitude=plan.height, heading=plan.heading, decks=DECKS
    )


def _traffic_rows(world: EarthWorld) -> list[list[Any]]:
    traffic = world.traffic
    slots = traffic.slots
    cars = traffic.roads.cars[slots]
    poses = _poses(cars, world.frame).tolist()
    return [
        [f"traffic-{serial}", traffic.looks[slot].design.id, traffic.looks[slot].color, *pose]
        for slot, serial, pose in zip(slots.tolist(), cars["serial"].tolist(), poses, strict=True)
    ]


def _pedestrian_rows(world: EarthWorld, x: float, z: float) -> list[list[Any]]:
    people, kind = world.traffic.roads.pedestrians.people, world.catalogue.person.id
    people = people[(people["serial"] != 0) & (np.hypot(people["x"] - x, people["z"] - z) < SIGHT)]
    rows = zip(map(pedestrian_look, people), _poses(people, world.frame).tolist(), strict=True)
    return [[name, kind, color, *pose] for (name, color), pose in rows]


def _railway_rows(world: EarthWorld) -> list[list[Any]]:
    pieces, states = world.railway.pieces()
    poses = _poses(states.view(_MOTION)[:, 0], world.frame).tolist()
    return [[*piece[:3], *pose, {"length": piece.length}] for piece, pose in zip(pieces, poses, strict=True)]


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
