"""The drawing commands of vector tiles, beside the library that writes and reads them."""

import mapbox_vector_tile
import numpy as np
import pytest
import shapely

from terrain.sources.vector.decoding import parse_tile
from terrain.sources.vector.geometry import single_shapes


def scattered(seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        points = rng.integers(-200, 4300, (rng.integers(2, 9), 2))
        discs = shapely.union_all(shapely.buffer(shapely.points(points), 500, quad_segs=2))
        holed = shapely.set_precision(
            discs.difference(shapely.multipoints(points[:2]).buffer(150, quad_segs=1)), 1
        )
        yield [holed, shapely.LineString(points), shapely.MultiLineString([points, points + 7])][
            rng.integers(3)
        ]


@pytest.mark.parametrize("seed", range(5))
def test_lines_and_polygons_with_holes_come_out_as_the_library_reads_them(seed):
    layer = {"name": "any", "features": [{"geometry": shape, "properties": {}} for shape in scattered(seed)]}
    data = mapbox_vector_tile.encode(layer)
    read = mapbox_vector_tile.decode(data, default_options={"y_coord_down": True})["any"]["features"]
    wanted, features = shapely.get_parts(
        [shapely.geometry.shape(x["geometry"]) for x in read], return_index=True
    )
    shapes, owners = single_shapes(parse_tile(data).layers[0].features)
    assert shapely.get_num_interior_rings(wanted).sum() > 3
    assert owners.tolist() == features.tolist() and shapely.equals_exact(shapes, wanted, 0).all()


def test_no_features_give_nothing_and_a_cut_one_is_refused():
    assert [len(each) for each in single_shapes([])] == [0, 0]
    data = mapbox_vector_tile.encode({"name": "any", "features": [{"geometry": "LINESTRING (1 2, 3 4)"}]})
    (feature,) = parse_tile(data).layers[0].features
    del feature.geometry[-1]
    with pytest.raises(ValueError, match="cut short"):
        single_shapes([feature])
