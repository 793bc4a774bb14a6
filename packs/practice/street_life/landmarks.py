"""What stands by itself."""

from collections.abc import Iterator

import numpy as np
from shapely import LineString

from ..layout import town_point
from ..osm import Feature


def features() -> Iterator[Feature]:
    yield Feature(LineString(town_point(np.arange(6, 28), 25)), {"natural": "tree_row"})
