"""The triangles of roofs. The same ones are drawn and are solid."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import (
    Bools,
    Floats,
    Geometry,
    Ints,
    cross,
    leftward,
    lengths,
    quads,
    repeat_ranges,
    unit,
    with_heights,
)
from terrain.shapes import edges_of, triangles_of
from terrain.sources.osm.roof_tags import RoofShape
from terrain.surface.roof_plans import OVERHANG, RoofForm, RoofPlan

# In metres: a stairhead's half length, half width and height, how far its middle is along the longest wall
# and in from it, and how far from the middle of the roof, which it leaves to helicopters.
_HUT, _HUT_SITE, _LANDING_ROOM = (2.4, 1.7, 2.2), (3.8, 3.1), 7.5
# In metres: a flat roof is solid this far down, and then the walls' prism takes over.
_SLAB = 0.2
# A triangle of fewer square map units is left out, and a wall this near to a facet's edge is under it.
_NO_AREA, _ON_EDGE = 1e-3, 5e-3
# In map units: more than an outline is simplified by.
_BEYOND_SEAM = 0.2


class Face(IntEnum):
    SLOPE = 0
    DECK = 1
    WALL = 2
    """A gable or a stairhead."""
    PARAPET = 3
    """Its upper edge, as a triangle with no area. It is drawn with the walls."""


class Faces(NamedTuple):
    corners: Floats
    """Of the shape (count, 3, 3): map x, map y and height. Those that face up run anticlockwise."""
    kinds: Ints
    bottoms: Floats
    """The height down to which all is solid under each. It is NaN for those that do not face up."""
    owners: Ints

    @classmethod
    def of(cls, corners: Floats, kind: Face, bottoms: Floats | float, owners: Ints) -> "Faces":
        return cls(
            corners, np.full(len(corners), kind, np.int8), np.broadcast_to(bottoms, len(corners)), owners
        )

    @classmethod
    def joined(cls, faces: Sequence["Faces"]) -> "Faces":
        nothing = cls.of(np.zeros((0, 3, 3)), Face.DECK, 0.0, np.zeros(0, int))
        return cls(*map(np.concatenate, zip(nothing, *faces, strict=True)))

    def only(self, chosen: Ints | slice) -> "Faces":
        return Faces(self.corners[chosen], self.kinds[chosen], self.bottoms[chosen], self.owners[chosen])

    def owned_by(self, numbers: Ints) -> "Faces":
        return self._replace(owners=numbers[self.owners])


def _extruded(*section: tuple[float, float]) -> Floats:
    """Facets from end to end, for a section of (across, up) from the front to the back."""
    return np.array([[(-1, 0, *a), (1, 0, *a), (1, 0, *b), (-1, 0, *b)] for a, b in pairwise(section)])


def _hips(*levels: tuple[float, float, float]) -> Floats:
    """Facets all round, between levels of (inset of the ends, half width, up)."""
    facets = []
    for (k, t, z), (m, u, h) in pairwise(levels):
        facets.append([(-1, k, -t, z), (1, k, -t, z), (1, m, -u, h), (-1, m, -u, h)])
        facets += [[(1, k, -t, z), (1, k, t, z), (1, m, u, h), (1, m, -u, h)]] * (m > k)
    return np.concatenate([facets, np.multiply(facets, (-1, 1, -1, 1))])


# Convex facets over a rectangle. A corner has its end (-1 or 1), how far it lies in from that, and how far
# across, both in half widths, and then its share of the rise.
_FACETS = {
    RoofShape.GABLED: _extruded((-1, 0), (0, 1), (1, 0)),
    RoofShape.SKILLION: _extruded((-1, 0), (1, 1)),
    RoofShape.SALTBOX: _extruded((-1, 0.3), (-0.3, 1), (1, 0)),
    RoofShape.GAMBREL: _extruded((-1, 0), (-0.65, 0.65), (0, 1), (0.65, 0.65), (1, 0)),
    RoofShape.ROUND: _extruded(*((-np.cos(angle), np.sin(angle)) for angle in np.linspace(0, np.pi, 9))),
    RoofShape.HIPPED: _hips((0, 1, 0), (1, 0, 1)),
    RoofShape.HALF_HIPPED: _hips((0, 1, 0), (0, 0.45, 0.55), (0.45, 0, 1)),
    RoofShape.MANSARD: _hips((0, 1, 0), (0.25, 0.75, 0.7), (1, 0, 1)),
}
# A saltbox's longer slope runs this many half widths.
_LONGEST_RUN = {RoofShape.SALTBOX: 1.3}
# Rings of (share of the footprint, share of the rise).
_RINGS = {
    RoofShape.PYRAMIDAL: [(1.0, 0.0), (0.0, 1.0)],
    RoofShape.CONE: [(1.0, 0.0), (0.0, 1.0)],
    RoofShape.DOME: [
        *((np.cos(angle), np.sin(angle)) for angle in np.radians([0, 18, 36, 54, 72])),
        (0.0, 1.0),
    ],
    RoofShape.ONION: [
        (1, 0),
        (0.82, 0.07),
        (1, 0.22),
        (0.98, 0.36),
        (0.72, 0.52),
        (0.3, 0.66),
        (0.1, 0.8),
        (0, 1),
    ],
}


def pitched_faces(plans: Sequence[RoofPlan], seeds: Ints, tolerance: float) -> Faces:
    """Return the slopes and gables of some roofs, whose outlines may be off by a tolerance in map units."""
    groups: dict[tuple[RoofForm, RoofShape], list[int]] = {}
    for number, plan in enumerate(plans):
        groups.setdefault((plan.form, plan.shape), []).append(number)
    faces = []
    for (form, _), numbers in groups.items():
        own = _Roofs([plans[number] for number in numbers], tolerance)
        if form == RoofForm.INSET:
            faces.append(_inset(own, seeds[numbers]).owned_by(np.array(numbers)))
        elif form != RoofForm.FLAT:
            made = _radial(own) if form in (RoofForm.RADIAL, RoofForm.CUPOLA) else _on_frames(own)
            faces += [each.owned_by(np.array(numbers)) for each in made]
    return Faces.joined(faces)


def deck_faces(shapes: Geometry, heights: Floats, parapets: Floats, wholes: Geometry) -> Faces:
    """Return flat roofs at some heights, with parapets of some more metres about them but not at seams."""
    flats, roof = triangles_of(shapes)
    starts, ends, walled = edges_of(shapes[parapets > 0])
    walled = np.flatnonzero(parapets > 0)[walled]
    is_outer = ~is_seam(starts, ends, wholes[walled])
    starts, ends, walled = starts[is_outer], ends[is_outer], walled[is_outer]
    rims = with_heights(np.stack([starts, ends, ends], axis=1), (heights + parapets)[walled, None])
    decks = Faces.of(with_heights(flats, heights[roof, None]), Face.DECK, heights[roof] - _SLAB, roof)
    return Faces.joined([decks, Faces.of(rims, Face.PARAPET, heights[walled], walled)])


def is_seam(starts: Floats, ends: Floats, wholes: Geometry) -> Bools:
    """Return whether a whole roof goes on beyond each edge of its piece. None is a roof in one piece."""
    beyond = (starts + ends) / 2 - _BEYOND_SEAM * leftward(unit(ends - starts))
    return np.asarray(shapely.contains_xy(wholes, *beyond.T))


def stairhead_faces(shapes: Geometry, decks: Floats, scales: Floats) -> Faces:
    """Return a stairhead on each flat roof with room, in a corner by its longest wall."""
    starts, ends, shape = edges_of(shapes)
    by_length, longest = np.argsort(lengths(ends - starts), kind="stable"), np.zeros(len(shapes), int)
    longest[shape[by_length]] = by_length
    along = unit(ends - starts)[longest] / scales[:, None]
    centres = starts[longest] + _HUT_SITE[0] * along + _HUT_SITE[1] * leftward(along)
    points = shapely.points(centres)
    has_room = shapely.distance(points, shapely.boundary(shapes)) * scales > np.hypot(*_HUT[:2])
    has_room &= shapely.distance(points, shapely.centroid(shapes)) * scales > _LANDING_ROOM
    roofs = np.flatnonzero(has_room & shapely.contains_xy(shapes, *centres.T))
    centres, along, decks = centres[roofs], along[roofs], decks[roofs]
    signs = (-1, -1), (1, -1), (1, 1), (-1, 1)
    ring = [centres + x * _HUT[0] * along + y * _HUT[1] * leftward(along) for x, y in signs]
    low, high = ([with_heights(corner, decks + up) for corner in ring] for up in (0.0, _HUT[2]))
    sides = np.concatenate([quads(low[i - 1], low[i], high[i], high[i - 1]) for i in range(4)])
    top = Faces.of(quads(*high), Face.WALL, np.tile(decks, 2), np.tile(roofs, 2))
    return Faces.joined([Faces.of(sides, Face.WALL, np.nan, np.tile(roofs, 8)), top])


class _Roofs:
    """Plans of one form and shape, as columns. Level lengths are in map units."""

    def __init__(self, plans: list[RoofPlan], tolerance: float) -> None:
        self.plans, self.form, self.shape, self.tolerance = plans, plans[0].form, plans[0].shape, tolerance
        columns = np.array([(x.scale, x.run, x.overhang, x.rise, x.eaves) for x in plans]).T
        self.scales, self.rises, self.eaves = columns[0], columns[3], columns[4]
        self.runs, self.overhangs = columns[1:3] / self.scales

    def areas(self) -> Geometry:
        return shapely.simplify(np.array([plan.area for plan in self.plans], object), self.tolerance)

    def slopes(self, corners: Floats, roof: Ints) -> Faces:
        """Solid down to the eaves, or where they overhang, to their lowest corner."""
        corners, roof = _with_area(corners, roof)
        faces_up = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) > 0
        bottoms = np.minimum(self.eaves[roof], corners[..., 2].min(axis=1))
        return Faces.of(corners, Face.SLOPE, np.where(faces_up, bottoms, np.nan), roof)


def _with_area(corners: Floats, owners: Ints) -> tuple[Floats, Ints]:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_kept = np.linalg.norm(normals, axis=1) > _NO_AREA
    return corners[is_kept], owners[is_kept]


def _on_frames(roofs: _Roofs) -> Iterator[Faces]:
    frames = np.concatenate([plan.frames for plan in roofs.plans])
    roof = np.repeat(np.arange(len(roofs.plans)), [len(plan.frames) for plan in roofs.plans])
    facets, rises = _facets(roofs, frames, roof)
    count = facets.shape[1]
    if roofs.form == RoofForm.CLIPPED:
        areas = roofs.areas()
        outlines = shapely.buffer(areas, roofs.overhangs, join_style="mitre", mitre_limit=2)
        flat = facets.reshape(-1, 4, 3)
        plans, facet = triangles_of(
            shapely.intersection(shapely.polygons(flat[..., :2]), outlines.repeat(count))
        )
        yield roofs.slopes(with_heights(plans, _heights_on(flat[facet], plans)), facet // count)
        walls = edges_of(areas)
    else:
        yield roofs.slopes(quads(*facets.reshape(-1, 4, 3).swapaxes(0, 1)), np.tile(roof.repeat(count), 2))
        walls = (
            frames.reshape(-1, 2),
            np.roll(frames, -1, axis=1).reshape(-1, 2),
            np.arange(len(frames)).repeat(4),
        )
    if (roofs.form, roofs.shape) == (RoofForm.FRAMED, RoofShape.GABLED):
        yield _plain_gables(frames, roofs.eaves[roof], rises).owned_by(roof)
    else:
        yield _gables(facets, roofs.eaves[roof], *walls).owned_by(roof)


def _facets(roofs: _Roofs, frames: Floats, roof: Ints) -> tuple[Floats, Floats]:
    """Of the shape (frames, facets, 4, 3), and each frame's rise. A narrower wing has the same pitch."""
    along, across = (frames[:, 1] - frames[:, 0]) / 2, (frames[:, 2] - frames[:, 1]) / 2
    widest = np.zeros(len(roofs.plans))
    np.maximum.at(widest, roof, lengths(across))
    rises, overhangs = roofs.rises[roof] * lengths(across) / widest[roof], roofs.overhangs[roof]
    half_length, half_width = (lengths(axis) + overhangs for axis in (along, across))
    outside = overhangs / (half_width * _LONGEST_RUN.get(roofs.shape, 1.0))
    drops = rises * outside / (1 - outside)
    end, inset, side, up = _FACETS[roofs.shape].transpose(2, 0, 1)[..., None]
    x, y = end * (half_length - inset * np.minimum(half_length, half_width)), side * half_width
    plans = frames.mean(axis=1) + x[..., None] * unit(along) + y[..., None] * unit(across)
    facets = with_heights(plans, roofs.eaves[roof] - drops + up * (rises + drops))
    return facets.transpose(2, 0, 1, 3), rises


