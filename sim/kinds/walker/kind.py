"""The descriptor of people on foot."""

import math
from typing import ClassVar

from sim.kinds.bodies import Body
from sim.kinds.kind import Controls, Kind
from sim.kinds.walker.solver import MOST_WAYPOINTS, WALKER, place_walker_box, set_down_walker, step_walker
from sim.kinds.walker.specs import WalkerControls, WalkerSpec, WalkerType
from sim.kinds.walker.wayfinding import plan_route
from sim.physics.body import StepContext, wrap_angle
from sim.schema import ANY, BODY_SCHEMA, FAR, HEIGHT, SIGNED, USUAL
from terrain.arrays import Record
from terrain.geodesy.frame import Frame
from terrain.sampling.sampler import Ground


class Walker(Kind):
    name, medium, specs, document, is_vehicle = "walker", "land", (WalkerSpec,), WalkerType, False
    controls, state = WalkerControls, WALKER
    step, place_boxes = step_walker, place_walker_box
    hands_off: ClassVar[Controls] = {"forward": 0.0, "right": 0.0, "run": False}
    floor_field, layer_field = "floor", "surface"
    schema = BODY_SCHEMA.plus(
        {
            "lattice surface controls.run": USUAL,
            "floor": HEIGHT,
            "route": FAR,
            "waypoints": (0, MOST_WAYPOINTS),
            "controls.forward controls.right": SIGNED,
            "controls.heading": ANY,
        },
        may_be_nan=("floor",),
    )

    def start(self, body: Body, around: StepContext, time: float, airspeed: float | None) -> None:
        set_down_walker(body.state, around.ground)

    def steer(self, body: Body, changes: Controls) -> None:
        if "heading" in changes:
            body.state.heading = wrap_angle(changes["heading"] - body.north)
        body.control(**{"heading": (body.state.heading + body.north) % math.tau, **changes})

    def carry(self, state: Record, old: Frame, new: Frame) -> None:
        # The way to its goal is planned again.
        state.waypoints = 0

    def settle(self, body: Body, ground: Ground, floor: float, clearance: float) -> None:
        walker = body.state
        was_grounded, walker.y = walker.grounded, floor
        set_down_walker(walker, ground)
        walker.y, walker.grounded = walker.y + clearance, was_grounded

    def warm_up(self, body: Body, around: StepContext) -> None:
        plan_route(body.state, around, 1.0, 1.0, 0.5)
