"""Keeps a fleet's frame about its vehicles, wherever they are put and go."""

from collections.abc import Collection, Sequence
from itertools import filterfalse

import numpy as np
import shapely

from earth_view.tiles.feed import keys_of
from earth_view.worlds.world import EarthWorld
from sim.fleet.fleet import is_of_fleet
from sim.fleet.starts import Spawn, settle_all
from sim.kinds.bodies import Body
from sim.physics.body import STEPS_PER_SECOND
from sim.specs import Spec
from terrain.arrays import Floats
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import ground_scales, to_cells, to_map

# In metres from the fleet's middle. Its frame holds for 6 km more, which nothing flies between two checks.
REACH = 24_000.0
CHECK_STEPS = 10 * STEPS_PER_SECOND
# Tiles are dropped when there are twice as many as the fleet last needed, and at least this many.
_SPARE_TILES = 256
# The metres about a point that it takes to set a vehicle down.
_FOOTING = 30.0
_CORNERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])


def points_of(world: EarthWorld, without: Collection[Body] = (), *, flying: bool = True) -> Floats:
    """(x, z) of a fleet's own vehicles."""
    found: list[Floats] = [np.zeros((0, 2))]
    for pool in (x for x in world.pools.values() if x.bodies and (flying or x.kind.medium != "air")):
        # Only streets add bodies that are not the fleet's.
        others = filterfalse(is_of_fleet, pool.bodies) if world.parking.absent or world.named["ferry"] else ()
        rows = [body.row for body in (*others, *without) if body.pool is pool]
        found.append(np.delete(np.column_stack([pool.states["x"], pool.states["z"]]), rows, 0))
    return np.concatenate(found)


def keep_together(world: EarthWorld) -> None:
    """Follow the vehicles with the frame, and drop the tiles that they have left."""
    if any((np.hypot(x.states["x"], x.states["z"]) > REACH).any() for x in world.pools.values() if x.bodies):
        points = points_of(world)
        if np.hypot(*points.T).max(initial=0) > REACH:
            world.move_to(_middle_of(points, world.frame, "bring back or remove those that have strayed"))
        world.sleep_distant()
        world.streamer.use_solids(world.streamer.solids, world)
    streamer = world.streamer
    if streamer.needed_tiles is None:
        streamer.needed_tiles = len(world.resident)
    elif len(world.resident) > max(2 * streamer.needed_tiles, _SPARE_TILES):
        world.resident.clear()
        streamer.needed_tiles = None


def spawns_for(
    world: EarthWorld, specs: Sequence[Spec], rows: Floats, leaving: Collection[Body] = ()
) -> list[Spawn]:
    """For rows of `spawn_rows`. The frame moves to them only once none is refused."""
    if not len(rows):
        return []
    latitudes, longitudes = rows[:, :2].T.copy()
    staying = points_of(world, leaving)
    frame = world.frame if len(staying) else Frame(latitude=latitudes[0], longitude=longitudes[0])
    points = np.vstack([np.column_stack(frame.to_locals(latitudes, longitudes)), staying])
    if not len(staying) or not (points**2).sum(axis=1).max() <= REACH**2:
        frame = _middle_of(points, frame, "use one fleet for each area")
    x, z = frame.to_locals(latitudes, longitudes)
    on_map = to_map(latitude=latitudes, longitude=longitudes)
    corners = on_map[:, None] + _CORNERS * (_FOOTING / ground_scales(on_map))[:, None, None]
    world.streamer.feed.load(np.unique(keys_of(to_cells(corners.reshape(-1, 2)))).tolist())
    local = np.column_stack([x, z, rows[:, 2], rows[:, 3] - frame.north_offsets(x, z), rows[:, 4]])
    spawns = settle_all(specs, world.ground._replace(cell_fit=frame.cell_fit), local)
    if frame is not world.frame:
        world.move_to(frame)
        if not (leaving or len(staying)):
            # Wind and waves start true to north, however far from home the first vehicles are.
            world.reset_conditions()
    return spawns


def _middle_of(points: Floats, frame: Frame, remedy: str) -> Frame:
    """A frame that holds all these points of another."""
    cloud = shapely.multipoints(np.nan_to_num(points, nan=1e9, posinf=1e9, neginf=-1e9))
    if (radius := shapely.minimum_bounding_radius(cloud)) > REACH:
        # A frame stretches what lies far round the Earth.
        needed = f"{2 * radius / 1000:.1f} km" if radius < 10 * REACH else "far more"
        raise RefusedError(
            f"a fleet must fit in a circle {2 * REACH / 1000:g} km across, and this one needs"
            f" {needed}: {remedy}"
        )
    middle = shapely.minimum_bounding_circle(cloud).centroid.coords[0] if radius else points[0].tolist()
    return Frame(**frame.to_position(*middle)._asdict())
