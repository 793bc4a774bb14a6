"""The base of all validated models, and the figures that all vehicles have, in SI units and radians."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel

# Metres from which a vehicle can be boarded, at most.
LONGEST_REACH = 5.0
# Sums of angles stay within two turns, and few headings in degrees do.
LARGEST_HEADING = 2 * math.tau
# The context of a validation: a caller's arguments, or a stored document.
GIVEN, STORED = "given", "stored"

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


def _check_radians(heading: float, info: ValidationInfo) -> float:
    if info.context == GIVEN and abs(heading) > LARGEST_HEADING:
        raise ValueError(
            f"is in radians, within ±4π, and {heading:g} looks like degrees:"
            f" {heading:g}° is {math.radians(heading):.4f}"
        )
    return heading


Heading = Annotated[
    float,
    AfterValidator(_check_radians),
    Field(json_schema_extra={"minimum": -LARGEST_HEADING, "maximum": LARGEST_HEADING}),
]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]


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


class Result(Model, Mapping[str, Any]):
    """A model that is also a mapping of its fields, so that a list of them makes a table."""

    def __getitem__(self, name: str) -> Any:
        return self.__dict__[name]

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return iter(self.__dict__)

    def __len__(self) -> int:
        return len(self.__dict__)


class Spec(Model):
    """The figures that a solver reads."""

    mass: Positive
    length: Size

    @property
    def breadth(self) -> float:
        """The width over all, in metres."""
        return getattr(self, "width", self.length)

    @property
    def outline(self) -> list[tuple[float, ...]]:
        """The collision boxes in metres, each as right, ahead, length, width and top."""
        return [(0.0, 0.0, self.length, self.breadth, getattr(self, "height", self.length))]

    @property
    def stands_on_roofs(self) -> bool:
        """Whether its solver takes a flat roof for ground."""
        return False


class FlightSpec(Spec):
    """The figures that a kind needs to be started in the air."""

    start_speed: Annotated[float, Field(ge=0, le=300)]
    start_clearance: Annotated[float, Field(gt=0, le=5000)]
    """How far above the terrain ahead a flight starts."""

    @property
    def can_hover(self) -> bool:
        """Whether it can start from a helipad."""
        return False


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

    @property
    def can_change_sides(self) -> bool:
        """Whether it is made with the driver on the right where traffic keeps left."""
        return False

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
