"""The kinds that there are. Bodies take their turns in this order."""

from sim.kinds.aircraft.kind import Aircraft
from sim.kinds.boat.kind import Boat
from sim.kinds.car.kind import Car
from sim.kinds.kind import Kind
from sim.kinds.walker.kind import Walker
from sim.physics.body import BODY
from sim.specs import FlightSpec
from terrain.errors import InvalidInputError

KINDS: dict[str, Kind] = {}
_BY_SPEC: dict[type, Kind] = {}
_NEEDED = "name", "medium", "specs", "document", "controls", "state", "schema", "step"


def register_kind(descriptor: type[Kind]) -> None:
    """Add a kind of vehicle, so that packs, worlds and snapshots can hold it. Call it before opening a place.

    Raises:
        InvalidInputError: The descriptor is incomplete, or its name or a spec belongs to another kind.
    """
    kind, name = descriptor(), descriptor.__name__
    if lacking := [field for field in _NEEDED if not hasattr(kind, field)]:
        raise InvalidInputError(f"{name}: a kind needs {', '.join(lacking)}")
    if kind.name in KINDS or _BY_SPEC.keys() & kind.specs:
        raise InvalidInputError(f"{name}: another kind has its name, or one of its specs")
    # The stepper reads each state as a BODY.
    if not (BODY.fields or {}).items() <= (kind.state.fields or {}).items():
        raise InvalidInputError(f"{name}.state: should come from state_type")
    if kind.medium not in ("land", "water", "air"):
        raise InvalidInputError(f"{name}.medium: should be land, water or air")
    if any(issubclass(spec, FlightSpec) != (kind.medium == "air") for spec in kind.specs):
        raise InvalidInputError(f"{name}.specs: should be a FlightSpec if, and only if, the kind flies")
    KINDS[kind.name] = kind
    _BY_SPEC.update(dict.fromkeys(kind.specs, kind))


def kind_of(spec: object) -> Kind:
    if type(spec) not in _BY_SPEC:
        raise InvalidInputError(
            f"type: should be from earth_view.vehicle_types(), or a spec, not {repr(spec)[:40]}"
        )
    return _BY_SPEC[type(spec)]


def vehicle_kinds() -> list[Kind]:
    return [kind for kind in KINDS.values() if kind.is_vehicle]


register_kind(Car)
register_kind(Aircraft)
register_kind(Boat)
register_kind(Walker)
