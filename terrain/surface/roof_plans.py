"""Which roof a building gets, by its tags or else by its footprint, and how high that rises."""

import math
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, cross, lengths
from terrain.shapes import edges_of
from terrain.sources.osm.roof_tags import RoofShape, includes_roof, roof_direction, roof_rise, roof_shape
from terrain.surface.building_parts import Volume
from terrain.surface.wings import least_rectangles, rectangle_facing, wings_of

# An untagged roof is gabled if the footprint all but fills a rectangle this narrow, on a building this low.
_GABLED_FILL, _GABLED_WIDTH, _GABLED_HEIGHT = 0.86, 17.0, 16.0
# Any other is hipped if its wings are this wide, on a building this low. The slopes reach at most this far
# in, and leave a flat top. All in metres.
_HIPPED_WIDTHS, _HIPPED_HEIGHT, _HIP_REACH = (4.0, 20.0), 22.0, 5.0
_FLAT_ROOFED = {"roof", "industrial", "warehouse", "retail", "commercial", "office", "parking", "garages"}
# A footprint that fills the first share of its rectangle is one. Over the second it has no wings, and
# under the third it is too bent for a single ridge.
RECTANGULAR, _PLAIN, _BENT = 0.97, 0.9, 0.6
# Where no tag says: how far a roof rises for each metre of its run, and the most that it does, in metres.
_PITCH = 0.62
_USUAL_RISES = {
    **dict.fromkeys(RoofShape, (_PITCH, 6.0)),
    RoofShape.SKILLION: (0.2, 3.0),
    RoofShape.GAMBREL: (0.9, 7.0),
    RoofShape.MANSARD: (0.8, 4.5),
    RoofShape.ROUND: (0.6, 12.0),
    RoofShape.PYRAMIDAL: (0.8, 10.0),
    RoofShape.CONE: (1.3, 12.0),
    RoofShape.DOME: (1.0, 30.0),
    RoofShape.ONION: (2.2, 30.0),
}
# A church's is gabled and steep, whatever its size.
_CHURCHES, _CHURCH_RISE = {"church", "cathedral", "chapel"}, (1.0, 9.0)
# Nor does it then take more than this share of a tagged `height`, unless it starts in the air.
_MOST_OF_HEIGHT = 0.4
# In metres: how far a roof overhangs, and the most that it drops in doing so.
OVERHANG, _MOST_DROP = 0.4, 0.4
_FLUSH = {
    RoofShape.SKILLION,
    RoofShape.GAMBREL,
    RoofShape.MANSARD,
    RoofShape.ROUND,
    RoofShape.DOME,
    RoofShape.ONION,
}
_RADIAL = {RoofShape.PYRAMIDAL, RoofShape.CONE, RoofShape.DOME, RoofShape.ONION}
_ALL_ROUND = {RoofShape.HIPPED, RoofShape.MANSARD}
# In metres: a roof that rises less is flat.
_LEAST_RISE = 0.05


class RoofForm(Enum):
    """How a roof is fitted to its footprint."""

    FLAT = auto()
    FRAMED = auto()
    """On one rectangle or several, which the footprint fills."""
    CLIPPED = auto()
    """On one rectangle, and cut to the footprint."""
    INSET = auto()
    """It slopes in from every wall to a flat top."""
    RADIAL = auto()
    """The footprint shrinks to a point over its centroid."""
    CUPOLA = auto()
    """Radial, on the largest circle that fits a flat roof."""


class RoofPlan(NamedTuple):
    shape: RoofShape
    form: RoofForm
    area: Geometry
    frames: Floats
    """Its rectangles, each anticlockwise with a side along the ridge first. That side is the front."""
    scale: float
    run: float = 0.0
    """The level metres over which it rises."""
    rise: float = 0.0
    overhang: float = 0.0
    eaves: float = math.nan


class _Footprint(NamedTuple):
    area: Geometry
    frame: Floats
    fill: float
    """The share of the frame that it covers."""
    width: float
    wing: float
    """In metres: the width of the frame, and about that of the footprint's own wings."""


def plan_roofs(volumes: Sequence[Volume], areas: Geometry, with_pads: Collection[int]) -> list[RoofPlan]:
    """Return a roof for the area that each volume covers. Those whose number is given carry a helipad."""
    shapes = np.where(shapely.is_empty(areas), np.array([x.feature.shape for x in volumes], object), areas)
    frames, scales, sizes = (
        least_rectangles(shapes),
        np.array([x.scale for x in volumes]),
        shapely.area(areas),
    )
    spans, widths = lengths(frames[:, 1] - frames[:, 0]), lengths(frames[:, 2] - frames[:, 1])
    wings = 2 * sizes * scales / np.maximum(shapely.length(areas), 1e-9)
    measures = (sizes / (spans * widths)).tolist(), (widths * scales).tolist(), wings.tolist()
    footprints = map(_Footprint, areas, frames, *measures)
    return [_plan(*row, i in with_pads) for i, row in enumerate(zip(volumes, footprints, strict=True))]


