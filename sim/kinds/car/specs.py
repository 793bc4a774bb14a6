"""A car's figures, controls and status."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sim.specs import Model, NotNegative, Positive, Share, Signed, Size, Spec, Speed
from sim.statuses import VehicleStatus
from sim.vehicle_types import VehicleType

# In m² for each kg. With more, one step would overshoot the speed at which the forces balance.
_MOST_DRAG = 0.5


class CarSpec(Spec):
    """The figures of a car, in SI units and radians."""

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


class CarType(VehicleType):
    kind: Literal["car"]
    spec: CarSpec

    @property
    def sources(self) -> list[str]:
        return [
            *super().sources,
            "rpm",
            "throttle",
            "wheelAngle",
            "steerAngle",
            "grounded",
            "brake",
            "rightHandDrive",
        ]

    @property
    def can_change_sides(self) -> bool:
        """A model that cannot move its steering wheel keeps its driver behind that."""
        return any(binding.source == "rightHandDrive" for binding in self.bindings)


class CarControls(Model):
    throttle: Signed = 0.0
    steering: Signed = 0.0
    brake: bool | Share = False


class CarStatus(VehicleStatus):
    grounded: bool
    parked: bool
    blocked: bool
    right_hand_drive: bool
    street: str | None
    speed_limit: float | None
    speed_limit_inferred: bool
    red_lights_run: int
    ran_red_light_at: float | None
    """The world's time at which it last did."""
