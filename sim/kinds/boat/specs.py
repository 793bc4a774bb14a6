"""A boat's figures, controls and status."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sim.specs import Angle, Model, NotNegative, Positive, Share, Signed, Size, Spec, Speed
from sim.statuses import VehicleStatus
from sim.vehicle_types import VehicleType

# In N for each kg. With more, one step would overshoot the speed at which the forces balance.
_MOST_THRUST = 50


class BoatSpec(Spec):
    """The figures of a boat, in SI units and radians."""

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


class BoatType(VehicleType):
    kind: Literal["boat"]
    spec: BoatSpec

    @property
    def sources(self) -> list[str]:
        return [*super().sources, "rpm", "throttle", "steeringInput", "headway", "moored"]


class BoatControls(Model):
    throttle: Signed = 0.0
    steering: Signed = 0.0
    anchor: bool = False


class BoatStatus(VehicleStatus):
    headway: float
    on_route: bool
    anchored: bool
    grounded: bool
