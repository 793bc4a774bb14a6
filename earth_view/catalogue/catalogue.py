"""The vehicle types of the core pack and of those that are laid over it."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

from earth_view.catalogue.documents import Document, documents_by_id, merged, resolve_types
from earth_view.catalogue.files import MANIFEST, PackFiles
from earth_view.catalogue.manifest import VERSION, Manifest
from earth_view.runtime.resources import PACKS
from sim.kinds.boat.specs import BoatSpec, BoatType
from sim.kinds.car.specs import CarType
from sim.kinds.registry import KINDS, vehicle_kinds
from sim.kinds.walker.specs import WalkerType
from sim.parking import BoatMix
from sim.sounds import Sound
from sim.traffic.mix import CarMix
from sim.vehicle_types import VehicleType
from terrain.errors import InvalidInputError, NotFoundError
from terrain.sampling.traffic_tile import LONGEST_CAR, WIDEST_CAR

Packs: TypeAlias = Sequence[str | os.PathLike[str]] | str | os.PathLike[str]

MODES: dict[str, Literal["drive", "fly", "boat"]] = {"land": "drive", "air": "fly", "water": "boat"}
"""By medium. Mode drive takes boats as well."""


class Catalogue:
    """A later pack's type, sound or model takes the place of an earlier one of the same id or name."""

    def __init__(self, packs: Packs = ()) -> None:
        locations = [packs] if isinstance(packs, str | os.PathLike) else packs
        self._models: dict[str, PackFiles] = {}
        self._sounds: dict[str, dict[str, Any]] = {}
        self._documents: dict[str, Document] = {}
        # What the manifests name, each with the manifest that does.
        self._defaults: dict[str, tuple[str, Document]] = {}
        self._ferries: dict[str, tuple[str, Document]] = {}
        self._core = PackFiles(PACKS / "core")
        self._add(self._core)
        for location in locations:
            files = PackFiles(Path(location).expanduser())
            self._add(files)
            for name in files.under("models"):
                files.check_model(name)
        self._all = {name: self._type(document) for name, document in sorted(self._documents.items())}
        self.types = {name: x for name, x in self._all.items() if KINDS[x.kind].is_vehicle}
        defaults = {
            x: self._named(f"defaults.{x}", *self._defaults[x], _kinds_of(x))
            for x in (*MODES.values(), "walk")
        }
        self.person: WalkerType = defaults["walk"]
        cars = [(self._ambient(name), weight) for name, weight in self._cars[0].items()]
        self.mix = CarMix([((car, car.spec), weight) for car, weight in cars], [*self._colors.items()])
        boats = {
            x: self._named(f"traffic.ferries.{x}", *named, ("boat",)) for x, named in self._ferries.items()
        }
        self.ferries: dict[bool, tuple[BoatType, BoatSpec]] = {
            x == "cars": (boat, boat.spec) for x, boat in boats.items()
        }
        """By whether a route carries cars."""
        names, manifest = self._moored
        moored = [(self._named("moored.types", name, manifest, ("boat",)), x) for name, x in names.items()]
        self.moored = BoatMix([((boat, boat.spec), x) for boat, x in moored], [*self._hull_colors.items()])

    def find(self, type_id: str, field: str) -> VehicleType:
        if not (isinstance(type_id, str) and type_id in self.types):
            raise InvalidInputError(
                f"{field}: unknown type {type_id!r}; the types are {', '.join(self.types)}"
            )
        return self.types[type_id]

    def for_mode(self, mode: Literal["drive", "fly", "boat"], type_id: str | None) -> VehicleType:
        found = self.find(self._defaults[mode][0] if type_id is None else type_id, "vehicle")
        if found.kind not in _kinds_of(mode):
            raise InvalidInputError(
                f"vehicle: {found.id} is of kind {found.kind}, which mode {mode} does not take"
            )
        return found

    def kind_for(self, mode: str, type_id: str | None) -> str:
        """The kind that a mode will take, if it is not refused."""
        return self._all.get(type_id or "", self._all[self._defaults[mode][0]]).kind

    def model(self, name: str) -> bytes:
        if name not in self._models:
            raise NotFoundError(f"no pack has the model {name!r}")
        return self._models[name].read(f"models/{name}")

    def _add(self, files: PackFiles) -> None:
        document = Document(files, MANIFEST, files.document(MANIFEST))
        if isinstance(version := document.fields.get("version"), int) and version > VERSION:
            raise document.fault(
                f"version: it is {version}, and this earth-view reads {VERSION}: upgrade earth-view"
            )
        manifest = document.parse(Manifest)
        self._defaults |= {mode: (name, document) for mode, name in manifest.defaults.items()}
        self._ferries |= {load: (name, document) for load, name in manifest.traffic.ferries.items()}
        if manifest.traffic.types:
            self._cars = manifest.traffic.types, document
        if manifest.traffic.colors:
            self._colors = manifest.traffic.colors
        if manifest.moored.types is not None:
            self._moored = manifest.moored.types, document
        if manifest.moored.colors:
            self._hull_colors = manifest.moored.colors
        self._models |= {name.removeprefix("models/"): files for name in files.under("models")}
        for name, sound in documents_by_id(files, "sounds").items():
            self._sounds[name] = sound.parse(Sound).model_dump(mode="json")
        self._documents |= resolve_types(documents_by_id(files, "types"), self._documents)

    def _type(self, document: Document) -> VehicleType:
        kind, sound = document.fields.get("kind"), document.fields.get("sound")
        if not (isinstance(kind, str) and kind in KINDS):
            raise document.fault(f"kind: should be {', '.join(KINDS)}, unless the type extends another")
        if isinstance(changes := {"id": sound} if isinstance(sound, str) else sound, dict):
            if (name := str(changes.get("id"))) not in self._sounds:
                raise document.fault(
                    f"sound: unknown sound {name!r}; the sounds are {', '.join(self._sounds)}"
                )
            sound = merged(self._sounds[name], changes)
        found: VehicleType = document.parse(KINDS[kind].document, sound=sound)
        for field, file in (("model", found.model), ("standIn", found.stand_in)):
            if file is not None and file not in self._models:
                advice = ": generate the built-in models with `python -m packs.modelling`"
                is_built_in = document.files is self._core
                raise document.fault(f"{field}: no pack has models/{file}{advice * is_built_in}")
        return found

    def _named(self, field: str, type_id: str, manifest: Document, kinds: tuple[str, ...]) -> Any:
        if type_id not in self._all:
            raise manifest.fault(f"{field}: unknown type {type_id!r}; the types are {', '.join(self._all)}")
        if self._all[type_id].kind not in kinds:
            raise manifest.fault(f"{field}: {type_id} is no {' or '.join(kinds)}")
        return self._all[type_id]

    def _ambient(self, type_id: str) -> CarType:
        car: CarType = self._named("traffic.types", type_id, self._cars[1], ("car",))
        if car.spec.length > LONGEST_CAR or car.spec.width > WIDEST_CAR:
            raise self._documents[type_id].fault(
                f"spec: a car in traffic is at most {LONGEST_CAR} × {WIDEST_CAR} m:"
                f" leave {type_id} out of traffic.types in {MANIFEST}"
            )
        return car


def _kinds_of(mode: str) -> tuple[str, ...]:
    modes = (mode, "boat") if mode == "drive" else (mode,)
    vehicles = tuple(kind.name for kind in vehicle_kinds() if MODES[kind.medium] in modes)
    return ("walker",) if mode == "walk" else vehicles


@cache
def core_catalogue() -> Catalogue:
    return Catalogue()


def vehicle_types(packs: Packs = ()) -> dict[str, VehicleType]:
    """Return the built-in vehicle types by id, with those of the given packs, for use in `sim.World`.

    A pack is a folder or a zip file. One that cannot be read raises `SourceError`.
    """
    return dict((Catalogue(packs) if packs else core_catalogue()).types)
