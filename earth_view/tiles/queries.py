"""`ground_height` and `water_at` by latitude and longitude, for one point or many."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earth_view.runtime.callers import check_still_wanted
from earth_view.tiles.feed import FOR_A_BATCH, NEEDED_NOW, GroundFeed, keys_of
from terrain.arrays import Floats, Ints
from terrain.errors import InvalidInputError, UnavailableError
from terrain.geodesy.mercator import to_cells, to_map
from terrain.layout import LOADING, MAX_LATITUDE, OUTSIDE, SURFACE_NAMES, WATER
from terrain.sampling.sampler import surfaces_at
from water.sampler import details_at

Found = tuple[Ints, Floats, Floats]

# A batch that spans more tiles is answered in rounds, so that memory stays bounded.
_TILES_PER_ROUND = 256
# It orders so many at a time, so that batches take turns, and one that is given up leaves little behind.
_TILES_PER_TURN = 16


@dataclass(frozen=True, repr=False)
class _Sample:
    """Fields are plain values for one point, and arrays for many."""

    _surfaces: Ints
    _heights: Floats
    _details: Floats

    def __repr__(self) -> str:
        names = [name for name in ("state", "height", "surface", "depth", "current") if hasattr(self, name)]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


class GroundSample(_Sample):
    @property
    def state(self) -> Any:
        """`ground` or `unloaded`."""
        return _plain(np.where(self._surfaces < 0, "unloaded", "ground"))

    @property
    def height(self) -> Any:
        """NaN where unloaded."""
        return _plain(self._heights)

    @property
    def surface(self) -> Any:
        """`terrain`, `road`, `bridge`, `tunnel`, `runway` or `water`, and empty where unloaded."""
        return _plain(np.array([*SURFACE_NAMES, ""])[np.maximum(self._surfaces, -1)])


class WaterSample(_Sample):
    @property
    def state(self) -> Any:
        """`water`, `dry` or `unloaded`."""
        return _plain(np.select([self._surfaces == WATER, self._surfaces < 0], ["water", "unloaded"], "dry"))

    @property
    def height(self) -> Any:
        """The mean level, without waves. NaN where there is no water."""
        return _plain(np.where(self._surfaces == WATER, self._heights, np.nan))

    @property
    def depth(self) -> Any:
        """NaN where no bathymetry has measured it."""
        return _plain(self._details[..., 0])

    @property
    def current(self) -> Any:
        """A river's, as a last axis of east and south. NaN elsewhere, and unless the place has currents."""
        return self._details[..., 1:]


def _plain(values: Any) -> Any:
    return values.item() if values.ndim == 0 else values


class Queries:
    def __init__(self, feed: GroundFeed, has_currents: bool) -> None:
        self._has_currents = has_currents
        self._feed = feed
        self._lock = threading.Lock()

    def sample(
        self, latitude: ArrayLike, longitude: ArrayLike, below: ArrayLike | None, *, layers: bool, wait: bool
    ) -> Found:
        """Surfaces, heights and what `details_at` gives, in the shape of the arguments."""
        ceiling = _checked("below", np.inf if below is None else below, np.inf)
        checked = _checked("latitude", latitude, 90), _checked("longitude", longitude, 180), ceiling
        try:
            latitudes, longitudes, ceilings = np.broadcast_arrays(*checked)
        except ValueError as error:
            raise InvalidInputError("latitude, longitude and below: their shapes do not match") from error
        cells = to_cells(to_map(latitude=latitudes.ravel(), longitude=longitudes.ravel()))
        cells[np.abs(latitudes.ravel()) > MAX_LATITUDE] = np.nan
        surfaces, heights, details = self._resolve(cells, ceilings.flatten(), layers, wait)
        return (
            surfaces.reshape(latitudes.shape),
            heights.reshape(latitudes.shape),
            details.reshape(*latitudes.shape, 3),
        )

    def _resolve(self, cells: Floats, below: Floats, layers: bool, wait: bool) -> Found:
        """A tile whose source does not answer stays unloaded, and is asked for again by the next query."""
        surfaces, heights, details = self._look_up(cells, below, layers)
        failed: list[int] = []
        while len(open_points := np.flatnonzero(surfaces == LOADING)):
            keys = np.setdiff1d(keys_of(cells[open_points]), failed)[:_TILES_PER_ROUND].tolist()
            if not keys:
                break
            with self._lock:
                self._feed.make_room()
            priority = NEEDED_NOW if len(keys) <= _TILES_PER_TURN else FOR_A_BATCH
            turn = _TILES_PER_TURN if wait else len(keys)
            for first in range(0, len(keys), turn):
                check_still_wanted()
                failed += self._fetch(keys[first : first + turn], priority, wait)
            found = self._look_up(cells[open_points], below[open_points], layers)
            surfaces[open_points], heights[open_points], details[open_points] = found
            if not wait:
                break
        return surfaces, heights, details

    def _fetch(self, keys: list[int], priority: float, wait: bool) -> list[int]:
        """Returns those whose source does not answer."""
        with self._lock:
            futures = {key: future for key in keys for future in self._feed.request([key], priority)}
        failed = []
        for key, future in futures.items() if wait else ():
            if isinstance(future.exception(), UnavailableError):
                failed.append(key)
            else:
                future.result()
        return failed

    def require(self, latitude: float, longitude: float) -> float:
        """The top surface's height, or NaN outside the data. A source that does not answer is an error."""
        keys = keys_of(to_cells(to_map(latitude=[latitude], longitude=[longitude])))
        with self._lock:
            futures = self._feed.request(keys.tolist(), NEEDED_NOW)
        for future in futures:
            future.result()
        return float(self.sample(latitude, longitude, None, layers=True, wait=True)[1])

    def _look_up(self, cells: Floats, below: Floats, layers: bool) -> Found:
        surfaces, heights = np.full(len(cells), OUTSIDE, np.int8), np.empty(len(cells))
        details = np.empty((len(cells), 3))
        with self._lock:
            self._feed.collect()
            surfaces_at(self._feed.resident.arrays, cells, below, layers, surfaces, heights)
            details_at(self._feed.resident.arrays, cells, surfaces, heights, details)
        if not self._has_currents:
            details[:, 1:] = np.nan
        return surfaces, heights, details


def checked_degrees(latitude: ArrayLike, longitude: ArrayLike) -> tuple[Floats, Floats]:
    checked = _checked("latitude", latitude, 90), _checked("longitude", longitude, 180)
    try:
        latitudes, longitudes = np.broadcast_arrays(*checked)
    except ValueError as error:
        raise InvalidInputError("latitude and longitude: their shapes do not match") from error
    return latitudes.copy(), longitudes.copy()


def _checked(name: str, values: ArrayLike, limit: float) -> Floats:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(f"{name}: should be a number or an array of numbers") from error
    is_sound = np.abs(numbers) <= limit
    if not is_sound.all():
        wanted = f"between -{limit:g} and {limit:g}" if np.isfinite(limit) else "a number"
        raise InvalidInputError(f"{name}: should be {wanted}, not {numbers[~is_sound].flat[0]}")
    return numbers
