"""How true the ground is, where that is known: `python -m benchmarks.audit.ground`."""

from itertools import product
from pathlib import Path

import numpy as np
import pyproj
import typer
from scipy.sparse.csgraph import dijkstra

from benchmarks.audit.grades import stretches
from benchmarks.audit.known_terrain import KnownTerrain
from benchmarks.audit.place import local_place
from benchmarks.places import SHARED, TYROL
from earth_view import Earth
from earth_view.runtime.resources import cache_folder
from earth_view.tiles.summary import open_sources
from terrain.arrays import Floats, lengths, with_heights
from terrain.geodesy.mercator import to_degrees, to_map
from terrain.roads.network import Network

# Their ends, as latitude and longitude. They lie on Innsbruck's flood plain.
STREETS = {
    "Maria-Theresien-Straße": ((47.2673, 11.3937), (47.2624, 11.3949)),
    "Museumstraße": ((47.26734, 11.39495), (47.26651, 11.40091)),
    "Anichstraße": ((47.26525, 11.39423), (47.26385, 11.38847)),
}
# The main road from Vaduz, past its castle, to Triesenberg.
_CLIMB = (47.1522, 9.5119), (47.1354, 9.5281), (47.1182, 9.5434)
_STEP = 2.0
# Each has both town and forest.
MAPS: dict[str, tuple[Path, float, float]] = {
    "Vaduz": (SHARED / "places/liechtenstein/liechtenstein-latest.osm.pbf", 47.142, 9.522),
    "Innsbruck": (TYROL["osm"], 47.270, 11.388),
}
STEEPNESS = {"gentle": 0.03, "hilly": 0.2}


def climb_and_fall(earth: Earth, start: tuple[float, float], end: tuple[float, float]) -> float:
    line = pyproj.Geod(ellps="WGS84").inv_intermediate(
        *start[::-1], *end[::-1], del_s=_STEP, return_back_azimuth=True
    )
    return float(np.abs(np.diff(earth.ground_height(latitude=line.lats, longitude=line.lons))).sum())


def up_to_triesenberg(cache: Path) -> Floats:
    """The middle of the road as map points, with the heights that wheels meet."""
    folder, stops = (
        SHARED / "places/liechtenstein",
        np.array([to_map(latitude=x, longitude=y) for x, y in _CLIMB]),
    )
    sources = open_sources(local_place(folder, cache))
    found = sources.profiles.within((*(stops.min(axis=0) - 1000), *(stops.max(axis=0) + 1000)))
    profiles = [profile for profile in found if profile.road.kind == "secondary"]
    network = Network([profile.road for profile in profiles])
    heights = np.zeros(len(network))
    heights[np.concatenate(network.vertices_of)] = np.concatenate([profile.heights for profile in profiles])
    path, *goals = ([int(lengths(network.points - stop).argmin())] for stop in stops)
    for (goal,) in goals:
        onward = dijkstra(network.graph, False, goal, return_predecessors=True)[1]
        while path[-1] != goal:
            path.append(onward[path[-1]])
    longitude, latitude = to_degrees(network.points[path]).T
    with Earth.open(folder, offline=True, cache=cache) as earth:
        ground = earth.ground_height(latitude=latitude, longitude=longitude, below=heights[path] + 1)
    return with_heights(network.points[path], ground)


def main(cache: Path | None = None) -> None:
    """Measure real streets whose shape is known, and made-up hills under real maps."""
    cache = cache_folder(cache)
    with (
        Earth.open(**TYROL, offline=True, cache=cache) as earth,
        Earth.open(**TYROL, offline=True, cache=cache, raw_dem=True) as raw,
    ):
        for name, ends in STREETS.items():
            own, before = (climb_and_fall(each, *ends) for each in (earth, raw))
            print(f"{name} climbs and falls {own:.1f} m, and {before:.1f} m with --raw-dem")
    road = up_to_triesenberg(cache)
    descent, steepest = np.maximum(-np.diff(road[:, 2]), 0).sum(), stretches(road)[:, 2].max()
    print(f"Vaduz to Triesenberg descends {descent:.1f} m, and its steepest 100 m has {steepest:.1%}")
    for (town, place), (relief, steepness) in product(MAPS.items(), STEEPNESS.items()):
        terrain = KnownTerrain(*place, steepness, cache)
        for pixel, has_clutter in product((30, 1), (True, False)):
            added, left = terrain.errors(pixel, has_clutter=has_clutter)
            name = f"{town}, {relief}, {'surface' if has_clutter else 'terrain'} model of {pixel} m"
            share = f", or {left / added:.0%} of the file's {added:.2f} m" if has_clutter else ""
            print(f"{name}: the ground errs by {left:.2f} m{share}", flush=True)


if __name__ == "__main__":
    typer.run(main)
