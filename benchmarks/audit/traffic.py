"""A trial of ambient traffic, judged by the poses and lights that views report, and by no driver's code."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import osmium
import pyproj
import rasterio
import shapely
import typer
from numpy.typing import NDArray
from rasterio.transform import from_bounds
from scipy.spatial import cKDTree

from benchmarks.audit.place import local_place
from benchmarks.audit.signals import mapped_signals, works
from earth_view import Earth, View
from earth_view.catalogue import core_catalogue
from earth_view.runtime.resources import cache_folder
from earth_view.tiles.summary import open_sources
from earth_view.worlds.signals import lights_near
from terrain.arrays import Floats
from terrain.geodesy.frame import Position
from terrain.geodesy.mercator import to_degrees

# Seconds between looks.
_LOOK = 0.5
# A car that is slower than this many m/s for so many seconds is in a gridlock.
_STANDING, _GRIDLOCK = 0.1, 300.0
# In metres: no two vehicles touch from farther apart, or from higher above each other.
_REACH, _SAME_LEVEL = 20.0, 2.0
# The metres within which nothing should vanish, and the width of each model of train as it is drawn.
_SIGHT, _WIDTHS = 550.0, {"train": 2.8, "railcar": 2.4, "tram": 2.3}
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
    vanished: list[Floats]
    tram_kilometres: float


class _Cars(NamedTuple):
    """Those of trains too. Points are east + 1j * north in metres, and `ahead` is of length 1."""

    names: NDArray[np.str_]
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
    return judge(earth, view, signals, seconds)


def judge(earth: Earth, view: View, signals: Floats, seconds: float) -> TrafficTrial:
    """Step a view that has traffic, and watch that from where the view began."""
    local = pyproj.Proj(proj="aeqd", lat_0=view.frame.latitude, lon_0=view.frame.longitude, datum="WGS84")
    lines = _lines_near(earth, signals, local)
    before, moved_at, counts, longest = _look(view, local), dict[str, float](), [], 0.0
    contacts, gridlocks, crossings = dict[tuple[str, ...], complex](), dict[str, complex](), []
    vanished, metres, tram_metres = list[complex](), 0.0, 0.0
    for _ in range(round(seconds / _LOOK)):
        time, cars = view.step(_LOOK).time, _look(view, local)
        contacts |= _contacts(cars)
        crossings += [(time - (1 - x) * _LOOK, line) for x, line in _crossings(before, cars, lines)]
        vanished += _vanished(before, cars)
        standing = cars.speeds < _STANDING
        moved_at = {x: moved_at.get(x, time) for x in cars.names[standing].tolist()}
        for (name, since), middle in zip(moved_at.items(), cars.middles[standing], strict=True):
            longest = max(longest, time - since)
            if time - since > _GRIDLOCK:
                gridlocks[name] = middle
        is_car, is_tram = (np.char.startswith(cars.names, x) for x in ("traffic", "tram"))
        before, metres = cars, metres + float(cars.speeds[is_car].sum()) * _LOOK
        tram_metres += float(cars.speeds[is_tram & np.char.endswith(cars.names, "-1")].sum()) * _LOOK
        counts.append(is_car.sum())
    at_red = [lines.middles[x] for time, x in sorted(crossings) if lines.state(x, time) == "red"]

    def degrees(points: Iterable[complex]) -> list[Floats]:
        return [np.array(local(point.real, point.imag, inverse=True)) for point in points]

    return TrafficTrial(
        cars=float(np.mean(counts)),
        kilometres=metres / 1000,
        contacts=degrees(contacts.values()),
        crossings=len(crossings),
        red_lights=degrees(at_red),
        longest_wait=longest,
        gridlocks=degrees(gridlocks.values()),
        vanished=degrees(vanished),
        tram_kilometres=tram_metres / 1000,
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
    rows = [row for row in view.crowd()["rows"] if row[0].startswith(("traffic", *_WIDTHS))]
    latitude, longitude, height, heading, _, _, east, _, south = np.reshape(
        [x[3:12] for x in rows], (-1, 9)
    ).T
    lengths, widths = np.reshape([_size(row) for row in rows], (-1, 2)).T
    (x, y), names = local(longitude, latitude), np.array([row[0] for row in rows], str)
    return _Cars(
        names, x + 1j * y, 1j * np.exp(-1j * heading), height, np.hypot(east, south), lengths, widths
    )


def _size(row: list[Any]) -> tuple[float, float]:
    if design := core_catalogue().types.get(row[1]):
        return design.spec.length, design.spec.breadth
    return row[-1]["length"], _WIDTHS[row[1].partition("-")[0]]


def _vanished(before: _Cars, after: _Cars) -> list[complex]:
    """A train that reverses gets other names, but is still there."""
    gone = before.middles[~np.isin(before.names, after.names) & (np.abs(before.middles) < _SIGHT)]
    return [point for point in gone.tolist() if not (np.abs(after.middles - point) < 1.0).any()]


def _contacts(cars: _Cars) -> dict[tuple[str, ...], complex]:
    """By the names of the two. The cars of one train touch each other."""
    points = np.column_stack([cars.middles.real, cars.middles.imag])
    pairs = cKDTree(points).query_pairs(_REACH, output_type="ndarray")
    pairs = pairs[np.ptp(cars.heights[pairs], axis=1) < _SAME_LEVEL]
    offsets = _CORNERS.real * cars.lengths[pairs, None] + 1j * _CORNERS.imag * cars.widths[pairs, None]
    corners = cars.middles[pairs, None] + cars.ahead[pairs, None] * offsets
    shapes = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))
    touching = pairs[shapely.intersects(shapes[:, 0], shapes[:, 1])]
    found = {tuple(sorted(cars.names[pair].tolist())): cars.middles[pair[0]] for pair in touching}
    return {
        (a, b): x for (a, b), x in found.items() if a.count("-") < 2 or a.split("-")[:2] != b.split("-")[:2]
    }


def _crossings(before: _Cars, after: _Cars, lines: _Lines) -> list[tuple[float, int]]:
    """For each front that has passed a line: the share of the time after which it did, and the line."""
    _, old, new = np.intersect1d(before.names, after.names, return_indices=True)
    old, new = (x[np.char.startswith(after.names[new], "traffic")] for x in (old, new))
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
    report(trial)


def report(trial: TrafficTrial) -> None:
    print(f"Cars: {trial.cars:.0f}, which drove {trial.kilometres:.0f} km")
    print(f"Trams drove {trial.tram_kilometres:.1f} km")
    print(f"Stop lines with lights crossed: {trial.crossings}\nLongest wait: {trial.longest_wait:.0f} s")
    faults = {
        "Contacts": trial.contacts,
        "Red lights run": trial.red_lights,
        "Cars in gridlock": trial.gridlocks,
        f"Vanished within {_SIGHT:.0f} m": trial.vanished,
    }
    for name, points in faults.items():
        print(f"{name}: {len(points)}", *(f"{y:.5f},{x:.5f}" for x, y in points[:10]), sep="  ")


if __name__ == "__main__":
    typer.run(main)
