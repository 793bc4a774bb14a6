import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from earth_view import InvalidInputError, create_app

FRIEND, STRANGER = "https://friend.example", "https://friend.example.evil.example"
MANUAL = {"clock": "manual"}


def test_only_an_allowed_origin_may_read_and_change(earth):
    http = create_app(earth, allow_origins=["HTTPS://Friend.example:443/"]).test_client()

    def answer(method, path, origin, **options):
        reply = http.open(path, method=method, headers={"Origin": origin}, **options)
        assert "Origin" in reply.vary
        return reply.status_code, reply.access_control_allow_origin

    assert answer("GET", "/api/place", FRIEND) == (200, FRIEND)
    assert answer("GET", "/api/views/none", FRIEND) == (404, FRIEND)
    assert answer("POST", "/api/views", FRIEND, json=MANUAL) == (201, FRIEND)
    assert answer("POST", "/api/views", "http://localhost", json=MANUAL)[0] == 201
    assert answer("GET", "/api/place", STRANGER) == (403, None)
    for origin in (STRANGER, "http://friend.example", "null"):
        assert answer("POST", "/api/views", origin, json=MANUAL) == (403, None)
    assert (
        http.get(
            "/api/place", headers={"Origin": "http://a.example", "X-Forwarded-Host": "a.example"}
        ).status_code
        == 403
    )
    preflight = http.options("/api/views/any/controls", headers={"Origin": FRIEND})
    assert preflight.status_code == 200 and "PATCH" in preflight.access_control_allow_methods


@pytest.mark.parametrize(
    "text", ["example.org", "https://example.org/map", "https://*.example.org", "http://a:b"]
)
def test_a_bad_origin_is_named(earth, text):
    with pytest.raises(InvalidInputError, match="--allow-origin: should be a scheme and a host"):
        create_app(earth, allow_origins=text)


def test_the_stream_refuses_a_stranger(serve, valley):
    url = serve(valley.folder)
    stream = f"{url.replace('http', 'ws')}/api/views/any/stream"
    with pytest.raises(InvalidStatus, match="403"), connect(stream, origin=STRANGER):
        pass
    with connect(stream, origin=url) as socket:
        assert socket.response.status_code == 101
