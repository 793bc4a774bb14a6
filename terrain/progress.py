"""Progress of a long job: a bar on a terminal, and elsewhere a few lines in the log."""

import logging
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import rich.console
import rich.progress

log = logging.getLogger(__name__)

_Item = TypeVar("_Item")
# A step with fewer items is over in seconds, and is not worth a line.
_LONG_STEP = 100_000
_LINES = 4


class Progress:
    """It is silent unless the log takes INFO messages, so a library's caller decides."""

    def __init__(self, job: str, long_step: int = _LONG_STEP) -> None:
        self._job = job
        self._long_step = long_step

    def track(self, step: str, items: Iterable[_Item], total: int | None = None) -> Iterator[_Item]:
        label = f"{self._job}: {step}"
        if log.isEnabledFor(logging.INFO) and sys.stderr is not None and sys.stderr.isatty():
            return _with_bar(label, items, total)
        return _with_lines(label, items, total, self._long_step)


def _with_bar(label: str, items: Iterable[_Item], total: int | None) -> Iterator[_Item]:
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn(),
    )
    with rich.progress.Progress(*columns, console=rich.console.Console(stderr=True), transient=True) as bar:
        yield from bar.track(items, total, description=label)


def _with_lines(label: str, items: Iterable[_Item], total: int | None, long_step: int) -> Iterator[_Item]:
    due = long_step if total is None else total // _LINES if total >= long_step else 0
    for count, item in enumerate(items, 1):
        if count == due:
            if total is None:
                log.info("%s, %s so far", label, f"{count:,}")
                due *= 10
            else:
                log.info("%s, %.0f%%", label, 100 * count / total)
                due += total // _LINES
        yield item
