"""A world's state as it leaves the server: in geodetic terms, so that no client sees the frame float."""

import math
from typing import Any, Literal, NamedTuple

from earth_view.models import Behaviour, Camera, GeoPose
from earth_view.worlds.scene import gallery_of, parts_of, waves_at
from earth_view.worlds.statuses import (
    AircraftStatus,
    BoatStatus,
    CarStatus,
    EngineStatus,
    Nearby,
    Status,
    WalkerStatus,
    WeaponsStatus,
)
from sim.core import WorldCore
from sim.kinds.aircraft.engines import is_running
from sim.kinds.aircraft.impacts import IMPACTS
from sim.people.seating import People, Person
from sim.physics.rotation import Vector
from sim.pool import Body
from sim.weapons.system import WeaponSystem
from terrain.arrays import Record
from terrain.geodesy.frame import Frame, frame_to_cells, turn_clockwise
from terrain.geodesy.mercator import from_cell
from terrain.layout import CELLS
from terrain.sampling.resident_tiles import tile_key

# Seconds.
_BLOCKED_AFTER = 1.5


class Report(NamedTuple):
    status: Status
    scene: dict[str, Any]
    """What the page needs besides, with vectors as true (east, up, south) at the reported position."""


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
    state, spec = boat.state, boat.spec
    heading = (state.heading + boat.frame.north_offset(state.x, state.z)) % math.tau
    return Hull(
        boat.id, boat.design.id, *boat.frame.to_position(state.x, state.z), heading, spec.length, spec.breadth
    )


def report_orbit(world: WorldCore, focus: GeoPose, altitude: float) -> Report:
    x, z = world.frame.to_local(latitude=focus.latitude, longitude=focus.longitude)
    status = Status(
        time=world.time,
        latitude=focus.latitude,
        longitude=focus.longitude,
        altitude=altitude,
        position=(x, altitude, z),
        heading=focus.heading % math.tau,
        view="orbit",
    )
    waves = waves_at(world, x, z, world.frame.north_offset(x, z))
    return Report(status, {"velocity": (0, 0, 0), "parts": {}, "waves": waves})


def report_player(people: People, player: Person, camera: Camera) -> Report:
    body, state = player.body, player.body.state
    if player.seat:
        status = vehicle_status(people, body, player, view=camera)
    else:
        status = person_status(people, player, view=camera, steers=True)
    north = body.frame.north_offset(state.x, state.z)
    east, south = turn_clockwise(state.vx, state.vz, north)
    velocity = (0, 0, 0) if state.waiting else (east, state.vy, south)
    waves = waves_at(people.world, state.x, state.z, north)
    scene = {"velocity": velocity, "parts": parts_of(body), "waves": waves}
    practice = people.world.practice
    return Report(
        status, scene | {"gallery": gallery_of(practice, state, north)} if body is practice.shooter else scene
    )


def vehicle_status(people: People, vehicle: Body, player: Person | None, **more: Any) -> Status:
    state = vehicle.state
    common = _pose(people.world, vehicle, (state.x, state.y, state.z)) | more
    common |= {"kind": vehicle.kind, "id": vehicle.id, "type": vehicle.design.id, "color": vehicle.color}
    common |= {"label": vehicle.design.label}
    common["riders"] = {seat: rider.id for seat, rider in people.riders(vehicle).items()}
    if player and player.seat and player.body is vehicle:
        common |= {"seat": player.seat.id, "steers": player.steers}
    if vehicle.kind == "car":
        return _car(people.world, vehicle.frame, state, common)
    return (
        _boat(state, common) if vehicle.kind == "boat" else _aircraft(vehicle, people.world.practice, common)
    )


def person_status(people: People, person: Person, **more: Any) -> WalkerStatus:
    state = person.body.state
    nearby = (
        people.vehicle_in_reach(person) if people.world.is_awake(person.body) and not person.seat else None
    )
    return WalkerStatus(
        **_pose(people.world, person.body, person.position),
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
    state, (x, y, z) = body.state, point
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


def _behaviour(person: Person) -> Behaviour:
    if person.errand is None:
        return Behaviour(kind="idle")
    vehicle, seat, position = person.errand
    if vehicle:
        return Behaviour(kind="board", vehicle=vehicle.id, seat=seat)
    return Behaviour(kind="walk", **position._asdict()) if position else Behaviour(kind="alight")


def _car(world: WorldCore, frame: Frame, car: Record, common: dict[str, Any]) -> Status:
    u, v = frame_to_cells(frame.cell_fit, car.x, car.z)
    roadside, point = (
        world.resident.roadsides.get(tile_key(int(u // CELLS), int(v // CELLS))),
        from_cell(u, v),
    )
    street = roadside.street_at(point, car.y, common["heading"]) if roadside else None
    name, limit, is_inferred = street or (None, None, False)
    return CarStatus(
        **common,
        speed=abs(car.speed),
        grounded=bool(car.grounded),
        parked=bool(car.parked),
        blocked=bool(car.held_up > _BLOCKED_AFTER),
        street=name,
        speed_limit=limit,
        speed_limit_inferred=is_inferred,
    )


def _boat(boat: Record, common: dict[str, Any]) -> Status:
    speed = math.hypot(boat.vx, boat.vz)
    flags = {name: bool(boat[name]) for name in ("anchored", "grounded", "on_route")}
    return BoatStatus(**common, **flags, speed=speed, headway=boat.headway)


def _aircraft(body: Body, practice: WeaponSystem, common: dict[str, Any]) -> Status:
    craft, engines = body.state, _engines(body)
    on_ground: Literal["rolling", "landed"] = "rolling" if craft.vx or craft.vz else "landed"
    return AircraftStatus(
        **common,
        speed=math.hypot(craft.vx, craft.vy, craft.vz),
        model=common["type"],
        airspeed=craft.airspeed,
        altitude_agl=None if math.isnan(craft.floor) else craft.y - craft.floor,
        vertical_speed=craft.vy,
        power=craft.controls.power,
        engine=any(engine.running for engine in engines.values()),
        rpm=max(engine.rpm for engine in engines.values()),
        rotor_angle=next(iter(engines.values())).rotor_angle,
        engines=engines,
        gear_down=bool(craft.gear_position == 1),
        flaps=bool(craft.controls.flaps and not craft.is_helicopter),
        stalled=bool(craft.stalled),
        grounded=bool(craft.grounded),
        crashed=bool(craft.impact),
        impact=IMPACTS[craft.impact],
        phase="crashed" if craft.impact else on_ground if craft.grounded else "flying",
        scale=body.scale,
        weapons=_weapons(practice) if body is practice.shooter else None,
        turning_back=bool(craft.turning_back),
    )


def _weapons(practice: WeaponSystem) -> WeaponsStatus:
    rounds, missiles = (practice.gallery.weapons["rounds"] - practice.gallery.weapons["ordered"]).tolist()
    return WeaponsStatus(rounds=rounds, missiles=missiles, score=practice.gallery.tally["score"][0])


def _engines(body: Body) -> dict[str, EngineStatus]:
    return {
        name: EngineStatus(
            rpm=engine["rpm"],
            rotor_angle=engine["rotor_angle"],
            running=is_running(body.state, engine),
            failed=bool(engine["failed"]),
            thrust=engine["thrust"],
        )
        for name, engine in body.engines.items()
    }
