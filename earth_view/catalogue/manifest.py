"""`pack.json`."""

from typing import Annotated, Literal

from pydantic import Field

from earth_view.models import Color
from sim.specs import Model, Positive

VERSION = 1


class TrafficMix(Model):
    """What ambient and parked cars are drawn from, with weights. What is left out stays as it was."""

    types: Annotated[dict[str, Positive], Field(min_length=1)] | None = None
    colors: Annotated[dict[Color, Positive], Field(min_length=1)] | None = None
    ferries: dict[Literal["cars", "foot"], str] = Field(default_factory=dict)


class MooredMix(Model):
    """What moored boats are drawn from, with weights. What is left out stays as it was."""

    types: dict[str, Positive] | None = None
    """With none, the berths are empty."""
    colors: Annotated[dict[Color, Positive], Field(min_length=1)] | None = None


class Manifest(Model):
    version: Literal[1]
    """Of the format."""
    name: str = ""
    description: str = ""
    author: str = ""
    license: str = ""
    defaults: dict[Literal["walk", "drive", "fly", "boat"], str] = Field(default_factory=dict)
    """The type that each mode takes unless it is told which."""
    traffic: TrafficMix = TrafficMix()
    moored: MooredMix = MooredMix()
