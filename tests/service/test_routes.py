import io
import json
import math

import httpx
import jsonschema
import mercantile
import numpy as np
import pytest
import shapely
from PIL import Image
from pytest import approx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.gltf import validate


@pytest.fixture(scope="module")
def http(serve, valley):
    with httpx.Client(base_url=serve(valley.folder), timeout=120) as client:
        yield client


@pytest.fixture
def view(http):
    path = f"/api/views/{http.post('/api/views', json={'clock': 'manual'}).json()['id']}"
    yield path
    http.delete(path)


def query(valley, east, north):
    return dict(zip(("lat", "lon"), valley.at(east, north).values(), strict=True))


def tile_at(valley, east, north, zoom=15):
    return mercantile.tile(*reversed(valley.at(east, north).values()), zoom)


def fetch(http, product, tile, suffix):
    return http.get(f"/tiles/{product}/{tile.z}/{tile.x}/{tile.y}.{suffix}").raise_for_status()


def test_describes_the_place_and_its_types(http, valley):
    assert http.get("/api/health").json()["status"] == "ok"
    place = http.get("/api/place").json()
    west, south, east, north = place["bounds"]
    assert valley.local(47.0, east)[0] == approx(8000, abs=10)
    assert west < place["home"]["longitude"] < east and south < place["home"]["latitude"] < north
    assert "© OpenStreetMap contributors" in place["attribution"]
    kinds = {item["id"]: item["kind"] for item in http.get("/api/types").json()}
    assert kinds.items() >= {"sedan": "car", "p51d": "aircraft", "speedboat": "boat"}.items()


@pytest.mark.parametrize(
    ("point", "ground", "water"),
    [
        ((0, 1000), {"height": 128, "surface": "terrain"}, {"state": "dry"}),
        ((0, 0), {"height": 108, "surface": "road"}, {"state": "dry"}),
        ((0, -1000), {"height": 100, "surface": "water"}, {"state": "water", "height": 100}),
        ((0, 3000), {"state": "unloaded"}, {"state": "unloaded"}),
    ],
)
def test_queries_answer_alike_singly_and_in_batches(http, valley, point, ground, water):
    for route, expected in (("groundHeight", {"state": "ground", **ground}), ("waterAt", water)):
        single = http.get(f"/api/{route}", params=query(valley, *point)).json()
        assert single == approx(expected, abs=0.01)
        batch = http.post(f"/api/{route}", json={"points": [list(valley.at(*point).values())] * 2})
        assert batch.json() == {"results": [single, single]}


def test_a_query_that_does_not_wait_says_unloaded(http, valley):
    point = query(valley, -7500, 1800)
    assert http.get("/api/groundHeight", params={**point, "wait": "false"}).json() == {"state": "unloaded"}
    assert http.get("/api/groundHeight", params=point).json()["height"] == approx(144, abs=0.01)


def test_terrain_tiles_decode_as_terrarium(http, valley):
    assert http.get("/tiles/terrain.json").json()["encoding"] == "terrarium"
    tile = tile_at(valley, 3000, 1000)
    pixels = np.asarray(Image.open(io.BytesIO(fetch(http, "terrain", tile, "png").content)), float)
    west, south, east, north = mercantile.bounds(tile)
    middle = valley.local((south + north) / 2, (west + east) / 2)[1]
    assert (pixels @ (256, 1, 1 / 256) - 32768).mean() == approx(108 + 0.02 * middle, abs=0.01)


def test_lanes_are_drawn_the_way_that_traffic_goes(http, valley):
    lanes = fetch(http, "lanes", tile_at(valley, 100, 0), "geojson").json()["features"]
    found = {}
    for lane in lanes:
        east, north = valley.local(*np.transpose(lane["geometry"]["coordinates"])[::-1])
        found[lane["properties"]["direction"]] = np.sign(east[-1] - east[0]), north.mean()
    assert found["forward"][0] == 1 and found["backward"][0] == -1
    assert found["backward"][1] - found["forward"][1] == approx(3.5, abs=0.02)
    assert lanes[0]["properties"].items() >= {"wayId": 1, "width": 3.5, "inferred": False}.items()


