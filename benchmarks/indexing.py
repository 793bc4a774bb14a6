"""Time, disk and memory of indexing, on extracts made by laying copies of a real one side by side.

python -m benchmarks.indexing path/to/liechtenstein-latest.osm.pbf --copies 1 --copies 10
"""

import math
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import osmium
import typer
from osmium.osm import mutable

from terrain.sources.osm.indexing import build_index

# The budget that docs/files.md states: megabytes, and megabytes for each megabyte of PBF.
BUDGET_BASE = 300.0
BUDGET_RATIO = 10.0
# Each copy's ids start this much higher, which is beyond any in OpenStreetMap.
_ID_STRIDE = 10**11
_MEGABYTE = 1e6


class Cost(NamedTuple):
    seconds: float
    """Of processor time, which other work on the machine changes little."""
    index_megabytes: float
    peak_megabytes: float


def write_copies(source: Path, copies: int, target: Path) -> None:
    """A sorted extract with the copies in a square, each as far from the next as the source is wide."""
    box = osmium.FileProcessor(source).header.box()
    if not box.valid():
        raise typer.BadParameter(f"{source} declares no bounding box")
    width, height = box.top_right.lon - box.bottom_left.lon, box.top_right.lat - box.bottom_left.lat
    side = math.ceil(math.sqrt(copies))
    with osmium.SimpleWriter(target) as writer:
        for entities in (osmium.osm.NODE, osmium.osm.WAY, osmium.osm.RELATION):
            for copy in range(copies):
                east, north = copy % side * width, copy // side * height
                for item in osmium.FileProcessor(source, entities):
                    writer.add(_moved(item, copy * _ID_STRIDE, east, north))


def _moved(item: Any, shift: int, east: float, north: float) -> Any:
    """Without authors and dates, as Geofabrik's public extracts are."""
    common = {"id": item.id + shift, "tags": item.tags}
    if item.is_node():
        return mutable.Node(location=(item.lon + east, item.lat + north), **common)
    if item.is_way():
        return mutable.Way(nodes=[node.ref + shift for node in item.nodes], **common)
    return mutable.Relation(members=[(m.type, m.ref + shift, m.role) for m in item.members], **common)


def measure(extract: Path) -> Cost:
    """For a fresh process, since the peak is that of its whole life."""
    index, start = extract.with_suffix(".sqlite"), time.process_time()
    build_index([extract], index)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.process_time() - start, index.stat().st_size / _MEGABYTE, peak / _MEGABYTE)


def main(
    extract: Path,
    copies: Annotated[list[int] | None, typer.Option(help="A size to measure. [default: 1, 10]")] = None,
    scratch: Annotated[Path | None, typer.Option(help="Where the extracts are generated.")] = None,
) -> None:
    """Exits with 1 if indexing takes more memory than its budget."""
    print(f"{'copies':>6}{'PBF MB':>10}{'CPU s':>10}{'index MB':>10}{'peak MB':>10}{'budget MB':>11}")
    is_over = False
    for count in copies or (1, 10):
        with (
            TemporaryDirectory(dir=scratch) as folder,
            ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
        ):
            tiled = Path(folder) / "tiled.osm.pbf"
            pool.submit(write_copies, extract, count, tiled).result()
            size, cost = tiled.stat().st_size / _MEGABYTE, pool.submit(measure, tiled).result()
        budget = BUDGET_BASE + BUDGET_RATIO * size
        is_over |= cost.peak_megabytes > budget
        print(f"{count:>6}" + "".join(f"{x:>10.1f}" for x in (size, *cost)) + f"{budget:>11.0f}", flush=True)
    raise typer.Exit(int(is_over))


if __name__ == "__main__":
    typer.run(main)
