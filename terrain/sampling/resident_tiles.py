"""Resident physics tiles, packed into the flat arrays that kernels read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from terrain.arrays import Floats, Ints, Records
from terrain.caching.packing import pack, unpack_like
from terrain.kernels.jit import by_reference
from terrain.layout import BRIDGE, CELLS, OUTSIDE, PHYSICS_ZOOM, ROAD
from terrain.sampling.host import NO_HOST, Host
from terrain.sampling.patches import RUN, mark_patches, no_patches
from terrain.sampling.roadside import BAY, MOORING, SIGN, Roadside
from terrain.sampling.stop_lines import STOP_LINE

TILES_ACROSS = 2**PHYSICS_ZOOM
NO_TILE = -1
# Metres that a ceiling leaves over a building, and for what drives on a road.
_HEADROOM = 5.0


class GroundTile(NamedTuple):
    """A tile's surface in cell coordinates.

    An uncut cell is two triangles of `heights`, split from north-west to south-east. Cut cells, decks
    and tunnel floors list their triangles: those of cell c are `starts[c]` to `starts[c + 1]`.
    Solids are listed likewise, each as three corners and then its (bottom, top).
    """

    heights: Floats
    cell_surfaces: Ints
    starts: Ints
    triangles: Floats
    triangle_surfaces: Ints
    solid_starts: Ints
    solids: Floats
    bed: Floats
    """The measured height under water at each corner of the cells, or NaN."""
    currents: Ints
    """Of a river in each cell: east and south, in steps of `CURRENT_STEP`."""
    bays: Records
    signs: Records
    names: NDArray[np.str_]
    """These three are a `Roadside`."""
    roof_starts: Ints
    roof_numbers: Ints
    """The roofs over each cell, with the lowest bottom first."""
    roofs: Floats
    roof_bottoms: Floats
    """All is solid between a roof's triangle and its bottom. A level one can be stood on."""
    stop_lines: Records
    """Those in the tile and near it. They belong to its `Roadside` too."""
    moorings: Records
    """It is a `Roadside`'s too."""

    @classmethod
    def uniform(cls, surface: int = OUTSIDE, heights: Floats | float = 0.0) -> "GroundTile":
        """A tile with no cut cell."""
        return cls(
            np.broadcast_to(heights, (CELLS + 1, CELLS + 1)).astype(np.float32),
            np.full((CELLS, CELLS), surface, np.int8),
            np.zeros(CELLS * CELLS + 1, np.int32),
            np.zeros((0, 3, 3), np.float32),
            np.zeros(0, np.int8),
            np.zeros(CELLS * CELLS + 1, np.int32),
            np.zeros((0, 4, 2), np.float32),
            np.full((CELLS + 1, CELLS + 1), np.nan, np.float32),
            np.zeros((CELLS, CELLS, 2), np.int8),
            np.zeros(0, BAY),
            np.zeros(0, SIGN),
            np.zeros(0, str),
            np.zeros(CELLS * CELLS + 1, np.int32),
            np.zeros(0, np.int32),
            np.zeros((0, 3, 3), np.float32),
            np.zeros(0, np.float32),
            np.zeros(0, STOP_LINE),
            np.zeros(0, MOORING),
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "GroundTile":
        return cls(*unpack_like(data, cls.uniform()))

    def to_bytes(self) -> bytes:
        return pack(self)

    def ceilings(self) -> Floats:
        """For each cell, a height that nothing in it reaches."""
        corners = self.heights[:-1, :-1], self.heights[1:, :-1], self.heights[:-1, 1:], self.heights[1:, 1:]
        whole = np.max(corners, axis=0) + _HEADROOM * (self.cell_surfaces == ROAD)
        highest = np.where(self.cell_surfaces >= 0, whole, -np.inf).astype(np.float32).ravel()
        tops = self.triangles[..., 2].max(axis=1) + _HEADROOM * np.isin(
            self.triangle_surfaces, (ROAD, BRIDGE)
        )
        for starts, heights in (
            (self.starts, tops),
            (self.solid_starts, self.solids[:, 3, 1] + _HEADROOM),
            (self.roof_starts, self.roofs[..., 2].max(axis=1)[self.roof_numbers] + _HEADROOM),
        ):
            cells = np.flatnonzero(np.diff(starts))
            highest[cells] = np.fmax(highest[cells], np.fmax.reduceat(heights, starts[cells]))
        return highest.reshape(CELLS, CELLS)


@by_reference
class TileArrays(NamedTuple):
    """GroundTile's surface with a leading slot axis, and an open-addressed table from tile key to slot."""

    keys: Ints
    slots: Ints
    heights: Floats
    cell_surfaces: Ints
    starts: Ints
    triangles: Floats
    triangle_surfaces: Ints
    patches: Ints
    solid_starts: Ints
    solids: Floats
    bed: Floats
    currents: Ints
    ceilings: Floats
    roof_starts: Ints
    roof_numbers: Ints
    roofs: Floats
    roof_bottoms: Floats
    host: Host
    """If it is present, it answers instead, and a cell is a metre."""


def tile_key(x: int, y: int) -> int:
    return y * TILES_ACROSS + (x & (TILES_ACROSS - 1))


def tile_of_key(key: int) -> tuple[int, int]:
    return key % TILES_ACROSS, key // TILES_ACROSS


def first_probe(key: int) -> int:
    """A hash that spreads a block of neighbouring tiles."""
    return key + (key >> PHYSICS_ZOOM) * 181


class ResidentTiles:
    """A growing set of tiles. Not thread-safe: its owner holds the lock."""

    def __init__(self, host: Host = NO_HOST) -> None:
        self._host = host
        self.clear()

    def clear(self) -> None:
        self._slots: dict[int, int] = {}
        self.roadsides: dict[int, Roadside] = {}
        self._triangle_count = self._solid_count = self._roof_count = self._roof_entries = 0
        blank = GroundTile.uniform()
        self.arrays = TileArrays(
            *self._table(2),
            blank.heights[None],
            blank.cell_surfaces[None],
            blank.starts[None],
            blank.triangles,
            blank.triangle_surfaces,
            no_patches(0),
            blank.solid_starts[None],
            blank.solids,
            blank.bed[None],
            blank.currents[None],
            blank.ceilings()[None],
            blank.roof_starts[None],
            blank.roof_numbers,
            blank.roofs,
            blank.roof_bottoms,
            self._host,
        )

    def __len__(self) -> int:
        return len(self._slots)

    def __contains__(self, key: int) -> bool:
        return key in self._slots

    def __iter__(self) -> Iterator[int]:
        return iter(self._slots)

    def add(self, key: int, tile: GroundTile) -> None:
        if key in self._slots:
            return
        slot, first, first_solid = len(self._slots), self._triangle_count, self._solid_count
        self._slots[key] = slot
        self.roadsides[key] = Roadside(tile.bays, tile.signs, tile.names, tile.stop_lines, tile.moorings)
        # Each tile begins a run of its own.
        self._triangle_count += (len(tile.triangles) // RUN + 1) * RUN
        self._solid_count += len(tile.solids)
        first_roof, first_entry = self._roof_count, self._roof_entries
        self._roof_count += len(tile.roofs)
        self._roof_entries += len(tile.roof_numbers)
        old = self.arrays
        heights = _put(old.heights, slot, tile.heights[None])
        keys, slots = self._table(4 * len(heights)) if heights is not old.heights else (old.keys, old.slots)
        _insert(keys, slots, key, slot)
        self.arrays = TileArrays(
            keys,
            slots,
            heights,
            _put(old.cell_surfaces, slot, tile.cell_surfaces[None]),
            _put(old.starts, slot, tile.starts[None] + first),
            _put(old.triangles, first, tile.triangles),
            _put(old.triangle_surfaces, first, tile.triangle_surfaces),
            _put(old.patches, first // RUN, no_patches(len(tile.triangles))),
            _put(old.solid_starts, slot, tile.solid_starts[None] + first_solid),
            _put(old.solids, first_solid, tile.solids),
            _put(old.bed, slot, tile.bed[None]),
            _put(old.currents, slot, tile.currents[None]),
            _put(old.ceilings, slot, tile.ceilings()[None]),
            _put(old.roof_starts, slot, tile.roof_starts[None] + first_entry),
            _put(old.roof_numbers, first_entry, tile.roof_numbers + first_roof),
            _put(old.roofs, first_roof, tile.roofs),
            _put(old.roof_bottoms, first_roof, tile.roof_bottoms),
            self._host,
        )
        mark_patches(self.arrays.patches, self.arrays.triangles, self.arrays.starts[slot])

    def _table(self, size: int) -> tuple[Ints, Ints]:
        keys, slots = np.full(size, NO_TILE, np.int64), np.zeros(size, np.int64)
        for key, slot in self._slots.items():
            _insert(keys, slots, key, slot)
        return keys, slots


def _insert(keys: Ints, slots: Ints, key: int, slot: int) -> None:
    probe = first_probe(key) % len(keys)
    while keys[probe] not in (NO_TILE, key):
        probe = (probe + 1) % len(keys)
    keys[probe], slots[probe] = key, slot


def _put(pool: NDArray[Any], start: int, rows: NDArray[Any]) -> NDArray[Any]:
    """Write rows into a pool, growing it to the next power of two where they do not fit."""
    end = start + len(rows)
    if end > len(pool):
        grown = np.empty((1 << (end - 1).bit_length(), *pool.shape[1:]), pool.dtype)
        grown[: len(pool)] = pool
        pool = grown
    pool[start:end] = rows
    return pool
