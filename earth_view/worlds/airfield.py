"""`view.airfield`: raising the practice airfield, and the aircraft that are parked on it."""

import math
from collections.abc import Callable
from contextlib import suppress

from earth_view.catalogue import AircraftType
from earth_view.models import GeoPose, Start
from earth_view.worlds.airfield_mesh import airfield_glb
from earth_view.worlds.airfield_plan import RADIUS, RUNWAY_LENGTH, STANDS, AirfieldPlan, plan_airfield
from earth_view.worlds.statuses import AirfieldStatus, Status
from earth_view.worlds.world import Placement, Simulation, position_of, whereabouts
from sim.core import WorldCore
from sim.parsing import parse
from sim.pool import Body
from terrain.errors import NotFoundError, RefusedError
from terrain.layout import RUNWAY
from terrain.sampling.sampler import ground_height

# A mode goes to the airfield that there is, if that is within this many metres.
_NEAR = 3000.0
# A stand is taken by what is within this many metres, and what is as near to the deck's height is on it.
_STAND_RADIUS, _ON_DECK = 10.0, 0.5


class Airfield:
    """A view has at most one."""

    def __init__(
        self, simulation: Simulation, here: Callable[[], GeoPose], publish: Callable[[], Status]
    ) -> None:
        self._simulation = simulation
        self._here = here
        self._publish = publish

    @property
    def _world(self) -> WorldCore:
        return self._simulation.world

    def build(
        self, *, latitude: float | None = None, longitude: float | None = None, heading: float | None = None
    ) -> AirfieldStatus:
        """Centred on a point, by default the view's, in place of any earlier one.

        Without a heading, the runway takes the direction in which the land suits it best.
        """
        return self.order(parse(Start, {"latitude": latitude, "longitude": longitude, "heading": heading}))

    def order(self, request: Start) -> AirfieldStatus:
        """`build`, from a validated request."""
        simulation, start = self._simulation, request.resolve(self._here())
        simulation.place_data.check_inside(start)
        heading = simulation.place_data.runway_heading(start) if request.heading is None else request.heading
        middle = position_of(start)
        simulation.place_data.build_around(middle, RADIUS)
        with simulation.changing():
            simulation.load_around(middle, RADIUS)
            self._take_down()
            with self._world.visiting(middle):
                plan = plan_airfield(middle, heading % math.tau, self._world.ground, self._world.frame)
            simulation.airfield, self._world.overlay = plan, plan.overlay()
            for each in simulation.catalogue.types.values():
                if isinstance(each, AircraftType) and each.airfield_label:
                    # Packs may bring more than there are stands.
                    with suppress(RefusedError):
                        self.parked(each)
            self._publish()
            return self.status()

    def status(self) -> AirfieldStatus:
        with self._simulation.lock:
            plan = self._require()
            return AirfieldStatus(
                **plan.frame.anchor._asdict(),
                heading=plan.heading,
                altitude=plan.height,
                length=RUNWAY_LENGTH,
                aircraft={
                    name: x
                    for name, x in self._simulation.airfield_aircraft.items()
                    if x in self._world.bodies
                },
            )

    def mesh(self) -> bytes:
        """Binary glTF, like a mesh tile."""
        return airfield_glb(self._require())

    def remove(self) -> None:
        """What stands on it goes with it, and people are set down on the ground."""
        with self._simulation.changing():
            self._require()
            self._take_down()
            self._publish()

    def is_near(self, start: GeoPose) -> bool:
        plan = self._simulation.airfield
        return bool(plan and math.hypot(*plan.frame.to_local(**position_of(start)._asdict())) < _NEAR)

    def parked(self, aircraft: AircraftType) -> Body:
        """Its own aircraft of a type, back on a stand, or a new one if others are aboard. Needs the lock."""
        simulation = self._simulation
        body = self._world.bodies.get(simulation.airfield_aircraft.get(aircraft.id, ""))
        riders = simulation.people.riders(body).values() if body else ()
        if any(x is not simulation.player for x in riders):
            body = None
        stand = self.free_stand(aircraft, body)
        simulation.load_around(position_of(stand.start))
        with self._world.visiting(position_of(stand.start)):
            x, z, heading = simulation.to_local(stand.start)
            if body:
                self._world.place(body, (x, stand.altitude, z), heading)
            else:
                body = self._world.spawn(aircraft.spec, (x, stand.altitude, z), heading, design=aircraft)
        simulation.airfield_aircraft[aircraft.id], simulation.bases[body.id] = body.id, stand
        return body

    def owns(self, body: Body) -> bool:
        return body.id in self._simulation.airfield_aircraft.values()

    def free_stand(self, aircraft: AircraftType, leaving: Body | None) -> Placement:
        plan = self._require()
        others = [self._on_plan(plan, x) for x in self._world.bodies.values() if x is not leaving]
        for stand in STANDS[aircraft.spec.solver == "helicopter"]:
            position = plan.position(*stand)
            x, z = plan.frame.to_local(**position._asdict())
            if all(math.dist(other, (x, plan.height, z)) > _STAND_RADIUS for other in others):
                heading = plan.heading + plan.frame.north_offset(x, z)
                return Placement(GeoPose(**position._asdict(), heading=heading), plan.height)
        raise RefusedError(f"the airfield has no free stand for a {aircraft.label}")

    def _on_plan(self, plan: AirfieldPlan, body: Body) -> tuple[float, float, float]:
        """Walkers count as nowhere, since an aircraft can be put down over one."""
        x, z = plan.frame.to_local(**whereabouts(body)._asdict())
        return x, math.inf if body.kind == "walker" else body.state.y, z

    def _require(self) -> AirfieldPlan:
        if self._simulation.airfield is None:
            raise NotFoundError("this view has no airfield")
        return self._simulation.airfield

    def _take_down(self) -> None:
        simulation, world, plan = self._simulation, self._world, self._simulation.airfield
        if plan is None:
            return
        simulation.load_around(plan.frame.anchor, RADIUS)
        with world.visiting(plan.frame.anchor):
            standing = [body for body in world.bodies.values() if self._is_on_deck(plan, body)]
            simulation.airfield = world.overlay = None
            for body in standing:
                if body.kind == "walker":
                    simulation.people.set_down(simulation.people.by_id[body.id])
                else:
                    simulation.people.remove_vehicle(body)
        simulation.bases = {name: x for name, x in simulation.bases.items() if x.altitude != plan.height}
        simulation.airfield_aircraft = {}

    def _is_on_deck(self, plan: AirfieldPlan, body: Body) -> bool:
        state = body.state
        if not self._world.is_awake(body) or abs(state.y - plan.height) > _ON_DECK:
            return False
        return ground_height(self._world.ground, state.x, state.z, math.inf) == (RUNWAY, plan.height)
