import json

import numpy as np
import pytest

from earth_view import Earth
from earth_view.runtime.resources import PACKS
from tests.support.packs import write_pack
from tests.support.places import Sketch, box, line
from tests.support.visits import Visit


def with_more_types(folder):
    """A pack of twins with other engines. They are data alone."""
    twin = json.loads((PACKS / "core/types/twin.json").read_text())
    left = twin["spec"]["engines"][0]
    layouts = {
        "quad": [
            {**left, "id": f"e{i}", "position": [x, 1.9, 1], "power": 316_000, "staticThrust": 3625}
            for i, x in enumerate((4, 2, -2, -4))
        ],
        "wide": [{**left, "id": name, "position": [x, 1.9, 1]} for name, x in (("left", 5), ("right", -5))],
    }
    types = [
        {"id": x, "extends": "twin", "bindings": [], "spec": {"engines": own}} for x, own in layouts.items()
    ]
    return write_pack(folder, *types)


@pytest.fixture(scope="session")
def plain(tmp_path_factory, cache):
    """Level at 20 m, with a runway along north = 0 and a hill at north = 6000."""
    sketch = Sketch(tmp_path_factory.mktemp("plain"), latitude=10.0)
    sketch.write_dem(
        lambda east, north: 20 + 300 * np.exp(-(east**2 + (north - 6000) ** 2) / 500**2),
        bounds=(-16000, -16000, 16000, 16000),
        pixel=50,
    )
    for ends in ((-600, 100), (100, 600)):
        sketch.way(line(*((east, 0) for east in ends)), aeroway="runway", width=30)
    sketch.area(box(690, 290, 710, 310), aeroway="helipad")
    sketch.area(box(790, 390, 810, 410), aeroway="helipad", building="yes", height=15)
    sketch.area(box(985, 385, 1015, 415), building="yes", height=15)
    sketch.node((1000, 400), aeroway="helipad")
    sketch.node((-3000, -2000), aeroway="helipad")
    sketch.area(box(-20, 2990, 20, 3010), building="yes", height=60)
    sketch.way(line((100, 2600), (100, 3400)), highway="primary")
    sketch.area(box(-1000, -3000, 1000, -2000), natural="water")
    sketch.way([(0, -3300), (0, -3010)], highway="primary")
    sketch.way([(0, -3010), (0, -1990)], highway="primary", bridge="yes")
    sketch.way([(0, -1990), (0, -1700)], highway="primary")
    sketch.write_osm()
    pack = with_more_types(tmp_path_factory.mktemp("pack"))
    with Earth.open(sketch.folder, packs=pack, cache=cache, workers=1) as earth:
        yield Visit(sketch, earth)
