import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from earth_view import InvalidInputError, NotFoundError, RefusedError, create_app
from terrain.sampling.boxes import SLAB, upright
from terrain.sampling.colliders import StaticColliders, highest_collider
from tests.support.outlines import outline

NORTH, EAST = 0.0, math.pi / 2


@pytest.fixture
def stamps(plain):
    yield plain.earth.stamps
    for stamp in plain.earth.stamps.list():
        plain.earth.stamps.remove(stamp.id)


def test_two_visitors_each_take_a_plane_from_one_stamp_and_it_stays(plain, stamps):
    stamp = stamps.add(
        "stunt-plane", **plain.sketch.at(-7000, -7000), heading=2.0, scale=0.09, color="#102030"
    )
    version, views = stamps.version, [plain.earth.view() for _ in range(2)]
    for view in views:
        plane = view.set_mode("fly", stamp=stamp.id)
        assert (*plain.where(plane), plane.heading) == approx((-7000, -7000, 2), abs=1e-3)
        assert (plane.type, plane.scale, plane.color, plane.power) == ("stunt-plane", 0.09, "#102030", 0.6)
        assert not view.step(5).crashed and view.recover().scale == 0.09
    assert (stamps.list(), stamps.version) == ([stamp], version)


def test_a_stamp_is_flyable_when_its_type_is_an_aircraft(plain, stamps):
    heli, van = (stamps.add(name, **plain.sketch.at(east, -7000)) for name, east in (("oh6", 0), ("van", 50)))
    assert (heli.flyable, van.flyable) == (True, False)
    view = plain.earth.view()
    assert view.set_mode("fly", stamp=heli.id).type == "oh6" and not view.step(3).crashed
    for request, error, cause in (
        ({"stamp": van.id}, RefusedError, "is no aircraft"),
        ({"stamp": "stamp-0"}, NotFoundError, "no stamp has the id"),
        ({"stamp": heli.id, "heading": 1}, InvalidInputError, "heading: the stamp sets it"),
    ):
        with pytest.raises(error, match=cause):
            view.set_mode("fly", force=True, **request)


def test_it_stands_on_the_ground_and_leans_with_it(plain, stamps):
    stamp = stamps.add("van", **plain.sketch.at(0, 5650))
    # The hill's formula has this height and grade there.
    assert (stamp.altitude, stamp.roll) == (approx(203.8, abs=0.6), approx(0, abs=0.02))
    assert math.tan(stamp.pitch) == approx(0.515, abs=0.02)


@pytest.mark.parametrize("scale", [1, 0.09])
def test_a_stamp_stops_a_plane_in_every_view_until_it_is_removed(plain, stamps, scale):
    views = [
        plain.view("fly", -7000, -7000, EAST, vehicle="stunt-plane", altitude=25, scale=scale)
        for _ in range(2)
    ]
    ship = stamps.add("container-ship", **plain.sketch.at(-7000 + 13.2 + 200 * scale, -7000))
    assert views[0].step(4).impact == "object"
    stamps.remove(ship.id)
    assert not views[1].step(4).crashed


def test_a_stamp_stops_a_car(plain, stamps):
    stamps.add("van", **plain.sketch.at(101.8, 2800), heading=EAST)
    assert plain.track(plain.view("drive", 102, 2750, NORTH), 8, throttle=1)[1].max() == approx(
        2796.7, abs=0.1
    )


def test_a_stamp_stops_a_boat_in_open_water(plain, stamps):
    view = plain.view("boat", 0, -2500, EAST)
    start = view.vehicle_status()
    east, north = plain.where(start)
    ahead = np.array([math.sin(start.heading), math.cos(start.heading)])
    tug = stamps.add(
        "tug", **plain.sketch.at(*((east, north) + 60 * ahead)), heading=start.heading - 7 * EAST
    )
    assert tug.heading == approx((start.heading + EAST) % math.tau)
    view.control(throttle=1)
    assert 45 < np.subtract(plain.where(view.step(15)), (east, north)) @ ahead < 55


def test_the_routes_and_the_limit(plain, stamps, monkeypatch):
    http = create_app(plain.earth).test_client()
    made = [
        http.post("/api/stamps", json={"type": "tug", **plain.sketch.at(east, -2500)}) for east in (600, 300)
    ]
    first, second = (reply.json for reply in made)
    assert (made[0].status_code, http.get(made[0].location).json) == (201, first)
    assert http.get("/api/stamps").json == [first, second]
    near = dict(zip(("lat", "lon"), plain.sketch.at(0, -2500).values(), strict=True))
    assert http.get("/api/stamps", query_string={**near, "radius": 400}).json == [second]
    assert http.patch(made[0].location, json={"scale": 0.5}).json == {**first, "scale": 0.5}
    for body, status, cause in (
        ({"scale": 0}, 422, "scale: "),
        ({"latitude": 0, "longitude": 0}, 409, "outside"),
    ):
        reply = http.patch(made[0].location, json=body)
        assert reply.status_code == status and cause in reply.json["detail"]
    monkeypatch.setattr("earth_view.stamps.collection.MOST_STAMPS", 2)
    assert (
        "at most 2 stamps"
        in http.post("/api/stamps", json={"type": "van", **plain.sketch.at(0, 0)}).json["detail"]
    )
    assert [http.delete(made[0].location).status_code for _ in range(2)] == [204, 404]


@given(st.integers(0, 2**30))
def test_the_index_finds_what_a_search_of_all_would(seed):
    poses = (
        np.random.default_rng(seed).uniform((-90, -90, 0, 0.2, 0.2), (90, 90, 7, 60, 20), (31, 5)).tolist()
    )
    boxes = [upright(x, 0.0, -y, h, (a, b, 1.0 + i)) for i, (x, y, h, a, b) in enumerate(poses)]
    tops = [1.0 + i for i, pose in enumerate(poses) if i and outline(*pose).intersects(outline(*poses[0]))]
    colliders = StaticColliders.of(np.array([(*box, False) for box in boxes[1:]], SLAB))
    assert highest_collider(colliders, boxes[0]) == max(tops, default=-math.inf)
