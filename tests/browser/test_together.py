"""Pages in one shared world: meeting, what only its maker may do, and coming back."""

import math
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import MARKUP, MOUNT, click, hold, open_at, status, watched, watched_page
from tests.support.links import Link
from tests.support.server import Server

WIDTH, HEIGHT = 640, 360
MESH = "**/tiles/mesh/**"
SECRET = "a-long-enough-secret"


@pytest.fixture
def other(browser):
    """In another browser."""
    with watched_page(browser, WIDTH, HEIGHT) as page:
        yield page


def ready(page):
    page.wait_for_function("() => window.earthView")
    return status(page)


def invite(page, name):
    page.get_by_role("button", name="Invite").click()
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Get a link").click()
    return page.get_by_label("Link to this world").input_value()


def join(page, link, name):
    page.goto(f"{link}&render=demand")
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Join").click()
    return ready(page)


def do_with(page, name, act):
    if not page.get_by_role("region", name="Players").is_visible():
        page.get_by_role("button", name="Players").click()
    if (row := page.get_by_role("listitem").filter(has_text=name).get_by_role("button")).count() < 2:
        row.click()
    page.get_by_role("button", name=act).click()


def place_of(sketch, found):
    return sketch.local(found["latitude"], found["longitude"])


def view_id(page):
    return page.evaluate("earthView.id")


def watch(page, sketch, east):
    """Straight down on the road with north up, so that east is to the right."""
    camera = {**sketch.at(east, 0), "distance": 120, "elevation": 1.55, "heading": 0}
    page.evaluate("camera => earthView.jumpTo(camera)", camera)


def until_drawn_where_it_is(page, sketch, name, driver):
    """The name's point in the picture lies over the ground on which the driver's own page has the car."""
    place = status(driver)
    page.wait_for_function(
        """([name, { latitude, longitude }]) => {
          const tags = document.querySelector(".earth-view-overlay").shadowRoot.querySelectorAll(".name-tag");
          const box = [...tags].find((tag) => tag.textContent === name)?.getBoundingClientRect();
          const under = box && earthView.pick(box.x, box.y);
          return under && Math.hypot(under.latitude - latitude, under.longitude - longitude) < 2e-5;
        }""",
        arg=[name, place],
    )
    return place_of(sketch, place)


@pytest.mark.parametrize("round_trip", [0, pytest.param(0.1, marks=pytest.mark.long)])
def test_two_pages_meet_by_a_link_and_see_each_other_move(page, other, vale, round_trip):
    with Link(vale.url, round_trip) as slow:
        at = "{latitude},{longitude}".format(**vale.at(-100, 0))
        page.goto(f"{slow.url}/?render=demand&mode=drive&traffic=off&heading=1.571&at={at}")
        ann = ready(page)
        link = invite(page, "Ann")
        assert view_id(page) not in link and link.startswith(f"{slow.url}/?world=")
        expect(page.locator(".obstacle")).to_contain_text("only on this computer")
        bo = join(other, link, MARKUP)
        assert bo["kind"] == "car" and bo["id"] != ann["id"]
        assert 4 < math.dist(place_of(vale, ann), place_of(vale, bo)) < 40
        expect(page.get_by_role("listitem")).to_contain_text([f"{MARKUP}Sedan"])
        page.keyboard.press("Escape")

        for driver, name, watcher, east in ((other, MARKUP, page, 50), (page, "Ann", other, 200)):
            # Out of the other car's way.
            start = driver.evaluate("at => earthView.setMode('drive', at)", vale.at(east, 0))
            watch(watcher, vale, east)
            before = until_drawn_where_it_is(watcher, vale, name, driver)
            driver.locator("canvas").focus()
            hold(driver, "w", f"s.odometer > {start['odometer'] + 5}")
            stopped = hold(driver, "Space", "s.speed < 0.01")
            watch(watcher, vale, place_of(vale, stopped)[0] + 10)
            assert math.dist(before, until_drawn_where_it_is(watcher, vale, name, driver)) > 4


