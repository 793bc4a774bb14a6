"""Open a real place on Earth and drive, fly or boat through it, in a browser or from code."""

import importlib
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from terrain.errors import (
    EarthViewError,
    InvalidInputError,
    NotFoundError,
    RefusedError,
    SourceError,
    UnavailableError,
)

if TYPE_CHECKING:
    from earth_view.api.earth import Earth
    from earth_view.api.fleet import Fleet
    from earth_view.api.view import View
    from earth_view.api.waves import sample_waves
    from earth_view.catalogue import vehicle_types
    from earth_view.service.app import create_app

__version__ = version("earth-view")
__all__ = [
    "Earth",
    "EarthViewError",
    "Fleet",
    "InvalidInputError",
    "NotFoundError",
    "RefusedError",
    "SourceError",
    "UnavailableError",
    "View",
    "create_app",
    "sample_waves",
    "vehicle_types",
]

# Imported on first use, so that `--help` and the tile workers do not load what they do not need.
_MODULES = {
    "Earth": "api.earth",
    "View": "api.view",
    "create_app": "service.app",
    "sample_waves": "api.waves",
    "Fleet": "api.fleet",
    "vehicle_types": "catalogue",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
