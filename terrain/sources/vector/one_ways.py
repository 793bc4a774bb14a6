"""One-way lines that a tile maker has merged against their direction.

Protomaps joins any two like lines that share an end, and turns one round to do so. At a fork that makes a
hairpin of the two branches, of which one runs the wrong way.
"""

from collections import defaultdict

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, unit

# The cosine of the widest angle between a fork's branches, and of that by which they leave its stem.
_FORK = np.cos(np.radians(50))


def unmerged(lines: Geometry, directions: Ints) -> tuple[Geometry, Ints]:
    """A layer's single shapes with such hairpins cut and set right, and the shape that each came from.

    A direction is 1 along a line, -1 against it, or 0 for a two-way line or any other shape.
    """
    points, owners = shapely.get_coordinates(lines, return_index=True)
    is_joined = owners[1:] == owners[:-1]
    steps = unit(np.diff(points, axis=0))
    is_sharp = is_joined[1:] & is_joined[:-1] & ((steps[1:] * steps[:-1]).sum(axis=1) < -_FORK)
    forks: dict[int, dict[int, bool]] = defaultdict(dict)
    for tip in np.flatnonzero(is_sharp & (directions[owners[1:-1]] != 0)) + 1:
        same = np.flatnonzero((points == points[tip]).all(axis=1))
        if len(same) == 2 and directions[owners[stem := int(same[same != tip][0])]]:
            starts, goes_on = stem == 0 or not is_joined[stem - 1], stem < len(is_joined) and is_joined[stem]
            if starts == goes_on and (steps[stem] if starts else -steps[stem - 1]) @ steps[tip - 1] > _FORK:
                leaves = starts == (directions[owners[stem]] == directions[owners[tip]])
                forks[owners[tip]][tip - np.searchsorted(owners, owners[tip])] = leaves
    pieces = [
        [shapely.linestrings(leg) for leg in _legs(points[owners == number], forks[number])]
        if number in forks
        else [line]
        for number, line in enumerate(lines)
    ]
    flat = np.array([piece for own in pieces for piece in own], object)
    return flat, np.repeat(np.arange(len(lines)), [len(own) for own in pieces])


def _legs(points: Floats, forks: dict[int, bool]) -> list[Floats]:
    """`forks` says of each tip whether the leg before it agrees with the stem. The next then does not."""
    cuts = [0, *sorted(forks), len(points) - 1]
    is_right = [forks[cuts[1]], *(not forks[tip] for tip in cuts[1:-1])]
    return [
        points[a : b + 1][:: 1 if right else -1]
        for a, b, right in zip(cuts, cuts[1:], is_right, strict=False)
    ]
