"""The outer faces of a ground tile's prisms and roofs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Ints, Records, cross, leftward, lengths, unit, with_heights
from terrain.faces.floors import Floors
from terrain.faces.records import (
    distinct,
    edges_of_triangles,
    oriented,
    signed_areas,
    triangle_faces,
    twins_of,
    wall_faces,
)
from terrain.sampling.rays.tiles import BUILDING, CEILING, FLOOR, OBSTACLE
from terrain.sampling.resident_tiles import GroundTile
from terrain.surface.roof_plans import OVERHANG

# In metres: a roof begins no higher than this over its walls, and a level one this thin only covers them.
_SEAT = 0.25
# In metres: eaves hang no farther down.
_EAVES = 2.0
# In cells, about a centimetre: a wall this near to a roof's edge is under it.
_ON_EDGE = 1e-3
# Early archives have no roofs. There a prism's triangle is a building's from this many square metres.
_LEAST_ROOM = 2.0


class Prisms(NamedTuple):
    """Each stands on a triangle."""

    plans: Floats
    bottoms: Floats
    tops: Floats
    what: Ints

    @classmethod
    def of(cls, floors: Floors) -> "Prisms":
        solids = floors.tile.solids[distinct(floors.tile.solids)].astype(float)
        plans, (bottoms, tops) = oriented(solids[:, :3]), solids[:, 3].T
        if len(floors.tile.roofs):
            is_building = _has_roof(floors.tile, plans, tops)
        else:
            is_building = signed_areas(plans) / 2 * floors.cell**2 > _LEAST_ROOM
        return cls(plans, bottoms, tops, np.where(is_building, BUILDING, OBSTACLE))

    def outer_edges(self) -> tuple[Floats, Ints]:
        """Along the tops, and the prism of each. Those between prisms of the same heights are left out."""
        heights = np.column_stack([self.tops, self.bottoms])[:, None].repeat(3, axis=1)
        edges = edges_of_triangles(np.concatenate([self.plans, heights], axis=2))
        outer = np.flatnonzero(twins_of(edges) < 0)
        return edges[outer, :, :3], outer // 3

    def faces(self, has_top: Bools | bool = True, has_underside: Bools | bool = True) -> Iterator[Records]:
        edges, prism = self.outer_edges()
        yield wall_faces(edges, self.bottoms[prism, None], self.what[prism])
        for is_there, heights, form in ((has_top, self.tops, FLOOR), (has_underside, self.bottoms, CEILING)):
            shown = np.broadcast_to(is_there, len(self.plans))
            yield triangle_faces(with_heights(self.plans, heights[:, None])[shown], self.what[shown], form)


def solid_faces(floors: Floors) -> Iterator[Records]:
    prisms = Prisms.of(floors)
    lowest = floors.land_at(prisms.plans.reshape(-1, 2), -np.inf).reshape(-1, 3).min(axis=1)
    is_roofed = (prisms.what == BUILDING) & (len(floors.tile.roofs) > 0)
    yield from prisms.faces(~is_roofed, ~(prisms.bottoms < lowest))
    roofs, bottoms = floors.tile.roofs.astype(float), floors.tile.roof_bottoms.astype(float)
    # A parapet is stored as its upper edge, with the last corner twice.
    is_parapet = (roofs[:, 1] == roofs[:, 2]).all(axis=1)
    yield wall_faces(roofs[is_parapet, :2], bottoms[is_parapet, None], BUILDING)
    has_area = signed_areas(roofs) != 0
    yield from _roof_faces(oriented(roofs[has_area]), bottoms[has_area], prisms, floors.cell)


def _roof_faces(roofs: Floats, bottoms: Floats, prisms: Prisms, cell: float) -> Iterator[Records]:
    lowest, is_level = roofs[..., 2].min(axis=1), np.ptp(roofs[..., 2], axis=1) == 0
    yield triangle_faces(roofs, BUILDING, FLOOR)
    # A stairhead is a thick, level roof that no slope leads up to.
    edges = edges_of_triangles(roofs)
    is_free = twins_of(edges) < 0
    is_sheer = is_free & (is_level & (lowest - bottoms > _SEAT)).repeat(3)
    yield wall_faces(edges[is_sheer], bottoms.repeat(3)[is_sheer, None], BUILDING)
    walls, prism = prisms.outer_edges()
    yield _gables(walls[prisms.what[prism] == BUILDING], roofs[~is_level], bottoms[~is_level])
    is_rake = is_free & (np.ptp(edges[..., 2], axis=1) > _SEAT)
    yield _under_rakes(edges[is_rake], bottoms.repeat(3)[is_rake], OVERHANG / cell)


def _is_seated(bottoms: Floats, tops: Floats) -> Bools:
    """Whether roofs belong on walls of some heights."""
    return (bottoms < tops + _SEAT) & (bottoms > tops - _EAVES)


def _has_roof(tile: GroundTile, plans: Floats, tops: Floats) -> Bools:
    roofs, middles = oriented(tile.roofs.astype(float)), plans.mean(axis=1)
    roof, prism = shapely.STRtree(shapely.points(middles)).query(_boxes(roofs))
    is_under = (_depths(roofs[roof], middles[prism]) > -_ON_EDGE).all(axis=1) & (signed_areas(roofs) > 0)[
        roof
    ]
    is_under &= _is_seated(tile.roof_bottoms[roof], tops[prism])
    is_under &= roofs[roof, :, 2].max(axis=1) > tops[prism] - _SEAT
    return np.isin(np.arange(len(plans)), prism[is_under])


def _gables(walls: Floats, slopes: Floats, bottoms: Floats) -> Records:
    """What closes the gap between each wall and the slopes over it, which clip it as Cyrus and Beck do."""
    wall, slope = shapely.STRtree(_boxes(slopes)).query(_boxes(walls))
    is_own = _is_seated(bottoms[slope], walls[wall, 0, 2])
    walls, slopes = walls[wall[is_own]], slopes[slope[is_own]]
    first, last = (_depths(slopes, walls[:, end]) + _ON_EDGE for end in (0, 1))
    crossings = first / np.where(first == last, 1e-12, first - last)
    shares = np.column_stack(
        [np.where(last > first, crossings, 0).max(axis=1), np.where(last < first, crossings, 1).min(axis=1)]
    ).clip(0, 1)
    is_under = (shares[:, 0] < shares[:, 1]) & (np.maximum(first, last) > 0).all(axis=1)
    walls, slopes, shares = walls[is_under], slopes[is_under], shares[is_under]
    feet = walls[:, :1] + (walls[:, 1:] - walls[:, :1]) * shares[..., None]
    normals = np.cross(slopes[:, 1] - slopes[:, 0], slopes[:, 2] - slopes[:, 0])[:, None]
    tops = feet[..., 2] + ((slopes[:, :1] - feet) * normals).sum(axis=2) / normals[..., 2]
    tops = tops.clip(slopes[..., 2].min(axis=1)[:, None], slopes[..., 2].max(axis=1)[:, None])
    return wall_faces(with_heights(feet[..., :2], tops), feet[..., 2], BUILDING)


def _under_rakes(rakes: Floats, bottoms: Floats, overhang: float) -> Records:
    """A roof on a rectangle has its gables on that, even where the walls keep a little way from it."""
    spans = rakes[:, 1] - rakes[:, 0]
    rakes[..., :2] += (leftward(unit(spans)) * overhang)[:, None]
    hangs = rakes[..., 2] <= bottoms[:, None]
    rakes += (hangs * (1, -1) * np.minimum(overhang / lengths(spans), 1)[:, None])[..., None] * spans[:, None]
    eaves = np.where(hangs.any(axis=1), rakes[..., 2].min(axis=1), bottoms)
    return wall_faces(rakes, eaves[:, None], BUILDING)


def _depths(triangles: Floats, points: Floats) -> Floats:
    """How far each point is inside each side of its triangle."""
    corners = triangles[..., :2]
    return cross(unit(np.roll(corners, -1, axis=1) - corners), points[:, None, :2] - corners)


def _boxes(shapes: Floats) -> Floats:
    low, high = shapes[..., :2].min(axis=1) - _ON_EDGE, shapes[..., :2].max(axis=1) + _ON_EDGE
    return np.asarray(shapely.box(*low.T, *high.T))
