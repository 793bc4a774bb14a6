"""The sensors of many bodies of a world at once. They change nothing in it."""

import math
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from earth_view.worlds.sensors.boxes import (
    NO_TARGETS,
    Fixtures,
    MovingBoxes,
    StandingBoxes,
    kind_names,
    people_boxes,
)
from earth_view.worlds.sensors.settings import LidarSettings, MaskSettings, TableSettings
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Pool
from sim.sensors.lidar import Lidar, scan
from sim.sensors.masks import CHANNEL_COUNT, draw_masks
from sim.sensors.routes import Polylines, copy_lines, copy_paths
from sim.sensors.tables import LIGHT, NEIGHBOUR, NO_KIND, NO_LIGHT, find_lights, list_neighbours
from sim.sensors.targets import POSE, TargetList, TargetSet, tiles_near
from terrain.arrays import Floats, Ints, Records
from terrain.errors import InvalidInputError
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import to_degrees
from terrain.sampling.stop_lines import ASPECTS, STOP_LINE, aspects

Carriers = Sequence[tuple[Pool, Ints, Ints]]
"""For each kind: its pool, some rows of that, and their places in a result."""

# In bytes, of one result.
LARGEST_RESULT = 2**31
# No parked car or moored boat reaches farther from the middle of its bay, in metres.
_BAY_RADIUS = 30.0
# A car is at most so many metres beyond the last point of its route that it has passed.
_PASSED = 10.0
_MOTION = ["x", "y", "z", "vx", "vz", "heading", "pitch", "roll", "box"]
_SIGNAL = np.dtype([("distance", "f8"), ("state", "U5"), ("remaining", "f8")])


class Moment(NamedTuple):
    """What sensors need of a world. It is a copy, so the world may run on while they wait for tiles."""

    world: EarthWorld
    time: float
    poses: Records
    moving: TargetList
    people: TargetList
    fixtures: Fixtures

    @property
    def fit(self) -> Floats:
        return self.fixtures.frame.cell_fit

    def routes(self, carriers: Carriers, metres: float) -> Polylines:
        """Return the ways that the autopilots mean to take, for some metres from each bow.

        Unlike the rest, this reads the world itself.
        """
        world, poses, routes = self.world, self.poses, Polylines.with_room_for(len(self.poses))
        metres += float(poses["front"].max(initial=0.0)) + _PASSED
        for pool, rows, places in carriers:
            if (autopilot := world.autopilots.get(pool.kind.name)) and (ways := autopilot.ways_ahead()):
                points, spans = ways
                if "u" in points.dtype.names:
                    copy_paths(points, spans[rows], places, metres, routes, self.fit, poses)
                else:
                    copy_lines(points, spans[rows], places, metres, routes)
        return routes


