"""`earth_view.join`, on a real service."""

import runpy
import socket
import sys
import threading
from pathlib import Path

import httpx
import numpy as np
import pytest
from pytest import approx

import earth_view
from earth_view import InvalidInputError, NotFoundError, RefusedError, UnavailableError, client
from tests.support.waiting import until

EXAMPLE = Path(__file__).parents[2] / "examples" / "join.py"
SECRET = "correct-horse-battery"


@pytest.fixture
def url(serve, valley):
    return serve(valley.folder)


def invitation(url, headers=None, **options):
    made = httpx.post(f"{url}/api/worlds", json={"clock": "manual", **options}, headers=headers, timeout=60)
    return f"{url}/?world={made.json()['id']}"


def test_it_gives_the_statuses_and_controls_that_a_view_here_gives(url, earth, valley):
    start = valley.at(0, 0) | {"heading": 1.5}
    local = earth.view(world=earth.world(**start))
    with earth_view.join(invitation(url, **start), name="Robot") as remote:
        assert (remote.name, remote.player, remote.is_maker, remote.clock) == (
            "Robot",
            "player",
            True,
            "manual",
        )
        assert remote.vehicle_status() == local.vehicle_status()
        for mode, controls in (("walk", {"forward": 1}), ("drive", {"throttle": np.float32(0.5)})):
            here, there = ((x.set_mode(mode), x.control(**controls), x.step(1.0)) for x in (local, remote))
            assert here == there and there[2].speed > 0.5
        assert remote.players()[0].latitude == local.vehicle_status().latitude
        with pytest.raises(InvalidInputError, match="throttle"):
            remote.control(throttle=float("nan"))
        with pytest.raises(RefusedError, match="force"):
            remote.set_mode("walk")
        assert remote.recover().speed == approx(0, abs=0.01)
    with pytest.raises(RefusedError, match="closed"):
        remote.vehicle_status()
    assert httpx.get(f"{url}/api/worlds/{remote.world}").json()["players"] == []


def test_its_player_stays_present_until_it_is_closed(url, monkeypatch):
    monkeypatch.setattr(client, "_HEARTBEAT", 0.02)
    with earth_view.join(invitation(url)) as view:
        httpx.patch(f"{url}/api/views/{view.id}", json={"away": True}).raise_for_status()
        until(lambda: not view.players()[0].away)
    until(lambda: "earth-view presence" not in [x.name for x in threading.enumerate()])


def test_what_is_wrong_with_a_link_is_named(url):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for link, error, cause in (
            ("abc", InvalidInputError, "link: should be"),
            ("http://[", InvalidInputError, "link: should be"),
            (url, InvalidInputError, "names no world"),
            (f"{url}/?world=gone", NotFoundError, "no world has this id"),
            (f"http://127.0.0.1:{unheard.getsockname()[1]}/?world=x", UnavailableError, "does not answer"),
        ):
            with pytest.raises(error, match=cause):
                earth_view.join(link)


@pytest.mark.long
def test_a_token_comes_with_the_link_or_by_itself(serve, valley):
    link = invitation(serve(valley.folder, "--token", SECRET), {"Authorization": f"Bearer {SECRET}"})
    with pytest.raises(RefusedError, match="token"):
        earth_view.join(link)
    with earth_view.join(link, token=SECRET) as one, earth_view.join(f"{link}&token={SECRET}"):
        assert len(one.players()) == 2


@pytest.mark.long
def test_the_example_drives_to_another_player(url, valley, monkeypatch, capsys):
    link = invitation(url, **valley.at(0, 0), heading=1.5)
    with earth_view.join(link, name="Ann") as ann:
        # It takes the road that is nearest to her, and she then stands 200 m further on.
        players = client.RemoteView.players

        def after_her_move(view):
            ann.set_mode("orbit", **valley.at(200, -20))
            return players(view)

        monkeypatch.setattr(client.RemoteView, "players", after_her_move)
        monkeypatch.setattr(sys, "argv", ["join.py", link, "40"])
        runpy.run_path(str(EXAMPLE))
    assert 150 < int(capsys.readouterr().out.split()[1]) < 250
