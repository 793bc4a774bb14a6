import pytest
import shapely

from earth_view import InvalidInputError, RefusedError, SourceError
from earth_view.places.download import plan
from earth_view.places.download.copernicus import squares_under
from earth_view.places.download.geofabrik import find_region, read_regions
from tests.support.mirrors import EAST, PBF, WEST


@pytest.fixture
def regions(mirror, fetcher):
    return read_regions(fetcher, mirror.url)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MOORLAND", "moorland"),
        ("heath", "moorland"),
        ("xm", "moorland"),
        ("georgia", "georgia"),
        ("Europe/Georgia", "georgia"),
        ("US Georgia", "us/georgia"),
    ],
)
def test_a_region_is_found_by_id_name_path_or_code(regions, text, expected):
    assert find_region(regions, text).id == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Georgia", r"several regions.*georgia \(Georgia, in europe\), us/georgia"),
        ("morland", r"the nearest are moorland \(Möorland \(Heath\), in europe\)$"),
        ("afr", "the nearest are africa"),
        ("atlantis", "no region is called 'atlantis': they are listed at"),
    ],
)
def test_another_name_gets_the_near_matches(regions, text, message):
    with pytest.raises(InvalidInputError, match=message):
        find_region(regions, text)


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([(30.2, -0.8, 30.4, -0.6)], ["S01_00_E030_00"]),
        ([(-8, 62, -7, 63)], ["N62_00_W008_00"]),
        ([(179.5, -17, 180, -16.5), (-180, -17, -179.5, -16.5)], ["S17_00_W180_00", "S17_00_E179_00"]),
    ],
)
def test_squares_are_named_for_their_south_west_corner(boxes, expected):
    squares = squares_under(shapely.MultiPolygon([shapely.box(*box) for box in boxes]))
    assert [square.name for square in squares] == [f"Copernicus_DSM_COG_10_{name}_DEM" for name in expected]


@pytest.mark.parametrize("has_list", [True, False])
def test_the_plan_has_the_size_and_leaves_out_the_sea(mirror, fetcher, regions, has_list):
    if not has_list:
        del mirror.bodies["/dem/tileList.txt"]
    made = plan.make_plan(fetcher, regions[0], f"{mirror.url}/dem")
    assert made.size == sum(len(mirror.bodies[path]) for path in (PBF, WEST, EAST))
    assert "2 of its 3 one-degree squares" in made.describe()
    assert mirror.ranges(PBF) == mirror.ranges(WEST) == []


@pytest.mark.parametrize(
    ("missing", "cause"),
    [
        ([PBF], "no extract of moorland"),
        ([f"{PBF}.md5"], r"no \.md5 checksum"),
        ([EAST], "lists Copernicus_DSM_COG_10_N47_00_E000_00_DEM, but"),
        ([WEST, EAST, "/dem/tileList.txt"], "no elevation for moorland"),
    ],
)
def test_a_missing_file_is_named(mirror, fetcher, regions, missing, cause):
    for path in missing:
        del mirror.bodies[path]
    with pytest.raises(SourceError, match=cause):
        plan.make_plan(fetcher, regions[0], f"{mirror.url}/dem")


def test_a_continent_is_refused_before_its_squares_are_asked_for(mirror, fetcher, regions):
    mirror.publish(b"map", "/africa-latest.osm.pbf")
    del mirror.bodies["/dem/tileList.txt"]
    with pytest.raises(RefusedError, match=r"4900 one-degree squares.*--force"):
        plan.make_plan(fetcher, find_region(regions, "africa"), f"{mirror.url}/dem")
    assert not any(path.endswith(".tif") for _, path, _ in mirror.requests)


def test_too_many_bytes_are_refused_unless_forced(mirror, fetcher, regions, monkeypatch):
    monkeypatch.setattr(plan, "LARGEST_DOWNLOAD", 1000)
    with pytest.raises(RefusedError, match=r"kB of elevation.*--force"):
        plan.make_plan(fetcher, regions[0], f"{mirror.url}/dem")
    assert plan.make_plan(fetcher, regions[0], f"{mirror.url}/dem", force=True).size > 1000
