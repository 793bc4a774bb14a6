"""Checks of what callers hand to a fleet."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.kinds.kind import Kind
from sim.kinds.registry import kind_of, vehicle_kinds
from sim.parsing import parse
from sim.specs import Design, Spec
from terrain.arrays import Floats, Ints
from terrain.errors import InvalidInputError


def numbers(name: str, values: ArrayLike | None) -> Floats:
    """None is NaN."""
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInputError(f"{name}: should be a number or an array of numbers") from None


def within(name: str, values: ArrayLike | None, low: float, high: float, *, optional: bool = False) -> Floats:
    """One that is `optional` may be None, or NaN in places."""
    found = numbers(name, values)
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


@cache
def batch_controls(kind: Kind) -> list[str]:
    return [name for name in kind.state["controls"].names or () if name not in kind.player_controls]


def split_controls(
    controls: Mapping[str, ArrayLike], count: int, groups: Mapping[Kind, Ints]
) -> dict[Kind, dict[str, Floats]]:
    """Return each kind's values, or one for all, given its places among `count` vehicles."""
    found: dict[Kind, dict[str, Floats]] = {kind: {} for kind in groups}
    for name, given in controls.items():
        takers = [kind for kind in groups if name in batch_controls(kind)]
        if not takers:
            known = dict.fromkeys(x for kind in vehicle_kinds() for x in batch_controls(kind))
            if name not in known:
                raise InvalidInputError(f"{name}: unknown control; the controls are {', '.join(known)}")
            if groups:
                raise InvalidInputError(f"{name}: none of these vehicles has it")
        values = numbers(name, given)
        for kind in takers:
            own = values if values.size == 1 else one_for_each(name, values, count)[groups[kind]]
            # If the kind's model takes the extremes and the least whole value, it takes them all.
            probes = (
                own.flat
                if own.size == 1
                else (own.min(), own.max(), own[np.abs(own - np.rint(own)).argmax()])
            )
            for value in probes:
                parse(kind.controls, {name: float(value)})
            found[kind][name] = own.ravel()
    return found


def spec_and_design(vehicle: Any) -> tuple[Spec, Design | None]:
    """Of a pack's type, or of a bare spec."""
    spec = getattr(vehicle, "spec", vehicle)
    if not kind_of(spec).is_vehicle:
        raise InvalidInputError("type: should be a vehicle's")
    return spec, vehicle if isinstance(vehicle, Design) else None
