"""Moored boats, in a basin of 260 × 200 m that opens to a lake in the south."""

import functools
import json
import math

import mercantile
import numpy as np
import pytest
import shapely
from pytest import approx

from benchmarks.audit.place import local_place
from earth_view import Earth, vehicle_types
from earth_view.tiles.products.mesh import mesh_glb
from earth_view.tiles.summary import open_sources
from tests.support.meshes import Tile
from tests.support.places import Sketch, box, line
from tests.support.visits import Visit

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2
PIERS = [shapely.box(east - 1.5, 120, east + 1.5, 205) for east in (-80, -20, 40)]
FERRY = [(100, 200), (100, 60), (0, 30), (0, -900)]
SHORE = [(30, 0), (130, 0), (130, 200), (-130, 200), (-130, 0), (-30, 0), (-30, -20)]
SHORE += [
    *line((-100, -20), (-1500, -20), 100),
    (-1500, -900),
    (1500, -900),
    *line((1500, -20), (30, -20), 100),
]


@pytest.fixture(scope="module")
def harbour(tmp_path_factory, cache):
    sketch = Sketch(tmp_path_factory.mktemp("harbour"), latitude=47.004, longitude=8.009)
    sketch.write_dem(41.0, bounds=(-1700, -1100, 1700, 500), pixel=30)
    sketch.area([*SHORE, SHORE[0]], natural="water", ele=40)
    for pier in PIERS:
        sketch.area(list(pier.exterior.coords), man_made="pier")
    sketch.area(box(-120, 202, -90, 240), leisure="park")
    sketch.way(FERRY, route="ferry")
    for east in (-700, -640, -580, 700):
        sketch.way([(east, -15), (east, -90)], man_made="pier")
    sketch.area(box(660, -110, 740, -15), leisure="marina")
    sketch.write_osm()
    with Earth.open(sketch.folder, cache=cache, workers=1) as earth:
        yield Visit(sketch, earth)


@pytest.fixture(scope="module")
def boats(harbour):
    return harbour.earth.moored_boats(**harbour.sketch.at(-20, 150), radius=220)


def hull(harbour, boat):
    spec = vehicle_types()[boat.type].spec
    outline = shapely.box(-spec.beam / 2, -spec.length / 2, spec.beam / 2, spec.length / 2)
    turned = shapely.affinity.rotate(outline, -boat.heading, use_radians=True)
    return shapely.affinity.translate(turned, *harbour.where(boat))


def on_the_middle_pier(harbour, boats):
    """On its east side, halfway out."""
    return min(boats, key=lambda boat: math.dist(harbour.where(boat), (-13, 160)))


def test_boats_of_several_types_lie_afloat_and_apart_with_their_sterns_to_piers_and_quays(harbour, boats):
    hulls = np.array([hull(harbour, boat) for boat in boats])
    water = shapely.Polygon(SHORE) - shapely.union_all(PIERS)
    assert len(boats) > 100 and len({boat.type for boat in boats}) > 2
    assert shapely.contains(water, hulls).all() and [boat.altitude for boat in boats] == approx(
        [40] * len(boats)
    )
    assert shapely.distance(water.boundary, hulls).max() < 1.0
    assert np.sort(shapely.distance(hulls[:, None], hulls))[:, 1].min() > 0.7


def test_a_ferry_has_its_way_and_every_boat_a_way_out(harbour, boats):
    hulls = np.array([hull(harbour, boat) for boat in boats])
    assert shapely.distance(shapely.LineString(FERRY), hulls).min() > 12
    free = (shapely.Polygon(SHORE) - shapely.union_all([*PIERS, *hulls])).buffer(-3)
    to_the_lake = max(shapely.get_parts(free), key=shapely.area)
    assert shapely.distance(to_the_lake, hulls).max() < 10


def test_piers_on_an_open_shore_have_boats_only_in_a_marina(harbour):
    exposed, marina = (harbour.earth.moored_boats(**harbour.sketch.at(east, -60)) for east in (-640, 700))
    assert not exposed and len(marina) > 15
    assert harbour.earth.parked_cars(**harbour.sketch.at(700, -60)) == []


def test_routes_and_launches_keep_clear_of_them(harbour, boats):
    taken = shapely.union_all([hull(harbour, boat) for boat in boats])
    points = [tuple(harbour.sketch.at(*x).values()) for x in ((-50, 180), (10, 180), (0, -300))]
    route = np.array(harbour.earth.route(points, mode="boat").__geo_interface__["geometry"]["coordinates"])
    assert (
        shapely.LineString(np.column_stack(harbour.sketch.local(route[:, 1], route[:, 0]))).distance(taken)
        > 2
    )
    assert hull(harbour, harbour.view("boat", -20, 160, EAST).vehicle_status()).distance(taken) > 2


