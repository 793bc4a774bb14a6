"""The documents of vehicle types."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from earth_view.catalogue.sounds import Sound
from sim.kinds.aircraft.specs import AirplaneSpec, HelicopterSpec
from sim.specs import BoatSpec, CarSpec, Design, Model, NotNegative, Positive, Share, WalkerSpec
from sim.weapons.specs import Weapons

_SOURCES = {
    "car": "speed heading rpm throttle wheelAngle steerAngle grounded",
    "boat": "speed heading rpm throttle steeringInput headway",
    "aircraft": "speed heading pitch roll airspeed altitude verticalSpeed rpm rotorAngle power pitchInput "
    "rollInput yawInput gearPosition flapPosition grounded",
    "walker": "",
}
_ENGINE_SOURCES = "rpm", "rotorAngle", "power", "running"
_ModelFile = Annotated[str, Field(pattern=r"^[^/\\]+\.[gG][lL][bB]$")]


class Chase(Model):
    """The chase camera looks at a point `height` above the origin, from `elevation` radians up."""

    distance: Positive
    height: float
    elevation: float


class Binding(Model):
    """Sets a node's angle or opacity to `offset` + `gain` × a value, or shows it unless that is zero.

    `facing` turns its Z axis to the camera while the value is not zero.
    """

    node: str
    axis: Literal["x", "y", "z", "visible", "opacity", "facing"]
    source: str
    gain: float = 1.0
    offset: float = 0.0
    limits: tuple[float, float] | None = None
    """The stops that the result stays between."""
    lag: NotNegative = 0.0
    """The time constant with which the node follows."""
    flicker: Share = 0.0
    """The share by which the value dips at random, at full power."""

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.limits and self.limits[0] > self.limits[1]:
            raise ValueError("limits: the lower comes first")
        return self


class _Type(Design):
    kind: str
    model: _ModelFile
    """The name of a file in the `models` of any pack."""
    stand_in: _ModelFile | None = None
    """A lighter model, to draw many of from afar."""
    chase: Chase
    bindings: tuple[Binding, ...] = ()
    sound: Sound | None = None
    """In a document, the id of one of the pack's sounds, or that with the fields in which it differs."""

    @property
    def sources(self) -> list[str]:
        """What its bindings can read."""
        return _SOURCES[self.kind].split()

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if unknown := [each.source for each in self.bindings if each.source not in self.sources]:
            raise ValueError(
                f"bindings: unknown source {unknown[0]!r}; the sources are {', '.join(self.sources)}"
            )
        return self


class CarType(_Type):
    kind: Literal["car"]
    spec: CarSpec


class AircraftType(_Type):
    kind: Literal["aircraft"]
    spec: Annotated[AirplaneSpec | HelicopterSpec, Field(discriminator="solver")]
    arcade: bool = False
    """It starts low, and the page gives it the observer's camera and the arcade keys."""
    weapons: Weapons | None = None
    airfield_label: str | None = None
    """A type that has one is parked on the practice airfield, and gets a button on the page."""

    @property
    def sources(self) -> list[str]:
        own = (f"engines.{name}.{source}" for name in self.spec.engines_by_id for source in _ENGINE_SOURCES)
        return [*super().sources, *own]


class BoatType(_Type):
    kind: Literal["boat"]
    spec: BoatSpec


class WalkerType(_Type):
    kind: Literal["walker"]
    spec: WalkerSpec
    eye_height: Positive
    hip_height: Positive


VehicleType: TypeAlias = CarType | AircraftType | BoatType


TYPES: dict[str, Any] = {"car": CarType, "aircraft": AircraftType, "boat": BoatType, "walker": WalkerType}
"""By kind."""