def test_water_tiles_leave_islands_out(http, valley):
    (lake,) = fetch(http, "water", tile_at(valley, 600, -1100, 10), "geojson").json()["features"]
    assert lake["properties"] == {"kind": "lake", "height": 100, "name": "Mere"}
    shape = shapely.geometry.shape(lake["geometry"])
    points = valley.at(np.array([450, 600]), np.array([-1100, -1100]))
    assert shapely.contains_xy(shape, points["longitude"], points["latitude"]).tolist() == [True, False]


def test_mesh_tiles_are_valid_gltf(http, valley, tmp_path):
    tiles = [tile_at(valley, 110, 40, zoom) for zoom in (0, 10, 13, 15)]
    tiles += [tile_at(valley, 300, 200), tile_at(valley, 0, -1000), tile_at(valley, 0, 9000)]
    for number, tile in enumerate(tiles):
        (tmp_path / f"{number}.glb").write_bytes(fetch(http, "mesh", tile, "glb").content)
    assert validate(sorted(tmp_path.iterdir())) == []


def test_an_unchanged_tile_is_not_sent_again(http, valley):
    first = fetch(http, "mesh", tile_at(valley, 0, 0), "glb")
    assert http.get(first.url, headers={"If-None-Match": first.headers["ETag"]}).status_code == 304


def test_controls_that_are_left_out_keep_their_value(http, view):
    http.post(f"{view}/mode", json={"mode": "drive"})
    http.patch(f"{view}/controls", json={"throttle": 0.5})
    controls = http.patch(f"{view}/controls", json={"steering": -0.25}).json()
    assert controls == {"throttle": 0.5, "steering": -0.25, "brake": False}
    assert http.post(f"{view}/step", json={"seconds": 3}).json()["speed"] > 2
    assert http.post(f"{view}/recover").json()["speed"] == 0


def test_vehicles_actors_and_traffic(http, valley, view):
    made = http.post(f"{view}/vehicles", json={"type": "van", **valley.at(0, 50), "color": "#102030"})
    van, name = made.headers["Location"], made.json()["id"]
    assert (made.status_code, http.get(van).json()["color"]) == (201, "#102030")
    other = http.post(f"{view}/vehicles/near", json={"type": "suv", **valley.at(0, 50)}).headers["Location"]
    assert 2 < math.dist(*(http.get(each).json()["position"] for each in (van, other))) < 8
    assert http.delete(other).status_code == 204

    actor = http.post(f"{view}/actors", json=valley.at(6, 50)).headers["Location"]
    http.put(f"{actor}/behaviour", json={"kind": "board", "vehicle": name}).raise_for_status()
    assert http.post(f"{view}/board", json={"vehicle": name, "force": True}).json()["seat"] == "driver"
    assert http.post(f"{view}/view", json={"view": "cockpit"}).json()["view"] == "cockpit"
    http.post(f"{view}/step", json={"seconds": 8})
    assert [x["riders"] for x in http.get(f"{view}/vehicles").json()] == [
        {"driver": "player", "front": "actor-1"}
    ]
    assert http.post(f"{view}/alight").json()["nearby"] == {"id": name, "label": "Van"}
    http.patch(f"{van}/controls", json={"throttle": 1, "brake": False})
    http.post(f"{view}/step", json={"seconds": 2})
    assert http.get(actor).json()["speed"] > 4

    assert http.get(f"{view}/traffic/cars").json() == []
    assert http.patch(f"{view}/traffic", json={"density": 10, "limit": 5}).json()["limit"] == 5
    assert len(http.get(f"{view}/traffic/cars").json()) == 5


