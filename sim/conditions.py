"""Waves, current and wind, as users give them."""

from typing import Annotated

from pydantic import Field

from sim.specs import Model

MOST_WAVES = 8
STRONGEST_CURRENT, STRONGEST_WIND = 20.0, 100.0


class Wave(Model):
    amplitude: Annotated[float, Field(ge=0, le=15)]
    wavelength: Annotated[float, Field(ge=0.5, le=2000)]
    direction: float = 0.0
    speed: Annotated[float, Field(ge=0, le=100)]


# Each at its deep-water speed, √(gλ / 2π).
MILD_CHOP = (
    Wave(amplitude=0.11, wavelength=17.0, direction=0.9, speed=5.15),
    Wave(amplitude=0.06, wavelength=9.3, direction=1.6, speed=3.81),
    Wave(amplitude=0.035, wavelength=5.1, direction=0.3, speed=2.82),
)

_CurrentSpeed = Annotated[float, Field(ge=-STRONGEST_CURRENT, le=STRONGEST_CURRENT)]
WindSpeed = Annotated[float, Field(ge=-STRONGEST_WIND, le=STRONGEST_WIND)]


class Water(Model):
    waves: Annotated[tuple[Wave, ...], Field(max_length=MOST_WAVES)] = MILD_CHOP
    current: tuple[_CurrentSpeed, _CurrentSpeed] = (0.0, 0.0)


class Conditions(Model):
    """The waves, and the current and wind as (east, south) in m/s."""

    water: Water = Water()
    wind: tuple[WindSpeed, WindSpeed] = (0.0, 0.0)


CALM = Conditions(water=Water(waves=()))