class Sensors:
    """It keeps what lasts from one step to the next, for one fleet or one view."""

    def __init__(self) -> None:
        self._moving, self._standing, self._lock = MovingBoxes(), StandingBoxes(), threading.Lock()
        self._lights: tuple[Frame | None, set[int], Records, Records] = None, set(), None, None

    def moment(self, world: EarthWorld, carriers: Carriers) -> Moment:
        """Return the world as it is now. In a view, the caller holds its lock."""
        context, poses = world.context(), np.empty(sum(len(rows) for _, rows, _ in carriers), POSE)
        for pool, rows, places in carriers:
            states = np.asarray(pool.states)
            for name in _MOTION:
                poses[name][places] = states[name][rows]
        records, ground = context.boxes.records, context.ground
        poses["front"] = records["half_length"][poses["box"]]
        absent = frozenset(world.parking.absent) if world.parking.is_on else None
        fixtures = Fixtures(world.frame, ground.colliders.boxes, ground.slabs, absent)
        # Vehicles that pass through each other do not see each other either.
        moving = self._moving.of(world, records) if world.stepper.collisions else NO_TARGETS
        return Moment(world, world.time, poses, moving, people_boxes(world), fixtures)

    def lidar(self, moment: Moment, settings: LidarSettings, out: Floats | None = None) -> Floats:
        lidar = Lidar.of(settings.beams, settings.elevations, settings.range, settings.height)
        distances: Floats = _result(
            out, (len(moment.poses), len(settings.elevations), settings.beams), np.float32
        )
        reach = lidar.range + abs(lidar.height)
        faces = moment.world.place_data.faces.holding("rays", tiles_near(moment.fit, moment.poses, reach))
        scan(faces, moment.fit, self._targets(moment, reach), moment.poses, lidar, distances)
        return distances

    def birds_eye(
        self, moment: Moment, settings: MaskSettings, routes: Polylines, out: Ints | None = None
    ) -> Ints:
        pixels, metres = settings.pixels, settings.metres
        masks: Ints = _result(out, (len(moment.poses), pixels, pixels, CHANNEL_COUNT), np.uint8)
        reach = metres * (math.sqrt(0.5) + 1 / pixels)
        plans = moment.world.place_data.faces.holding("masks", tiles_near(moment.fit, moment.poses, reach))
        targets, canvas = self._targets(moment, reach), np.empty((pixels, pixels), np.uint8)
        draw_masks(plans, moment.fit, targets, moment.poses, routes, metres, canvas, masks)
        return masks

    def nearest_vehicles(self, moment: Moment, settings: TableSettings) -> Records:
        table, reach = _result(None, (len(moment.poses), settings.count), NEIGHBOUR), settings.range
        plans = moment.world.place_data.faces.holding("masks", tiles_near(moment.fit, moment.poses, reach))
        list_neighbours(plans, moment.fit, self._targets(moment, reach), moment.poses, reach, table)
        names = np.array([*kind_names(), ""])
        measures = [(name, "f8") for name in (NEIGHBOUR.names or ())[2:]]
        result = np.empty(table.shape, [("present", "?"), ("id", "i8"), ("kind", names.dtype), *measures])
        result["present"], result["kind"] = table["kind"] != NO_KIND, names[table["kind"]]
        for name in ("id", *(name for name, _ in measures)):
            result[name] = table[name]
        return result.view(np.recarray)

    def next_signal(self, moment: Moment, reach: float, routes: Polylines) -> Records:
        poses, result = moment.poses, np.zeros(len(moment.poses), _SIGNAL)
        keys = tiles_near(moment.fit, poses, reach + float(poses["front"].max(initial=0.0)))
        lights, lines = self._lights_in(moment, keys)
        numbers, distances = np.empty(len(poses), np.int64), np.empty(len(poses))
        find_lights(lights, poses, routes, reach, numbers, distances)
        result["distance"], is_found = distances, numbers != NO_LIGHT
        lines = lines[numbers[is_found]]
        shown, phases = (
            aspects(lines, moment.time),
            (moment.time - lines["offset"].astype(float)) % lines["cycle"],
        )
        ends = np.choose(shown, [lines["green"], lines["green"] + lines["amber"], lines["cycle"]])
        result["state"][is_found], result["remaining"][is_found] = np.array(ASPECTS)[shown], ends - phases
        return result.view(np.recarray)

    def _targets(self, moment: Moment, reach: float) -> TargetSet:
        has_bays = moment.fixtures.absent is not None
        keys = tiles_near(moment.fit, moment.poses, reach + _BAY_RADIUS) if has_bays else set()
        with self._lock:
            standing = self._standing.of(moment.world, moment.fixtures, keys)
        return TargetSet.of(moment.moving, moment.people, standing)

    def _lights_in(self, moment: Moment, keys: set[int]) -> tuple[Records, Records]:
        """Those of some tiles in the frame, and as their tiles have them, both sorted by x."""
        frame, faces = moment.fixtures.frame, moment.world.place_data.faces
        if self._lights[0] is not frame or not keys <= self._lights[1]:
            own = (faces.roadside(key).stop_lines for key in sorted(keys))
            lines = np.concatenate([np.zeros(0, STOP_LINE), *own])
            lines, lights = lines[lines["cycle"] > 0], np.zeros(np.count_nonzero(lines["cycle"] > 0), LIGHT)
            longitudes, latitudes = to_degrees(np.column_stack([lines["x"], lines["y"]])).T.copy()
            lights["x"], lights["z"] = x, z = frame.to_locals(latitudes, longitudes)
            headings, order = lines["heading"] - frame.north_offsets(x, z), np.argsort(x, kind="stable")
            lights["sin"], lights["cos"] = np.sin(headings), np.cos(headings)
            lights["y"], lights["half_width"] = lines["height"], lines["half_width"]
            self._lights = frame, keys, lights[order], lines[order]
        return self._lights[2:]


def _result(out: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    """A caller's array if it fits, or else a new one."""
    if out is None:
        if (size := math.prod(shape) * np.dtype(dtype).itemsize) > LARGEST_RESULT:
            raise InvalidInputError(
                f"ids: the result would take {size / 2**30:.1f} GiB, and may take"
                f" {LARGEST_RESULT / 2**30:g}: ask for fewer vehicles at a time"
            )
        return np.empty(shape, dtype)
    is_array = isinstance(out, np.ndarray) and out.flags.c_contiguous and out.flags.writeable
    if not (is_array and out.shape == shape and out.dtype == dtype):
        raise InvalidInputError(
            f"out: should be a contiguous array of {np.dtype(dtype)}, of the shape {shape}"
        )
    return out
