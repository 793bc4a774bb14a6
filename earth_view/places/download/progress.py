"""A download's progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    DownloadColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
    TransferSpeedColumn,
)

from earth_view.places.download.folder import OnProgress
from earth_view.places.download.plan import Plan


@contextmanager
def progress_bar(plan: Plan) -> Iterator[OnProgress]:
    """One bar for all the files. It is drawn only on a terminal."""
    console = Console(stderr=True)
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    labels = {item.name: f"Elevation {n}/{len(plan.elevation)}" for n, item in enumerate(plan.elevation, 1)}
    counts: dict[str, int] = {}
    with Progress(
        TextColumn("{task.description}"), *columns, console=console, disable=not console.is_terminal
    ) as progress:
        task = progress.add_task("Checking", total=plan.size)

        def show(name: str, count: int) -> None:
            counts[name] = count
            progress.update(task, completed=sum(counts.values()), description=labels.get(name, "Map"))

        yield show
