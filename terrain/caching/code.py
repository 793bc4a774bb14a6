"""Which code a result depends on, so that it is made again only when that has changed."""

import hashlib
import re
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PACKAGES = "terrain", "water", "sim", "earth_view"
# What this makes of a place's files is in the place's fingerprint.
_UNFOLLOWED = "earth_view.places"
# Parsing every file would slow each start. A test holds this to the import graph of the whole project.
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) )?import (\([^)]*|[^#\n]*)", re.MULTILINE)


@cache
def code_digest(module: str) -> str:
    """Return a hash of a module and of all that it imports from this project or from its own package."""
    return hashlib.sha256(b"".join(map(_source, sorted(imported_by(module))))).hexdigest()


def imported_by(module: str) -> set[str]:
    """Return a module's name and the names of what it imports, directly or not."""
    followed, found, pending = {*_PACKAGES, module.partition(".")[0]}, {module}, [module]
    while pending:
        for name in _imports(pending.pop()) - found:
            if name.partition(".")[0] in followed and not name.startswith(_UNFOLLOWED):
                found.add(name)
                pending.append(name)
    return found


@cache
def _imports(module: str) -> set[str]:
    found, path = set[str](), _path(module)
    package = module if path and path.stem == "__init__" else module.rpartition(".")[0]
    for origin, listed in _IMPORT.findall(_source(module).decode(errors="replace")):
        names = re.findall(r"([\w.]+)(?: as \w+)?", listed)
        # More dots than there are packages can only be prose.
        if origin.startswith("." * (package.count(".") + 1 + bool(package))):
            continue
        if origin:
            origin = resolve_name(origin, package)
            is_package = (start := _path(origin)) and start.stem == "__init__"
            names = [f"{origin}.{x}" if is_package and _path(f"{origin}.{x}") else origin for x in names]
        found.update(names or [origin])
    return found


@cache
def _path(module: str) -> Path | None:
    top, *parts = module.split(".")
    file = ROOT / top / "__init__.py" if top in _PACKAGES else getattr(sys.modules.get(top), "__file__", None)
    if not (file and parts):
        return Path(file) if file else None
    stem = Path(file).parent.joinpath(*parts)
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


@cache
def _source(module: str) -> bytes:
    return path.read_bytes() if (path := _path(module)) and path.is_file() else b""
