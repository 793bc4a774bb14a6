"""Vehicle models generated from code: metres, +Z forward, +Y up, +X to the driver's left."""

from pathlib import Path

from .glb import encode_glb
from .p51d import p51d
from .sedan import sedan
from .speedboat import speedboat

__all__ = ["write_models"]

BUILDERS = {"sedan": sedan, "p51d": p51d, "speedboat": speedboat}


def write_models(folder: Path) -> None:
    """Write `<type id>.glb` for each model into `folder`, the same bytes every time."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, build in BUILDERS.items():
        (folder / f"{name}.glb").write_bytes(encode_glb(name, build()))
