"""The built-in practice region, which is generated on first use and then opened like any folder."""

import importlib
import importlib.util
import logging
import sys
import tempfile
from os import PathLike
from pathlib import Path
from types import ModuleType

from earth_view.resources import PACKS, cache_key

log = logging.getLogger(__name__)

PRACTICE = "practice"
_PACKS_MODULE = "earth_view.packs"


def practice_folder(cache: Path) -> Path:
    folder = cache / f"practice-{cache_key('', PACKS / 'practice')}"
    if not folder.exists():
        log.info("Generating the practice region")
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            partial = Path(scratch, "region")
            partial.mkdir()
            _generator().write_practice_region(partial)
            try:
                partial.rename(folder)
            except OSError:
                # Another process may have got there first.
                if not folder.exists():
                    raise
    return folder


def _generator() -> ModuleType:
    """Imported by path, since in a checkout `packs` lies outside the package."""
    spec = importlib.util.spec_from_file_location(_PACKS_MODULE, PACKS / "__init__.py")
    assert spec
    sys.modules.setdefault(_PACKS_MODULE, importlib.util.module_from_spec(spec))
    return importlib.import_module(f"{_PACKS_MODULE}.practice")


def folder_of(place: str | PathLike[str] | None, cache: Path) -> Path | None:
    if place is None:
        return None
    return practice_folder(cache) if place == PRACTICE else Path(place).expanduser()
