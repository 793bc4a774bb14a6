"""A world's state as it leaves the server: in geodetic terms, so that no client sees the frame float."""

import math
from typing import Any, NamedTuple

from earth_view.catalogue import VehicleType
from earth_view.models import AircraftStatus, BoatStatus, EngineStatus, Home, Status
from sim.world import Vehicle, World
from terrain.arrays import Record
from terrain.frame import turn_clockwise
from water.waves import wave_phase


class Report(NamedTuple):
    status: Status
    scene: dict[str, Any]
    """What the page needs besides, with vectors as true (east, up, south) at the reported position."""


def report_orbit(world: World, focus: Home, altitude: float) -> Report:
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
    waves = _waves(world, x, z, world.frame.north_offset(x, z))
    return Report(status, {"velocity": (0, 0, 0), "parts": {}, "waves": waves})


def report_vehicle(world: World, vehicle: Vehicle, vehicle_type: VehicleType) -> Report:
    state = vehicle.state
    x, y, z, vx, vy, vz, heading, pitch, roll, *_ = state.item()
    latitude, longitude = world.frame.to_position(x, z)
    north = world.frame.north_offset(x, z)
    common = {
        "kind": vehicle.kind,
        "id": vehicle.id,
        "type": vehicle_type.id,
        "label": vehicle_type.label,
        "time": world.time,
        "latitude": latitude,
        "longitude": longitude,
        "altitude": y,
        "position": (x, y, z),
        "heading": (heading + north) % math.tau,
        "pitch": pitch,
        "roll": roll,
        "view": "chase",
        "waiting_for_terrain": bool(state.waiting),
        "near_edge": bool(state.near_edge),
    }
    status, parts = _DETAILS[vehicle.kind](state, common)
    east, south = turn_clockwise(vx, vz, north)
    velocity = (0, 0, 0) if state.waiting else (east, vy, south)
    return Report(status, {"velocity": velocity, "parts": parts, "waves": _waves(world, x, z, north)})


def _car(car: Record, common: dict[str, Any]) -> tuple[Status, dict[str, float]]:
    return Status(**common, speed=abs(car.speed)), {
        "wheelAngle": car.wheel_angle,
        "steerAngle": car.steer_angle,
    }


def _boat(boat: Record, common: dict[str, Any]) -> tuple[Status, dict[str, float]]:
    speed = math.hypot(boat.vx, boat.vz)
    status = BoatStatus(**common, speed=speed, anchored=bool(boat.anchored), grounded=bool(boat.grounded))
    return status, {"steeringInput": boat.controls.steering, "waterLevel": boat.level}


def _aircraft(plane: Record, common: dict[str, Any]) -> tuple[Status, dict[str, float]]:
    controls = plane.controls
    status = AircraftStatus(
        **common,
        speed=math.hypot(plane.vx, plane.vy, plane.vz),
        model=common["type"],
        airspeed=plane.airspeed,
        altitude_agl=None if math.isnan(plane.floor) else plane.y - plane.floor,
        vertical_speed=plane.vy,
        power=controls.power,
        engine=bool(controls.engine and not plane.crashed),
        rpm=plane.rpm,
        engines={"main": EngineStatus(rpm=plane.rpm, rotor_angle=plane.rotor_angle, thrust=plane.thrust)},
        gear_down=bool(plane.gear_position == 1),
        flaps=bool(controls.flaps),
        stalled=bool(plane.stalled),
        grounded=bool(plane.grounded),
        crashed=bool(plane.crashed),
        turning_back=bool(plane.turning_back),
    )
    parts = {
        "rotorAngle": plane.rotor_angle,
        "gearPosition": plane.gear_position,
        "flapPosition": plane.flap_position,
    }
    return status, {
        **parts,
        "pitchInput": controls.pitch,
        "rollInput": controls.roll,
        "yawInput": controls.yaw,
    }


_DETAILS = {"car": _car, "boat": _boat, "aircraft": _aircraft}


def _waves(world: World, x: float, z: float, north: float) -> list[tuple[float, ...]]:
    """(amplitude, wave vector east and south, frequency, phase) of each wave, here and now."""
    return [
        (
            wave.amplitude,
            *turn_clockwise(wave.kx, wave.kz, north),
            wave.frequency,
            wave_phase(wave, x, z, world.time) % math.tau,
        )
        for wave in world.waves
    ]
