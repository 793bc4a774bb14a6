"""The same map, however it is written."""

import bz2
import gzip
import json
import lzma
import random
import re
import zipfile
from contextlib import closing
from xml.etree import ElementTree

import osmium
import pyproj
import pytest
import shapely
from pytest import approx

from earth_view.search.reader import read_names
from terrain.errors import SourceError
from terrain.sources.osm.elements import read_elements
from terrain.sources.osm.features import FeatureKind
from terrain.sources.osm.formats import is_map
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.indexing import build_index
from tests.support.elevation import TO_MAP
from tests.support.places import Sketch, box

WORLD = (-2e7, -2e7, 2e7, 2e7)


@pytest.fixture
def town(tmp_path):
    """Two roads with a banned turn, a house, and a lake with an island."""
    sketch = Sketch(tmp_path / "Bö ö")
    first = sketch.way([(-200, 0), (0, 0)], highway="primary", name="Große Straße")
    second = sketch.way([(0, 0), (0, -150), (0, -300)], highway="residential")
    sketch.way(box(20, -40, 30, -20), building="yes")
    sketch.area(box(100, 100, 500, 400), holes=[box(200, 200, 300, 300)], natural="water")
    turn = [(first, "from"), ((0, 0), "via"), (second, "to")]
    sketch.relation(turn, type="restriction", restriction="no_right_turn")
    return sketch.write_osm()


def opened(folder, *paths):
    build_index(paths, folder / "index.sqlite")
    return closing(FeatureIndex.open(folder / "index.sqlite"))


def on_earth(feature):
    return shapely.transform(
        feature.shape, lambda x, y: TO_MAP.transform(x, y, direction="INVERSE"), interleaved=False
    )


def area(feature):
    return abs(
        pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shapely.orient_polygons(on_earth(feature)))[0]
    )


def assert_is_town(path):
    assert is_map(path)
    with opened(path.parent, path) as index:
        first, second = index.query(FeatureKind.ROAD, WORLD)
        assert first.tags == {"highway": "primary", "name": "Große Straße"}
        assert pyproj.Geod(ellps="WGS84").geometry_length(on_earth(second)) == approx(300, abs=0.05)
        (rule,) = index.restrictions(first.id)
        assert rule.via_node == first.nodes[-1] == second.nodes[0] and rule.to_ways == (second.id,)
        assert [area(x) for x in index.query(FeatureKind.BUILDING, WORLD)] == approx([200], rel=0.01)
        assert [area(x) for x in index.query(FeatureKind.WATER, WORLD)] == approx([110_000], rel=0.001)


def shuffle(path):
    tree = ElementTree.parse(path)
    tree.getroot()[:] = random.Random(1).sample(list(tree.getroot()), len(tree.getroot()))
    tree.write(path, "utf-8")


def negate_ids(path):
    path.write_text(re.sub(r' (id|ref)="', r' \1="-', path.read_text("utf-8")), "utf-8")


def as_pbf(path):
    with osmium.SimpleWriter(path.with_suffix(".pbf")) as writer:
        for item in osmium.FileProcessor(path):
            writer.add(item)
    return path.with_suffix(".pbf")


def overpass_elements(path, *, geom):
    """As `out body` gives them, or as `out geom` does, with nothing that lacks tags."""
    elements, points, lines = [], {}, {}
    for item in ElementTree.parse(path).getroot():
        number, tags = int(item.get("id")), {tag.get("k"): tag.get("v") for tag in item.iter("tag")}
        element = {"type": item.tag, "id": number, **({"tags": tags} if tags else {})}
        if item.tag == "node":
            points[number] = {key: float(item.get(key)) for key in ("lat", "lon")}
            element |= points[number]
        elif item.tag == "way":
            element["nodes"] = [int(node.get("ref")) for node in item.iter("nd")]
            lines[number] = {"geometry": [points[node] for node in element["nodes"]]} if geom else {}
            element |= lines[number]
        else:
            members = [{**member.attrib, "ref": int(member.get("ref"))} for member in item.iter("member")]
            element["members"] = [m | (lines[m["ref"]] if m["type"] == "way" else {}) for m in members]
        elements.append(element)
    return [element for element in elements if "tags" in element or not geom]


def write_json(path, elements, **rest):
    path.write_text(json.dumps({"version": 0.6, "osm3s": {}, "elements": elements, **rest}, indent=1))
    return path


