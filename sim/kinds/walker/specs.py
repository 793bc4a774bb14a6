"""A walker's figures and controls."""

from typing import Literal

from sim.specs import Heading, Model, NotNegative, Positive, Signed, Size, Spec, Speed
from sim.vehicle_types import VehicleType


class WalkerSpec(Spec):
    height: Size
    walking_speed: Speed
    running_speed: Speed
    acceleration: Positive
    wading_depth: NotNegative

    @property
    def stands_on_roofs(self) -> bool:
        return True


class WalkerType(VehicleType):
    kind: Literal["walker"]
    spec: WalkerSpec
    eye_height: Positive
    hip_height: Positive

    @property
    def sources(self) -> list[str]:
        return []


class WalkerControls(Model):
    forward: Signed = 0.0
    right: Signed = 0.0
    run: bool = False
    heading: Heading = 0.0
    """From true north. A walker turns at once, so setting this sets the state."""
