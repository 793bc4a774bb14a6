"""Mountains from the stream-power law.

Where uplift balances river incision, a channel's slope is k·A^-θ, for drainage area A and local
steepness k. Integrating that upstream from the coast gives heights, the heights give new drainage,
and repeating the two lets valleys compete until they branch as real ones do. Working from a coarse
raster to a fine one settles the large valleys cheaply.
"""

import numba
import numpy as np

from .grid import EXTENT, Raster, noise, resize

# Raster size and the number of rounds at it.
SCHEDULE = ((80, 24), (160, 24), (320, 14), (640, 6), (1280, 4))
CONCAVITY = 0.29
# Below this drainage area, in square metres, a hillside has no channel and keeps one slope.
HILLSIDE_AREA = 5000.0
# No face stands steeper than its hillside slope, nor than this.
STEEPEST = 1.0
# Part of each round's change that is kept; a full step makes divides oscillate.
RELAXATION = 0.6
QUEUE_LEVELS = 30000


def erode(steepness: Raster, outlets: Raster, rng: np.random.Generator) -> Raster:
    """Height above the outlets, which are where `outlets` is positive and must line the border.

    `steepness` is the slope of a hillside too small to hold a channel.
    """
    height = 400 + 60 * noise(rng, 2500, 300, SCHEDULE[0][0])
    for size, rounds in SCHEDULE:
        land = resize(outlets, size) <= 0
        slopes = np.maximum(resize(steepness, size), 1e-3)
        height = resize(height, size) + slopes * (EXTENT / size) * 0.5 * rng.random((size, size), np.float32)
        for _ in range(rounds):
            height = np.maximum(height, 0) * land
            height += RELAXATION * (_balanced(height, land, slopes, rng) - height)
    return np.asarray(height)


def _balanced(height: Raster, land: Raster, slopes: Raster, rng: np.random.Generator) -> Raster:
    """The heights in balance with the drainage of the present ones."""
    size = len(height)
    pixel = EXTENT / size
    steps = np.array([1, -1, size, -size, size + 1, size - 1, 1 - size, -1 - size])
    lengths = pixel * np.sqrt([1, 1, 1, 1, 2, 2, 2, 2])
    levels = (height.ravel() * ((QUEUE_LEVELS - 1) / height.max())).astype(np.int32)
    heads, links = np.full(QUEUE_LEVELS, -1, np.int32), np.zeros(size * size, np.int32)
    order = np.zeros(np.count_nonzero(land), np.int32)
    directions, area = np.zeros(size * size, np.int8), np.ones(size * size, np.float32)
    state = np.where(land, _WAITING, _DRAINED).astype(np.int8).ravel()
    chance = rng.uniform(0.35, 1, 65536)
    _drain(levels, state, steps, lengths, chance, heads, links, order, directions, area)
    channel = np.minimum((area * np.float32(pixel**2 / HILLSIDE_AREA)) ** np.float32(-CONCAVITY), 1)
    balanced = np.where(land, np.float32(np.inf), np.float32(0)).ravel()
    faces = np.minimum(slopes.ravel(), STEEPEST)
    _climb(order, directions, steps, lengths, slopes.ravel() * channel, faces, balanced)
    return balanced.reshape(size, size)


_WAITING, _QUEUED, _DRAINED = range(3)


def _drain_cells(
    levels: Raster,
    state: Raster,
    steps: Raster,
    lengths: Raster,
    chance: Raster,
    heads: Raster,
    links: Raster,
    order: Raster,
    directions: Raster,
    area: Raster,
) -> None:
    """Flood the land from its outlets, lowest first, filling in `order`, `directions` and `area`.

    Flooding drains pits over their lowest rim. `heads` and `links` are the queue: a linked list to a
    level. `chance` weights the choice of downhill neighbour, or valleys would follow the raster's axes.
    """
    for cell in range(len(state)):
        if state[cell] == _WAITING:
            for step in steps:
                if state[cell + step] == _DRAINED and state[cell] == _WAITING:
                    state[cell] = _QUEUED
                    links[cell] = heads[levels[cell]]
                    heads[levels[cell]] = cell
    level = 0
    for rank in range(len(order)):
        while heads[level] < 0:
            level += 1
        cell = heads[level]
        heads[level] = links[cell]
        order[rank] = cell
        state[cell] = _DRAINED
        best = -np.inf
        for direction in range(8):
            other = cell + steps[direction]
            if state[other] == _DRAINED:
                fall = (levels[cell] - levels[other]) / lengths[direction]
                fall *= chance[(8 * rank + direction) & 65535]
                if fall > best:
                    best = fall
                    directions[cell] = direction
            elif state[other] == _WAITING:
                state[other] = _QUEUED
                slot = levels[other] if levels[other] > level else level
                links[other] = heads[slot]
                heads[slot] = other
    for rank in range(len(order) - 1, -1, -1):
        cell = order[rank]
        area[cell + steps[directions[cell]]] += area[cell]


def _climb_cells(
    order: Raster,
    directions: Raster,
    steps: Raster,
    lengths: Raster,
    slopes: Raster,
    faces: Raster,
    height: Raster,
) -> None:
    """Integrate channel slopes upstream, letting any face steeper than `faces` collapse."""
    for cell in order:
        downhill = directions[cell]
        reached = height[cell + steps[downhill]] + slopes[cell] * lengths[downhill]
        for direction in range(8):
            limit = height[cell + steps[direction]] + faces[cell] * lengths[direction]
            if limit < reached:
                reached = limit
        height[cell] = reached


_drain = numba.njit(_drain_cells)
_climb = numba.njit(_climb_cells)
