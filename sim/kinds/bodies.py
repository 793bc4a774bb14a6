"""The records of all bodies of one kind, and handles on them."""

import math
from typing import Any

import numpy as np

from sim.kinds.kind import Kind
from sim.parsing import parse
from sim.specs import Design, Model, Spec, figures
from terrain.arrays import Record, Records
from terrain.geodesy.frame import Frame, Position
from terrain.kernels.records import with_attributes


class Pool:
    """Bodies of one kind in one frame."""

    def __init__(self, kind: Kind, frame: Frame) -> None:
        self.kind = kind
        self.frame = frame
        self.bodies: list[Body] = []
        self._records = np.zeros(1, with_attributes(kind.state))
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
        self.address: int = self._records.ctypes.data


class Body:
    """A vehicle or a walker. The handle stays good while the records are rearranged."""

    pool: Pool
    row: int

    def __init__(
        self, body_id: str, kind: Kind, spec: Spec, design: Design | None, color: str | None
    ) -> None:
        self.id = body_id
        self.kind = kind
        self.spec = spec
        self.design = design or Design(id=kind.name, label=kind.name)
        self.color = color
        self.scale = 1.0
        """Of an aircraft that is a model. Its state is in the world's metres all the same."""
        self.is_right_hand_drive = False
        """Whether its front seats and its ways in and out have changed sides. It is settled for good."""
        self.given_controls = kind.controls()
        """As they were last set one by one. A batch writes the record alone."""

    @property
    def state(self) -> Record:
        """The solver's record itself, in `frame`. It is good until a body is added or removed."""
        return self.pool.states[self.row]

    @property
    def frame(self) -> Frame:
        """The world's, or the one that it fell asleep in."""
        return self.pool.frame

    @property
    def position(self) -> Position:
        return self.frame.to_position(self.state.x, self.state.z)

    @property
    def north(self) -> float:
        """What a heading in its frame lacks to be from true north."""
        return self.frame.north_offset(self.state.x, self.state.z)

    def build(self) -> None:
        """Fill in what its type and its scale settle of a blank record."""
        state, spec, outline = self.state, self.spec, self.spec.outline
        state["spec"] = figures(spec, state.dtype["spec"])
        state.radius = spec.length
        state.box_count = len(outline)
        state.bound_radius, state.bound_height = math.hypot(spec.length, spec.breadth) / 2, outline[0][4]
        state.shoved_mass = math.inf
        self.kind.build(self)

    def controls(self) -> Model:
        record, given = self.state["controls"], self.given_controls.__dict__
        since = {x: now for x, now in zip(record.dtype.names, record.item(), strict=True) if now != given[x]}
        return parse(self.kind.controls, given | since, stored=True) if since else self.given_controls

    def set_controls(self, controls: Model) -> None:
        """A refusal changes nothing."""
        self.kind.write_controls(self, controls)
        state = self.state
        self.given_controls, state["controls"] = controls, figures(controls, state.dtype["controls"])

    def control(self, **changes: Any) -> None:
        self.set_controls(self.controls().model_copy(update=changes))
