"""What a pack's author is told about a faulty document."""

import json

import pytest

from earth_view.catalogue import Catalogue, core_catalogue
from earth_view.runtime.resources import PACKS
from terrain.errors import InvalidInputError
from tests.support.packs import write_pack

TURN = {"node": "fan", "axis": "z", "source": "rpm"}


def edited(folder, document, **changes):
    return write_pack(folder, files={document: json.loads((PACKS / "core" / document).read_text()) | changes})


def test_every_vehicle_has_the_sound_of_its_kind():
    sounds = {name: each.sound.id for name, each in core_catalogue().types.items()}
    wanted = {"petrol": "compact sedan suv", "diesel": "pickup van", "helicopter": "oh6"}
    wanted["piston"] = "p51d stunt-plane twin"
    for sound, names in wanted.items():
        assert {sounds.pop(name) for name in names.split()} == {sound}
    assert list(sounds.values()) == ["marine"] * 11


def test_a_type_changes_only_the_fields_of_a_sound_that_it_names(tmp_path):
    types = Catalogue(edited(tmp_path, "types/suv.json", sound={"id": "petrol", "shaftRate": 7})).types
    assert (types["suv"].sound.shaft_rate, types["sedan"].sound.shaft_rate) == (7, 100)
    assert types["suv"].sound.layers == types["sedan"].sound.layers


@pytest.mark.parametrize(
    ("document", "changes", "fault"),
    [
        ("types/van.json", {"sound": "steam"}, "unknown sound 'steam'; the sounds are diesel, "),
        ("types/van.json", {"sound": {"id": "diesel", "level": 3}}, "sound.level: should be less"),
        ("types/van.json", {"bindings": [{**TURN, "source": "sped"}]}, "'sped'; the sources are speed, "),
        ("types/twin.json", {"bindings": [{**TURN, "source": "engines.main.rpm"}]}, "engines.left.rpm"),
        ("types/van.json", {"bindings": [{**TURN, "limits": [1, 0]}]}, "limits: the lower comes first"),
        ("sounds/petrol.json", {"gears": [1, 0.5]}, "gears: each should be higher"),
        ("sounds/marine.json", {"layers": [{"rate": 1, "width": 0}]}, "layers.0.width"),
        ("sounds/marine.json", {"volume": 1}, "volume: unknown field"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, document, changes, fault):
    with pytest.raises(InvalidInputError, match=f"{document.split('/')[1]}: .*{fault}"):
        Catalogue(edited(tmp_path, document, **changes))