def _plan(volume: Volume, footprint: _Footprint, has_pad: bool) -> RoofPlan:
    tags, shape = volume.feature.tags, roof_shape(volume.feature.tags)
    if is_church := tags.get("building") in _CHURCHES and not (shape or volume.is_part or has_pad):
        shape = RoofShape.GABLED
    flat = RoofPlan(RoofShape.FLAT, RoofForm.FLAT, footprint.area, footprint.frame[None], volume.scale)
    if shape == RoofShape.FLAT or not footprint.fill or (not shape and (has_pad or volume.is_part)):
        return flat
    plan = (
        _fitted(flat._replace(shape=shape), volume, footprint) if shape else _guessed(flat, volume, footprint)
    )
    if plan.form == RoofForm.FLAT:
        return flat
    rise = roof_rise(tags, plan.run)
    if rise is None:
        pitch, most = _CHURCH_RISE if is_church else _USUAL_RISES[plan.shape]
        share = _MOST_OF_HEIGHT if includes_roof(tags) and not volume.underside else 1.0
        rise = min(pitch * plan.run, most, share * volume.height)
    if rise < _LEAST_RISE:
        return flat
    run = plan.run
    if plan.form == RoofForm.INSET and (not shape or shape == RoofShape.MANSARD):
        run = min(run, rise / 2 if shape else rise / _PITCH)
    overhang = 0.0 if plan.shape in _FLUSH else min(OVERHANG, _MOST_DROP * run / rise)
    return plan._replace(run=run, rise=rise, overhang=overhang)


def _guessed(flat: RoofPlan, volume: Volume, footprint: _Footprint) -> RoofPlan:
    kind, height = volume.feature.tags.get("building"), volume.height
    if (
        kind != "roof"
        and footprint.fill > _GABLED_FILL
        and footprint.width < _GABLED_WIDTH
        and height < _GABLED_HEIGHT
    ):
        if "roof:orientation" in volume.feature.tags or "roof:direction" in volume.feature.tags:
            return _fitted(flat._replace(shape=RoofShape.GABLED), volume, footprint)
        return flat._replace(shape=RoofShape.GABLED, form=RoofForm.FRAMED, run=footprint.width / 2)
    if (
        kind not in _FLAT_ROOFED
        and _HIPPED_WIDTHS[0] < footprint.wing < _HIPPED_WIDTHS[1]
        and height < _HIPPED_HEIGHT
    ):
        return flat._replace(
            shape=RoofShape.HIPPED, form=RoofForm.INSET, run=min(0.45 * footprint.wing, _HIP_REACH)
        )
    return flat


def _fitted(plan: RoofPlan, volume: Volume, footprint: _Footprint) -> RoofPlan:
    tags, area = volume.feature.tags, footprint.area
    if plan.shape in _RADIAL:
        if _is_star_shaped(area):
            return plan._replace(form=RoofForm.RADIAL, run=area.centroid.distance(area.boundary) * plan.scale)
        if plan.shape != RoofShape.PYRAMIDAL:
            radius = shapely.maximum_inscribed_circle(area)
            circle = shapely.get_point(radius, 0).buffer(radius.length, quad_segs=4)
            return plan._replace(form=RoofForm.CUPOLA, area=circle, run=radius.length * plan.scale)
        plan = plan._replace(shape=RoofShape.HIPPED)
    direction, is_across = roof_direction(tags), tags.get("roof:orientation") == "across"
    is_all_round = plan.shape in _ALL_ROUND
    if footprint.fill < _PLAIN and (
        is_all_round or not (direction or is_across or plan.shape == RoofShape.SKILLION)
    ):
        if (wings := wings_of(area, plan.scale, end_at_ridges=not is_all_round)) is not None:
            return _on_frames(plan, RoofForm.FRAMED, wings)
        if is_all_round or footprint.fill < _BENT:
            return plan._replace(form=RoofForm.INSET, run=_hip_reach(footprint, plan.scale))
    frame = rectangle_facing(area, *direction) if direction else np.roll(footprint.frame, -is_across, axis=0)
    is_filled = area.area > RECTANGULAR * cross(frame[1] - frame[0], frame[2] - frame[1])
    return _on_frames(plan, RoofForm.FRAMED if is_filled else RoofForm.CLIPPED, frame[None])


def _on_frames(plan: RoofPlan, form: RoofForm, frames: Floats) -> RoofPlan:
    width = float(lengths(frames[:, 2] - frames[:, 1]).max()) * plan.scale
    return plan._replace(
        form=form, frames=frames, run=width if plan.shape == RoofShape.SKILLION else width / 2
    )


def _hip_reach(footprint: _Footprint, scale: float) -> float:
    """Nearly to the middle of a convex footprint, and of the usual wing of any other."""
    area = footprint.area
    if area.area > RECTANGULAR * area.convex_hull.area:
        return float(0.9 * shapely.maximum_inscribed_circle(area).length * scale)
    return 0.45 * footprint.wing


def _is_star_shaped(area: Geometry) -> bool:
    """Whether its centroid sees all of its walls."""
    starts, ends, _ = edges_of(np.array([area]))
    is_single = shapely.get_num_geometries(area.boundary) == 1
    return bool(is_single and (cross(ends - starts, np.array(area.centroid.coords) - starts) > 0).all())