def test_one_wakes_for_a_walker_is_boarded_and_its_berth_stays_empty_in_a_snapshot(harbour, boats):
    boat = on_the_middle_pier(harbour, boats)
    view = harbour.view("walk", -19.2, harbour.where(boat)[1], EAST)
    assert view.step(1).nearby.id == boat.id and 0 < len(view.vehicles.list()) < 20
    assert harbour.where(view.vehicles.status(boat.id)) == approx(harbour.where(boat), abs=0.01)
    view.restore(view.snapshot())
    assert view.vehicles.status(boat.id).anchored
    assert view.vehicles.board().id == boat.id
    harbour.track(view, 5, throttle=1)
    left = harbour.where(status := view.vehicle_status())
    assert left[0] > harbour.where(boat)[0] + 3 and status.contacts == 0
    view.restore(view.snapshot())
    assert harbour.where(view.vehicle_status()) == approx(left)
    view.set_mode("walk", **harbour.sketch.at(-600, 100), force=True)
    view.vehicles.remove(boat.id)
    view.step(1)
    assert (view.vehicles.list(), view.crowd()["absent"]) == ([], [boat.id])


def test_one_stops_a_boat_that_runs_into_it(harbour, boats):
    target = hull(harbour, on_the_middle_pier(harbour, boats))
    view = harbour.view("walk", 0, 400, EAST)
    own = view.vehicles.spawn("speedboat", **harbour.sketch.at(10, target.centroid.y), heading=WEST)
    view.vehicles.control(own, throttle=1.0)
    view.step(8)
    status = view.vehicles.status(own)
    assert status.contacts > 0 and harbour.where(status)[0] - 3.3 == approx(target.bounds[2], abs=0.3)


@pytest.mark.long
def test_an_autopilot_takes_one_of_each_type_from_its_berth_out_to_the_lake(harbour, boats):
    for boat in {boat.type: boat for boat in reversed(boats)}.values():
        view = harbour.view("walk", 0, 400, EAST)
        view.vehicles.board(boat.id, force=True)
        view.go_to(**harbour.sketch.at(-100, -200))
        status = view.step(400)
        assert (boat.type, status.autopilot.state, status.contacts) == (boat.type, "arrived", 0)


def test_the_ground_behind_the_berths_is_paved_but_for_a_park(harbour, cache):
    sources = open_sources(local_place(harbour.sketch.folder, cache))

    @functools.cache
    def paving(tile):
        return Tile(mesh_glb(sources, tile), harbour.sketch).image("masks")[..., 0] > 128

    def is_paved(east, north):
        at = harbour.sketch.at(east, north)
        tile = mercantile.tile(at["longitude"], at["latitude"], 15)
        (x, y), box = mercantile.xy(at["longitude"], at["latitude"]), mercantile.xy_bounds(tile)
        row, column = np.array([box.top - y, x - box.left]) / (box.right - box.left) * (len(paving(tile)) - 1)
        return paving(tile)[round(row), round(column)]

    assert is_paved(-50, 207) and is_paved(-137, 100)
    assert not is_paved(-105, 210) and not is_paved(-50, 330)


def test_two_players_share_one_boat_and_it_stays_theirs_through_a_restore(harbour, boats):
    boat, earth = on_the_middle_pier(harbour, boats), harbour.earth
    world = earth.world(**harbour.sketch.at(-20, 150))
    ann, bob = (earth.view(world=world, name=name) for name in ("Ann", "Bob"))
    for view in (bob, ann):
        view.set_mode("walk", **harbour.sketch.at(-19.2, harbour.where(boat)[1]), heading=EAST)
        # The second is put down a little way off.
        view.control(forward=1)
        while world.step(0.1) < 9 and not view.vehicle_status().nearby:
            pass
        assert view.vehicle_status().nearby.id == boat.id == view.vehicles.board().id
    bob.control(throttle=1)
    world.step(5)
    left, saved = harbour.where(bob.vehicle_status()), ann.snapshot()
    assert left[0] > harbour.where(boat)[0] + 3
    world.step(2)
    wanted = ann.snapshot()
    ann.restore(json.dumps(saved))
    for view in (ann, bob):
        assert (status := view.vehicle_status()).id == boat.id and harbour.where(status) == approx(left)
        assert boat.id in view.crowd()["absent"]
    world.step(2)
    assert ann.snapshot() == wanted


def test_boats_wake_about_a_player_who_is_far_from_the_others_and_only_once(harbour, boats, monkeypatch):
    for module in ("grouping", "regions"):
        monkeypatch.setattr(f"earth_view.worlds.{module}.MEETING", 200.0)
    boat, earth = on_the_middle_pier(harbour, boats), harbour.earth
    world = earth.world(**harbour.sketch.at(-600, 100))
    ann, bob = (earth.view(world=world, name=name) for name in ("Ann", "Bob"))
    beside = harbour.sketch.at(-19.2, harbour.where(boat)[1]) | {"heading": EAST}
    bob.set_mode("walk", **beside)
    world.step(1)
    ann.restore(ann.snapshot())
    assert ann._world is not bob._world and bob.vehicles.board().id == boat.id
    bob.control(throttle=1)
    world.step(5)
    ann.set_mode("walk", **beside)
    world.step(1)
    rows = [row for row in ann.crowd()["rows"] if row[0] == boat.id]
    assert len(rows) == 1 and harbour.sketch.local(*rows[0][3:5])[0] > harbour.where(boat)[0] + 3
    assert ann.vehicles.status(boat.id).riders == {"helm": "guest-1"}
