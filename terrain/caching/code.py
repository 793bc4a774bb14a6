"""Which of the project's code a result depends on, so that it is made again only when that has changed."""

import hashlib
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(
    rb"^from ((?:terrain|water|sim|earth_view\.tiles)[\w.]*) import (\([^)]*|.*)", re.MULTILINE
)


@cache
def code_digest(module: str) -> str:
    """A hash of a module and of all that it imports from this project, directly or not.

    Of `earth_view` that is only the tiles: what the rest makes of a place's files is in its fingerprint.
    """
    found, pending = {module}, [module]
    while pending:
        imported = _imports(pending.pop())
        pending += imported - found
        found |= imported
    return hashlib.sha256(b"".join(map(_source, sorted(found)))).hexdigest()


@cache
def _imports(module: str) -> set[str]:
    """What comes from a package is one of its modules."""
    found: set[str] = set()
    for origin, names in _OWN_IMPORT.findall(_source(module)):
        modules = (
            [origin] if _source(origin.decode()) else [origin + b"." + x for x in re.findall(rb"\w+", names)]
        )
        found.update(each.decode() for each in modules)
    return found


@cache
def _source(module: str) -> bytes:
    path = ROOT / (module.replace(".", "/") + ".py")
    return path.read_bytes() if path.exists() else b""
