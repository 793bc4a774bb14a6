import io
import math

import mercantile
import numpy as np
import pytest
import trimesh
from pytest import approx

from earth_view import InvalidInputError, NotFoundError, RefusedError
from tests.support.gltf import validate
from tests.support.pilot import Pilot, attitude

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2


@pytest.mark.parametrize(
    ("heading", "wind", "east", "course"),
    [(1.0, (0, 0), -575, EAST), (4.0, (0, 0), 575, WEST), (1.0, (5, 1), 575, WEST)],
)
def test_a_cold_start_is_at_the_end_of_the_nearest_runway(plain, heading, wind, east, course):
    view = plain.earth.view(**plain.sketch.at(300, 900), heading=heading, wind=wind)
    plane = view.set_mode("fly", airborne=False)
    assert (*plain.where(plane), plane.heading) == approx((east, 0, course), abs=0.3)
    assert (plane.engine, plane.rpm, plane.power, plane.gear_down, plane.grounded) == (
        False,
        0,
        0,
        True,
        True,
    )
    assert view.step(10).position == plane.position
    assert view.set_mode("fly", airborne=False).position == approx(plane.position, abs=1e-3)


@pytest.mark.parametrize(
    ("start", "stand"),
    [
        ((600, 400), (700, 300, 20)),
        ((-3100, -2000), (-3000, -2000, 20)),
        ((1000, 420), (1000, 400, 34.55)),
        ((800, 450), (800, 400, 34.55)),
        ((0, -90), (-575, 0, 20)),
    ],
    ids=["an area", "a node", "a node on a roof", "a building", "a runway"],
)
def test_a_helicopter_starts_cold_on_the_nearest_helipad(plain, start, stand):
    craft = plain.view("fly", *start, EAST, vehicle="oh6", airborne=False).vehicle_status()
    assert (*plain.where(craft), craft.altitude) == approx(stand, abs=0.5)


@pytest.mark.parametrize(
    ("request_", "error", "cause"),
    [
        ({"mode": "fly", "airborne": False}, RefusedError, "no mapped runway within 5 km"),
        ({"mode": "fly", "airborne": False, "speed": 50}, InvalidInputError, "speed: a start on the ground"),
        (
            {"mode": "fly", "airborne": True, "airfield": True},
            InvalidInputError,
            "airborne: a start on the ground",
        ),
        ({"mode": "drive", "airfield": True}, InvalidInputError, "airfield: only mode fly"),
    ],
)
def test_a_refused_start_names_its_cause(plain, request_, error, cause):
    with pytest.raises(error, match=cause):
        plain.earth.view(**plain.sketch.at(9000, 9000)).set_mode(**request_)


@pytest.mark.parametrize(
    "start", [{"airfield": True}, {"airborne": False}, {"airfield": True, "vehicle": "twin"}]
)
def test_recover_goes_back_to_where_the_flight_began(plain, start):
    pilot = Pilot(plain.view("fly", 0, 1000, EAST, **start))
    parked = pilot.status
    pilot.fly(60, until=lambda s: s.airspeed > 55, engine=True, power=1)
    assert pilot.fly(10, attitude(0.2)).altitude_agl > 30
    assert pilot.fly(30, pitch=-1).crashed
    again = pilot.view.recover()
    assert again.position == approx(parked.position, abs=1e-3)
    assert (again.id, again.crashed, again.engine, again.grounded) == (parked.id, False, False, True)
    assert pilot.fly(30, until=lambda s: s.airspeed > 20, engine=True, power=1, pitch=0).airspeed > 20


@pytest.mark.parametrize(
    ("middle", "highest"),
    [((0, 6000), 320), ((400, 3000), 80), ((-600, -2200), 24)],
    ids=["hill", "tower", "lake"],
)
def test_the_practice_airfield_clears_what_is_below_and_has_both_aircraft(plain, middle, highest):
    view = plain.earth.view(**plain.sketch.at(*middle))
    field = view.airfield.build(heading=EAST)
    assert highest < field.altitude < highest + 14
    assert (field.length, set(field.aircraft)) == (900, {"p51d", "oh6"})
    for craft in map(view.vehicles.status, field.aircraft.values()):
        assert (craft.altitude, craft.grounded, craft.engine) == (field.altitude, True, False)
    ends = [view.vehicles.spawn("van", **plain.sketch.at(middle[0] + x, middle[1] + 14)) for x in (-449, 449)]
    assert [view.vehicles.status(van).altitude for van in ends] == approx([field.altitude] * 2)


