"""What a public service gives each visitor. The addresses are only labels: nothing is sent to them."""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context
from types import SimpleNamespace

import mercantile
import numba
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earth_view import Earth, InvalidInputError, QuotaError, create_app
from earth_view.runtime.callers import Visitor, current_payer
from earth_view.runtime.cpu import working_time
from earth_view.service import budgets, holdings, views
from earth_view.service.app import METER_EXTENSION, VIEWS_EXTENSION
from earth_view.service.quotas import Quotas
from earth_view.service.visitors import identify
from earth_view.tiles import workers
from tests.support.places import Sketch, box
from tests.support.waiting import until

MANUAL, QUIET = {"clock": "manual"}, {"traffic": {"density": 0}}
SCHOOL, HOME = "192.0.2.1", "198.51.100.7"


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    sketch = Sketch(tmp_path_factory.mktemp("yard"))
    sketch.write_dem(20.0, bounds=(-400, -400, 400, 400))
    sketch.way([(-350, 0), (350, 0)], highway="primary", lanes=2)
    sketch.area(box(-30, 10, 30, 40), amenity="parking")
    sketch.write_osm()
    return sketch


@pytest.fixture(scope="module")
def place(yard, cache):
    with Earth.open(yard.folder, cache=cache, workers=1) as earth:
        # The tiles are then built, and all that a step needs is imported.
        view = earth.view()
        view.set_mode("drive")
        view.step(0.6)
        yield earth


@pytest.fixture
def now(monkeypatch):
    """The budgets' clock, which stands until a test moves it."""
    clock = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(budgets, "monotonic", lambda: clock.seconds)
    return clock


class Service:
    def __init__(self, earth, quota, address_quota):
        self.app = create_app(earth, public=True, quota=quota, address_quota=address_quota)
        self.views = self.app.extensions[VIEWS_EXTENSION]
        self.budgets = self.app.extensions[METER_EXTENSION].budgets

    def visitor(self, name, address=SCHOOL):
        http, key = self.app.test_client(), name and name.ljust(16, "-")
        http.environ_base |= {"REMOTE_ADDR": address} | ({"HTTP_X_VISITOR_KEY": key} if key else {})
        http.visitor = identify(key, address)
        return http


@pytest.fixture
def public(place, now, monkeypatch, tmp_path):
    """`public(views=2)` starts a service. All of a test's have one data folder."""
    monkeypatch.setattr(views, "_ROUND", 0.02)
    monkeypatch.setattr(place, "data", tmp_path)
    with ExitStack() as stack:

        def start(address=None, **quota):
            service = Service(place, quota, address)
            stack.callback(service.views.close)
            return service

        yield start
    for stamp in place.stamps.list():
        place.stamps.remove(stamp.id)


def made(http, path, body=MANUAL):
    reply = http.post(path, json=body)
    assert reply.status_code == 201, reply.text
    return reply.location


def joined(http, world, **more):
    return made(http, "/api/views", {"world": world.rpartition("/")[2], **more})


def assert_past(reply, quota):
    assert (reply.status_code, reply.json["detail"].partition(":")[0]) == (429, quota)


def used(http, name):
    return http.get("/api/quota").json["visitor"][name]["used"]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("2001:db8:1:2::1", "2001:db8:1:2:ffff::9", True),
        ("2001:db8:1:2::1", "2001:db8:1:3::1", False),
        ("::ffff:192.0.2.1", "192.0.2.1", True),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", False),
    ],
)
def test_an_address_is_one_connection_to_the_internet(one, other, is_same):
    assert (identify(None, one) == identify(None, other)) == is_same


