"""Cables between supports. A tile draws the half of each span that hangs from its own support.

The middle of a span follows from the map and the DEM alone, so the halves meet, though only its own tile
knows just where a support has found room.
"""

import math

import numpy as np

from terrain.arrays import Floats, lengths, unit
from terrain.geodesy.mercator import ground_scale
from terrain.landmarks.assembly import Footing
from terrain.landmarks.siting import Siting

# In metres: the ground under a span is felt at the first spacing, but not within the second of a support.
_PROBE_SPACING, SHORTEST_SPAN = 10.0, 30.0
# For a short span's sag, it is felt up to this share from its ends.
_END_SHARE = 0.1


def support_headings(points: Floats) -> Floats:
    """At each point of a line, midway between its spans."""
    spans = unit(np.diff(points, axis=0))
    east, north = (np.vstack([spans[:1], spans]) + np.vstack([spans, spans[-1:]])).T
    return np.asarray(np.arctan2(east, north))


def planned_ends(siting: Siting, points: Floats, hangers: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """Where the cables of a span between two points end, given where they hang on each support's model."""
    heading, feet = math.atan2(*(points[1] - points[0])), np.column_stack([points, siting.terrain(points)])
    start, end = (Footing(foot, heading, siting.grid.scale) for foot in feet)
    return start.to_map(hangers[0]), end.to_map(hangers[1])


def span_metres(start: Floats, end: Floats) -> float:
    """By its own scale and not a tile's, so that all tiles feel the ground at the same spots."""
    return float(lengths(end - start)) * ground_scale(float(start[1] + end[1]) / 2)


def probe_shares(metres: float, margin: float) -> Floats:
    """Where the ground is felt under a span, as shares of it, from a share off each end."""
    return np.linspace(margin, 1 - margin, 2 * math.ceil(metres / _PROBE_SPACING / 2) + 1)


def sag_of(siting: Siting, start: Floats, end: Floats, share: float, clearance: float) -> float:
    """A share of the span in metres, or less if the cable would come within `clearance` of the ground."""
    metres = span_metres(start, end)
    margin = SHORTEST_SPAN / max(metres, SHORTEST_SPAN / _END_SHARE)
    shares, most = probe_shares(metres, margin), share * metres
    chord = start + shares[:, None] * (end - start)
    room = (chord[:, 2] - siting.terrain(chord[:, :2]) - clearance) / (4 * shares * (1 - shares))
    return float(np.clip(np.nan_to_num(room, nan=most).min(), 0.0, most))


def half_span(own: Floats, start: Floats, end: Floats, sag: float, pieces: int) -> Floats:
    """Lines from the points `own`, which were planned at `start`, to the middle of each cable.

    A cable that sags so little is a parabola, to well within its own thickness.
    """
    t = np.linspace(0.0, 0.5, pieces + 1)[:, None]
    lines: Floats = start[:, None] + (end - start)[:, None] * t + (own - start)[:, None] * (1 - 2 * t)
    lines[..., 2:] -= 4 * sag * t * (1 - t)
    return lines
