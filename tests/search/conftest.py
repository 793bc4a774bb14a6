from xml.etree import ElementTree

import pytest

from tests.support.places import Sketch, box

POINTS = [
    ((0, 0), {"place": "town", "name": "Sørvágur", "name:ru": "Сёрвагур", "name:etymology": "Zebra"}),
    ((6000, 0), {"place": "village", "name": "Mühlau"}),
    ((0, 3000), {"natural": "peak", "name": "Little Horn", "ele": "900"}),
    ((900, 3000), {"natural": "peak", "name": "Great Horn", "ele": "2400 m"}),
    ((50, 50), {"amenity": "place_of_worship", "name": "St Olaf’s Church"}),
    ((60, 60), {"amenity": "bench", "name": "Memory Bench"}),
    ((0, 90_000), {"place": "city", "name": "Beyond"}),
]


@pytest.fixture(scope="session")
def parish(tmp_path_factory):
    sketch = Sketch(tmp_path_factory.mktemp("parish"))
    sketch.write_dem(100.0, bounds=(-8000, -8000, 8000, 8000), pixel=200)
    for east in (-300, -100, 100, 5900):
        sketch.way([(east, 100), (east + 200, 100)], highway="residential", name="Hauptstraße")
    sketch.way([(0, 500), (200, 500)], highway="residential", name="Mühlauer Weg")
    sketch.way([(0, 900), (200, 900)], {"tunnel:name": "Dark Tunnel"}, highway="primary")
    island = box(-2700, -2700, -1300, -1300)
    sketch.area(box(-3000, -3000, -1000, -1000), holes=[island], natural="water", name="Ring Mere")
    sketch.area(box(2000, -2000, 3000, -1800), aeroway="aerodrome", name="Moor Field", icao="XMOR")
    path = sketch.write_osm()
    # These come after the ways, as in a file that is not sorted.
    tree = ElementTree.parse(path)
    for number, (point, tags) in enumerate(POINTS, 1000):
        latitude, longitude = sketch.at(*point).values()
        node = ElementTree.SubElement(
            tree.getroot(), "node", id=str(number), lat=f"{latitude:.7f}", lon=f"{longitude:.7f}"
        )
        for key, value in tags.items():
            ElementTree.SubElement(node, "tag", k=key, v=value)
    tree.write(path, "utf-8")
    return sketch
