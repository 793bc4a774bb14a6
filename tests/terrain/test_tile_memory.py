"""A worker collects garbage seldom, so a tile's megabytes have to be freed by their counts alone."""

import gc
import weakref

from earth_view.tiles.content import content_of
from earth_view.tiles.products.registry import PRODUCTS
from tests.support.contents import contents_of, sketch_on_a_corner
from tests.support.places import box


def test_a_tiles_content_is_freed_without_the_collector(tmp_path, cache):
    sketch = sketch_on_a_corner(tmp_path)
    sketch.write_dem(100.0, bounds=(-200, -200, 200, 200))
    sketch.way([(10, 30), (80, 30), (150, 30)], highway="residential", lit="yes")
    sketch.node((80, 30), highway="traffic_signals")
    sketch.node((60, 40), natural="tree")
    sketch.area(box(20, 45, 50, 70), building="yes")
    sketch.area(box(90, 60, 150, 120), landuse="forest")
    first = next(x for x in contents_of(sketch, cache, 50) if x.profiles and x.footprints)
    gc.disable()
    try:
        for name in ("ground", "packed", "traffic"):
            PRODUCTS[name].build(first.sources, first.grid.tile)
        kept = weakref.ref(content_of(first.sources, first.grid.tile))
        assert len(kept().landmarks.trees) and len(kept().furniture.signposts)
        content_of.cache_clear()
        assert kept() is None
    finally:
        gc.enable()
