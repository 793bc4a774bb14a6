"""A problem with a cache costs only time, and tends to repeat, so each cache is warned of once."""

import logging
from os import PathLike

log = logging.getLogger(__name__)

_warned_of: set[str] = set()
unreported: list[tuple[str, str]] | None = None
"""In a worker, this collects them for its parent to report."""


def warn_of_cache(folder: str | PathLike[str], problem: str) -> None:
    if str(folder) not in _warned_of:
        _warned_of.add(str(folder))
        if unreported is None:
            log.warning("The cache in %s: %s", folder, problem)
        else:
            unreported.append((str(folder), problem))
