"""Checks of what callers hand to a fleet."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.pool import KINDS, BodySpec
from sim.specs import Design, WalkerSpec
from terrain.arrays import Floats
from terrain.errors import InvalidInputError

CONTROL_RANGES = {
    **dict.fromkeys(("throttle", "steering", "pitch", "roll", "yaw"), (-1.0, 1.0)),
    **dict.fromkeys(("power", "brake", "anchor", "engine", "gear", "flaps"), (0.0, 1.0)),
}
SWITCHES = "anchor", "engine", "gear", "flaps"


def numbers(
    name: str, values: ArrayLike | None, low: float, high: float, *, optional: bool = False
) -> Floats:
    """One that is `optional` may be None, or NaN in places."""
    try:
        found = np.asarray(math.nan if values is None and optional else values, float)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInputError(f"{name}: should be a number or an array of numbers") from None
    is_sound = ((found >= low) & (found <= high)) | (optional & np.isnan(found))
    if not is_sound.all():
        raise InvalidInputError(
            f"{name}: should be between {low:g} and {high:g}, not {found[~is_sound].flat[0]}"
        )
    return found


def one_for_each(name: str, values: Any, count: int) -> Any:
    if values.shape not in ((), (1,), (count,)):
        raise InvalidInputError(
            f"{name}: should be one value, or {count:,}, one for each vehicle, not of shape {values.shape}"
        )
    return values if values.shape == (count,) else np.broadcast_to(values, count)


def control_values(name: str, values: ArrayLike, count: int) -> Floats:
    if name not in CONTROL_RANGES:
        raise InvalidInputError(f"{name}: unknown control; the controls are {', '.join(CONTROL_RANGES)}")
    found = numbers(name, values, *CONTROL_RANGES[name])
    if name in SWITCHES and (found % 1).any():
        raise InvalidInputError(f"{name}: should be true or false")
    checked: Floats = one_for_each(name, found, count)
    return checked


def spec_and_design(vehicle: Any) -> tuple[BodySpec, Design | None]:
    """Of a pack's type, or of a bare spec."""
    spec: Any = getattr(vehicle, "spec", vehicle)
    if type(spec) not in KINDS or isinstance(spec, WalkerSpec):
        raise InvalidInputError(
            f"type: should be from earth_view.vehicle_types(), or a spec, not {repr(vehicle)[:40]}"
        )
    return spec, vehicle if isinstance(vehicle, Design) else None
