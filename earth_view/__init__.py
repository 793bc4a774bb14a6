"""Open a real place on Earth and drive, fly or boat through it. Start with `Earth.open`."""

from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import lazy_loader

for _name in ("sim", "terrain", "water"):
    _found = find_spec(_name)
    if _found and _found.origin and Path(_found.origin).parent.parent != Path(__file__).parents[1]:
        raise ImportError(f"{_found.origin} hides earth-view's own package {_name!r}: give it another name")

__version__ = version("earth-view")
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
