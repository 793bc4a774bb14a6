"""What sets one vehicle apart from another. Packs supply the figures, in SI units and radians."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

# Metres from which a vehicle can be boarded, at most.
LONGEST_REACH = 5.0

Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Signed = Annotated[float, Field(ge=-1, le=1)]
# In the body frame: left, up and forward.
Offset = tuple[float, float, float]


class Model(BaseModel):
    """camelCase in JSON and snake_case in Python. Unknown fields, NaN and infinity are errors."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        allow_inf_nan=False,
        frozen=True,
    )


def record_type(model: type[Model]) -> np.dtype[Any]:
    """The structured type in which kernels read a model of numbers."""
    return np.dtype([(name, "f8") for name in model.model_fields], align=True)


class Spec(Model):
    mass: Positive
    length: Positive


class CarSpec(Spec):
    width: Positive
    height: Positive
    wheelbase: Positive
    track: Positive
    wheel_radius: Positive
    drive_force: Positive
    power: Positive
    top_speed: Positive
    reverse_speed: Positive
    drag_area: Positive
    """The drag coefficient times the frontal area."""
    rolling_resistance: NotNegative
    grip: Positive
    steering_lock: Annotated[float, Field(gt=0, lt=1.5)]
    steering_rate: Positive
    wading_depth: NotNegative


class AirplaneSpec(Spec):
    span: Positive
    wing_area: Positive
    centre_height: Positive
    """Of the fuselage's axis above the wheels."""
    power: Positive
    propeller_efficiency: Share
    static_thrust: Positive
    spool_time: Positive
    lift_slope: Positive
    camber: float
    """The wing's incidence when the nose points into the airflow."""
    stall_angle: Positive
    stall_transition_angle: Positive = 0.12
    stall_drag: NotNegative
    stall_pitch_rate: NotNegative
    zero_lift_drag: Positive
    span_efficiency: Positive
    side_force_slope: NotNegative
    gear_drag: NotNegative
    flap_drag: NotNegative
    flap_lift: NotNegative
    reference_airspeed: Positive
    """From this airspeed on, the controls have their full effect."""
    pitch_rate: Positive
    roll_rate: Positive
    yaw_rate: Positive
    control_lag: Positive
    yaw_stability: NotNegative = 1.0
    pitch_limit: Positive
    bank_limit: Positive
    rolling_resistance: NotNegative
    brake_friction: NotNegative
    impact_speed: Positive
    start_speed: Positive
    start_clearance: Positive
    """How far above the terrain ahead a flight starts."""


class BoatSpec(Spec):
    beam: Positive
    draft: Positive
    thrust: Positive
    astern_share: Share
    top_speed: Positive
    linear_drag_share: Share
    """How much of the drag at top speed grows with speed rather than with its square."""
    sideways_damping: Positive
    """The rate, per second, at which the hull stops sliding sideways."""
    turning_radius: Positive
    turn_lag: Positive
    propeller_wash: NotNegative
    """The flow over the rudder at full throttle and no way."""
    bank: float
    """Inward roll for each g of a turn."""
    bow_rise: float


class WalkerSpec(Spec):
    height: Positive
    walking_speed: Positive
    running_speed: Positive
    acceleration: Positive
    wading_depth: NotNegative


class Seat(Model):
    id: str
    role: Literal["driver", "passenger"]
    position: Offset
    """Of the rider's hips."""


class Design(Model):
    """What people need to know of a type of vehicle to get in and out."""

    id: str
    label: str
    seats: tuple[Seat, ...] = ()
    entries: tuple[Offset, ...] = ()
    """With none, it is boarded from anywhere around it."""
    exits: tuple[Offset, ...] = ()
    """Where feet are put down, in the order in which they are tried."""
    reach: Annotated[float, Field(ge=0.5, le=LONGEST_REACH)] = 1.5

    @model_validator(mode="after")
    def _check_seats(self) -> Self:
        ids = [seat.id for seat in self.seats]
        if repeated := [name for name in ids if ids.count(name) > 1]:
            raise ValueError(f"seats: the id {repeated[0]!r} is used twice")
        if sum(seat.role == "driver" for seat in self.seats) > 1:
            raise ValueError("seats: only one can be the driver's")
        if self.seats and not self.exits:
            raise ValueError("exits: a type with seats needs at least one")
        return self


class WalkerControls(Model):
    forward: Signed = 0.0
    right: Signed = 0.0
    run: bool = False
    heading: float = 0.0
    """From true north. A walker turns at once, so setting this sets the state."""


class CarControls(Model):
    throttle: Signed = 0.0
    steering: Signed = 0.0
    brake: bool | Share = False


class BoatControls(Model):
    throttle: Signed = 0.0
    steering: Signed = 0.0
    anchor: bool = False


class AircraftControls(Model):
    power: Share = 0.0
    pitch: Signed = 0.0
    roll: Signed = 0.0
    yaw: Signed = 0.0
    engine: bool = True
    gear: bool = False
    flaps: bool = False
    brake: bool | Share = False
