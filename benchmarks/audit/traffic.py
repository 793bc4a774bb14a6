"""A trial of ambient traffic, judged by the poses and lights that views report, and by no driver's code."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import osmium
import pyproj
import rasterio
import shapely
import typer
from rasterio.transform import from_bounds
from scipy.spatial import cKDTree

from benchmarks.audit.place import local_place
from benchmarks.audit.signals import mapped_signals, works
from earth_view import Earth, View
from earth_view.catalogue import core_catalogue
from earth_view.runtime.resources import cache_folder
from earth_view.tiles.summary import open_sources
from earth_view.worlds.signals import lights_near
from terrain.arrays import Floats, Ints
from terrain.geodesy.frame import Position
from terrain.geodesy.mercator import to_degrees

# Seconds between looks.
_LOOK = 0.5
# A car that is slower than this many m/s for so many seconds is in a gridlock.
_STANDING, _GRIDLOCK = 0.1, 300.0
# In metres: no two cars touch from farther apart, or from higher above each other.
_REACH, _SAME_LEVEL = 5.5, 2.0
# A car crosses a line within the angle of this cosine of its heading, and up to these metres beyond its ends.
_SAME_WAY, _OVERHANG = 0.7, 0.8
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]) / 2
# In degrees: how far a flat DEM reaches beyond its map.
_MARGIN = 0.002


class TrafficTrial(NamedTuple):
    cars: float
    """At a time, on average."""
    kilometres: float
    contacts: list[Floats]
    """Each of these lists has a (longitude, latitude) for each fault."""
    crossings: int
    red_lights: list[Floats]
    longest_wait: float
    gridlocks: list[Floats]


class _Cars(NamedTuple):
    """Points are east + 1j * north in metres, and `ahead` is of length 1."""

    serials: Ints
    middles: Floats
    ahead: Floats
    heights: Floats
    speeds: Floats
    lengths: Floats
    widths: Floats

    @property
    def fronts(self) -> Floats:
        return self.middles + self.ahead * self.lengths / 2


class _Lines(NamedTuple):
    """Stop lines with lights, in the same terms. Each has an empty view that keeps it in sight."""

    middles: Floats
    ahead: Floats
    heights: Floats
    half_widths: Floats
    watchers: list[tuple[View, int]]
    """With the line's place among the view's signals."""

    def state(self, line: int, time: float) -> str:
        """Times have to be asked for in order."""
        view, place = self.watchers[line]
        view.step(max(time - view.vehicle_status().time, 0.0))
        return view.signals()[place].state


def run_trial(earth: Earth, signals: Floats, seconds: float, seed: int = 0) -> TrafficTrial:
    """At the default density, everywhere within 2.5 km of the place's home. `signals` are on the map."""
    view = earth.view(traffic={"radius": 2500, "limit": 2000, "ferries": False, "seed": seed})
    local = pyproj.Proj(proj="aeqd", lat_0=view.frame.latitude, lon_0=view.frame.longitude, datum="WGS84")
    lines = _lines_near(earth, signals, local)
    before, moved_at, counts, metres, longest = _look(view, local), dict[int, float](), [], 0.0, 0.0
    contacts, gridlocks, crossings = dict[tuple[int, ...], complex](), dict[int, complex](), []
    for _ in range(round(seconds / _LOOK)):
        time, cars = view.step(_LOOK).time, _look(view, local)
        contacts |= _contacts(cars)
        crossings += [(time - (1 - x) * _LOOK, line) for x, line in _crossings(before, cars, lines)]
        standing = cars.speeds < _STANDING
        moved_at = {x: moved_at.get(x, time) for x in cars.serials[standing].tolist()}
        for (serial, since), middle in zip(moved_at.items(), cars.middles[standing], strict=True):
            longest = max(longest, time - since)
            if time - since > _GRIDLOCK:
                gridlocks[serial] = middle
        before, metres = cars, metres + float(cars.speeds.sum()) * _LOOK
        counts.append(len(cars.serials))
    at_red = [lines.middles[x] for time, x in sorted(crossings) if lines.state(x, time) == "red"]

    def degrees(points: list[complex]) -> list[Floats]:
        return [np.array(local(point.real, point.imag, inverse=True)) for point in points]

    touched, stuck = degrees(list(contacts.values())), degrees(list(gridlocks.values()))
    return TrafficTrial(
        float(np.mean(counts)), metres / 1000, touched, len(crossings), degrees(at_red), longest, stuck
    )


def _lines_near(earth: Earth, signals: Floats, local: pyproj.Proj) -> _Lines:
    found: dict[tuple[complex, complex, float, float], tuple[View, int]] = {}
    for longitude, latitude in to_degrees(signals).tolist():
        view = earth.view(latitude=latitude, longitude=longitude)
        sizes = lights_near(earth.place_data, Position(latitude, longitude))[
            ["height", "half_width"]
        ].tolist()
        for place, (line, (height, half_width)) in enumerate(zip(view.signals(), sizes, strict=True)):
            middle, ahead = complex(*local(line.longitude, line.latitude)), 1j * np.exp(-1j * line.heading)
            found.setdefault((middle, ahead, height, half_width), (view, place))
    middles, aheads, heights, half_widths = np.reshape(list(found), (-1, 4)).T
    return _Lines(middles, aheads, heights.real, half_widths.real, list(found.values()))


