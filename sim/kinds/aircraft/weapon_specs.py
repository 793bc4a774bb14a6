"""The weapons that a type may list. Lengths and speeds are those at full scale."""

from typing import Annotated

from pydantic import Field

from sim.specs import Model, NotNegative, Offset, Positive

MOST_MOUNTS = 8


class Weapon(Model):
    mounts: Annotated[tuple[Offset, ...], Field(min_length=1, max_length=MOST_MOUNTS)]
    """Where shots leave from, in turn."""
    rounds: Annotated[int, Field(ge=1, le=100_000)]
    rate: Annotated[float, Field(gt=0, le=30)]
    """Shots a second, at most."""
    speed: Annotated[float, Field(gt=0, le=2000)]
    """Added to the aircraft's."""
    lifetime: Annotated[float, Field(gt=0, le=10)]
    blast: Positive
    """The radius within which it hits a target."""
    turn_rate: NotNegative = 0.0
    """At which it homes on a balloon ahead. One that does not home falls."""


class Weapons(Model):
    guns: Weapon
    missiles: Weapon