@pytest.mark.parametrize("quirks", [(), (shuffle,), (negate_ids,), (shuffle, negate_ids)])
@pytest.mark.parametrize(
    "name", ["A.OSM", "a.osm.gz", "a.OSM.BZ2", "a.osm.xz", "a.xml", "map", "a.osm.PBF", "a.PBF.gz"]
)
def test_any_container_order_and_sign_of_ids_gives_the_same_map(town, name, quirks):
    for quirk in quirks:
        quirk(town)
    data = (as_pbf(town) if "PBF" in name else town).read_bytes()
    pack = {"gz": gzip.compress, "BZ2": bz2.compress, "xz": lzma.compress}.get(name.split(".")[-1], bytes)
    town.with_name(name).write_bytes(pack(data))
    assert_is_town(town.with_name(name))


@pytest.mark.parametrize("is_pbf", [False, True])
def test_a_zipped_map_gives_the_same_map_and_names(town, is_pbf):
    with zipfile.ZipFile(town.with_name("export.zip"), "w") as archive:
        archive.writestr("README.txt", "<osm> files are XML")
        archive.write(source := as_pbf(town) if is_pbf else town, f"data/{source.name}")
    assert_is_town(town.with_name("export.zip"))
    assert [x.name for x in read_names(town.with_name("export.zip"), town.parent)] == ["Große Straße"]


def test_a_nul_or_a_null_in_json_is_no_text(tmp_path):
    line = [{"lat": 0, "lon": 0}, {"lat": 0, "lon": 0.001}]
    way = {
        "type": "way",
        "id": 1,
        "geometry": line,
        "tags": {"highway": "primary", "name": "A\0B", "ref": None},
    }
    (tmp_path / "a.json").write_text(json.dumps({"elements": [way]}))
    with opened(tmp_path, tmp_path / "a.json") as index:
        assert [x.tags for x in index.query(FeatureKind.ROAD, WORLD)] == [
            {"highway": "primary", "name": "AB"}
        ]