def _heights_on(facets: Floats, points: Floats) -> Floats:
    """Of a row of points on the plane of each facet."""
    normals = np.cross(facets[:, 2] - facets[:, 0], facets[:, 3] - facets[:, 1])
    falls = normals[:, :2] / np.maximum(normals[:, 2:], 1e-12)
    heights = facets[:, :1, 2] - ((points - facets[:, :1, :2]) * falls[:, None]).sum(axis=2)
    return np.asarray(heights.clip(facets[..., 2].min(axis=1)[:, None], facets[..., 2].max(axis=1)[:, None]))


def _plain_gables(frames: Floats, eaves: Floats, rises: Floats) -> Faces:
    """Most roofs have these, so each is a single triangle."""
    starts, ends = frames[:, [1, 3]], frames[:, [2, 0]]
    corners = [with_heights(starts, eaves[:, None]), with_heights(ends, eaves[:, None])]
    corners.append(with_heights((starts + ends) / 2, (eaves + rises)[:, None]))
    return Faces.of(
        np.stack(corners, axis=2).reshape(-1, 3, 3), Face.WALL, np.nan, np.arange(len(frames)).repeat(2)
    )


def _gables(facets: Floats, eaves: Floats, starts: Floats, ends: Floats, frame: Ints) -> Faces:
    """What closes the gap between each wall and the facets over it, which clip it as Cyrus and Beck do."""
    wall, rank = repeat_ranges(np.full(len(frame), facets.shape[1]))
    frame, over, starts, spans = frame[wall], facets[frame[wall], rank], starts[wall], (ends - starts)[wall]
    sides = unit(np.roll(over[..., :2], -1, axis=1) - over[..., :2])
    depths, rates = cross(sides, starts[:, None] - over[..., :2]) + _ON_EDGE, cross(sides, spans[:, None])
    crossings = -depths / np.where(rates == 0, 1e-12, rates)
    first, last = (
        np.where(rates >= 0, crossings, 0).max(axis=1),
        np.where(rates < 0, crossings, 1).min(axis=1),
    )
    shares = np.column_stack([first, last]).clip(0, 1)
    points = starts[:, None] + shares[..., None] * spans[:, None]
    gaps = _heights_on(over, points) - eaves[frame, None]
    gaps[gaps < 0.02] = 0.0
    is_under = np.diff(shares)[:, 0] * lengths(spans) > 10 * _ON_EDGE
    points, gaps, frame = points[is_under], gaps[is_under], frame[is_under]
    low, high = with_heights(points, eaves[frame, None]), with_heights(points, eaves[frame, None] + gaps)
    corners, frame = _with_area(quads(low[:, 0], low[:, 1], high[:, 1], high[:, 0]), np.tile(frame, 2))
    return Faces.of(corners, Face.WALL, np.nan, frame)


