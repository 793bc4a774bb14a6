"""The vehicle types of a pack."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, TypeAdapter

from earth_view.resources import PACKS
from sim.specs import AirplaneSpec, BoatSpec, CarSpec, Model, Positive
from terrain.errors import InvalidInputError

_KINDS_OF_MODE = {"drive": ("car", "boat"), "fly": ("aircraft",), "boat": ("boat",)}


class Chase(Model):
    """The chase camera looks at a point `height` above the origin, from `elevation` radians up."""

    distance: Positive
    height: float
    elevation: float


class Binding(Model):
    """Turns a node of the model by `gain` times a value of the state, or shows it while that is not zero."""

    node: str
    axis: Literal["x", "y", "z", "visible"]
    source: str
    gain: float = 1.0


class _Type(Model):
    id: str
    label: str
    model: str
    chase: Chase
    bindings: tuple[Binding, ...] = ()


class CarType(_Type):
    kind: Literal["car"]
    spec: CarSpec


class AirplaneType(_Type):
    kind: Literal["aircraft"]
    spec: AirplaneSpec


class BoatType(_Type):
    kind: Literal["boat"]
    spec: BoatSpec


VehicleType: TypeAlias = CarType | AirplaneType | BoatType


class _Manifest(Model):
    version: Literal[1]
    name: str
    defaults: dict[Literal["drive", "fly", "boat"], str]


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self.models = folder / "models"
        self._defaults = dict(
            _Manifest.model_validate_json((folder / "pack.json").read_bytes()).defaults.items()
        )
        adapter: TypeAdapter[VehicleType] = TypeAdapter(Annotated[VehicleType, Field(discriminator="kind")])
        documents = (adapter.validate_json(path.read_bytes()) for path in sorted(folder.glob("types/*.json")))
        self.types = {document.id: document for document in documents}

    def for_mode(self, mode: Literal["drive", "fly", "boat"], type_id: str | None) -> VehicleType:
        found = self.types.get(self._defaults[mode] if type_id is None else type_id)
        if found is None:
            raise InvalidInputError(
                f"vehicle: unknown type {type_id!r}; the types are {', '.join(self.types)}"
            )
        if found.kind not in _KINDS_OF_MODE[mode]:
            raise InvalidInputError(
                f"vehicle: {found.id} is of kind {found.kind}, which mode {mode} does not take"
            )
        return found


@cache
def core_catalogue() -> Catalogue:
    return Catalogue(PACKS / "core")
