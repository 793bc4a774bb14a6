"""A trial of trams among ambient cars, in the centre of Innsbruck."""

from pathlib import Path

import numpy as np
import typer

from benchmarks.audit.traffic import judge, report
from benchmarks.places import INNSBRUCK, TYROL
from earth_view import Earth


def main(minutes: float = 10.0, seed: int = 0, density: float = 6.0, cache: Path | None = None) -> None:
    """Count the contacts and gridlocks, and what vanishes in sight."""
    with Earth.open(**TYROL, cache=cache, offline=True, workers=1) as earth:
        view = earth.view(**INNSBRUCK, traffic={"density": density, "seed": seed})
        report(judge(earth, view, np.zeros((0, 2)), 60 * minutes))


if __name__ == "__main__":
    typer.run(main)
