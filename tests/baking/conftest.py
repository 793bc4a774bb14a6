import shutil

import mercantile
import pytest

from earth_view import Earth
from earth_view.baking.bake import bake
from earth_view.places.place import SourceOptions
from tests.support.places import Sketch, box, line


def draw_cove(folder):
    """A kilometre of shore on the corner of four blocks, so that roads and water cross their edges."""
    corner = mercantile.ul(8555, 5763, 14)
    sketch = Sketch(folder, latitude=corner.lat, longitude=corner.lng)
    sketch.write_dem(
        lambda east, north: 100 + (0.05 + east / 50_000) * (north - 50).clip(0), bounds=(-500, -500, 500, 500)
    )
    sketch.way(line((-450, 150), (450, 150)), highway="primary", lanes=2, name="Shore Road")
    sketch.way([(100, 150), (100, 300), (-200, 400)], highway="track")
    sketch.area(box(-400, -400, 400, 40), natural="water", name="Mere")
    sketch.area(box(-20, -60, 20, 60), man_made="pier")
    sketch.area(box(-150, 200, -120, 230), building="yes", height=120, name="Tower")
    sketch.area(box(200, 170, 240, 190), amenity="parking")
    sketch.way([(-450, 450), (450, 470)], aeroway="runway")
    sketch.way([(-300, 150), (-300, 300), (100, 300)], highway="footway")
    sketch.way([(350, 150), (350, 250), (350, 251), (350, 350)], highway="residential")
    sketch.node((350, 251), barrier="bollard")
    sketch.node((300, 300), aeroway="helipad")
    sketch.write_osm()
    return sketch


@pytest.fixture(scope="session")
def cove(tmp_path_factory):
    return draw_cove(tmp_path_factory.mktemp("places") / "cove")


@pytest.fixture(scope="session")
def bed(cove, tmp_path_factory):
    path = cove.write_dem(lambda east, north: 90 + east / 100, bounds=(-500, -500, 500, 500), name="bed.tif")
    return str(shutil.move(path, tmp_path_factory.mktemp("bed")))


@pytest.fixture(scope="session")
def archive(cove, bed, tmp_path_factory):
    """From copies that are then deleted, along with the cache."""
    scratch, out = tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("baked") / "cove.pmtiles"
    folder = shutil.copytree(cove.folder, scratch / "cove")
    bake(
        folder, out, SourceOptions(bathymetry=[shutil.copy(bed, scratch)]), cache=scratch / "cache", workers=2
    )
    shutil.rmtree(scratch)
    return out


@pytest.fixture(scope="session")
def unbaked(cove, bed, cache):
    with Earth.open(cove.folder, bathymetry=bed, cache=cache, workers=1) as earth:
        yield earth
