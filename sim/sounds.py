"""How an engine sounds, as a pack describes it. The page synthesises it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from sim.specs import Model, Positive, Share

Hertz = Annotated[float, Field(ge=20, le=20_000)]


class PulseTrain(Model):
    """A train of pulses, such as a cylinder's firings or a rotor's blades."""

    rate: Annotated[float, Field(gt=0, le=2000)]
    """Pulses for each turn of the shaft."""
    pulses: Annotated[tuple[Annotated[float, Field(gt=0, le=1)], ...], Field(min_length=1, max_length=16)] = (
        1.0,
    )
    """The strength of each in a cycle. Uneven ones give an engine its growl."""
    width: Annotated[float, Field(ge=0.01, le=1)]
    """The share of the time between two that one takes to peak. Narrow is harsh, and 1 nearly a sine."""
    tone: Share = 0.0
    noise: Share = 0.0
    """The level of a burst of noise with each pulse."""
    noise_frequency: Hertz = 1000.0
    fired: bool = False
    """It stops with the ignition, while the other layers run down with the shaft."""


class Resonance(Model):
    frequency: Hertz
    decibels: Annotated[float, Field(ge=-24, le=12)]


class Rush(Model):
    """Wind, tyres or water: noise below `frequency`, which reaches `level` at `speed`."""

    level: Share
    speed: Positive
    frequency: Hertz


class Cabin(Model):
    """What gets through to someone inside."""

    gain: Share
    cutoff: Hertz


class Sound(Model):
    id: str
    shaft_rate: Annotated[float, Field(gt=0, le=200)]
    """Turns a second at an rpm of 1."""
    idle: Share = 0.0
    """The rpm of a car or a boat at rest. An aircraft's comes from its solver."""
    gears: tuple[Positive, ...] = ()
    """The share of the top speed at which each would reach an rpm of 1. Without any, rpm follows throttle."""
    shift: Share = 0.6
    """The rpm at which the next gear is taken."""
    lag: Annotated[float, Field(ge=0.02, le=5)] = 0.12
    """The time constant with which the pitch follows."""
    level: Annotated[float, Field(gt=0, le=0.25)]
    """The RMS of a layer of strength 1, at full rpm and load, from the chase camera."""
    unloaded: Share
    """The share of the level that is left with the throttle closed."""
    load_pitch: Annotated[float, Field(ge=-0.2, le=0.2)] = 0.0
    """The share by which full load raises the pitch."""
    wobble: Annotated[float, Field(ge=0, le=0.1)] = 0.0
    """The share by which the pitch wanders."""
    cutoff: tuple[Hertz, Hertz]
    """With the throttle closed, and open."""
    resonances: Annotated[tuple[Resonance, ...], Field(max_length=4)] = ()
    layers: Annotated[tuple[PulseTrain, ...], Field(min_length=1, max_length=6)]
    rush: Rush
    cabin: Cabin | None = None

    @model_validator(mode="after")
    def _check_gears(self) -> Self:
        if list(self.gears) != sorted(set(self.gears)):
            raise ValueError("gears: each should be higher than the one before")
        if self.gears and self.shift <= self.idle:
            raise ValueError("shift: should be above the idle")
        return self