def test_bad_keys_and_quotas_are_named_and_other_services_have_neither(place, public):
    reply = public().visitor(None).get("/api/stamps", headers={"X-Visitor-Key": "short"})
    assert reply.status_code == 422 and "X-Visitor-Key" in reply.json["detail"]
    for options, cause in (
        ({"public": True, "quota": {"wiews": 1}}, "--quota: wiews: unknown field"),
        ({"public": True, "address_quota": {"cpu": 0}}, "--address-quota: cpu"),
        ({"quota": {"views": 1}}, "only a service with --public"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            create_app(place, **options)
    http = create_app(place).test_client()
    assert http.get("/api/quota").status_code == 404 and not http.get("/api/place").json["hasQuotas"]
    assert len({made(http, "/api/views") for _ in range(12)}) == 12


def test_views_are_counted_by_key_and_new_keys_end_at_the_cap_of_their_address(public):
    service = public({"views": 3}, views=2)
    ann, bob = service.visitor("ann"), service.visitor("bob")
    first, _ = made(ann, "/api/views"), made(ann, "/api/views")
    assert_past(ann.post("/api/views", json=MANUAL), "views")
    assert_past(service.visitor("ann", HOME).post("/api/views", json=MANUAL), "views")
    made(bob, "/api/views")
    for stranger in (service.visitor("new"), service.visitor(None)):
        assert "at your address" in stranger.post("/api/views", json=MANUAL).json["detail"]
    made(service.visitor(None, HOME), "/api/views")
    found = bob.get("/api/quota").json
    assert [found[x]["views"] for x in ("visitor", "address")] == [
        {"used": 1, "limit": 2},
        {"used": 3, "limit": 3},
    ]
    ann.delete(first)
    made(ann, "/api/views")


def test_requests_that_come_together_do_not_pass_a_quota(public):
    service = public(views=3)
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: service.visitor("ann").post("/api/views", json=MANUAL), range(8))
    assert 1 <= [x.status_code for x in replies].count(201) == used(service.visitor("ann"), "views") <= 3


def test_a_visitors_own_sleeping_views_give_way_also_after_a_restart(public, monkeypatch):
    service = public(views=2)
    ann, bob = service.visitor("ann"), service.visitor("bob")
    others, older, newer = (made(x, "/api/views", QUIET) for x in (bob, ann, ann))
    for http, view in ((bob, others), (ann, older), (ann, newer)):
        http.patch(view, json={"away": True})
    third = made(ann, "/api/views", QUIET)
    assert [ann.get(x).status_code for x in (older, newer, others)] == [404, 200, 200]
    service.views.close()
    ann = public(views=2).visitor("ann")
    for _ in range(2):
        made(ann, "/api/views")
    assert [ann.get(x).status_code for x in (newer, third, others)] == [404, 404, 200]
    assert_past(ann.post("/api/views", json=MANUAL), "views")
    monkeypatch.setattr(holdings, "_IDLE", 0.0)
    made(ann, "/api/views")


def test_being_away_frees_a_view_and_neither_coming_back_nor_joining_again_gets_past_it(public):
    service = public(views=1)
    ann, bob = service.visitor("ann"), service.visitor("bob")
    world = made(ann, "/api/worlds", QUIET)
    for _ in range(3):
        bob.patch(seat := joined(bob, world), json={"away": True})
    assert len(bob.get(world).json["players"]) == 1
    private = made(bob, "/api/views")
    assert_past(bob.get(f"{seat}/vehicleStatus"), "views")
    bob.delete(private)
    assert bob.get(f"{seat}/vehicleStatus").status_code == 200


def test_kept_worlds_count_until_their_maker_deletes_one(public):
    service = public(worlds=2)
    ann = service.visitor("ann")
    first, view = made(ann, "/api/worlds"), made(ann, "/api/views")
    invited = ann.post(f"{view}/world").json["id"]
    service.views.close()
    service = public(worlds=2)
    ann, bob = service.visitor("ann", HOME), service.visitor("bob")
    assert_past(ann.post("/api/worlds"), "worlds")
    assert_past(ann.post(made(ann, "/api/views") + "/world"), "worlds")
    assert {*ann.get("/api/quota").json["worlds"]} == {first.rpartition("/")[2], invited}
    guest = joined(bob, first)
    assert bob.get("/api/quota").json["worlds"] == [] and bob.delete(first).status_code == 409
    assert ann.delete(first).status_code == 204 and bob.get(guest).status_code == 404
    made(ann, "/api/worlds")


def test_a_maker_who_is_past_the_quota_of_views_can_delete_a_kept_world(public):
    service = public(views=1)
    world = made(ann := service.visitor("ann"), "/api/worlds")
    joined(ann, world)
    service.views.close()
    made(ann := public(views=1).visitor("ann"), "/api/views")
    assert ann.delete(world).status_code == 204 and ann.get(world).status_code == 404


def test_a_script_without_a_key_is_the_maker_of_its_own_world(public):
    service = public()
    script, pupil = service.visitor(None), service.visitor("pupil")
    world = made(script, "/api/worlds")
    assert [x.get(joined(x, world)).json["isMaker"] for x in (pupil, script)] == [False, True]
    # Others at its address send no key either.
    assert script.get("/api/quota").json["worlds"] == [] and script.delete(world).status_code == 409


def test_a_full_disk_quota_refuses_new_worlds_and_loses_none(public):
    service = public(disk=1e-4)
    ann = service.visitor("ann")
    world = made(ann, "/api/worlds")
    assert used(ann, "disk") > 0
    for path in ("/api/worlds", "/api/views"):
        assert_past(ann.post(path, json=MANUAL), "disk")
    joined(ann, world)
    made(service.visitor("bob"), "/api/worlds")


def test_vehicles_count_in_all_of_a_visitors_worlds_however_they_come(public, place, yard):
    big = place.view()
    big.start_recording()
    big.step(0.1)
    for east in range(0, 40, 10):
        big.vehicles.spawn("van", **yard.at(east, -50))
    big.step(0.1)
    growing, snapshot = big.stop_recording(), big.snapshot()
    big.start_recording()
    service = public(vehicles=3)
    ann, van = service.visitor("ann"), {"type": "van", **yard.at(0, -50)}
    one, other = made(ann, "/api/views"), made(ann, "/api/views")
    assert_past(ann.put(f"{one}/snapshot", json=snapshot), "vehicles")
    assert_past(ann.put(f"{one}/replay", json=big.recording()), "vehicles")
    ann.put(f"{one}/replay", json=growing)
    assert ann.post(f"{one}/step", json={"seconds": 1}).status_code == 200 and used(ann, "vehicles") == 0
    ann.post(f"{one}/mode", json={"mode": "drive"})
    made(ann, f"{one}/actors", yard.at(0, -80))
    spawned = made(ann, f"{other}/vehicles", van)
    parked = place.parked_cars(**yard.at(0, 25))[0].id
    for reply in (
        ann.post(f"{one}/vehicles/near", json=van),
        ann.post(f"{other}/actors", json=yard.at(0, -80)),
        ann.patch(f"{one}/vehicles/{parked}/controls", json={"throttle": 1}),
        # Another key does not make it another's view.
        service.visitor("new").post(f"{other}/vehicles", json=van),
    ):
        assert_past(reply, "vehicles")
    assert ann.put(f"{one}/snapshot", json=ann.get(f"{one}/snapshot").json).status_code == 200
    ann.delete(spawned)
    made(ann, f"{one}/vehicles", van)


def test_in_a_shared_world_each_has_their_own_vehicles(public, place, yard):
    service = public(vehicles=2)
    ann, bob, van = service.visitor("ann"), service.visitor("bob"), {"type": "van", **yard.at(0, -50)}
    world = made(ann, "/api/worlds")
    maker, guest = joined(ann, world), joined(bob, world)
    made(bob, f"{guest}/vehicles", van)
    parked = place.parked_cars(**yard.at(0, 25))[0].id
    assert bob.patch(f"{guest}/vehicles/{parked}/controls", json={"throttle": 1}).status_code == 200
    assert_past(bob.post(f"{guest}/vehicles/near", json=van), "vehicles")
    made(ann, f"{maker}/vehicles/near", van)
    assert ann.put(f"{maker}/snapshot", json=ann.get(f"{maker}/snapshot").json).status_code == 200
    assert [used(x, "vehicles") for x in (ann, bob)] == [1, 2]


def test_recordings_and_documents_are_bounded(public):
    ann = public(recordings=1).visitor("ann")
    one, other = made(ann, "/api/views"), made(ann, "/api/views")
    assert ann.post(f"{one}/recording").status_code == 204
    assert_past(ann.post(f"{other}/recording"), "recordings")
    ann.delete(f"{one}/recording")
    assert ann.post(f"{other}/recording").status_code == 204
    reply = ann.put(f"{one}/snapshot", data=bytes(17 * 2**20))
    assert reply.status_code == 413 and "16 MiB" in reply.json["detail"]


def test_a_visitor_changes_only_their_own_stamps(public, place, yard):
    service = public({"stamps": 3}, stamps=2)
    ann, bob = service.visitor("ann"), service.visitor("bob")
    van = {"type": "van", **yard.at(0, -50)}
    operators = "/api/stamps/" + place.stamps.add("van", **yard.at(50, -50)).id
    own, bobs = made(ann, "/api/stamps", van), made(bob, "/api/stamps", van | {"heading": 1})
    for http, stamp in ((ann, bobs), (ann, operators), (service.visitor(None), own)):
        assert [http.patch(stamp, json={"scale": 2}).status_code, http.delete(stamp).status_code] == [
            409,
            409,
        ]
    listed = ann.get("/api/stamps")
    assert [x["isOwn"] for x in listed.json] == [False, True, False]
    assert not any(x in listed.text + ann.get("/api/stamps/snapshot").text for x in bob.visitor)
    assert service.visitor("ann", HOME).patch(own, json={"scale": 2}).json["isOwn"]
    made(ann, "/api/stamps", van)
    for http in (ann, bob):
        assert_past(http.post("/api/stamps", json=van), "stamps")
    place.stamps.restore(place.stamps.snapshot())
    place.stamps.remove(bobs.rpartition("/")[2])
    assert ann.delete(own).status_code == 204
    assert "isOwn" not in create_app(place).test_client().get(operators).json


def test_a_file_of_stamps_replaces_only_the_askers_and_counts(public, place, yard):
    service = public(stamps=2)
    ann, bob, eve = map(service.visitor, ("ann", "bob", "eve"))
    empty = ann.get("/api/stamps/snapshot").json
    for http, east in ((ann, 0), (bob, 10), (bob, 20)):
        made(http, "/api/stamps", {"type": "van", **yard.at(east, -50)})
    saved, before = ann.get("/api/stamps/snapshot").json, place.stamps.list()
    assert ann.put("/api/stamps/snapshot", json=saved).status_code == 204
    assert {*place.stamps.list()} == {*before} and [used(x, "stamps") for x in (ann, bob)] == [1, 2]
    bob.put("/api/stamps/snapshot", json=empty)
    assert place.stamps.list() == before[:1]
    ann.put("/api/stamps/snapshot", json=empty)
    for send in (eve.put, eve.post):
        assert_past(send("/api/stamps/snapshot", json=saved), "stamps")
    assert place.stamps.list() == []


def test_a_long_step_stops_part_way_and_the_others_at_that_address_go_on(public, now):
    service = public(cpu=0.25)
    hog, ann = service.visitor("hog"), service.visitor("ann")
    busy, quiet = made(hog, "/api/views"), made(ann, "/api/views")
    hog.post(f"{busy}/mode", json={"mode": "drive"})
    hog.patch(f"{busy}/controls", json={"throttle": 0.2, "steering": 0.3})
    now.seconds += 120
    assert_past(hog.post(f"{busy}/step", json={"seconds": 3600}), "cpu")
    for path in (f"{busy}/snapshot", "/api/groundHeight?lat=47&lon=8", "/tiles/terrain.json"):
        assert_past(hog.get(path), "cpu")
    assert ann.post(f"{quiet}/step", json={"seconds": 1}).json["time"] == 1
    assert used(hog, "cpu") >= 0.25 and hog.get("/").status_code == 200
    now.seconds += int(hog.get(busy).headers["Retry-After"])
    assert 0 < hog.get(f"{busy}/vehicleStatus").json["time"] < 3600


def test_nobody_pays_for_compiling_a_kernel():
    before = working_time(), time.thread_time()
    assert numba.njit(lambda x: x + 1)(1) == 2
    assert working_time() - before[0] < (time.thread_time() - before[1]) / 2


def test_a_world_runs_while_anyone_in_it_has_time_and_each_pays_for_their_own(public, now, yard):
    service = public()
    ann, bob = service.visitor("ann"), service.visitor("bob")
    path = made(ann, "/api/worlds", QUIET)
    _, guest = joined(ann, path), joined(bob, path)
    for east in range(0, 40, 10):
        made(bob, f"{guest}/vehicles", {"type": "van", **yard.at(east, -50)})
    world = service.views.world(path.rpartition("/")[2])
    with world.commons.lock:
        # As if the clock had taken more than all that both have.
        world.commons.clock_cost += 66
    until(lambda: not service.budgets.has_time(bob.visitor))
    assert_past(bob.get(guest), "cpu")
    assert 11 < 2 * used(ann, "cpu") < 15
    began = world.time
    until(lambda: world.time > began + 0.1)
    service.budgets.charge("cpu", ann.visitor, 30)
    until(lambda: world.commons.is_held)
    with world.commons.lock:
        began = world.time
    time.sleep(0.1)
    assert world.time == began
    now.seconds += 120
    until(lambda: world.time > began)


def test_new_keys_do_not_use_up_the_time_of_those_who_were_there(now):
    all_of_them = budgets.Budgets(Quotas.of({}, {}, is_public=True))
    regular, spent = Visitor("regular", SCHOOL), 0
    all_of_them.check("cpu", regular)
    now.seconds += 61
    with pytest.raises(QuotaError, match="your address"):
        for spent in range(1000):
            all_of_them.check("cpu", stranger := Visitor(f"key {spent}", SCHOOL))
            all_of_them.charge("cpu", stranger, 1.0)
    assert spent <= 41
    for visitor in (regular, Visitor("new", HOME)):
        all_of_them.check("cpu", visitor)


@pytest.mark.parametrize(("is_running", "share"), [(True, 0.35), (False, 1.0)])
def test_heavy_use_makes_way_for_real_time_worlds_and_light_use_never_waits(now, is_running, share):
    time_left = budgets.Budgets(Quotas.of({}, {}, is_public=True))
    time_left.is_clock_running = lambda: is_running
    time_left.charge("cpu", hog := Visitor("hog", HOME), 10.0)
    now.seconds = 1.0
    for _ in range(100):
        now.seconds += 0.01
        rest = time_left.rest_after(hog, 0.01)
        assert time_left.rest_after(Visitor("ann", HOME), 0.01) == 0
        now.seconds += rest
    assert 1 / (now.seconds - 1) == pytest.approx(share)


@given(st.lists(st.tuples(st.floats(0, 20), st.floats(0, 30)), max_size=40))
def test_no_pattern_of_use_gets_more_than_the_quota_and_retry_after_is_true(turns):
    with pytest.MonkeyPatch.context() as patch:
        seconds, spent, visitor = 0.0, 0.0, Visitor("ann", HOME)
        patch.setattr(budgets, "monotonic", lambda: seconds)
        time_left = budgets.Budgets(Quotas.of({}, {}, is_public=True))
        for pause, work in turns:
            seconds += pause
            try:
                time_left.check("cpu", visitor)
            except QuotaError as error:
                seconds += error.retry_after + 1e-6
                time_left.check("cpu", visitor)
            assert spent <= 30 + seconds * 15 / 60 + 1e-6
            time_left.charge("cpu", visitor, work)
            spent += work


def test_past_the_quota_for_new_tiles_those_that_are_built_are_still_served(now, yard, tmp_path):
    Sketch(tmp_path / "new").write_dem(20.0, bounds=(-400, -400, 400, 400))
    with Earth.open(tmp_path / "new", cache=tmp_path / "cache", workers=1) as earth:
        service = Service(earth, {"tiles": 1e-6}, {})
        ann, (latitude, longitude) = service.visitor("ann"), yard.at(0, 0).values()
        tiles = (mercantile.tile(longitude, latitude, zoom) for zoom in (8, 9))
        first, second = (f"/tiles/terrain/{z}/{x}/{y}.png" for x, y, z in tiles)
        assert ann.get(first).status_code == 200
        assert_past(ann.get(second), "tiles")
        assert ann.get(first).status_code == service.visitor("bob").get(second).status_code == 200
        assert ann.get(second).status_code == 200


def test_visitors_take_turns_at_the_tile_workers(monkeypatch):
    started = []
    pool = SimpleNamespace(submit=lambda call: started.append((call.args[0], Future())) or started[-1][1])
    monkeypatch.setattr(workers.Workers, "_start_pool", lambda _: pool)
    queue = workers.Workers(None, None, 1)

    def ask(name, priority):
        current_payer.set(SimpleNamespace(visitor=Visitor(name, SCHOOL), pay_for_building=lambda _: None))
        queue.submit(priority, name)

    for name, priority in [("hog", 100)] * 5 + [("ann", 5000), ("bob", math.inf), ("ann", 5000)]:
        Context().run(ask, name, priority)
    for _, job in started:
        job.set_result((None, [], 0.0))
    assert [name for name, _ in started] == ["hog", "hog", "ann", "bob", "hog", "ann", "hog", "hog"]
