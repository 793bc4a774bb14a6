"""The stamps' boxes as faces, for lines of sight, which have no frame."""

import threading
import weakref

import numpy as np
import pyproj

from earth_view.stamps.collection import Stamps
from earth_view.tiles.feed import keys_of
from terrain.arrays import Floats, Records, quads
from terrain.faces.records import joined
from terrain.faces.solids import Prisms
from terrain.geodesy.mercator import to_cells, to_map
from terrain.layout import CELLS
from terrain.sampling.rays.grid import ray_tile
from terrain.sampling.rays.tiles import STAMP, FaceArrays, FacePool
from terrain.sampling.resident_tiles import TILES_ACROSS, tile_of_key

_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_WORLD = CELLS * TILES_ACROSS
_latest: weakref.WeakKeyDictionary[Stamps, tuple[Records, FaceArrays]] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def stamp_faces(stamps: Stamps) -> FaceArrays:
    """They are kept until a stamp changes."""
    solids = stamps.solids()
    with _lock:
        if stamps not in _latest or _latest[stamps][0] is not solids:
            _latest[stamps] = solids, _faces(solids)
        return _latest[stamps][1]


def _faces(solids: Records) -> FaceArrays:
    pool, corners = FacePool(is_sparse=True), _corners(solids)
    bounds = np.where(_CORNERS[:, None] < 0, corners.min(axis=1), corners.max(axis=1))
    keys = keys_of(bounds.reshape(-1, 2)).reshape(len(_CORNERS), -1)
    for key in np.unique(keys).tolist():
        own = (keys == key).any(axis=0)
        local = (corners[own] - np.multiply(tile_of_key(key), CELLS) + _WORLD / 2) % _WORLD - _WORLD / 2
        bottoms, tops = np.tile(solids["bottom"][own], 2), np.tile(solids["top"][own], 2)
        prisms = Prisms(quads(*local.swapaxes(0, 1)), bottoms, tops, np.full(len(tops), STAMP))
        pool.add(key, ray_tile(joined(prisms.faces())))
    return pool.arrays


def _corners(solids: Records) -> Floats:
    """Of the shape (boxes, 4, 2), in cells."""
    right = solids["right"] + _CORNERS[:, :1] * solids["half_width"]
    ahead = solids["ahead"] + _CORNERS[:, 1:] * solids["half_length"]
    bearings = np.degrees(solids["heading"] + np.arctan2(right, ahead))
    lons, lats = (np.tile(solids[name], (len(_CORNERS), 1)) for name in ("longitude", "latitude"))
    longitudes, latitudes, _ = pyproj.Geod(ellps="WGS84").fwd(lons, lats, bearings, np.hypot(right, ahead))
    cells = to_cells(to_map(latitude=latitudes, longitude=longitudes)).swapaxes(0, 1)
    # A box across the antimeridian stays in one piece.
    return np.asarray(cells[:, :1] + (cells - cells[:, :1] + _WORLD / 2) % _WORLD - _WORLD / 2)
