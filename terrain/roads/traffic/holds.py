"""Where lanes and turns meet stop lines."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import cKDTree

from terrain.arrays import Floats, Ints, Records
from terrain.sampling.stop_lines import HOLD, SIGNAL, TIMING
from terrain.sampling.traffic_tile import HALF_LENGTH, KEYS_EACH, LEVEL_HEIGHT, STEP

# A line holds the paths that pass up to this many metres beyond its ends, as a turn that cuts a corner does,
# and whose heading is within the angle of this cosine from its own.
_OVERHANG, _SAME_WAY = 1.2, 0.5
# No step is longer, in metres.
_LONGEST_STEP = 4.0


class StopLineIndex:
    """Finds what stop lines mean for some spots, which are on a map of `scale` metres to the unit."""

    def __init__(self, lines: Records, spots: Records, scale: float) -> None:
        self._lines, self._scale = lines, scale
        self._spots = spots = (
            spots[np.unique(spots["key"], return_index=True)[1]] if len(lines) else spots[:0]
        )
        reach = (lines["depth"] + lines["half_width"] + _OVERHANG + HALF_LENGTH + _LONGEST_STEP) / scale
        near = cKDTree(_points(spots)).query_ball_point(_points(lines), reach, return_sorted=True)
        numbers = np.repeat(np.arange(len(lines)), [len(x) for x in near])
        rows = np.array([row for own in near for row in own], int)
        line, spot = lines[numbers], spots[rows]
        ahead, aside = self._offsets(line, spot)
        is_held = (np.abs(aside) < line["half_width"] + _OVERHANG) & (
            np.cos(spot["heading"] - line["heading"]) > _SAME_WAY
        )
        # A road may climb by a fifth on the way.
        is_held &= np.abs(spot["height"] - line["height"]) < LEVEL_HEIGHT + np.abs(ahead) / 5
        self._numbers, self._rows, self._ahead = numbers[is_held], rows[is_held], ahead[is_held]

    @property
    def kept_clear(self) -> Ints:
        """The keys of the spots at which a car would stand on a line, or in what lies beyond it."""
        depths = self._lines["depth"][self._numbers]
        is_within = (self._ahead > -HALF_LENGTH) & (self._ahead < depths + HALF_LENGTH)
        return np.asarray(self._spots["key"][self._rows[is_within]])

    def holds(self, steps: Records) -> Records:
        """For each spot from which a step crosses a line, by key."""
        keys, found = self._spots["key"], []
        is_before = (self._ahead <= 0) & (self._ahead > -_LONGEST_STEP)
        numbers, rows, ahead = self._numbers[is_before], self._rows[is_before], self._ahead[is_before]
        steps = steps[np.isin(steps["start"], keys[rows])]
        steps = steps[np.isin(steps["end"], keys)]
        for number, key, metres in zip(numbers, keys[rows], ahead, strict=True):
            line, ends = self._lines[number], np.searchsorted(keys, steps["end"][steps["start"] == key])
            if (self._offsets(line, self._spots[ends])[0] > 0).any():
                found.append((key, -metres, *(line[name] for name in TIMING), line["rule"]))
        holds = np.array(found, HOLD)
        return holds[np.unique(holds["key"], return_index=True)[1]]

    def _offsets(self, lines: Records, spots: Records) -> tuple[Floats, Floats]:
        """The metres by which spots lie beyond lines, and to the right of their middles."""
        east, north = (spots["x"] - lines["x"]) * self._scale, (spots["y"] - lines["y"]) * self._scale
        sin, cos = np.sin(lines["heading"]), np.cos(lines["heading"])
        return east * sin + north * cos, east * cos - north * sin


def steps_along(lanes: Iterable[Records]) -> Records:
    """From each spot of some lanes to the next."""
    starts = np.concatenate([lane["key"][:-1] for lane in lanes])
    steps = np.zeros(len(starts), STEP)
    steps["start"], steps["end"] = starts, starts + 1
    return steps


def signalled_lanes(lanes: list[Records], lines: Records, scale: float) -> set[int]:
    """The first keys of the lanes that lead from a junction's signals into it."""
    if not len(lines := lines[lines["rule"] == SIGNAL]):
        return set()
    ends = np.concatenate([lane[-1:] for lane in lanes])
    return set((StopLineIndex(lines, ends, scale).kept_clear // KEYS_EACH * KEYS_EACH).tolist())


def _points(records: Records) -> Floats:
    return np.column_stack([records["x"], records["y"]])