@pytest.mark.long
def test_a_guest_has_the_makers_weather_and_clock_and_cannot_change_them(page, other, vale):
    open_at(page, vale, 0, 0, traffic="off", time="9:30", wind="3,0", mode="drive")
    link = invite(page, "Ann")
    conditions = page.evaluate("earthView.conditions()")
    airfield = "{latitude},{longitude},0".format(**vale.at(0, -300))
    guest = join(other, f"{link}&sea=rough&wind=9,9&traffic=14&time=23&airfield={airfield}&mode=walk", "Bo")
    assert guest["kind"] == "walker" and other.evaluate("earthView.settings().time") == 9.5
    other.keyboard.press("p")
    expect(other.locator(".info")).to_contain_text("Only the maker of this world, Ann,")
    expect(other.get_by_role("button", name="Pause")).to_be_disabled()
    other.get_by_role("button", name="Settings").click()
    for label in ("Time of day", "Sea state", "Wind in knots"):
        expect(other.get_by_label(label)).to_be_disabled()
    assert page.evaluate("earthView.conditions()") == conditions and not page.evaluate("earthView.paused")
    assert page.evaluate("earthView.traffic.settings()")["density"] == 0
    assert httpx.get(f"{vale.url}/api/views/{view_id(page)}/airfield").status_code == 404

    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Time of day").fill("18.5")
    page.get_by_label("Sea state").select_option("Swell")
    page.get_by_role("button", name="Traffic: Off").click()
    page.get_by_role("button", name="Pause").click()
    expect(other.locator(".time output")).to_have_text("18:30")
    expect(other.get_by_label("Sea state")).to_have_value("Swell")
    expect(other.get_by_role("button", name="Traffic: Light")).to_be_disabled()
    other.wait_for_function("() => earthView.paused")
    click(other, "Drive", "car")
    click(page, "Walk", "walker")
    assert httpx.get(f"{vale.url}/api/views/{view_id(page)}").json()["paused"]
    # The maker's snapshot takes the guest back too.
    page.evaluate("async () => void (window.saved = await earthView.saves.snapshot())")
    click(other, "Orbit", None)
    page.evaluate("earthView.saves.load(saved)")
    hold(other, "", "s.kind === 'car'")
    other.get_by_role("button", name="Save and load").click()
    expect(other.get_by_role("button", name="Start recording")).to_be_disabled()
    expect(other.get_by_role("alert")).to_have_count(0)


@pytest.mark.long
def test_a_guest_rides_along_follows_and_is_sent_away(page, other, vale):
    open_at(page, vale, -200, 0, traffic="off", mode="drive", heading=1.571)
    link, car = invite(page, "Ann"), status(page)
    join(other, f"{link}&mode=orbit", "Bo")
    do_with(other, "Ann", "Ride along")
    seated = hold(other, "", "s.seat")
    assert (seated["id"], seated["steers"]) == (car["id"], False)
    expect(other.locator(".company")).to_contain_text("Riding with Ann")
    expect(page.locator(".company")).to_contain_text("Aboard: Bo")
    expect(other.get_by_label("Vehicle")).to_be_hidden()
    assert click(other, "Walk", "walker")["seat"] is None and status(page)["id"] == car["id"]
    expect(other.locator(".prompt")).to_contain_text("Ride with Ann")

    do_with(other, "Ann", "Follow")
    expect(other.locator(".company")).to_contain_text("Following Ann")
    other.evaluate("earthView.saves.snapshot()")
    page.keyboard.press("Escape")
    hold(page, "w", "s.odometer > 30")
    stopped = hold(page, "Space", "s.speed < 0.01")
    is_on = "at => Math.abs(earthView.camera().longitude - at.longitude) < 1e-5"
    other.wait_for_function(is_on, arg=stopped)
    assert other.evaluate("earthView.world.current().following") == "player"
    other.get_by_role("button", name="Stop").click()
    expect(other.locator(".company")).to_be_hidden()
    do_with(other, "Ann", "Go to")
    assert math.dist(place_of(vale, hold(other, "", "s.kind === 'car'")), place_of(vale, stopped)) < 40

    do_with(page, "Bo", "Follow")
    expect(page.locator(".company")).to_contain_text("Following Bo")
    do_with(page, "Bo", "Send away")
    page.get_by_role("button", name="For good?").click()
    expect(other.get_by_role("alert")).to_contain_text("its maker has sent you away")
    expect(page.locator(".company")).to_be_hidden()
    page.get_by_role("button", name="Close to newcomers").click()
    expect(page.get_by_role("region", name="Players")).to_contain_text("kept for 30 days")
    expect(page.get_by_role("button", name="Open to newcomers")).to_be_visible()
    other.get_by_role("link", name="Go on alone from here").click()
    assert ready(other)["kind"] == "car" and other.evaluate("earthView.world.current()") is None
    other.goto(link)
    expect(other.get_by_role("alert")).to_contain_text("closed it to newcomers")

    page.get_by_role("button", name="Delete world").click()
    page.get_by_role("button", name="Delete it for all?").click()
    expect(page.get_by_role("alert")).to_contain_text("This world is gone")
    for gone in (link, link[:-3], f"{vale.url}/?world=", f"{vale.url}/?world=../place"):
        other.goto(gone)
        expect(other.get_by_role("alert")).to_contain_text("leads to no world")
        expect(other.get_by_role("link", name="Explore alone")).to_be_visible()


