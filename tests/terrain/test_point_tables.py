"""XYZ tables and ASCII grids, as agencies publish them and as people save them."""

import gzip
import random
import zipfile

import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from terrain.errors import SourceError
from terrain.sources.rasters.gridding import on_lattice
from tests.support.elevation import at_degrees, dem_of, files_of

UTM = "EPSG:25832"
POINTS = [
    (400_100 + 2 * i, 5_700_000 + 2 * j, 1120.25 + i / 2 - j * 1.25) for j in range(5) for i in range(6)
]
HEIGHTS = np.array([z for *_, z in POINTS]).reshape(5, 6)[::-1]


def rows(form, points=POINTS):
    return "".join(form.format(*point, n=number) + "\n" for number, point in enumerate(points, 1))


def german(text):
    return text.translate(str.maketrans(".,", ",."))


PLAIN = rows("{:.2f} {:.2f} {:.2f}")
SAVED = {
    "by column": rows("{} {} {}", sorted(POINTS)),
    "shuffled": rows("{} {} {}", random.Random(1).sample(POINTS, len(POINTS))),
    "aligned": rows("{:14.3f}{:14.3f}{:10.3f}  "),
    "tabs": rows("{}\t{}\t{}"),
    "title and header": "Survey of 12 May 2024, field 3\n\nX,Y,Z\n" + rows("{},{},{}"),
    "quoted": '"X","Y","Z"\n' + rows('"{}","{}","{}"'),
    "semicolons and decimal commas": "sep=;\nRechts;Hoch;Höhe\n" + german(rows("{:.1f};{:.1f};{}")),
    "spaces and decimal commas": german(PLAIN),
    "quoted decimal commas": rows('"{:.1f}","{:.1f}","{}"').replace(".", ","),
    "thousands": "x,y,z\n" + rows('"{:,.1f}","{:,.1f}","{:,.2f}"'),
    "German thousands": german(rows("{:,};{:,};{:,.2f}")),
    "rules and totals": "X | Y | Z\n--|--|--\n" + rows("{} | {} | {}") + "=====\nTotal | 3 | 4\n(30 rows)\n",
    "empty rows and columns": "X,Y,Z,,\n,,,,\n" + rows("{},{},{},,\n,,,,"),
    "two files joined": "X Y Z\n" + rows("{} {} {}", POINTS[:9]) + "X Y Z\n" + rows("{} {} {}", POINTS[7:]),
    "other columns first": "id,Elevation (m),Northing,Easting\n" + rows("P{n},{2},{1},{0}"),
    "numbered": rows("{n} {} {} {}"),
    "with a class": rows("{} {} {} 2"),
    "comments": "# 1 2 3\n" + rows("{} {} {} # ground"),
    "exponents": rows("{:.8e} {:.8e} {:.6E}"),
    "old Mac lines": PLAIN.replace("\n", "\r"),
}


def read(path, **options):
    (file,) = files_of(path, **{"crs": UTM} | options)
    return file.transform[:6], file.read(((0, file.height), (0, file.width)), (file.height, file.width))


def assert_is_clean(path):
    transform, heights = read(path)
    assert transform == approx((2, 0, 400_099, 0, -2, 5_700_009))
    assert heights == approx(HEIGHTS)


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_grid_however_it_was_saved(tmp_path, name):
    (tmp_path / "a.xyz").write_bytes(SAVED[name].encode())
    assert_is_clean(tmp_path / "a.xyz")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_in_any_encoding(tmp_path, encoding):
    (tmp_path / "a.xyz").write_text(
        "Höhen über NN\n" * (encoding == "cp1252") + PLAIN, encoding, newline="\r\n"
    )
    assert_is_clean(tmp_path / "a.xyz")


