import io
import math
import pickle

import pytest
import rasterio.shutil
from pytest import approx

from terrain.elevation.dem import Dem
from terrain.errors import SourceError, UnavailableError
from terrain.sources.rasters.files import open_remote_dem
from tests.support.elevation import SCATTER, hills, on_map
from tests.support.places import Sketch

# No request is made: the name only reaches the opener.
NAME = "http://127.0.0.1/dem.tif?v=1"


class Opener:
    def __init__(self, data):
        self.data, self.first_lost, self.sent = data, math.inf, 0

    def __call__(self, path, mode="rb"):
        if path != NAME:
            raise FileNotFoundError(path)
        return File(self)


class File(io.BytesIO):
    def __init__(self, opener):
        super().__init__(opener.data)
        self.opener = opener

    def read(self, size=-1):
        if self.tell() >= self.opener.first_lost:
            raise UnavailableError("no answer")
        data = super().read(size)
        self.opener.sent += len(data)
        return data


@pytest.fixture
def sketch(tmp_path):
    return Sketch(tmp_path)


@pytest.fixture
def opener(sketch):
    source = sketch.write_dem(hills, crs="EPSG:32632", pixel=4)
    rasterio.shutil.copy(source, sketch.folder / "cog.tif", driver="COG", blocksize=128, resampling="average")
    return Opener((sketch.folder / "cog.tif").read_bytes())


def test_a_remote_file_travels_to_a_worker_and_reads_there(sketch, opener):
    file = open_remote_dem(NAME, opener)
    copy = pickle.loads(pickle.dumps(file))
    assert (copy, hash(copy), repr(copy)) == (file, hash(file), repr(file))
    assert Dem([copy]).heights(on_map(sketch, *SCATTER)) == approx(hills(*SCATTER), abs=0.01)


def test_a_coarse_view_reads_only_overviews(sketch, opener):
    heights = Dem([open_remote_dem(NAME, opener)]).heights(on_map(sketch, *SCATTER), 50)
    assert heights == approx(hills(*SCATTER), abs=0.5)
    assert opener.sent < len(opener.data) / 3


@pytest.mark.parametrize("first_lost", [0, 20_000], ids=["header", "pixels"])
def test_an_outage_is_raised_as_such_and_heals(sketch, opener, first_lost, capfd):
    dem = Dem([open_remote_dem(NAME, opener)])
    opener.first_lost = first_lost
    with pytest.raises(UnavailableError, match="no answer"):
        dem.heights(on_map(sketch, 0, 0))
    with pytest.raises(UnavailableError, match="no answer"):
        open_remote_dem(NAME, opener)
    opener.first_lost = math.inf
    assert dem.heights(on_map(sketch, 0, 0)) == approx([300], abs=0.01)
    assert capfd.readouterr().err == ""


def test_a_page_in_place_of_the_file_is_named():
    with pytest.raises(SourceError, match=r"cannot read elevation file http://127\.0\.0\.1/dem\.tif"):
        open_remote_dem(NAME, Opener(b"<html>Not found</html>"))