def test_o5m_is_read(tmp_path):
    """Two nodes, at 0° and at 0.001° east, and a road between them."""
    nodes = b"\x10\x04\x02\x00\x00\x00" + b"\x10\x06\x02\x00\xa0\x9c\x01\x00"
    way = b"\x02\x00\x02\x02\x02\x00highway\x00primary\x00"
    (tmp_path / "a.o5m").write_bytes(
        b"\xff\xe0\x04o5m2" + nodes + b"\xff\x11" + bytes([len(way)]) + way + b"\xfe"
    )
    with opened(tmp_path, tmp_path / "a.o5m") as index:
        (road,) = index.query(FeatureKind.ROAD, WORLD)
    assert shapely.get_coordinates(on_earth(road)).ravel() == approx([0, 0, 0.001, 0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_overpass_json_as_windows_saves_it(town, encoding):
    path = write_json(town.with_name("interpreter"), overpass_elements(town, geom=True))
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert_is_town(path)


@pytest.mark.parametrize("geom", [False, True])
def test_overpass_json_gives_the_same_map(town, geom):
    assert_is_town(write_json(town.with_name("export.JSON"), overpass_elements(town, geom=geom)[::-1]))


def test_overpass_json_declares_its_extent_also_after_its_elements(town):
    bounds = {"minlat": 46.0, "minlon": 7.0, "maxlat": 48.0, "maxlon": 9.0}
    path = write_json(town.with_name("a.json"), overpass_elements(town, geom=True), bounds=bounds)
    assert [x for x in read_elements(path, town.parent) if x["type"] == "bounds"] == [
        {**bounds, "type": "bounds"}
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_a_skeleton_copy_does_not_replace_the_tagged_one(town, order):
    body = overpass_elements(town, geom=False)
    skeleton = [{key: value for key, value in element.items() if key != "tags"} for element in body]
    assert_is_town(write_json(town.with_name("a.json"), (body + skeleton)[::order]))


def test_overpass_xml_with_geometry_needs_no_nodes(tmp_path):
    (tmp_path / "a.osm").write_text(
        '<osm><note>ODbL</note><way id="7"><bounds minlat="1" minlon="2" maxlat="3" maxlon="4"/>'
        '<nd ref="1" lat="1" lon="2"/><nd ref="2" lat="3" lon="4"/><nd ref="3"/>'
        '<tag k="highway" v="primary"/></way></osm>'
    )
    with opened(tmp_path, tmp_path / "a.osm") as index:
        (road,) = index.query(FeatureKind.ROAD, WORLD)
    assert shapely.get_coordinates(on_earth(road)).ravel() == approx([2, 1, 4, 3])


@pytest.mark.parametrize("mark", ['action="delete"', 'visible="false"'])
def test_what_an_editor_deleted_is_gone(town, mark):
    road = f'<way id="90" {mark}><nd ref="1"/><nd ref="4"/><tag k="highway" v="primary"/></way>'
    town.write_text(town.read_text("utf-8").replace("</osm>", f'<node id="91" {mark}/>{road}</osm>'), "utf-8")
    assert_is_town(town)


def test_drafts_in_two_files_do_not_share_their_nodes(tmp_path):
    paths = []
    for north in (0, 500):
        sketch = Sketch(tmp_path)
        sketch.way([(0, north), (100, north)], highway="primary")
        negate_ids(path := sketch.write_osm(f"{north}.osm"))
        paths.append(path)
    with opened(tmp_path, *paths) as index:
        assert len({node for road in index.query(FeatureKind.ROAD, WORLD) for node in road.nodes}) == 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("place.json", '{"version": 1, "name": "elements"}'),
        ("a.json", '{"type": "FeatureCollection", "features": [{"properties": {"type": "way"}}]}'),
        ("a.json", '{"tilejson": "3.0.0", "tiles": ["{z}/{x}/{y}.pbf"]}'),
        ("a.json", '{"elements": [{"type": "rectangle"}]}'),
        ("dem.tif.aux.xml", "<PAMDataset/>"),
        ("._map.osm", "resource fork"),
    ],
)
def test_other_files_are_no_maps(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert not is_map(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.json", b'{"osm3s": {}, "elements": [{"type": "node", "id": 1, "la', "cut short"),
        ("a.json", b'{"osm3s": {}, "elements": [], "remark": "runtime error: timed out"}', "timed out"),
        ("a.json", b'{"elements": [{"type": "way", "id": 1, "nodes": [1, 2]}]}', "out geom"),
        ("a.json", b'{"elements": [{"type": "way"}]}', "malformed"),
        ("a.osm", b"<osm><remark>runtime error: out of memory</remark></osm>", "out of memory"),
        ("a.osm", b'<osm><node id="1" lat="5200000" lon="2"/></osm>', "not on Earth"),
        ("a.osm", b"<html><body>Too many requests</body></html>", "<html>"),
        ("a.osm", b"", "no element found"),
        ("a.osm.gz", gzip.compress(b"<osm></osm>", mtime=0)[:-12], "ended before"),
        ("a.osm.bz2", b"<osm/>", "Invalid data"),
        ("a.osm.xz", b"<osm/>" * 9, "format not supported"),
        ("a.osm.zip", b"<osm/>", "not a zip file"),
    ],
)
def test_a_bad_map_is_named_with_its_cause_and_leaves_nothing(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SourceError, match=f"cannot read map file {name}: .*{cause}"):
        build_index([tmp_path / name], tmp_path / "index.sqlite")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    "name",
    [
        "geom_nurburgring",
        "body_skel_roads_buildings",
        "recursed_roads_water_buildings",
        "body_airport_brussels",
    ],
)
def test_a_real_reply_keeps_its_roads_where_they_are(shared, tmp_path, name):
    path = shared(f"formats/overpass/{name}.json")
    elements = json.loads(path.read_text("utf-8"))["elements"]
    nodes = {node["id"]: node for node in elements if node["type"] == "node"}
    classes = {"residential", "raceway", "runway"}
    roads = [
        way for way in elements if classes & {way.get("tags", {}).get(k) for k in ("highway", "aeroway")}
    ]
    roads = [way for way in roads if way["type"] == "way" and "area" not in way["tags"]]
    assert roads
    with opened(tmp_path, path) as index:
        for way in roads:
            points = way.get("geometry") or [nodes[node] for node in way["nodes"]]
            drawn = shapely.LineString([TO_MAP.transform(point["lon"], point["lat"]) for point in points])
            found = shapely.MultiLineString(
                [piece.shape for piece in index.by_id(FeatureKind.ROAD, way["id"])]
            )
            assert found.hausdorff_distance(drawn) < 0.01


def test_a_real_relation_is_assembled_from_its_members_geometry(shared, tmp_path):
    """A boundary with many enclaves, tagged as a lake so that it is kept."""
    (relation,) = json.loads(shared("formats/overpass/geom_multipolygon_baarle.json").read_text("utf-8"))[
        "elements"
    ]
    relation["tags"] = {"type": "multipolygon", "natural": "water"}
    ways = [member["geometry"] for member in relation["members"] if member["type"] == "way"]
    lines = shapely.MultiLineString([[TO_MAP.transform(p["lon"], p["lat"]) for p in way] for way in ways])
    with opened(tmp_path, write_json(tmp_path / "a.json", [relation])) as index:
        (lake,) = index.query(FeatureKind.WATER, WORLD)
    assert lake.shape.area == approx(shapely.build_area(shapely.node(lines)).area)


def test_a_real_timeout_is_reported(shared, tmp_path):
    with pytest.raises(SourceError, match=r"remark_timeout\.json: .*Query timed out"):
        build_index([shared("formats/overpass/remark_timeout.json")], tmp_path / "index.sqlite")
