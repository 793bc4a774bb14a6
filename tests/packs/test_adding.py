"""Packs of users' own."""

import json
import math
import shutil
import struct
import zipfile

import jsonschema
import pytest
from pytest import approx

from earth_view import InvalidInputError, create_app, vehicle_types
from earth_view.catalogue import Catalogue, core_catalogue
from earth_view.catalogue.schemas import FOLDER, schemas
from earth_view.runtime.resources import PACKS, ROOT
from tests.support.packs import write_pack
from tests.support.places import Sketch

KART = {"id": "kart", "extends": "compact", "label": "Kart", "spec": {"topSpeed": 9}}


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in ({"pack.json": '{"version": 1}'} | members).items():
            archive.writestr(name, data)
    return path


def test_a_new_vehicle_needs_no_change_to_the_source(tmp_path, visit):
    glb = core_catalogue().model("van.glb")
    whole = json.loads((PACKS / "core/types/van.json").read_text()) | {"id": "float", "model": "float.glb"}
    whole["spec"]["topSpeed"] = 6
    folder = write_pack(
        tmp_path / "dairy", whole, files={"models/float.glb": glb}, defaults={"drive": "float"}
    )
    sketch = Sketch(tmp_path / "place")
    sketch.write_dem(10.0, bounds=(-300, -300, 300, 300))
    sketch.way([(-250, 0), (250, 0)], highway="primary")
    place = visit(sketch, packs=shutil.make_archive(folder, "zip", tmp_path, "dairy"))
    view, http = place.view("drive", -200, 0, math.pi / 2), create_app(place.earth).test_client()
    view.control(throttle=1)
    assert (view.step(10).type, view.step(0).speed) == ("float", approx(6, abs=0.3))
    assert http.get("/models/float.glb").data == glb
    assert "float" in [each["id"] for each in http.get("/api/types").json]


def test_a_type_extends_another_and_later_packs_win(tmp_path):
    first = write_pack(tmp_path / "a", KART, {"id": "fast", "extends": "kart", "spec": {"power": 5e5}})
    second = write_pack(tmp_path / "b", {"id": "kart", "extends": "kart", "spec": {"mass": 300}})
    types, compact = vehicle_types([first, second]), vehicle_types()["compact"].spec
    assert types["kart"].spec == compact.model_copy(update={"top_speed": 9, "mass": 300})
    assert types["fast"].spec == compact.model_copy(update={"top_speed": 9, "power": 5e5})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_and_archivers_leave_them_are_read(tmp_path, encoding):
    text = json.dumps({"$schema": "type.json", **KART, "label": "Käfer"}, indent=2, ensure_ascii=False)
    litter = {
        "__MACOSX/types/._kart.json": "x",
        "types/._kart.json": "x",
        "types/notes.txt": "x",
        "run.py": "1/0",
    }
    pack = zipped(
        tmp_path / "a.zip", **litter, **{"types/kart.JSON": text.replace("\n", "\r\n").encode(encoding)}
    )
    assert vehicle_types(pack)["kart"].label == "Käfer"


def glb_of(document):
    text = json.dumps(document).encode()
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"types/kart.json": KART | {"spec": {"mass": -1}}}, r"kart\.json: spec\.mass: should be greater"),
        (
            {"types/kart.json": KART | {"spec": {"top_speed": 1}}},
            r"kart\.json: spec\.top_speed: unknown field",
        ),
        ({"types/kart.json": KART | {"extends": "cart"}}, r"kart\.json: extends: unknown type 'cart'"),
        ({"types/kart.json": KART | {"model": "../../x.glb"}}, r"kart\.json: model: "),
        ({"types/kart.json": KART | {"model": "x.glb"}}, r"kart\.json: model: no pack has models/x\.glb"),
        ({"types/kart.json": '{"id": "kart",\n}'}, r"kart\.json: line \d, column \d+: not JSON"),
        (
            {"types/a.json": {"id": "a", "extends": "b"}, "types/b.json": {"id": "b", "extends": "a"}},
            "never ends",
        ),
        ({"pack.json": {"version": 2}}, r"pack\.json: version: it is 2.*upgrade"),
        ({"pack.json": {"version": 1, "defaults": {"fly": "van"}}}, r"defaults\.fly: van is no aircraft"),
        ({"models/x.glb": glb_of({"images": [{"uri": "../x.png"}]})}, r"x\.glb: images: it refers to"),
    ],
)
def test_a_mistake_is_reported_with_file_field_and_reason(tmp_path, files, fault):
    with pytest.raises(InvalidInputError, match=fault):
        Catalogue(write_pack(tmp_path, files=files))


def test_a_pack_cannot_reach_outside_itself_or_unpack_past_its_limit(tmp_path):
    (tmp_path / "outside.json").write_text(json.dumps(KART))
    linked = write_pack(tmp_path / "linked", KART | {"id": "other"})
    (linked / "types/kart.json").symlink_to(tmp_path / "outside.json")
    for pack, fault in (
        (linked, "out of the pack"),
        (zipped(tmp_path / "a.zip", **{"../types/kart.json": json.dumps(KART)}), "out of the pack"),
        (zipped(tmp_path / "b.zip", **{"types/kart.json": " " * 2**21}), "the limit is 1 MiB"),
    ):
        with pytest.raises(InvalidInputError, match=fault):
            Catalogue(pack)


def test_the_published_schemas_are_current_and_judge_as_the_reader_does():
    assert {path.name: json.loads(path.read_text("utf-8")) for path in FOLDER.iterdir()} == schemas()
    judges = {name: jsonschema.Draft202012Validator(schema) for name, schema in schemas().items()}
    for pack in (PACKS / "core", ROOT / "examples/packs/rally"):
        for path in pack.rglob("*.json"):
            name = {"types": "type.json", "sounds": "sound.json"}.get(path.parent.name, "pack.json")
            judges[name].validate(json.loads(path.read_text("utf-8")))
    assert not judges["type.json"].is_valid(KART | {"spec": {"mass": -1}})