@pytest.mark.long
def test_a_reload_keeps_the_seat_a_second_tab_gets_another_and_the_link_brings_the_maker_back(browser, vale):
    with browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}) as context, ExitStack() as stack:
        page, second, later = (stack.enter_context(watched(context.new_page())) for _ in range(3))
        open_at(page, vale, 0, 0, traffic="off", vehicle="van")
        hold(page, "w", "s.odometer > 3")
        van, own = hold(page, "Space", "s.speed < 0.01"), view_id(page)
        page.reload()
        again = ready(page)
        assert (view_id(page), again["id"]) == (own, van["id"]) and own not in page.url
        assert again["odometer"] == approx(van["odometer"], abs=0.5)

        # As a duplicated tab does, it has the first one's history.
        second.goto(f"{vale.url}/api/health")
        second.evaluate(
            "x => history.replaceState(x[0], '', x[1])", page.evaluate("[history.state, location.href]")
        )
        second.reload()
        assert ready(second)["type"] == "van" and (copy := view_id(second)) != own
        open_at(second, vale, 0, 0, traffic="off", mode="walk")
        assert status(second)["kind"] == "walker" and view_id(second) != copy
        assert httpx.get(f"{vale.url}/api/views/{copy}").json()["away"]
        httpx.delete(f"{vale.url}/api/views/{view_id(second)}").raise_for_status()
        second.reload()
        assert ready(second)["kind"] == "walker"

        link = invite(page, "Ann")
        second.goto(f"{link}&render=demand")
        expect(second.get_by_label("Your name")).to_have_value("Ann")
        second.get_by_label("Your name").fill("\u200b")
        second.get_by_role("button", name="Join").click()
        expect(second.get_by_role("alert")).to_contain_text("Your name should have something to see")
        second.get_by_label("Your name").fill("Bo")
        second.get_by_role("button", name="Join").click()
        bo = ready(second)
        second.reload()
        assert ready(second)["id"] == bo["id"] != van["id"]
        expect(page.get_by_role("heading", name="Players: 2 here")).to_be_visible()

        page.goto(f"{vale.url}/api/health")
        second.get_by_role("button", name="Players").click()
        expect(second.get_by_role("listitem")).to_contain_text(["Maker · Away"])
        later.goto(f"{link}&render=demand")
        assert ready(later)["id"] == van["id"] and later.evaluate("earthView.world.current().isMaker")
        second.get_by_label("Your name").fill("Bodil")
        second.get_by_role("button", name="Rename").click()
        later.wait_for_function("() => earthView.world.current().players.some((x) => x.name === 'Bodil')")
        second.get_by_role("button", name="Leave").click()
        second.get_by_role("button", name="Leave for good?").click()
        second.get_by_role("link", name="Join it again").click()
        expect(second.get_by_label("Your name")).to_have_value("Bodil")


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


@contextmanager
def running(sketch, cache, data, port=0):
    server = Server(sketch.folder, cache, "--data", str(data), "--port", str(port), "--workers", "1")
    try:
        yield server, server.wait_for_url()
    finally:
        server.stop()


