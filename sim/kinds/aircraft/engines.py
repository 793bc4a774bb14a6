"""Engines: their records, their controls, and the thrust of propellers."""

import math

import numpy as np

from sim.kinds.aircraft.specs import AircraftControls, AircraftSpec, EngineControls
from sim.physics.body import approach, clamp, spun
from sim.physics.rotation import Vector, add, scale
from terrain.arrays import Record
from terrain.errors import InvalidInputError
from terrain.kernels.jit import kernel

_PROPELLER = "propeller_efficiency", "static_thrust", "minimum_propeller_speed"
# The arm is from the centre of mass, and the axis a unit vector. `own_power` is NaN while it follows the
# common lever.
ENGINE_FIGURES = "arm_x", "arm_y", "arm_z", "axis_x", "axis_y", "axis_z", "power", "spool_time", *_PROPELLER
ENGINE = np.dtype(
    [
        *((name, "f8") for name in (*ENGINE_FIGURES, "own_power", "rpm", "rotor_angle", "thrust")),
        *((name, "?") for name in ("enabled", "failed")),
    ],
    align=True,
)


def build_engines(craft: Record, spec: AircraftSpec) -> None:
    craft.engine_count = len(spec.engines_by_id)
    for record, engine in zip(craft.engines, spec.engines_by_id.values(), strict=False):
        arm = np.subtract(engine.position, spec.centre_of_mass)
        axis = np.divide(engine.thrust_axis, math.hypot(*engine.thrust_axis))
        given = {**dict(spec), **engine.model_dump(exclude_none=True, by_alias=False)}
        values = *arm, *axis, *(given.get(name, 0.0) for name in ENGINE_FIGURES[6:])
        for name, value in zip(ENGINE_FIGURES, values, strict=True):
            record[name] = value


def set_engine_controls(craft: Record, spec: AircraftSpec, controls: AircraftControls) -> None:
    ids = list(spec.engines_by_id)
    if unknown := [name for name in controls.engines if name not in ids]:
        raise InvalidInputError(f"engines: no engine has the id {unknown[0]!r}; the ids are {', '.join(ids)}")
    for record, name in zip(craft.engines, ids, strict=False):
        own = controls.engines.get(name, EngineControls())
        record["own_power"] = math.nan if own.power is None else own.power
        record["enabled"] = own.enabled is not False


@kernel
def is_running(craft: Record, engine: Record) -> bool:
    return bool(craft.controls.engine > 0 and engine.enabled and not engine.failed and not craft.impact)


@kernel
def lever_of(engine: Record, common: float) -> float:
    return common if math.isnan(engine.own_power) else float(engine.own_power)


@kernel
def spin(craft: Record, engine: Record, wanted_rpm: float, dt: float) -> None:
    if is_running(craft, engine):
        engine.rpm = approach(engine.rpm, wanted_rpm, dt / engine.spool_time)
    else:
        engine.rpm = approach(engine.rpm, 0.0, dt / craft.spec.run_down_time)
    engine.rotor_angle = spun(engine.rotor_angle, engine.rpm * craft.spec.rotor_speed * dt)


@kernel
def run_propellers(plane: Record, throttle: float, dt: float) -> None:
    """The throttle sets shaft power, which the rpm limits only while an engine spools up."""
    idle = plane.spec.idle_rpm
    for i in range(plane.engine_count):
        engine = plane.engines[i]
        lever = lever_of(engine, throttle)
        spin(plane, engine, idle + (1.0 - idle) * lever, dt)
        power = clamp((engine.rpm - idle) / (1.0 - idle), 0.0, lever) * is_running(plane, engine)
        engine.thrust = propeller_thrust(engine, power, plane.airspeed)
        plane.energy += power * engine.power * dt


@kernel
def propeller_thrust(engine: Record, power: float, airspeed: float) -> float:
    """A share of η·P / V, which is capped at the static thrust."""
    speed = max(airspeed, engine.minimum_propeller_speed)
    return float(power * min(engine.static_thrust, engine.propeller_efficiency * engine.power / speed))


@kernel
def total_thrust(craft: Record) -> tuple[Vector, float, float]:
    """The force in body axes, its yaw moment to the left, and its share of the static thrust."""
    force, moment, thrust, most = (0.0, 0.0, 0.0), 0.0, 0.0, 0.0
    for i in range(craft.engine_count):
        engine = craft.engines[i]
        own = scale((engine.axis_x, engine.axis_y, engine.axis_z), engine.thrust)
        force, moment = add(force, own), moment + engine.arm_z * own[0] - engine.arm_x * own[2]
        thrust, most = thrust + engine.thrust, most + engine.static_thrust
    return force, moment, thrust / most