def test_engines_and_the_airfield(http, valley, view):
    field = http.put(f"{view}/airfield", json=valley.at(0, 1000)).json()
    assert http.get(f"{view}/airfield").json() == field
    assert http.get(f"{view}/airfield.glb").content[:4] == b"glTF"
    twin = http.post(f"{view}/mode", json={"mode": "fly", "vehicle": "twin", "airfield": True}).json()
    assert twin["altitude"] == field["altitude"]
    controls = {"engine": True, "brake": True, "engines": {"right": {"power": 1.0, "enabled": None}}}
    assert http.patch(f"{view}/controls", json=controls).json().items() >= controls.items()
    http.put(f"{view}/vehicles/{twin['id']}/engines/left", json={"failed": True}).raise_for_status()
    engines = http.post(f"{view}/step", json={"seconds": 3}).json()["engines"]
    assert [(x["failed"], x["rpm"], x["thrust"]) for x in engines.values()] == [
        (True, 0, 0),
        (False, 1, 7250),
    ]
    assert http.delete(f"{view}/airfield").status_code == 204


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/api/groundHeight?lat=95&lon=8", None, 422, "lat: should be less than or equal to 90"),
        ("GET", "/api/waterAt?lat=nan&lon=8", None, 422, "lat: should be a finite number"),
        ("GET", "/api/nearestLane?lat=47", None, 422, "lon: Field required"),
        ("POST", "/api/waterAt", '{"points": [[47, 8], [47]]}', 422, "points.1"),
        ("POST", "/api/views", '{"latitude": 10, "longitude": 10}', 409, "outside this place's data"),
        ("POST", "/api/views", "{", 422, "Invalid JSON"),
        ("GET", "/api/views/nobody", None, 404, "this view is not open"),
        ("POST", "{view}/mode", '{"mode": "swim"}', 422, "not 'swim'"),
        ("POST", "{view}/mode", '{"mode": "drive", "vehicle": "tank"}', 422, "unknown type 'tank'"),
        ("POST", "{view}/mode", '{"mode": "orbit"}', 409, "airborne"),
        ("PATCH", "{view}/controls", '{"power": 1, "pitch": NaN}', 422, "pitch: should be a finite number"),
        ("PATCH", "{view}/controls", '{"steering": 1}', 422, "steering: unknown field"),
        ("POST", "{view}/step", '{"seconds": -1}', 422, "seconds: should be greater than or equal to 0"),
        ("PATCH", "{view}/controls", '{"engines": {"left": {}}}', 422, "no engine has the id 'left'"),
        ("PUT", "{view}/vehicles/aircraft-1/engines/left", '{"failed": true}', 404, "its engines are main"),
        ("GET", "{view}/airfield.glb", None, 404, "no airfield"),
        ("PATCH", "{view}/conditions", '{"wind": [1]}', 422, "wind.1: Field required"),
        ("POST", "{view}/waves", '{"points": [[99, 8]]}', 422, "points.0.0"),
        ("POST", "{view}/alight", None, 409, "airborne"),
        ("POST", "{view}/board", '{"vehicle": "car-9"}', 404, "no vehicle has the id 'car-9'"),
        ("POST", "{view}/view", '{"view": "top"}', 422, "view: should be 'chase' or 'cockpit'"),
        ("POST", "{view}/vehicles", '{"type": "van", "latitude": 47}', 422, "longitude: Field required"),
        ("PUT", "{view}/actors/player/behaviour", '{"kind": "board"}', 422, "vehicle: board needs it"),
        ("DELETE", "{view}/actors/player", None, 409, "the player cannot be removed"),
        ("PATCH", "{view}/traffic", '{"density": 99}', 422, "density: should be less than or equal to 50"),
        ("GET", "/tiles/parked/9/0/0.geojson", None, 404, "zoom 14 to 18"),
        ("GET", "/tiles/mesh/3/9/0.glb", None, 422, "x and y: should be from 0 to 7"),
        ("GET", "/tiles/mesh/22/0/0.glb", None, 404, "zoom 0 to 15"),
    ],
)
def test_bad_input_is_a_problem_that_names_its_cause(http, view, method, path, body, status, cause):
    before = http.post(f"{view}/mode", json={"mode": "fly"}).json()
    reply = http.request(method, path.format(view=view), content=body)
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json")
    assert cause in reply.json()["detail"]
    assert http.get(f"{view}/vehicleStatus").json() == before


