import logging
import re

import pytest

from earth_view import Earth
from tests.support.places import Sketch, box, line


@pytest.fixture
def sketch(tmp_path):
    sketch = Sketch(tmp_path)
    sketch.write_dem(10.0)
    return sketch


def test_broken_features_are_repaired_or_skipped_and_counted_in_one_line(sketch, cache, caplog):
    sketch.way(line((-200, 0), (200, 0)), highway="residential")
    sketch.way([(0, 100), (100, 200), (100, 100), (0, 200), (0, 100)], natural="water")
    sketch.way([*box(200, 100, 300, 200)[:-1], (200, 110)], natural="water")
    sketch.way([(-300, 100), (-200, 100)], natural="water")
    halves = sketch.way(box(0, -300, 200, -100)[:3]), sketch.way([(200, -100), (0, -100), (0, -290)])
    island = sketch.way(box(80, -220, 120, -180))
    sketch.relation(
        [(halves[0], "outer"), (halves[1], "outer"), (island, "inner")], type="multipolygon", natural="water"
    )
    pond = sketch.way(box(-300, -300, -200, -200))
    sketch.relation([(999, "outer"), (pond, "inner")], type="multipolygon", natural="water")
    sketch.relation([(1, "from")], type="restriction", restriction="no_left_turn")
    sketch.way([(50, 50), (50, 50)], highway="primary")
    path = sketch.write_osm()
    # The road's middle node.
    path.write_text(re.sub(r'<node id="5"[^>]*>', "", path.read_text()))

    with caplog.at_level(logging.WARNING), Earth.open(sketch.folder, cache=cache, workers=1) as earth:
        wet = [(20, 150), (80, 150), (250, 150), (30, -150)]
        dry = [(50, 110), (100, -200), (-250, -250)]
        assert {earth.water_at(**sketch.at(*point)).state for point in wet} == {"water"}
        assert {earth.water_at(**sketch.at(*point)).state for point in dry} == {"dry"}
        assert [earth.ground_at(**sketch.at(east, 0)).surface for east in (-100, 0, 100)] == [
            "road",
            "terrain",
            "road",
        ]
    assert caplog.messages == ["map.osm: repaired or skipped 8 broken features"]
