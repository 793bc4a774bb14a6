"""Vehicle models generated from code: metres, +Z forward, +Y up, +X to the driver's left."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .aircraft import oh6, p51d, stunt_plane, twin
from .boats import BOATS
from .cars import DESIGNS, car, stand_in
from .geometry.mesh import Part
from .glb import encode_glb
from .person import person

__all__ = ["write_models"]

BUILDERS: dict[str, Callable[[], list[Part]]] = {
    **{name: partial(car, design) for name, design in DESIGNS.items()},
    **{f"{name}-far": partial(stand_in, design) for name, design in DESIGNS.items()},
    "p51d": p51d,
    "twin": twin,
    "stunt-plane": stunt_plane,
    "oh6": oh6,
    **BOATS,
    "person": person,
}


def write_models(folder: Path) -> None:
    """Write `<name>.glb` for each model into `folder`, the same bytes every time."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, build in BUILDERS.items():
        (folder / f"{name}.glb").write_bytes(encode_glb(name, build()))
