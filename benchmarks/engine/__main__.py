"""Run the rows, and print a table and JSON. The peers come with `pip install -e ".[benchmarks,gym]"`."""

import argparse
import json
import os
from importlib import import_module

from benchmarks.engine.rows import Row

# The module of each. It is imported only to be run, so a group needs no other's peers.
_GROUPS = {
    "lookups": "lookups",
    "terrarium": "lookups",
    "rays": "rays",
    "vehicles": "steps",
    "crowds": "steps",
    "flight": "service",
    "latency": "service",
    "start": "service",
}


def _figure(value: float) -> str:
    scale, prefix = (1e6, " M") if value >= 1e6 else (1e3, " k") if value >= 1e4 else (1, "")
    return f"{float(f'{value / scale:.3g}'):,g}{prefix}"


def _line(row: Row) -> str:
    target = f"{'≤' if row.is_cost else '≥'} {row.target:g}×{'' if row.is_met else ', **missed**'}"
    cells = (
        f"{_figure(row.ours)} {row.unit}",
        f"{row.peer_name}: {_figure(row.peer)}",
        f"{_figure(row.ratio)}×",
    )
    return f"| {' | '.join((row.work, *cells, target))} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.engine", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_GROUPS, default=_GROUPS)
    groups, rows = parser.parse_args().only, []
    print("| Work | earth-view | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for group in groups:
        for row in getattr(import_module(f"benchmarks.engine.{_GROUPS[group]}"), group)():
            rows.append(row._asdict() | {"is_met": bool(row.is_met)})
            print(_line(row), flush=True)
    print(f"\n{json.dumps({'cores': os.cpu_count(), 'rows': rows})}")


if __name__ == "__main__":
    main()