def _inset(roofs: _Roofs, seeds: Ints) -> Faces:
    areas = roofs.areas()
    plain = shapely.simplify(areas, 0.7 * OVERHANG / roofs.scales)
    # From afar, or on a roof with no overhang to hide the difference, the outline is the walls' own.
    juts = roofs.overhangs > 2 * roofs.tolerance
    outer = areas.copy()
    outer[juts] = shapely.buffer(
        plain[juts], OVERHANG / roofs.scales[juts], join_style="mitre", mitre_limit=2
    )
    inner = shapely.buffer(plain, -roofs.runs, join_style="mitre", mitre_limit=2)
    inner = shapely.simplify(inner, np.minimum(0.8 / roofs.scales, roofs.runs / 3))
    (slopes, sloped), (tops, topped) = triangles_of(shapely.difference(outer, inner)), triangles_of(inner)
    corners, roof = np.concatenate([slopes, tops]), np.concatenate([sloped, topped])
    is_high = np.isin(corners @ (1, 1j), shapely.get_coordinates(inner) @ (1, 1j))
    # A little over the walls, and by a different gap for each, since the eaves of neighbours overlap.
    low = roofs.eaves + juts * (0.02 + 0.01 * (seeds % 8))
    heights = np.where(is_high, (roofs.eaves + roofs.rises)[roof, None], low[roof, None])
    return roofs.slopes(with_heights(corners, heights), roof)


def _radial(roofs: _Roofs) -> Iterator[Faces]:
    areas = roofs.areas()
    starts, ends, roof = edges_of(areas)
    centres = shapely.get_coordinates(shapely.centroid(areas))[roof]

    def ring(points: Floats, share: float, up: float) -> Floats:
        out = (roofs.overhangs / roofs.runs)[roof] * (up == 0)
        heights = roofs.eaves[roof] + roofs.rises[roof] * (up - out)
        return with_heights(centres + (points - centres) * (share + out)[:, None], heights)

    for low, high in pairwise(_RINGS[roofs.shape]):
        corners = quads(ring(starts, *low), ring(ends, *low), ring(ends, *high), ring(starts, *high))
        yield roofs.slopes(corners, np.tile(roof, 2))
