"""A world's state as it leaves the server: in geodetic terms, so that no client sees the frame float."""

import math
from typing import Any, NamedTuple

from earth_view.worlds.commons import Commons
from earth_view.worlds.players import Player, Report
from earth_view.worlds.scene import projectile_rows, waves_at
from earth_view.worlds.statuses import Behaviour, Nearby, WalkerStatus
from earth_view.worlds.world import EarthWorld
from sim.core import WorldCore
from sim.kinds.bodies import Body
from sim.people.seating import People, Person
from sim.physics.rotation import Vector
from sim.statuses import Status

_Riders = dict[Body, dict[str, Person]]


class Hull(NamedTuple):
    """A boat where it is about to be."""

    id: str
    type: str
    latitude: float
    longitude: float
    heading: float
    length: float
    beam: float


def hull_of(boat: Body) -> Hull:
    heading = (boat.state.heading + boat.north) % math.tau
    return Hull(boat.id, boat.design.id, *boat.position, heading, boat.spec.length, boat.spec.breadth)


def publish(commons: Commons) -> None:
    """Renew the report of each player who is present."""
    with commons.lock:
        for region in (x for x in commons.regions if x.is_running):
            riders = region.people.all_riders()
            for player in region.players.values():
                publish_own(player, riders)


def publish_own(player: Player, riders: _Riders | None = None) -> None:
    """Needs the lock. A caller that has the region's `all_riders` saves it the search."""
    world, person = player.world, player.person
    status, scene = _in_body(world, player, person, riders) if person else _in_orbit(world, player)
    scene |= {"cuts": world.commons.cuts, "tape": world.hooks.state, "orbit": player.orbit}
    player.report = Report(status, scene)


def _in_orbit(world: EarthWorld, player: Player) -> Report:
    (focus, altitude, *_), frame = player.focus, world.frame
    x, z = frame.to_local(**focus.position._asdict())
    pose = dict(focus) | {
        "altitude": altitude,
        "position": (x, altitude, z),
        "heading": focus.heading % math.tau,
    }
    waves = waves_at(world, x, z, frame.north_offset(x, z))
    scene: dict[str, Any] = {"velocity": (0, 0, 0), "parts": {}, "waves": waves}
    if player.following:
        scene["following"] = player.following
    return Report(Status(time=world.time, view="orbit", **pose), scene)


def _in_body(world: EarthWorld, player: Player, person: Person, riders: _Riders | None) -> Report:
    body, state, camera = person.body, person.body.state, player.cameras[person.seat is not None]
    if person.seat:
        status = vehicle_status(world, body, person, riders[body] if riders else None, view=camera)
    else:
        status = person_status(world.people, person, view=camera, steers=True)
    north, level = body.north, complex(state.vx, state.vz)
    level *= complex(math.cos(north), math.sin(north))
    velocity = (0, 0, 0) if state.waiting else (level.real, float(state.vy), level.imag)
    scene: dict[str, Any] = {
        "velocity": velocity,
        # NumPy's floats take several times as long to write as JSON.
        "parts": {name: x if type(x) is int else float(x) for name, x in body.kind.parts(body).items()},
        "waves": waves_at(world, state.x, state.z, north),
    }
    if engagement := world.engagements.get(body):
        scene["itinerary"] = engagement.number
    if body is world.weapons.shooter:
        scene["gallery"] = projectile_rows(world.weapons, state, north)
    return Report(status, scene)


def vehicle_status(
    world: EarthWorld,
    vehicle: Body,
    player: Person | None,
    riders: dict[str, Person] | None = None,
    **more: Any,
) -> Status:
    state, kind = vehicle.state, vehicle.kind
    fields = _pose(world, vehicle, (state.x, state.y, state.z)) | _totals(vehicle) | more
    fields |= kind.describe(vehicle, world.resident, fields["heading"])
    fields |= {"kind": kind.name, "id": vehicle.id, "type": vehicle.design.id, "label": vehicle.design.label}
    seated = {seat: rider.id for seat, rider in (riders or world.people.riders(vehicle)).items()}
    fields |= {"color": vehicle.color, "riders": seated}
    if player and player.seat and player.body is vehicle:
        fields |= {"seat": player.seat.id, "steers": player.steers}
    if pilot := world.pilots.get(vehicle):
        fields["autopilot"] = pilot.status(vehicle)
    if vehicle is world.weapons.shooter:
        fields["weapons"] = world.weapons.status()
    # The model's constructor would copy the fields twice, for each player at every tick.
    status: Status = kind.status.__pydantic_validator__.validate_python(fields)
    return status


def person_status(people: People, person: Person, **more: Any) -> WalkerStatus:
    state = person.body.state
    nearby = (
        people.vehicle_in_reach(person) if people.world.is_awake(person.body) and not person.seat else None
    )
    return WalkerStatus(
        **_pose(people.world, person.body, person.position),
        **({} if person.seat else _totals(person.body)),
        **more,
        kind="walker",
        id=person.id,
        type=people.design.id,
        label=people.design.label,
        color=person.color,
        speed=math.hypot(state.vx, state.vz),
        grounded=bool(state.grounded and not person.seat),
        vehicle=person.body.id if person.seat else None,
        seat=person.seat.id if person.seat else None,
        nearby=Nearby(id=nearby.id, label=nearby.design.label) if nearby else None,
        behaviour=_behaviour(person),
        problem=person.problem,
    )


def _pose(world: WorldCore, body: Body, point: Vector) -> dict[str, Any]:
    # pyproj and pydantic are quicker with Python's own floats.
    state, (x, y, z) = body.state, map(float, point)
    latitude, longitude = body.frame.to_position(x, z)
    heading = (state.heading + body.frame.north_offset(x, z)) % math.tau
    if body.frame is not world.frame:
        x, z = world.frame.to_local(latitude=latitude, longitude=longitude)
    return {
        "time": world.time,
        "latitude": latitude,
        "longitude": longitude,
        "altitude": y,
        "position": (x, y, z),
        "heading": heading,
        "pitch": state.pitch,
        "roll": state.roll,
        "waiting_for_terrain": bool(state.waiting),
        "near_edge": bool(state.near_edge),
    }


def _totals(body: Body) -> dict[str, Any]:
    state = body.state
    return {"odometer": float(state.odometer), "energy": float(state.energy), "contacts": int(state.contacts)}


def _behaviour(person: Person) -> Behaviour:
    if person.goal is None:
        return Behaviour(kind="idle")
    vehicle, seat, position = person.goal
    if vehicle:
        return Behaviour(kind="board", vehicle=vehicle.id, seat=seat)
    return Behaviour(kind="walk", **position._asdict()) if position else Behaviour(kind="alight")
