"""Puts the real service under load, and prints the figures: `python -m benchmarks.soak [TRIAL ...]`."""

import argparse
import json
from collections.abc import Callable
from typing import Any

from benchmarks.soak import kills, views, visitors, world

TRIALS: dict[str, Callable[[argparse.Namespace], dict[str, Any]]] = {
    "world": world.run,
    "views": views.run,
    "kills": kills.run,
    "visitors": visitors.run,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of {', '.join(TRIALS)}; by default all")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--players", type=int, default=100)
    parser.add_argument("--views", type=int, default=50)
    options = parser.parse_args()
    if unknown := [name for name in options.trials if name not in TRIALS]:
        parser.error(f"there is no trial {unknown[0]}")
    for name in options.trials or TRIALS:
        print(json.dumps({"trial": name, **TRIALS[name](options)}, indent=1), flush=True)


if __name__ == "__main__":
    main()
