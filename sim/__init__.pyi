# Each is imported on first use, so that what needs only the specs does not load numba.
from .hosting.environment import Environment as Environment
from .hosting.environment import Space as Space
from .hosting.single import initial_aircraft as initial_aircraft
from .hosting.single import initial_boat as initial_boat
from .hosting.single import initial_car as initial_car
from .hosting.single import step_aircraft as step_aircraft
from .hosting.single import step_boat as step_boat
from .hosting.single import step_car as step_car
from .hosting.world import World as World
from .kinds.aircraft.specs import AirplaneSpec as AirplaneSpec
from .kinds.aircraft.specs import HelicopterSpec as HelicopterSpec
from .kinds.boat.specs import BoatSpec as BoatSpec
from .kinds.car.specs import CarSpec as CarSpec
from .kinds.kind import Kind as Kind
from .kinds.registry import register_kind as register_kind
