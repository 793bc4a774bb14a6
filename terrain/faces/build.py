"""A tile's faces for rays, and those of its plan."""

import numpy as np

from terrain.arrays import Floats, with_heights
from terrain.faces.floors import Floors, step_faces
from terrain.faces.linings import bridge_faces, tunnel_faces
from terrain.faces.records import joined, line_faces, triangle_faces
from terrain.faces.solids import Prisms, solid_faces
from terrain.layout import BRIDGE, TERRAIN, TUNNEL, WATER
from terrain.sampling.rays.grid import plan_tile, ray_tile
from terrain.sampling.rays.tiles import BUILDING, FLOOR, LANE_LINE, FaceTile

# What begins so many metres over the ground can be passed under.
_HEADROOM = 2.0


def faces_for_rays(floors: Floors) -> FaceTile:
    land = triangle_faces(floors.land, floors.surfaces, FLOOR)
    others = *tunnel_faces(floors), *bridge_faces(floors), *solid_faces(floors)
    return ray_tile(joined([land, step_faces(floors), *others]))


def faces_for_masks(floors: Floors, lane_lines: Floats) -> FaceTile:
    """The paving, water, decks, tunnels, buildings and lines. The last have the shape (count, 2, 3).

    A building is its footprint on the land. Its `foot_a` is the height under which one can pass it.
    """
    is_shown, prisms = floors.surfaces != TERRAIN, Prisms.of(floors)
    land, surfaces = floors.land[is_shown], floors.surfaces[is_shown]
    plans, bottoms = (x[prisms.what == BUILDING] for x in (prisms.plans, prisms.bottoms))
    grounds = np.fmax(floors.land_at(plans.mean(axis=1)), bottoms - _HEADROOM)
    undersides = np.where(bottoms - _HEADROOM < grounds, -np.inf, bottoms)
    faces = [
        triangle_faces(land, surfaces, FLOOR, is_road=surfaces != WATER),
        triangle_faces(floors.aqueducts, WATER, FLOOR),
        triangle_faces(floors.decks, BRIDGE, FLOOR, is_road=floors.carry_roads(floors.decks)),
        triangle_faces(floors.tunnels, TUNNEL, FLOOR, is_road=floors.carry_roads(floors.tunnels)),
        triangle_faces(with_heights(plans, grounds[:, None]), BUILDING, FLOOR, foot_a=undersides),
        line_faces(lane_lines, LANE_LINE),
    ]
    return plan_tile(joined(faces))
