import re
import socket

import httpx
import pytest
from flask import Flask
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from earth_view import create_app

SECRET, MANUAL = "correct-horse-battery", {"clock": "manual"}


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:8000", "127.0.0.1", "[::1]:80", "maps.localhost")),
        *(
            (host, 403)
            for host in ("other.example", "127.0.0.1.other.example", "notlocalhost", "10.0.0.1:8000")
        ),
    ],
)
def test_a_private_service_answers_only_to_this_machines_names(earth, host, status):
    headers = {"Host": host, "Origin": f"http://{host}", "X-Forwarded-Host": "localhost"}
    assert create_app(earth).test_client().get("/api/place", headers=headers).status_code == status


def test_a_token_comes_in_a_header_a_query_or_the_pages_cookie(earth):
    http = create_app(earth, token=SECRET).test_client()
    for wrong in ({}, {"Authorization": f"Bearer {SECRET[:-1]}"}, {"Authorization": "Bearer é"}):
        assert http.get("/api/place", headers=wrong).status_code == 401
    assert [http.get(x).status_code for x in ("/", "/api/health", "/static/earth-view.js")] == [401, 200, 200]
    assert http.get("/api/place", headers={"Authorization": f"Bearer {SECRET}", "Host": "maps.example"}).json
    assert http.get(f"/tiles/terrain.json?token={SECRET}").json["tiles"][0].endswith(f".png?token={SECRET}")
    assert http.get(f"/?at=47,8&token={SECRET}").location == "./?at=47,8"
    assert http.get("/api/place").status_code == 200


def test_a_public_service_shows_no_visitor_anothers_status(earth):
    http = create_app(earth, public=True).test_client()
    view = http.post("/api/views", json=MANUAL).json["id"]
    assert (
        re.fullmatch(r"[\w-]{22}", view) and http.get(f"/api/views/{view}/vehicleStatus").status_code == 200
    )
    assert [http.get(path).status_code for path in ("/api/vehicleStatus", "/api/views")] == [403, 405]


@pytest.mark.parametrize("route", ["/static/", "/models/", "/api/schemas/"])
def test_no_route_reads_a_path_that_a_request_names(earth, route):
    http = create_app(earth).test_client()
    for path in ("../package.json", "..%2Fpackage.json", "..%2Fpack.json", "..%5Cpack.json", "%00"):
        assert http.get(route + path).status_code == 404


def test_it_mounts_under_a_prefix_in_another_app(earth):
    app = Flask("other")
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {"/earth": create_app(earth)})
    http = app.test_client()
    assert http.get(http.post("/earth/api/views", json=MANUAL).location).json["clock"] == "manual"
    assert http.get("/earth/tiles/terrain.json").json["tiles"][0].startswith("http://localhost/earth/tiles/")
    page = http.get("/earth", follow_redirects=True)
    assert page.request.url == "http://localhost/earth/" and 'src="static/page.js"' in page.text
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]


def test_the_stream_refuses_a_foreign_host(serve, valley):
    url = httpx.URL(serve(valley.folder))
    with socket.create_connection((url.host, url.port)) as link, pytest.raises(InvalidStatus, match="403"):
        connect("ws://other.example/api/views/any/stream", sock=link, origin="http://other.example")


def test_behind_a_proxy_it_gives_out_the_proxys_addresses_and_wants_its_token(serve, valley):
    url = serve(valley.folder, "--token", SECRET, "--tile-max-age", "600")
    headers = {
        "X-Forwarded-Host": "maps.example",
        "X-Forwarded-Proto": "https",
        "X-Forwarded-Prefix": "/earth",
    }
    headers |= {"Origin": "https://maps.example", "Authorization": f"Bearer {SECRET}"}
    with httpx.Client(base_url=url, headers=headers, timeout=60) as http:
        assert (
            http.get("/tiles/terrain.json").json()["tiles"][0].startswith("https://maps.example/earth/tiles/")
        )
        assert http.get("/tiles/water/0/0/0.geojson").headers["Cache-Control"] == "private, max-age=600"
        view = http.post("/api/views", json=MANUAL).headers["Location"]
    stream = f"{url.replace('http', 'ws')}{view.removeprefix('/earth')}/stream"
    with pytest.raises(InvalidStatus, match="403"):
        connect(stream)
    with connect(f"{stream}?token={SECRET}") as link:
        assert "status" in link.recv(30)
