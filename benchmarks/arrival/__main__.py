"""How long it takes to arrive in a place, beside another installed release."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer
from playwright.sync_api import Browser

from benchmarks.arrival.indexing import indexing
from benchmarks.arrival.trials import (
    STARTS,
    Figures,
    Install,
    first_start,
    long_profile,
    to_driving,
    whole_picture,
)
from benchmarks.browser import open_browser
from benchmarks.places import COMMAND

_TRIALS = "first", *STARTS, "picture", "profile", "index"


def measure(trial: str, install: Install, browser: Browser) -> Figures:
    if trial in STARTS:
        return to_driving(install, trial)
    if trial in ("index", "profile"):
        return (indexing if trial == "index" else long_profile)(install)
    return (first_start if trial == "first" else whole_picture)(install, browser)


def main(
    baseline: Annotated[Path | None, typer.Argument(help="The other release's earth-view command.")] = None,
    trial: Annotated[list[str] | None, typer.Option(help=f"Only these of: {', '.join(_TRIALS)}.")] = None,
) -> None:
    if unknown := set(trial or ()) - set(_TRIALS):
        raise typer.BadParameter(f"there is no trial {unknown.pop()}")
    chosen = [each for each in _TRIALS if each in (trial or _TRIALS)]
    with tempfile.TemporaryDirectory() as scratch, open_browser() as browser:
        # Without a first start to fill them, each release uses the kernels that it has.
        installs = [
            Install(command, str(Path(scratch, str(number))) if "first" in chosen else "")
            for number, command in enumerate([COMMAND, *([baseline] if baseline else [])])
        ]
        print("| | This release |" + " Baseline | Baseline ÷ this |" * bool(baseline))
        for name in chosen:
            own, *other = (measure(name, install, browser) for install in installs)
            for label, value in own.items():
                beside = "".join(f" {x[label]:.4g} | {x[label] / value:.2f} |" for x in other)
                print(f"| {label} | {value:.4g} |{beside}", flush=True)


if __name__ == "__main__":
    typer.run(main)
