"""What the page needs to draw besides the status: moving parts, shots and waves."""

import math
from typing import Any

import numpy as np

from sim.core import WorldCore
from sim.kinds.aircraft.engines import is_running, lever_of
from sim.pool import Body
from sim.weapons.system import WeaponSystem
from terrain.arrays import Record, Records
from terrain.geodesy.frame import turn_clockwise
from water.waves import wave_phase


def parts_of(body: Body) -> dict[str, float]:
    """The values that a model's nodes can be bound to."""
    is_standing = body.kind != "boat" and body.state.grounded and not (body.engines and body.state.impact)
    return {"grounded": int(is_standing), **_moving_parts(body)}


def _moving_parts(body: Body) -> dict[str, float]:
    state = body.state
    if body.kind == "car":
        return {
            "wheelAngle": state.wheel_angle,
            "steerAngle": state.steer_angle,
            "throttle": state.controls.throttle,
        }
    if body.kind == "boat":
        return {
            "steeringInput": state.controls.steering,
            "waterLevel": state.level,
            "headway": state.headway,
            "throttle": state.headway / state.spec.top_speed if state.on_route else state.controls.throttle,
        }
    if body.kind == "walker":
        return {}
    engines = body.engines
    return {
        **{f"engines.{name}.rpm": engine["rpm"] for name, engine in engines.items()},
        **{f"engines.{name}.rotorAngle": engine["rotor_angle"] for name, engine in engines.items()},
        **{f"engines.{name}.running": int(is_running(state, engine)) for name, engine in engines.items()},
        **{
            f"engines.{name}.power": lever_of(engine, state.controls.power)
            for name, engine in engines.items()
        },
        "rpm": state.engines["rpm"].max(),
        "rotorAngle": state.engines["rotor_angle"][0],
        "power": state.controls.power,
        "scale": body.scale,
        "airspeed": state.airspeed,
        "altitude": state.y,
        "heading": state.heading + body.frame.north_offset(state.x, state.z),
        "pitch": state.pitch,
        "roll": state.roll,
        "verticalSpeed": state.vy,
        "gearPosition": state.gear_position,
        "flapPosition": state.flap_position,
        "pitchInput": state.controls.pitch,
        "rollInput": state.controls.roll,
        "yawInput": state.controls.yaw,
    }


def gallery_of(practice: WeaponSystem, state: Record, north: float) -> dict[str, Any]:
    """Each row has a serial number, metres east, up and south of the aircraft, and the named fields."""

    def rows(records: Records, *names: str) -> list[list[float]]:
        live = records[records["serial"] > 0]
        level = (live["x"] - state.x + 1j * (live["z"] - state.z)) * np.exp(1j * north)
        columns = live["serial"], level.real, live["y"] - state.y, level.imag, *(live[name] for name in names)
        found: list[list[float]] = np.column_stack(columns).round(3).tolist()
        return found

    gallery = practice.gallery
    return {
        "shots": rows(gallery.shots, "vx", "vy", "vz", "weapon"),
        "targets": rows(gallery.targets, "radius", "heading", "is_ring"),
        "bursts": rows(gallery.bursts, "size"),
    }


def waves_at(world: WorldCore, x: float, z: float, north: float) -> list[tuple[float, ...]]:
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
