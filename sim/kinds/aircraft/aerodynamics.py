"""The forces on an airplane, in newtons."""

import math
from typing import NamedTuple

from sim.kinds.aircraft.airframe import density_at
from sim.physics.body import clamp
from sim.physics.rotation import (
    FORWARD,
    LEFT,
    UP,
    Quaternion,
    Vector,
    add,
    angle_of,
    cross,
    direction,
    dot,
    rotate,
    scale,
)
from terrain.arrays import Record
from terrain.kernels.jit import inlined_kernel, kernel

# A wing in separated flow lifts like a flat plate: this coefficient times sin 2α.
_FLAT_PLATE_LIFT = 0.8


class Airflow(NamedTuple):
    speed: float
    pressure: float
    """Dynamic pressure, ½ρV²."""
    attack: float
    sideslip: float
    """The sine of that angle, positive when the airplane moves to its left."""
    separation: float
    """0 while the flow is attached, 1 in a full stall."""
    along: Vector
    """The direction of travel through the air."""
    lift_axis: Vector


@inlined_kernel
def relative_airflow(plane: Record, attitude: Quaternion) -> Airflow:
    return airflow_at(plane, attitude, (plane.vx - plane.wind_x, plane.vy, plane.vz - plane.wind_z))


@inlined_kernel
def airflow_at(plane: Record, attitude: Quaternion, velocity: Vector) -> Airflow:
    """For a velocity through the air."""
    speed, along = math.sqrt(dot(velocity, velocity)), direction(velocity)
    left = rotate(attitude, LEFT)
    attack = angle_of(-dot(along, rotate(attitude, UP)), dot(along, rotate(attitude, FORWARD)))
    sideslip = dot(along, left)
    separation = flow_separation(attack + plane.spec.camber, plane.spec)
    pressure = 0.5 * density_at(plane) * speed * speed
    return Airflow(speed, pressure, attack, sideslip, separation, along, direction(cross(along, left)))


@kernel
def flow_separation(incidence: float, spec: Record) -> float:
    """The stall depends on incidence alone, of either sign."""
    t = clamp((abs(incidence) - spec.stall_angle) / spec.stall_transition_angle, 0.0, 1.0)
    return t * t * (3.0 - 2.0 * t)


@kernel
def lift_coefficient(plane: Record, flow: Airflow) -> float:
    spec = plane.spec
    attached = spec.lift_slope * (flow.attack + spec.camber) + spec.flap_lift * plane.flap_position
    separated = _FLAT_PLATE_LIFT * math.sin(2 * flow.attack) if flow.separation else 0.0
    return float(attached + (separated - attached) * flow.separation)


@kernel
def drag_coefficient(plane: Record, flow: Airflow) -> float:
    """Profile, gear, flap, stall and induced drag, the last by Prandtl: CL² / (π·e·AR)."""
    spec = plane.spec
    aspect_ratio = spec.span**2 / spec.wing_area
    induced = lift_coefficient(plane, flow) ** 2 / (math.pi * spec.span_efficiency * aspect_ratio)
    stall = spec.stall_drag * flow.separation * math.sin(flow.attack) ** 2 if flow.separation else 0.0
    fittings = spec.gear_drag * plane.gear_position + spec.flap_drag * plane.flap_position
    return float(spec.zero_lift_drag + fittings + stall + induced)


@kernel
def lift(plane: Record, flow: Airflow) -> Vector:
    return scale(flow.lift_axis, flow.pressure * plane.spec.wing_area * lift_coefficient(plane, flow))


@kernel
def drag(plane: Record, flow: Airflow) -> Vector:
    """With the fuselage's side force, which is at right angles to the flow and so does no work."""
    side = scale(cross(flow.along, flow.lift_axis), plane.spec.side_force_slope * flow.sideslip)
    return scale(
        add(side, scale(flow.along, -drag_coefficient(plane, flow))), flow.pressure * plane.spec.wing_area
    )
