"""The records of all bodies of one kind, and handles on them."""

import math
from typing import Any, Literal, TypeAlias

import numpy as np

from sim.kinds.aircraft.airframe import AIRCRAFT, build_airframe
from sim.kinds.aircraft.engines import set_engine_controls
from sim.kinds.aircraft.specs import AircraftControls, AircraftSpec, AirplaneSpec, HelicopterSpec
from sim.kinds.boat.solver import BOAT
from sim.kinds.car.solver import CAR
from sim.kinds.walker.solver import WALKER
from sim.specs import (
    BoatControls,
    BoatSpec,
    CarControls,
    CarSpec,
    Design,
    Model,
    WalkerControls,
    WalkerSpec,
    figures,
)
from terrain.arrays import Record, Records
from terrain.geodesy.frame import Frame
from terrain.kernels.records import with_attributes

Kind: TypeAlias = Literal["car", "aircraft", "boat", "walker"]
BodySpec: TypeAlias = CarSpec | AirplaneSpec | HelicopterSpec | BoatSpec | WalkerSpec

CONTROLS: dict[Kind, type[Model]] = {
    "car": CarControls,
    "aircraft": AircraftControls,
    "boat": BoatControls,
    "walker": WalkerControls,
}
KINDS: dict[type, Kind] = {
    CarSpec: "car",
    AirplaneSpec: "aircraft",
    HelicopterSpec: "aircraft",
    BoatSpec: "boat",
    WalkerSpec: "walker",
}
RECORDS = {"car": CAR, "aircraft": AIRCRAFT, "boat": BOAT, "walker": WALKER}


class Pool:
    """Bodies of one kind in one frame."""

    def __init__(self, kind: Kind, frame: Frame) -> None:
        self.frame = frame
        self.bodies: list[Body] = []
        self._records = np.zeros(1, with_attributes(RECORDS[kind]))
        self._resize()

    def add(self, body: "Body") -> None:
        """With the record that it has in another pool, or else a blank one."""
        row = len(self.bodies)
        if row == len(self._records):
            self._records, old = np.zeros(2 * row, self._records.dtype), self._records
            self._records[:row] = old
        if hasattr(body, "pool"):
            self._records[row] = body.state
            body.pool.remove(body)
        else:
            self._records[row] = 0
        self.bodies.append(body)
        body.pool, body.row = self, row
        self._resize()

    def remove(self, body: "Body") -> None:
        last = self.bodies.pop()
        if last is not body:
            self._records[body.row] = self._records[last.row]
            self.bodies[body.row], last.row = last, body.row
        self._resize()

    def _resize(self) -> None:
        self.states: Records = self._records[: len(self.bodies)]


class Body:
    """A vehicle or a walker. The handle stays good while the records are rearranged."""

    pool: Pool
    row: int

    def __init__(self, body_id: str, spec: BodySpec, design: Design | None, color: str | None) -> None:
        self.id = body_id
        self.kind = KINDS[type(spec)]
        self.spec = spec
        self.design = design or Design(id=self.kind, label=self.kind)
        self.color = color
        self.scale = 1.0
        """Of an aircraft that is a model. Its state is in the world's metres all the same."""
        self._controls = CONTROLS[self.kind]()

    @property
    def state(self) -> Record:
        """The solver's record itself, in `frame`. It is good until a body is added or removed."""
        return self.pool.states[self.row]

    @property
    def frame(self) -> Frame:
        """The world's, or the one that it fell asleep in."""
        return self.pool.frame

    @property
    def engines(self) -> dict[str, Record]:
        """An aircraft's, by id."""
        ids = self.spec.engines_by_id if isinstance(self.spec, AircraftSpec) else {}
        return {name: self.state.engines[i] for i, name in enumerate(ids)}

    def write_figures(self) -> None:
        """Fill in what its type and its scale settle of a blank record."""
        state = self.state
        state["spec"], state["radius"] = figures(self.spec, state.dtype["spec"]), self.spec.length
        if isinstance(self.spec, AircraftSpec):
            build_airframe(state, self.spec, self.scale)
        elif isinstance(self.spec, CarSpec):
            state.tightest = math.tan(self.spec.steering_lock) / self.spec.wheelbase

    def controls(self) -> Model:
        return self._controls

    def set_controls(self, controls: Model) -> None:
        """A refusal changes nothing."""
        state = self.state
        if isinstance(controls, AircraftControls) and isinstance(self.spec, AircraftSpec):
            set_engine_controls(state, self.spec, controls)
        self._controls, state["controls"] = controls, figures(controls, state.dtype["controls"])

    def control(self, **changes: Any) -> None:
        self.set_controls(self._controls.model_copy(update=changes))
