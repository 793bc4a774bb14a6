"""The lane graph of a baked place, put together again from its roads and its `graph` tiles."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, lengths
from terrain.geodesy.mercator import from_degrees
from terrain.roads.graph import Arm, Link, Stretch, turn_angles
from terrain.roads.limits import SpeedLimit
from terrain.roads.road import Road

# In map units. A lane that ends farther than this from where its road does has been cut short by a gate.
_SAME_POINT = 0.02
# A gate takes the vertices within a lane's last metres with it, and they are no more than these.
_MOST_DROPPED = 4


def read_stretches(
    features: list[dict[str, Any]], roads: Callable[[Bounds], list[Road]]
) -> list[tuple[Stretch, Floats]]:
    """Return a `graph` tile's arms, each with the ends of its first lane."""
    lanes: dict[str, list[dict[str, Any]]] = defaultdict(list)
    lines: dict[str, Floats] = {}
    for feature in features:
        name = feature["properties"]["id"].rpartition("/")[0]
        lanes[name].append(feature["properties"])
        if name not in lines:
            lines[name] = from_degrees(np.array(feature["geometry"]["coordinates"]))
    if not lines:
        return []
    ends = np.array([line[[0, -1]] for line in lines.values()])
    # A lane lies beside its way, and ends short of a gate.
    reach = shapely.multipoints(ends.reshape(-1, 2)).envelope.buffer(100.0).bounds
    arms = {arm.id: arm for road in roads(reach) for arm in _arms_of(road)}
    found = []
    for (name, own), line, own_ends in zip(lanes.items(), lines.values(), ends, strict=True):
        if arm := arms.get(name):
            onward = dict.fromkeys(each.rpartition("/")[0] for lane in own for each in lane["next"])
            exits = [arms[each] for each in onward if each in arms]
            end = _end_of(arm, len(line), exits, lanes)
            banned = tuple(map(tuple, own[0]["banned"]))
            limit = SpeedLimit(own[0]["speedLimit"], own[0]["speedLimitInferred"])
            angles = turn_angles(Arm(arm.road, end, -arm.step), exits)
            found.append((Stretch(arm, end, angles, banned, limit), own_ends))
    return found


def links_of(stretch: Stretch, ends: Floats) -> Iterator[Link]:
    at_start, at_end = (lengths(next(stretch.links()).points[[0, -1]] - ends) > _SAME_POINT).tolist()
    return stretch._replace(gates=(at_start, at_end)).links()


def _arms_of(road: Road) -> Iterator[Arm]:
    for vertex in range(len(road.feature.nodes) - 1):
        yield from (Arm(road, vertex, 1), Arm(road, vertex + 1, -1))


def _end_of(arm: Arm, count: int, exits: list[Arm], known: dict[str, Any]) -> int:
    """`count` is that of the points of its lanes."""
    road = arm.road
    onward = range(arm.vertex + arm.step, len(road.points) if arm.step > 0 else -1, arm.step)
    met = {each.road.feature.nodes[each.vertex] for each in exits}
    if (end := next((x for x in onward if road.feature.nodes[x] in met), None)) is not None:
        return end
    rows = road.spine.vertices
    options = [x for x in onward if abs(rows[x] - rows[arm.vertex]) >= count - 1][:_MOST_DROPPED]
    turning = (x for x in options if Arm(road, x, -arm.step).id in known)
    return next(turning, options[0] if options else onward[-1])
