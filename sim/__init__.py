"""The world and its solvers. Nothing here touches a file, a socket or Flask."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.hosting.environment import Environment, Space
    from sim.hosting.single import (
        initial_aircraft,
        initial_boat,
        initial_car,
        step_aircraft,
        step_boat,
        step_car,
    )
    from sim.hosting.world import World
    from sim.kinds.aircraft.specs import AirplaneSpec, HelicopterSpec
    from sim.specs import BoatSpec, CarSpec

__all__ = [
    "AirplaneSpec",
    "BoatSpec",
    "CarSpec",
    "Environment",
    "HelicopterSpec",
    "Space",
    "World",
    "initial_aircraft",
    "initial_boat",
    "initial_car",
    "step_aircraft",
    "step_boat",
    "step_car",
]

# Imported on first use, so that what needs only the specs does not load numba.
_MODULES = {
    **dict.fromkeys(__all__, "hosting.single"),
    **dict.fromkeys(("AirplaneSpec", "HelicopterSpec"), "kinds.aircraft.specs"),
    **dict.fromkeys(("BoatSpec", "CarSpec"), "specs"),
    **dict.fromkeys(("Environment", "Space"), "hosting.environment"),
    "World": "hosting.world",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
