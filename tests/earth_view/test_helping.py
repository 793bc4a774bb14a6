"""What idle workers build for a place's first ground tile."""

from benchmarks.audit.place import local_place
from earth_view.tiles.helping import STEPS, help_with
from earth_view.tiles.products.ground import ground
from earth_view.tiles.sources import Sources
from earth_view.tiles.summary import ensure_index, open_sources
from terrain.caching.stages import Stages
from terrain.roads import profiles
from terrain.sampling.resident_tiles import GroundTile
from terrain.sources.osm.index import FeatureIndex
from terrain.surface import paving
from terrain.surface.parking import bays
from tests.support.places import Sketch, box, line
from tests.support.tiles import tiles_around


def test_a_tile_that_was_helped_is_the_same_and_is_not_graded_paved_or_parked_again(tmp_path, monkeypatch):
    sketch = Sketch(tmp_path / "place")
    sketch.write_dem(50.0)
    sketch.way(line((-100, 0), (100, 0), 50), highway="residential")
    sketch.way(line((-100, -20), (100, -20), 50), railway="rail")
    sketch.area(box(-25, 6, 25, 36), amenity="parking")
    sketch.write_osm()
    (tmp_path / "cache").mkdir()
    place, tile = local_place(sketch.folder, tmp_path / "cache"), tiles_around(sketch, 0, 15)[0]
    alone = ground(open_sources(place), tile)
    helper, builder = (
        Sources.open(place, FeatureIndex.open(ensure_index(place)), Stages(place.fetcher.cache, "place"))
        for _ in range(2)
    )
    for step in STEPS:
        help_with(helper, step, tile, "ground")
    for module, name in ((profiles, "grade"), (paving, "_carriageways"), (bays, "lot_stalls")):
        monkeypatch.delattr(module, name)
    assert ground(builder, tile) == alone and len(GroundTile.from_bytes(alone).bays)