@pytest.mark.long
def test_open_pages_go_on_after_the_service_is_killed(page, other, vale, cache, tmp_path):
    with running(vale, cache, tmp_path) as (server, url):
        at = "{latitude},{longitude}".format(**vale.at(-200, 0))
        # They are still wanted after the restart.
        page.route(MESH, lambda route: route.abort())
        page.goto(f"{url}/?render=demand&mode=drive&traffic=off&heading=1.571&at={at}")
        car = ready(page)
        link = invite(page, "Ann")
        page.keyboard.press("Escape")
        join(other, f"{link}&mode=orbit", "Bo")
        # A kill may come just after a save. To go back to this one makes sure that the world is set back.
        copy_database(tmp_path / "worlds.sqlite", tmp_path / "earlier")
        watch(other, vale, -190)
        until_drawn_where_it_is(other, vale, "Ann", page)
        hold(page, "", f"s.time > {status(page)['time'] + 4}")
        camera, own = other.evaluate("earthView.camera()"), view_id(page)
        server.process.kill()
        for each in (page, other):
            expect(each.get_by_role("alert")).to_contain_text("connection to the service is lost")
            each.evaluate("window.times = [], void earthView.on('status', ({ time }) => times.push(time))")
        shown = status(page)["time"]
    copy_database(tmp_path / "earlier", tmp_path / "worlds.sqlite")
    with running(vale, cache, tmp_path, urlsplit(url).port):
        for each in (page, other):
            expect(each.get_by_role("alert")).to_have_count(0)
        assert min(each.evaluate("times[0]") for each in (page, other)) < shown - 2
        page.locator("canvas").focus()
        hold(page, "w", "s.odometer > 5")
        assert (hold(page, "Space", "s.speed < 0.01")["id"], view_id(page)) == (car["id"], own)
        assert other.evaluate("earthView.camera().position") == approx(camera["position"], abs=1)
        watch(other, vale, place_of(vale, status(page))[0] + 10)
        assert abs(until_drawn_where_it_is(other, vale, "Ann", page)[0] + 200) > 4
        with other.expect_response(lambda reply: "/api/stamps?" in reply.url and reply.ok):
            httpx.post(f"{url}/api/stamps", json={"type": "van", **vale.at(-180, 30)}, timeout=60)
        page.unroute(MESH)
        page.wait_for_function("() => earthView.pick(320, 300)")


@pytest.mark.long
def test_embedded_views_share_a_world_and_a_token_is_told_of(page, other, site, serve, vale):
    site.bodies["/three"] = b"<!doctype html><link rel=icon href=data:,>" + b"".join(
        b"<canvas id=%s></canvas>" % name for name in (b"one", b"two", b"three")
    )
    page.goto(f"{site.url}/three")
    maker = page.evaluate(MOUNT, [vale.url, "one", {"panels": False}])
    assert page.evaluate("oneView.world.current()") is None
    assert not [x for x in page.evaluate("performance.getEntries().map((x) => x.name)") if "players" in x]
    world = page.evaluate("oneView.world.invite('Ann')")
    assert world["link"] == f"{vale.url}/?world={world['id']}" and world["isMaker"]
    page.evaluate("void oneView.on('world', ({ players }) => (window.names = players.map((x) => x.name)))")
    guest = page.evaluate(MOUNT, [vale.url, "two", {"world": world["id"], "name": "Ann"}])
    page.wait_for_function("() => String(window.names) === 'Ann,Ann 2'")
    page.evaluate("oneView.setMode('drive')")
    assert page.evaluate("twoView.world.goTo('player')")["kind"] == "car"
    assert [x["kind"] for x in page.evaluate("twoView.world.players()")] == ["car", "car"]
    assert "only the maker" in page.evaluate("twoView.world.delete().catch((error) => error.message)")

    page.evaluate("twoView.dispose()")
    page.wait_for_function("() => String(names) === 'Ann'")
    assert httpx.get(f"{vale.url}/api/views/{guest}").status_code == 404
    page.evaluate("oneView.dispose()")
    assert page.evaluate(MOUNT, [vale.url, "three", {"resume": maker}]) == maker
    assert page.evaluate("[threeView.vehicleStatus().kind, threeView.world.current().isMaker]") == [
        "car",
        True,
    ]
    ending = "new Promise((resolve) => (threeView.on('left', resolve), threeView.world.delete()))"
    assert page.evaluate(ending)["reason"] == "deleted"

    other.goto(
        f"{serve(vale.folder, '--allow-origin', site.url, '--token', SECRET)}/?render=demand&token={SECRET}"
    )
    assert SECRET not in invite(other, "Cy")
    expect(other.locator(".obstacle")).to_contain_text("This service has a token")
