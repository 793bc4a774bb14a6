"""The audit's command line and report."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.audit.place import Audit, audit_place
from benchmarks.audit.tiles import LANE_STEP, Fault
from earth_view.places.practice import PRACTICE, PRACTICE_FOLDER
from earth_view.runtime.resources import cache_folder
from terrain.geodesy.mercator import to_degrees

# Faults within a square of this many map units are listed as one.
_SPOT = 60.0


def main(
    place: str,
    routes: int = 200,
    seed: int = 1,
    mesh: Annotated[bool, typer.Option(help="Compare with the drawn mesh, which doubles the time.")] = True,
    spots: Annotated[int, typer.Option(help="How many spots to list for each check.")] = 10,
    cache: Path | None = None,
) -> None:
    """Audit every tile of a place that has a road or mapped water, and drive random routes through it."""
    cache = cache_folder(cache)
    folder = PRACTICE_FOLDER if place == PRACTICE else Path(place)
    audit = audit_place(folder, cache, routes=routes, seed=seed, with_mesh=mesh)
    for name, figure in _figures(audit, mesh):
        print(f"{name:<44}{figure}")
    for check in dict.fromkeys(fault.check for fault in audit.faults):
        groups = defaultdict(list)
        for fault in audit.faults:
            if fault.check == check:
                groups[tuple(fault.point // _SPOT)].append(fault)
        print(f"\n{check}: {len(groups)} spots")
        for group in sorted(groups.values(), key=lambda group: -len(group))[:spots]:
            print(f"  {_describe(max(group, key=lambda fault: fault.size))} ({len(group)} points)")


def _figures(audit: Audit, with_mesh: bool) -> Iterator[tuple[str, str]]:
    def count(check: str) -> int:
        return sum(fault.check == check for fault in audit.faults)

    points, major = sum(t.lane_points for t in audit.tiles), sum(t.major_points for t in audit.tiles)
    finished = [run for run in audit.drives if run.outcome == "finished"]
    yield "Tiles, and km of lane", f"{len(audit.tiles)}, {points * LANE_STEP / 1000:.0f}"
    if with_mesh:
        yield "groundHeight against the mesh, worst", f"{100 * max(t.mesh_miss for t in audit.tiles):.2f} cm"
    yield "Gap at tile edges, worst", f"{100 * audit.edge_gap:.2f} cm"
    yield "Lane points under terrain", f"{count('buried')} of {points}"
    yield "Lane length free of steps and steep grades", f"{100 - 100 * count('rough') / max(major, 1):.3f}%"
    yield "Lane length with under 4.5 m of headroom", f"{count('headroom') * LANE_STEP:.0f} m"
    yield "100 m of trunk or primary road over 12%", f"{count('steep')} of {audit.main_stretches}"
    crossings = sum(tile.crossings for tile in audit.tiles)
    yield "Crossings with their headroom", f"{crossings - count('crossing')} of {crossings}"
    spread = max(audit.lake_spreads.values(), default=0.0)
    yield "Spread of one lake's level, worst", f"{100 * spread:.2f} cm, of {len(audit.lake_spreads)} lakes"
    yield "Mapped signals that work", f"{audit.signals - count('signal')} of {audit.signals}"
    yield "Junctions with green for crossing streams", str(count("green"))
    yield "Routes finished", f"{len(finished)} of {len(audit.drives)}"
    yield "  with a three-point turn", str(sum(run.reversed_at is not None for run in finished))
    yield "  over unpaved ground", str(sum(run.unpaved_at is not None for run in finished))
    yield "  after touching something", str(sum(run.bumped_at is not None for run in finished))


def _describe(fault: Fault) -> str:
    longitude, latitude = to_degrees(fault.point)
    return f"{latitude:.5f},{longitude:.5f}  {fault.size:.2f}" + f"  way {fault.way}" * bool(fault.way)


if __name__ == "__main__":
    typer.run(main)
