"""Where a vehicle starts, given a point and perhaps a height and an airspeed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.fleet.arguments import one_for_each, within
from sim.kinds.registry import kind_of
from sim.parsing import parse
from sim.physics.rotation import Vector
from sim.specs import FlightSpec, Heading, Model, Spec
from terrain.arrays import Floats
from terrain.errors import EarthViewError, InvalidInputError, RefusedError
from terrain.layout import WATER
from terrain.sampling.rooftops import ground_or_roof
from terrain.sampling.sampler import Ground, ground_height
from water.sampler import water_at

# In metres and m/s. Within the first, a position still resolves a ten-thousandth of a millimetre.
FARTHEST, LOWEST, HIGHEST, FASTEST = 1e8, -12_000.0, 30_000.0, 300.0
# A height that picks a level may be this many metres too low.
_SLACK = 0.5


class Spawn(NamedTuple):
    position: Vector
    heading: float
    airspeed: float | None


class _HeadingCheck(Model):
    heading: Heading


def spawn_rows(count: int | None, height_name: str, **given: ArrayLike | None) -> Floats:
    """A row for each vehicle, of the arguments in their order. The height and airspeed may be NaN."""
    optional = {height_name: (LOWEST, HIGHEST), "airspeed": (0.0, FASTEST)}
    ranges = optional | {"latitude": (-90.0, 90.0), "longitude": (-180.0, 180.0)}
    columns = {
        name: within(name, values, *ranges.get(name, (-FARTHEST, FARTHEST)), optional=name in optional)
        for name, values in given.items()
    }
    for heading in (columns["heading"].min(initial=0), columns["heading"].max(initial=0)):
        parse(_HeadingCheck, {"heading": heading})
    sizes = [x.size for x in columns.values() if x.size != 1]
    count = max(sizes, default=1) if count is None else count
    return np.column_stack([one_for_each(name, values, count) for name, values in columns.items()])


def settle(
    spec: Spec, ground: Ground, x: float, z: float, y: float, heading: float, airspeed: float
) -> Spawn:
    """With a `y` that is not NaN, an aircraft is in flight, and a car on the highest surface under it."""
    if isinstance(spec, FlightSpec) and not math.isnan(y):
        floor = ground_height(ground, x, z, y)[1]
        if not y > floor:
            raise RefusedError(
                "there is no ground here"
                if math.isnan(floor)
                else f"{y:g} m is not above the ground, at {floor:.1f} m"
            )
        return Spawn((x, y, z), heading, spec.start_speed if math.isnan(airspeed) else airspeed)
    if not math.isnan(airspeed):
        raise InvalidInputError("airspeed: only an aircraft that is given a height takes it")
    return Spawn((x, level_at(spec, ground, x, z, None if math.isnan(y) else y), z), heading, None)


def level_at(spec: Spec, ground: Ground, x: float, z: float, y: float | None, label: str = "") -> float:
    """The water, the top surface, or the highest under a height, which for some kinds may be a roof."""
    kind = kind_of(spec)
    if kind.medium == "water":
        surface, height = water_at(ground, x, z)
        if surface != WATER:
            raise RefusedError(f"a {label or kind.name} needs water, and this point is dry")
    else:
        lookup = ground_or_roof if spec.stands_on_roofs and y is not None else ground_height
        surface, height = lookup(ground, x, z, math.inf if y is None else y + _SLACK)
        if surface < 0 or surface == WATER:
            raise RefusedError(f"{f'a {label}' if label else 'it'} needs dry ground, and this point has none")
    return height


def settle_all(specs: Sequence[Spec], ground: Ground, rows: Floats) -> list[Spawn]:
    """All of them before any is used, so that a refusal changes nothing."""
    starts: list[Spawn] = []
    try:
        for spec, row in zip(specs, rows.tolist(), strict=True):
            starts.append(settle(spec, ground, *row))
    except EarthViewError as error:
        which = f"the vehicle at index {len(starts)}: " * (len(specs) > 1)
        raise type(error)(f"{which}{error}") from None
    return starts