def _look(view: View, local: pyproj.Proj) -> _Cars:
    rows, types = view.crowd()["rows"], core_catalogue().types
    serials = np.array([int(row[0].removeprefix("traffic-")) for row in rows], int)
    latitude, longitude, height, heading, _, _, east, _, south = np.reshape(
        [x[3:12] for x in rows], (-1, 9)
    ).T
    lengths, widths = np.reshape(
        [(types[x[1]].spec.length, types[x[1]].spec.breadth) for x in rows], (-1, 2)
    ).T
    x, y = local(longitude, latitude)
    return _Cars(
        serials, x + 1j * y, 1j * np.exp(-1j * heading), height, np.hypot(east, south), lengths, widths
    )


def _contacts(cars: _Cars) -> dict[tuple[int, ...], complex]:
    """By the serials of the two."""
    points = np.column_stack([cars.middles.real, cars.middles.imag])
    pairs = cKDTree(points).query_pairs(_REACH, output_type="ndarray")
    pairs = pairs[np.ptp(cars.heights[pairs], axis=1) < _SAME_LEVEL]
    offsets = _CORNERS.real * cars.lengths[pairs, None] + 1j * _CORNERS.imag * cars.widths[pairs, None]
    corners = cars.middles[pairs, None] + cars.ahead[pairs, None] * offsets
    shapes = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))
    touching = pairs[shapely.intersects(shapes[:, 0], shapes[:, 1])]
    return {tuple(sorted(cars.serials[pair].tolist())): cars.middles[pair[0]] for pair in touching}


def _crossings(before: _Cars, after: _Cars, lines: _Lines) -> list[tuple[float, int]]:
    """For each front that has passed a line: the share of the time after which it did, and the line."""
    _, old, new = np.intersect1d(before.serials, after.serials, return_indices=True)
    start, end = ((x[:, None] - lines.middles) / lines.ahead for x in (before.fronts[old], after.fronts[new]))
    cars, numbers = np.nonzero((start.real <= 0) & (end.real > 0))
    start, end, cars = start[cars, numbers], end[cars, numbers], new[cars]
    shares = start.real / (start - end).real
    is_across = np.abs((start + shares * (end - start)).imag) < lines.half_widths[numbers] + _OVERHANG
    is_across &= (after.ahead[cars] / lines.ahead[numbers]).real > _SAME_WAY
    is_across &= np.abs(after.heights[cars] - lines.heights[numbers]) < _SAME_LEVEL
    return list(zip(shares[is_across].tolist(), numbers[is_across].tolist(), strict=True))


def on_flat_ground(file: Path, folder: Path) -> Path:
    """Make a place of a map file that comes without heights."""
    points = np.array([(node.lon, node.lat) for node in osmium.FileProcessor(file, osmium.osm.NODE)])  # type: ignore[union-attr]
    transform = from_bounds(*(points.min(axis=0) - _MARGIN), *(points.max(axis=0) + _MARGIN), 64, 64)
    layout = {"width": 64, "height": 64, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
    with rasterio.open(folder / "flat.tif", "w", transform=transform, **layout) as raster:
        raster.write(np.full((64, 64), 40, np.float32), 1)
    shutil.copy(file, folder)
    return folder


def main(
    place: Annotated[Path, typer.Argument(help="A place's folder, or a map file to lay on flat ground.")],
    minutes: float = 60.0,
    seed: int = 0,
    cache: Path | None = None,
) -> None:
    """Check a place's signals, and count the contacts, red lights run and gridlocks of its traffic."""
    cache = cache_folder(cache)
    with tempfile.TemporaryDirectory() as scratch:
        folder = on_flat_ground(place, Path(scratch)) if place.is_file() else place
        signals = mapped_signals(open_sources(local_place(folder, cache)))
        with Earth.open(folder, cache=cache, offline=True, workers=1) as earth:
            print(f"Mapped signals that work: {sum(works(earth, x) for x in signals)} of {len(signals)}")
            trial = run_trial(earth, signals, 60 * minutes, seed)
    print(f"Cars: {trial.cars:.0f}, which drove {trial.kilometres:.0f} km")
    print(f"Stop lines with lights crossed: {trial.crossings}\nLongest wait: {trial.longest_wait:.0f} s")
    faults = {
        "Contacts": trial.contacts,
        "Red lights run": trial.red_lights,
        "Cars in gridlock": trial.gridlocks,
    }
    for name, points in faults.items():
        print(f"{name}: {len(points)}", *(f"{y:.5f},{x:.5f}" for x, y in points[:10]), sep="  ")


if __name__ == "__main__":
    typer.run(main)
