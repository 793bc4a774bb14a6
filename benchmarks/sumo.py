"""A place's roads as SUMO has them, and random trips between its junctions.

The network is built with netconvert's defaults, and like the lane graph has U-turns only at dead ends. Trips
keep to its largest strongly connected part. SUMO comes with the extra `benchmarks`.
"""

import resource
import subprocess
import sysconfig
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import osmium
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from earth_view import Earth
from terrain.roads.access import stops_cars
from terrain.sources.osm.features import is_set

PLACES = "faroe", "liechtenstein", "monaco", "rutland"

Trip = tuple[str, str]


class Map(NamedTuple):
    positions: dict[int, tuple[float, float]]
    barriers: set[int]
    tags: dict[int, dict[str, str]]
    nodes: dict[int, list[int]]
    """Of each way."""


class Edge(NamedTuple):
    start: str
    end: str
    way: int
    length: float


def run(program: str, *arguments: object) -> float:
    """Returns its seconds of processor time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [str(Path(sysconfig.get_path("scripts"), program)), *map(str, arguments), "--no-warnings"]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def read_map(source: Path, copy: Path) -> Map:
    """Also writes the roads as XML, which is what netconvert reads."""
    found = Map({}, set(), {}, {})
    items: Any = osmium.FileProcessor(source).with_locations()
    with osmium.BackReferenceWriter(copy, source, remove_tags=False) as writer:
        for item in items.with_filter(osmium.filter.KeyFilter("highway", "barrier", "restriction")):
            if item.is_node() and stops_cars(dict(item.tags)):
                found.barriers.add(item.id)
            elif item.is_way() and "highway" in item.tags:
                found.tags[item.id], found.nodes[item.id] = dict(item.tags), [x.ref for x in item.nodes]
                found.positions.update((x.ref, (x.lat, x.lon)) for x in item.nodes if x.location.valid())
                writer.add(item)
            elif item.is_relation():
                writer.add(item)
    return found


def build_network(roads: Path, out: Path) -> tuple[dict[str, Edge], list[str]]:
    """Returns its edges, and those of its largest strongly connected part."""
    options = "--no-internal-links", "--no-turnarounds.except-deadend", "--keep-edges.by-vclass=passenger"
    run("netconvert", "--osm-files", roads, "-o", out, *options)
    root = ElementTree.parse(out).getroot()
    edges = {
        x.attrib["id"]: Edge(
            x.attrib["from"],
            x.attrib["to"],
            abs(int(x.attrib["id"].split("#")[0])),
            float(x[0].attrib["length"]),
        )
        for x in root.iterfind("edge")
    }
    numbers = {name: i for i, name in enumerate(edges)}
    turns = np.array(
        [[numbers[x.attrib[end]] for end in ("from", "to")] for x in root.iterfind("connection")]
    )
    graph = sparse.csr_matrix((np.ones(len(turns)), tuple(turns.T)), (len(edges),) * 2)
    labels = connected_components(graph, connection="strong")[1]
    return edges, [
        name for name, label in zip(edges, labels, strict=True) if label == np.bincount(labels).argmax()
    ]


def choose_trips(earth: Earth, osm: Map, edges: list[Edge], count: int, seed: int) -> list[Trip]:
    """A point does not say which level it is on, so none is in a tunnel."""
    buried = {end for x in edges if is_set(osm.tags[x.way], "tunnel") for end in (x.start, x.end)}
    junctions = np.array(sorted({x.start for x in edges} - buried))
    latitudes, longitudes = np.transpose([osm.positions[int(x)] for x in junctions])
    junctions, random = junctions[earth.place_data.holds(latitudes, longitudes)], np.random.default_rng(seed)
    return [(str(a), str(b)) for a, b in (random.choice(junctions, 2, replace=False) for _ in range(count))]


def write_trips(path: Path, trips: list[Trip]) -> None:
    """As duarouter reads them. All depart at once, and each has its place in the list as its id."""
    rows = (
        f'<trip id="{i}" depart="0" fromJunction="{a}" toJunction="{b}"/>' for i, (a, b) in enumerate(trips)
    )
    path.write_text(f"<routes>{''.join(rows)}</routes>")
