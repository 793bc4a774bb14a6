"""What a pack's document says of a type of any kind."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sim.sounds import Sound
from sim.specs import Design, Model, NotNegative, Offset, Positive, Share, Spec

_ModelFile = Annotated[str, Field(pattern=r"^[^/\\]+\.[gG][lL][bB]$")]


class Chase(Model):
    """The chase camera looks at a point `height` above the origin, from `elevation` radians up."""

    distance: Positive
    height: float
    elevation: float


class Binding(Model):
    """Sets a node's angle or opacity to `offset` + `gain` × a value, or shows it unless that is zero.

    `facing` turns its Z axis to the camera while the value is not zero, and `across` then moves it to the
    other side of the centre line.
    """

    node: str
    axis: Literal["x", "y", "z", "visible", "opacity", "facing", "across"]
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


class VehicleLight(Model):
    """A lamp on a vehicle. Its role settles its colour, where it is seen from, and when it is on."""

    role: Literal["head", "tail", "reverse", "indicator", "side", "masthead", "stern", "beacon", "strobe"]
    position: Offset
    paired: bool = False
    """Whether it has a twin on the other side."""


class VehicleType(Design):
    """A type of vehicle: its figures, seats, model, camera and sound. Each kind has a subclass."""

    kind: str
    spec: Spec
    model: _ModelFile
    """The name of a file in the `models` of any pack."""
    stand_in: _ModelFile | None = None
    """A lighter model, to draw many of from afar."""
    chase: Chase
    bindings: tuple[Binding, ...] = ()
    lights: tuple[VehicleLight, ...] = ()
    sound: Sound | None = None
    """In a document, the id of one of the pack's sounds, or that with the fields in which it differs."""

    @property
    def sources(self) -> list[str]:
        """What its bindings can read."""
        return ["speed", "heading"]

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if unknown := [each.source for each in self.bindings if each.source not in self.sources]:
            raise ValueError(
                f"bindings: unknown source {unknown[0]!r}; the sources are {', '.join(self.sources)}"
            )
        return self