@pytest.mark.parametrize(
    "start",
    [
        {"mode": "orbit"},
        {"mode": "walk"},
        {"mode": "fly", "vehicle": "stunt-plane"},
        {"mode": "fly", "airfield": True},
    ],
)
def test_the_openapi_document_describes_what_is_streamed(http, view, start):
    components = http.get("/api/openapi.json").json()["components"]
    http.post(f"{view}/mode", json=start).raise_for_status()
    with connect(f"ws://{http.base_url.netloc.decode()}{view}/stream", proxy=None) as socket:
        for name in ("StateMessage", "CrowdMessage"):
            message = json.loads(socket.recv(30))
            jsonschema.validate(message, {"$ref": f"#/components/schemas/{name}", "components": components})
            assert message.keys() <= components["schemas"][name]["properties"].keys()


def test_a_real_time_view_runs_by_itself_and_streams(http, valley):
    view = f"/api/views/{http.post('/api/views', json=valley.at(0, -30)).json()['id']}"
    car = http.post(f"{view}/mode", json={"mode": "drive"}).json()
    assert http.post(f"{view}/step", json={"seconds": 1}).status_code == 409
    with connect(f"ws://{http.base_url.netloc.decode()}{view}/stream", proxy=None) as socket:
        messages = map(json.loads, iter(lambda: socket.recv(30), None))
        socket.send('{"throttle": 7}')
        assert "throttle" in next(m for m in messages if "problem" in m)["problem"]["detail"]
        socket.send('{"throttle": 1}')
        statuses = (m["status"] for m in messages if "status" in m)
        moving = next(x for x in statuses if x["speed"] > 2 or x["time"] > 60)
        # A second at over 2 m/s takes it past the 2 m that are looked for, however soon the traffic comes.
        crowds = (m["crowd"] for m in messages if "crowd" in m and m["crowd"]["time"] > moving["time"] + 1)
        crowd = next(x for x in crowds if len(x["rows"]) > 1 or x["time"] > 120)
        schema = http.get("/api/openapi.json").json()["components"]["schemas"]["Crowd"]["properties"]["rows"]
        names = [entry["title"] for entry in schema["items"]["anyOf"][0]["prefixItems"]]
        own, *_, ambient = (dict(zip(names, row, strict=False)) for row in crowd["rows"])
        assert (own["id"], own["type"], own["parts"]["throttle"]) == (car["id"], car["type"], 1)
        assert (own["heading"], own["south"]) == approx((math.pi / 2, 0), abs=0.1) and own["east"] > 2
        assert ambient["id"].startswith("traffic-") and "parts" not in ambient
        assert crowd["riders"] == [["player", None, car["id"], "driver"]]
        assert moving["position"][0] > car["position"][0]
        assert moving["heading"] == approx(math.pi / 2, abs=0.01)
        assert http.get("/api/vehicleStatus").json()["id"] == car["id"]
        assert http.delete(view).status_code == 204
        with pytest.raises(ConnectionClosed, match="no such view"):
            list(messages)


def test_names_come_by_tile(http, valley):
    (mere,) = fetch(http, "names", tile_at(valley, 0, -1000, 8), "geojson").json()["features"]
    assert mere["properties"].items() >= {"name": "Mere", "kind": "lake", "group": "water"}.items()
    assert valley.local(*reversed(mere["geometry"]["coordinates"])) == approx((0, -1000), abs=500)


def test_a_pause_stops_the_clock_and_the_stream_answers_pings(http, view):
    assert http.patch(view, json={"paused": True}).status_code == 409
    view = http.post("/api/views", json={"traffic": {"density": 0}}).headers["Location"]
    assert "paused: should be a valid boolean" in http.patch(view, json={"paused": 1}).json()["detail"]
    assert http.patch(view, json={"paused": True}).json()["paused"]
    with connect(f"ws://{http.base_url.netloc.decode()}{view}/stream") as socket:
        messages = map(json.loads, socket)
        held = next(message for message in messages if "status" in message)
        socket.send("ping")
        assert next(message for message in messages if "crowd" not in message) == {"pong": True}
        with pytest.raises(TimeoutError):
            socket.recv(0.2)
        assert held["paused"] and http.get(f"{view}/vehicleStatus").json() == held["status"]
        http.patch(view, json={"paused": False})
        assert not next(x for x in messages if "status" in x and x["status"] != held["status"])["paused"]
    http.delete(view)
