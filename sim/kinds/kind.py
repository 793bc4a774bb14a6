"""The contract of a kind: all that the rest of the engine knows about cars, aircraft, boats or walkers."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np

from sim.physics.body import WAKING_DISTANCE, WAKING_TIME, StepContext, to_frame
from sim.physics.broadphase import place_upright_box
from sim.physics.rotation import Quaternion, Vector, to_angles
from sim.schema import Schema
from sim.specs import Model, Spec
from sim.statuses import VehicleStatus
from sim.vehicle_types import VehicleType
from terrain.arrays import Record
from terrain.geodesy.frame import Frame
from terrain.layout import WATER
from terrain.sampling.resident_tiles import ResidentTiles
from terrain.sampling.sampler import Ground
from water.sampler import water_at

if TYPE_CHECKING:
    from sim.kinds.bodies import Body

Controls: TypeAlias = Mapping[str, Any]
_Kernel: TypeAlias = Callable[..., Any]


class Kind:
    """Describes one kind of body. A subclass sets the attributes that have no default, and is registered."""

    name: ClassVar[str]
    medium: ClassVar[Literal["land", "water", "air"]]
    """It settles which modes take one, and whether that starts in a lane, afloat or in flight."""
    specs: ClassVar[tuple[type[Spec], ...]]
    """Those of a kind that flies are each a `FlightSpec`."""
    document: ClassVar[type[VehicleType]]
    """The model of its types in a pack."""
    controls: ClassVar[type[Model]]
    state: ClassVar[np.dtype[Any]]
    """From `state_type`."""
    schema: ClassVar[Schema]
    """What a snapshot holds of the state. `BODY_SCHEMA.plus` makes it."""
    status: ClassVar[type[VehicleStatus]] = VehicleStatus
    is_vehicle: ClassVar[bool] = True

    step: ClassVar[_Kernel]
    """The kernel `(state, around, time, dt)` that moves one body on."""
    place_boxes: ClassVar[_Kernel] = place_upright_box
    """The kernel `(state, boxes)` that moves its collision boxes to where it is."""
    is_resting: ClassVar[_Kernel | None] = None
    """The kernel `(state)` that says whether a step would change nothing."""
    react: ClassVar[_Kernel | None] = None
    """The kernel `(state, boxes)` that takes what others have done to its boxes in a step."""
    margin: ClassVar[float] = WAKING_DISTANCE + 3.0
    lookahead: ClassVar[float] = WAKING_TIME
    """Its tiles are resident for those metres beyond where it gets in these seconds."""

    hands_off: ClassVar[Controls] = {}
    """Where its controls spring back to. Levers and switches stay."""
    unattended: ClassVar[Controls] = {}
    attended: ClassVar[Controls] = {}
    """What else a driver sets on leaving, and on taking the seat."""
    player_controls: ClassVar[tuple[str, ...]] = ()
    """Those that do nothing in a fleet."""
    floor_field: ClassVar[str] = "y"
    layer_field: ClassVar[str | None] = None
    """The fields with the height of what is under it, and with that surface's kind. One that bounces, or
    rides on waves, needs a floor of its own, by which it is fitted to changed ground."""

    def build(self, body: "Body") -> None:
        """Fill in what a blank state takes from the spec, beyond its plain numbers."""

    def can_float(self, spec: Spec, around: StepContext, x: float, z: float, heading: float) -> bool:
        """Return whether a new one of a kind that floats has room at a pose."""
        return water_at(around.ground, x, z)[0] == WATER

    def start(self, body: "Body", around: StepContext, time: float, airspeed: float | None) -> None:
        """Finish a new state, whose position is on its surface unless it has an airspeed."""
        body.state.grounded = self.medium != "water" and airspeed is None
        body.state.vx, body.state.vz = to_frame(body.state.heading, airspeed or 0.0, 0.0)

    def renew(self, body: "Body", old: Record) -> None:
        """Keep what outlasts a fresh start."""

    def write_controls(self, body: "Body", controls: Any) -> None:
        """Write the controls that are not plain numbers into the state. A refusal changes nothing."""

    def steer(self, body: "Body", changes: Controls) -> None:
        """Take a driver's changes to the controls."""
        body.control(**changes)

    def engines(self, body: "Body") -> dict[str, Record]:
        """Return the engines that can fail, by id. Each has the fields `failed` and `thrust`."""
        return {}

    def describe(self, body: "Body", tiles: ResidentTiles, heading: float) -> dict[str, Any]:
        """Return the `speed`, and the fields that its status adds. `heading` is from true north."""
        return {"speed": math.hypot(body.state.vx, body.state.vy, body.state.vz)}

    def columns(self, read: Callable[[str], Any]) -> dict[str, Any]:
        """Return its own columns of a fleet's states, given a function that reads a field of them all."""
        return {"speed": np.sqrt(read("vx") ** 2 + read("vy") ** 2 + read("vz") ** 2)}

    def parts(self, body: "Body") -> dict[str, float]:
        """Return the values that a model's nodes can be bound to."""
        return {"grounded": int(body.state.grounded)}

    def why_moving(self, body: "Body", stopped: float) -> str:
        """Return advice for one that is faster than `stopped`, in m/s, when someone wants in or out."""
        return "is moving: stop first"

    def why_not_shut_down(self, body: "Body") -> str | None:
        """Return what keeps a driver from leaving one that stands still."""
        return None

    def impact(self, state: Record) -> int:
        """Return the number of what has wrecked it, or zero."""
        return 0

    def hold_back(self, state: Record) -> None:
        """Stop where a host's rule lets it go no farther."""
        state.vx = state.vz = 0.0

    def carry(self, state: Record, old: Frame, new: Frame) -> None:
        """Move its own fields to a new frame. The position, velocity and heading have been moved."""

    def pose(self, state: Record, attitude: Quaternion, impact: int) -> None:
        """Take the attitude that a recording has, after its position and velocity."""
        state.heading, state.pitch, state.roll = to_angles(attitude)

    def floor(self, state: Record) -> float:
        """Return the height of what it stands on, floats on or flies over. It is NaN if unknown."""
        if self.floor_field == "y" and self.medium == "air" and not state.grounded:
            return math.nan
        return float(np.mean(state[self.floor_field]))

    def footprints(self, state: Record) -> list[Vector]:
        """Return the points at which it takes the ground to be."""
        return [(state.x, self.floor(state), state.z)]

    def settle(self, body: "Body", ground: Ground, floor: float, clearance: float) -> None:
        """Move up or down with ground that has changed since it was saved."""
        body.state[self.floor_field] = floor
        body.state.y = floor + clearance

    def warm_up(self, body: "Body", around: StepContext) -> None:
        """Call the kernels that its methods use and `start` does not, so that they are compiled."""