def test_left_to_itself_the_runway_points_away_from_a_hill(plain):
    assert abs(math.sin(plain.earth.view(**plain.sketch.at(0, 5000)).airfield.build().heading)) > 0.5


def test_it_is_one_views_own_and_changes_no_tile(plain):
    x, y, z = mercantile.tile(*reversed(plain.sketch.at(0, 3000).values()), 15)
    before = plain.earth.place_data.tile("ground", (z, x, y))
    own, other = (plain.earth.view(**plain.sketch.at(50, 3000)) for _ in range(2))
    field = own.airfield.build()
    assert (own.set_mode("walk").altitude, other.set_mode("walk").altitude) == approx((field.altitude, 20))
    assert plain.earth.place_data.tile("ground", (z, x, y)) == before and plain.height(50, 3000) == 20
    with pytest.raises(NotFoundError, match="no airfield"):
        other.airfield.status()


def test_a_road_under_it_stays_open_and_its_deck_is_solid(plain):
    view = plain.view("drive", 102, 2850, NORTH)
    field = view.airfield.build(**plain.sketch.at(100 - 22, 3000), heading=EAST)
    _, north, altitude = plain.track(view, 15, throttle=1)
    assert north[-1] > 3150 and altitude.max() < 21
    view.set_mode(
        "fly", **plain.sketch.at(300, 2800), heading=NORTH, altitude=field.altitude - 2.8, force=True
    )
    assert view.step(3).crashed


def test_parked_aircraft_stay_put_through_streaming_wind_and_reanchoring(plain):
    view = plain.earth.view(**plain.sketch.at(-12000, 12000), wind=(15, 8))
    field = view.airfield.build()

    def poses():
        found = map(view.vehicles.status, field.aircraft.values())
        return [x for s in found for x in (*plain.where(s), s.altitude, s.heading, s.pitch)]

    before, anchors = poses(), {view.frame}
    for point in ((-6000, 12000), (12000, -12000), (-12000, 6500)):
        view.set_mode("walk", **plain.sketch.at(*point))
        view._world.resident.clear()
        view.step(5)
        anchors.add(view.frame)
    assert len(anchors) == 4
    assert poses() == approx(before, abs=1e-5)
    view.vehicles.board(field.aircraft["oh6"], force=True)
    view.control(engine=True)
    assert view.step(3).altitude == field.altitude


def test_going_to_the_other_aircraft_puts_the_first_back(plain):
    view = plain.view("fly", -5000, 5000, EAST, vehicle="oh6", airfield=True)
    field, parked = view.airfield.status(), view.vehicle_status()
    view.control(engine=True, power=0.8)
    assert view.step(15).altitude > field.altitude + 10
    with pytest.raises(RefusedError, match="airborne"):
        view.set_mode("fly", airfield=True)
    assert view.set_mode("fly", airfield=True, force=True).id == field.aircraft["p51d"]
    assert view.airfield.status() == field
    assert view.vehicles.status(parked.id).position == approx(parked.position)


def test_only_the_pilots_seat_steers(plain):
    view = plain.view("fly", -5000, 5000, EAST, vehicle="oh6", airfield=True)
    view.vehicles.board(view.vehicle_status().id, seat="front")
    with pytest.raises(RefusedError, match="only the driver steers"):
        view.control(engine=True)


def test_removing_it_sets_people_down_and_takes_its_aircraft(plain):
    view = plain.view("fly", 0, 6000, EAST, airfield=True)
    view.airfield.remove()
    walker = view.step(1)
    assert (walker.kind, walker.altitude) == ("walker", approx(plain.height(*plain.where(walker)), abs=0.01))
    assert view.vehicles.list() == []


def test_its_mesh_is_valid_gltf_and_faces_up_at_the_height_of_the_deck(plain, tmp_path):
    view = plain.earth.view(**plain.sketch.at(0, 6000))
    field = view.airfield.build(heading=EAST)
    (tmp_path / "airfield.glb").write_bytes(view.airfield.mesh())
    assert validate([tmp_path / "airfield.glb"]) == []
    scene = trimesh.load(io.BytesIO(view.airfield.mesh()), "glb")
    roads, markings = (scene.geometry[scene.graph[name][1]] for name in ("roads", "markings"))
    # The Earth curves away from the tile's frame by some centimetres.
    assert roads.vertices[:, 1] == approx(field.altitude, abs=0.15)
    assert np.ptp(roads.vertices[:, 0]) == approx(970, abs=0.5)
    assert min(roads.face_normals[:, 1].min(), markings.face_normals[:, 1].min()) > 0.99