@pytest.mark.parametrize("name", ["a.XYZ.gz", "a.txt", "a.csv.gz", "a.asc", "a.dat", "tile", "a.zip"])
def test_under_any_name_and_packed(tmp_path, name):
    if name.endswith("zip"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("tiles/a.xyz.gz", gzip.compress(PLAIN.encode()))
    else:
        (tmp_path / name).write_bytes((gzip.compress if name.endswith("gz") else bytes)(PLAIN.encode()))
    assert_is_clean(tmp_path / name)


def test_a_prj_file_places_it_and_a_header_gives_its_unit(tmp_path):
    (tmp_path / "a.xyz").write_text("X,Y,Elev_ft\n" + rows("{},{},{}"))
    (tmp_path / "a.prj").write_text(pyproj.CRS(UTM).to_wkt("WKT1_ESRI"))
    longitude, latitude = pyproj.Transformer.from_crs(UTM, 4326, always_xy=True).transform(*POINTS[8][:2])
    height = dem_of(tmp_path / "a.xyz").heights(at_degrees(latitude=latitude, longitude=longitude))
    assert height == approx([POINTS[8][2] * 0.3048], abs=1e-3)


def test_rounded_degrees_are_still_a_grid(tmp_path):
    points = [(47 + j / 3600, 8 + i / 3600, 400 + i) for j in range(3) for i in range(900)]
    (tmp_path / "a.csv").write_text("lat,lon,elevation\n" + rows("{:.5f},{:.5f},{}", points))
    transform, heights = read(tmp_path / "a.csv", crs=None)
    assert transform[0] == approx(1 / 3600, rel=1e-4) and heights[1] == approx(400 + np.arange(900))


@pytest.mark.parametrize("gap", [None, "NaN", "-9999", ""])
def test_a_missing_point_is_a_void_and_not_zero(tmp_path, gap):
    points = [*POINTS[:14], *([] if gap is None else [(*POINTS[14][:2], gap)]), *POINTS[15:]]
    (tmp_path / "a.xyz").write_text(rows("{},{},{}", points))
    assert np.argwhere(np.isnan(read(tmp_path / "a.xyz")[1])).tolist() == [[2, 2]]


@given(st.integers(0, 2**32), st.sampled_from([0.25, 1.0, 5.0, 1 / 3600]), st.floats(0, 0.3))
def test_any_ragged_tile_in_any_order_keeps_each_point_in_its_pixel(seed, step, share_lost):
    rng = np.random.default_rng(seed)
    row, column = np.nonzero((rng.random((20, 30)) >= share_lost) & np.tri(20, 30, 12, bool))
    points = rng.permutation(np.column_stack([9 + column * step, 50 + row * step, rng.random(len(row))]))
    heights, transform = on_lattice(points)
    x, y = ~transform @ tuple(points[:, :2].T)
    assert np.array([x, y]) % 1 == approx(0.5, abs=1e-4)
    assert heights[y.astype(int), x.astype(int)] == approx(points[:, 2], abs=1e-6)
    assert np.isfinite(heights).sum() == len(points)


def test_scattered_points_are_terrain_only_if_named_so(tmp_path):
    x, y = np.random.default_rng(2).uniform(0, 100, (2, 3000)).round(2)
    for name in ("a.xyz", "track.csv"):
        (tmp_path / name).write_text(
            rows("{},{},{}", zip(400_000 + x, 5_700_000 + y, 50 + x / 10, strict=True))
        )
    (pixel, _, west, *_), heights = read(tmp_path / "a.xyz")
    middles = west - 400_000 + pixel * (np.arange(heights.shape[1]) + 0.5)
    assert heights[len(heights) // 2, 5:-5] == approx(50 + middles[5:-5] / 10, abs=1e-3)
    assert files_of(tmp_path / "track.csv", crs=UTM) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN + "400112.00 5700008", "line 31 should hold x, y and z, not '400112.00 5700008'"),
        (PLAIN.replace("1120.75", "1120,75"), "line 2 should hold x, y and z"),
        (PLAIN.replace("400102.00", "#REF!", 1), "line 2 should hold x, y and z"),
        ("x y z\n" + PLAIN.replace("400100.00", "n/a", 1), "line 2 should hold x, y and z"),
        (PLAIN + "400100 5700000 3\n", "two heights for the point 400100, 5700000"),
        ("<html>Not found</html>", "starts with '<html>"),
    ],
    ids=[
        "cut short",
        "another decimal mark",
        "a formula's error",
        "a bad first row",
        "two surveys",
        "a web page",
    ],
)
def test_a_bad_table_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.xyz").write_text(text)
    with pytest.raises(SourceError, match=rf"a\.xyz: .*{cause}"):
        files_of(tmp_path / "a.xyz", crs=UTM)


GRID = "ncols 6\nnrows 5\nxllcorner 400099.0\nyllcorner 5699999.0\ncellsize 2\nNODATA_value -9999\n"
GRID += rows(" ".join(["{}"] * 6), HEIGHTS)


@pytest.mark.parametrize(
    "data",
    [
        GRID.encode("utf-8-sig"),
        GRID.encode("utf-16"),
        f"Field 3\n\n{GRID}".encode(),
        GRID.replace(" ", ",").encode(),
        german(GRID).replace(" ", ";").encode(),
        "".join('"' + '" "'.join(line.split()) + '"\n' for line in GRID.splitlines()).encode(),
    ],
    ids=["BOM", "UTF-16", "title", "commas", "semicolons", "quoted"],
)
def test_an_ascii_grid_from_an_editor_or_a_spreadsheet(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    assert_is_clean(tmp_path / "a.txt")


def test_a_word_among_an_ascii_grid_s_heights_is_not_read_as_zero(tmp_path):
    (tmp_path / "a.asc").write_text(GRID.replace("1120.75", "water"))
    with pytest.raises(SourceError, match=r"a\.asc: line \d+ should hold heights"):
        files_of(tmp_path / "a.asc", crs=UTM)
