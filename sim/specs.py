"""What sets one vehicle apart from another. Packs supply the figures, in SI units and radians."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

# Metres from which a vehicle can be boarded, at most.
LONGEST_REACH = 5.0
# For each kg. With more, one step would overshoot the speed at which the forces balance.
_MOST_DRAG, _MOST_THRUST = 0.5, 50

# Beyond any vehicle that has been built, and short of what would overflow or stall a solver.
Positive = Annotated[float, Field(ge=1e-6, le=1e10)]
NotNegative = Annotated[float, Field(ge=0, le=1e10)]
Size = Annotated[float, Field(ge=0.01, le=500)]
Speed = Annotated[float, Field(ge=0.5, le=300)]
Angle = Annotated[float, Field(ge=-math.pi, le=math.pi)]
_Coordinate = Annotated[float, Field(ge=-500, le=500)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]{0,63}$")]
Share = Annotated[float, Field(ge=0, le=1)]
Signed = Annotated[float, Field(ge=-1, le=1)]
# In the body frame: left, up and forward.
Offset = tuple[_Coordinate, _Coordinate, _Coordinate]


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


def record_type(*models: type[Model]) -> np.dtype[Any]:
    """The structured type in which kernels read the numbers and flags of some models."""
    fields = {name: field.annotation for model in models for name, field in model.model_fields.items()}
    names = [name for name, kind in fields.items() if kind in (float, bool, bool | Share, Positive | None)]
    return np.dtype([(name, "f8") for name in names], align=True)


def figures(model: Model, dtype: np.dtype[Any]) -> tuple[float, ...]:
    """A model as a record of a `record_type`. What it lacks is zero, and a limit of None is infinite."""
    values = (model.__dict__.get(name, 0.0) for name in dtype.names or ())
    return tuple(math.inf if value is None else value for value in values)


class Spec(Model):
    mass: Positive
    length: Size

    @property
    def breadth(self) -> float:
        """Over all, across."""
        return self.length


class CarSpec(Spec):
    width: Size
    height: Size
    wheelbase: Size
    track: Size
    wheel_radius: Size
    drive_force: Positive
    power: Positive
    top_speed: Speed
    reverse_speed: Speed
    drag_area: Positive
    """The drag coefficient times the frontal area."""
    rolling_resistance: NotNegative
    grip: Annotated[float, Field(ge=0.01, le=5)]
    steering_lock: Annotated[float, Field(gt=0, lt=1.5)]
    steering_rate: Positive
    wading_depth: NotNegative

    @model_validator(mode="after")
    def _check_drag(self) -> Self:
        if self.drag_area > _MOST_DRAG * self.mass:
            raise ValueError(f"dragArea: should be at most {_MOST_DRAG} m² for each kg of mass")
        return self

    @property
    def breadth(self) -> float:
        return self.width


class BoatSpec(Spec):
    beam: Size
    draft: Size
    height: Size
    """Above the water."""
    bow_length: NotNegative
    """Over which its outline narrows to a third of the beam. Zero is a square bow."""
    roll_period: Annotated[float, Field(ge=0.5)]
    thrust: Positive
    astern_share: Share
    top_speed: Speed
    linear_drag_share: Share
    """How much of the drag at top speed grows with speed rather than with its square."""
    sideways_damping: Positive
    """The rate, per second, at which the hull stops sliding sideways."""
    turning_radius: Annotated[float, Field(ge=0.5, le=1e5)]
    turn_lag: Positive
    propeller_wash: Annotated[float, Field(ge=0, le=50)]
    """The flow over the rudder at full throttle and no way."""
    bank: Annotated[float, Field(ge=-10, le=10)]
    """Inward roll for each g of a turn."""
    bow_rise: Angle

    @model_validator(mode="after")
    def _check_bow(self) -> Self:
        if self.bow_length and not self.beam / 2 <= self.bow_length <= self.length:
            raise ValueError("bowLength: should be 0, or between half the beam and the length")
        if self.thrust > _MOST_THRUST * self.mass:
            raise ValueError(f"thrust: should be at most {_MOST_THRUST} N for each kg of mass")
        return self

    @property
    def breadth(self) -> float:
        return self.beam


class WalkerSpec(Spec):
    height: Size
    walking_speed: Speed
    running_speed: Speed
    acceleration: Positive
    wading_depth: NotNegative


class Seat(Model):
    id: str
    role: Literal["driver", "passenger"]
    position: Offset
    """Of the rider's hips."""


class Design(Model):
    """What people need to know of a type of vehicle to get in and out."""

    id: Name
    label: Annotated[str, Field(min_length=1, max_length=100)]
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
