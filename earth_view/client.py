"""`join`: a player's seat in a shared world on a running service, over HTTP."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Any, Self
from urllib.parse import parse_qs, quote, urlsplit

import httpx
import numpy as np
from pydantic import ConfigDict
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticSerializationError, to_json

from earth_view.errors import QuotaError
from earth_view.models import Camera, Mode
from earth_view.worlds.autopilots.autopilot import Itinerary
from earth_view.worlds.roster import PlayerStatus
from earth_view.worlds.statuses import SignalStatus, WalkerStatus
from sim.kinds.registry import KINDS
from sim.parsing import parse
from sim.specs import Model
from sim.statuses import Status
from terrain.arrays import Floats
from terrain.errors import EarthViewError, InvalidInputError, NotFoundError, RefusedError, UnavailableError

# In seconds. The service takes a player for away after 120 without a request.
_HEARTBEAT = 20.0
# In seconds: less than the 5 after which the service closes an idle connection, so that none closes in use.
_KEEP_ALIVE = 2.0
# A first start compiles solvers and builds tiles, and a step may be long, so only connecting has a limit.
_TIMEOUT, _SHORT_TIMEOUT = httpx.Timeout(None, connect=10.0), httpx.Timeout(10.0)
_ERRORS = {
    **dict.fromkeys((413, 422), InvalidInputError),
    **dict.fromkeys((401, 403, 409), RefusedError),
    404: NotFoundError,
    **dict.fromkeys((502, 503, 504), UnavailableError),
}


class _OtherStatus(Status):
    """Of a kind that only the service's program has added."""

    model_config = ConfigDict(extra="allow")


class _OtherControls(Model):
    model_config = ConfigDict(extra="allow")


def join(
    link: str,
    *,
    name: str | None = None,
    world: str | None = None,
    token: str | None = None,
    key: str | None = None,
) -> "RemoteView":
    """Join a shared world on a running service, in orbit near its players, and return the view.

    Args:
        link: An invitation, such as `https://example.org/?world=ID`, or the service's URL.
        name: What the others see the player as.
        world: The world's id, if the link has none.
        token: The secret of a service that has one, if the link does not hold it.
        key: A random secret of your own, by which a public service tells you from others at your address.

    Raises:
        NotFoundError: There is no such world.
        RefusedError: The token is wrong, or the world is full or closed.
        UnavailableError: The service does not answer.
    """
    try:
        url = urlsplit(link)
        base = httpx.URL(f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}/api/")
    except (ValueError, httpx.InvalidURL):
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host:
        raise InvalidInputError("link: should be an invitation, such as https://example.org/?world=ID")
    query = {field: values[0] for field, values in parse_qs(url.query).items()}
    if not (world := world or query.get("world")):
        raise InvalidInputError("link: it names no world: use the one that Invite gives, or pass world")
    token = token or query.get("token")
    for field, secret in (("token", token or ""), ("key", key or "")):
        if quote(secret, safe="") != secret:
            raise InvalidInputError(f"{field}: should have only letters, digits or any of . _ ~ -")
    headers = {"Authorization": token and f"Bearer {token}", "X-Visitor-Key": key}
    with ExitStack() as stack:
        http = httpx.Client(
            base_url=base,
            headers={header: value for header, value in headers.items() if value},
            limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE),
        )
        stack.callback(http.close)
        view = RemoteView(http, _call(http, "POST", "views", {"world": world, "name": name}))
        stack.pop_all()
    return view


class RemoteView:
    """One player's seat in a world on a service, made by `join`. Its methods may be called from any thread.

    They take, return and raise what those of `View` do. They also raise `UnavailableError` while the service
    does not answer, and `QuotaError` past a public one's quota. The player stays present until the view is
    closed, so use it in a `with` block.

    Attributes:
        id, world: The ids of the view and of its world.
        player, name, is_maker: As for `View`.
        clock: `realtime`, or `manual` if the world moves only in a `step`.
    """

    def __init__(self, http: httpx.Client, joined: Mapping[str, Any]) -> None:
        self._http = http
        self.id: str = joined["id"]
        self.world: str = joined["world"]
        self.player: str = joined["player"]
        self.name: str = joined["name"]
        self.is_maker: bool = joined["isMaker"]
        self.clock: str = joined["clock"]
        self._kind: str | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._stay, name="earth-view presence", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def vehicle_status(self) -> Status:
        """Return the status of the player's vehicle, of the player on foot, or of an orbit's focus."""
        return self._status("GET", "/vehicleStatus")

    def players(self) -> list[PlayerStatus]:
        """Return the name, the vehicle and the position of each player, this one among them."""
        return [PlayerStatus(**x) for x in self._call("GET", f"worlds/{self.world}")["players"]]

    def signals(self) -> list[SignalStatus]:
        """Return each stop line with traffic lights within 300 m of the player, the nearest first."""
        return [SignalStatus(**x) for x in self._call("GET", "/signals")]

    def lidar(self, **settings: Any) -> Floats:
        """Return a scan from the player, for the arguments of `View.lidar`."""
        return np.array(self._call("POST", f"views/{self.id}/lidar", settings)["distances"], np.float32)

    def set_mode(self, mode: Mode, **options: Any) -> Status:
        """Orbit, walk or take a vehicle, with the options of `View.set_mode`, and return the status."""
        return self._status("POST", "/mode", {"mode": mode, **_camel(options)})

    def set_view(self, view: Camera) -> Status:
        """Choose the `chase` or the `cockpit` camera, and return the status."""
        return self._status("POST", "/view", {"view": view})

    def control(self, **changes: Any) -> Model:
        """Set some controls of what the player steers, such as `throttle=0.5`, and return them all."""
        found = self._call("PATCH", f"views/{self.id}/controls", _camel(changes))
        kind = KINDS.get(self._kind or "")
        if not (kind and found.keys() == {to_camel(name) for name in kind.controls.model_fields}):
            # The player may have got in or out since the last status.
            kind = KINDS.get(self.vehicle_status().kind or "")
        return (kind.controls if kind else _OtherControls).model_validate(found)

    def go_to(self, *, latitude: float, longitude: float, land: bool = False, **goal: Any) -> Status:
        """Send the player's vehicle to a goal by autopilot, as `View.go_to` does, and return the status."""
        return self.follow([{"latitude": latitude, "longitude": longitude, **goal}], land)

    def follow(self, waypoints: Sequence[Mapping[str, Any]], land: bool = False) -> Status:
        """Engage the autopilot, as `View.follow` does, and return the status."""
        itinerary = parse(Itinerary, {"waypoints": waypoints, "land": land})
        return self._status("PUT", "/autopilot", itinerary)

    def disengage(self) -> Status:
        """Switch off the autopilot, and return the status."""
        return self._status("DELETE", "/autopilot")

    def recover(self) -> Status:
        """Start afresh nearby, in the nearest lane, on open water or in the air, and return the status."""
        return self._status("POST", "/recover")

    def board(self, vehicle: str | None = None, seat: str | None = None) -> Status:
        """On foot, get into a vehicle, by default the one in reach, and return the status."""
        return self._status("POST", "/board", {"vehicle": vehicle, "seat": seat})

    def alight(self) -> Status:
        """Get out of a vehicle that has stopped, and return the status."""
        return self._status("POST", "/alight")

    def step(self, seconds: float) -> Status:
        """Advance a manual clock for all players, and return the status."""
        return self._status("POST", "/step", {"seconds": seconds})

    def rename(self, name: str) -> str:
        """Change the player's name, and return it. One that another player has gets a number."""
        self.name = str(self._call("PATCH", f"views/{self.id}", {"name": name})["name"])
        return self.name

    def close(self) -> None:
        """Leave the world for good. If the service does not answer, it takes the player for away."""
        if not self._closed.is_set():
            self._closed.set()
            with closing(self._http), suppress(EarthViewError):
                _call(self._http, "DELETE", f"views/{self.id}", timeout=_SHORT_TIMEOUT)

    def _stay(self) -> None:
        while not self._closed.wait(_HEARTBEAT):
            # The script's own next call meets the same fault. httpx raises the second once it is closed.
            with suppress(EarthViewError, RuntimeError):
                _call(self._http, "GET", f"views/{self.id}/vehicleStatus", timeout=_SHORT_TIMEOUT)

    def _call(self, method: str, path: str, body: object = None) -> Any:
        if self._closed.is_set():
            raise RefusedError("this view has been closed")
        return _call(self._http, method, path, body)

    def _status(self, method: str, path: str, body: object = None) -> Status:
        found = self._call(method, f"views/{self.id}{path}", body)
        self._kind = name = found["kind"]
        if kind := KINDS.get(name):
            return (kind.status if kind.is_vehicle else WalkerStatus).model_validate(found)
        return (_OtherStatus if name else Status).model_validate(found)


def _camel(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {to_camel(name): value for name, value in fields.items()}


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"{value!r:.40} is no number, text or list")


def _call(
    http: httpx.Client, method: str, path: str, body: object = None, timeout: httpx.Timeout = _TIMEOUT
) -> Any:
    try:
        content = None if body is None else to_json(body, fallback=_plain)
    except (TypeError, PydanticSerializationError) as error:
        raise InvalidInputError(str(error)) from None
    service = f"the service at {http.base_url.netloc.decode()}"
    try:
        reply = http.request(method, path, content=content, timeout=timeout)
    except httpx.RequestError as error:
        raise UnavailableError(f"{service} does not answer: {error}") from error
    try:
        found = reply.json()
    except ValueError:
        found = None
    if reply.is_success and (found is not None or reply.status_code == httpx.codes.NO_CONTENT):
        return found
    detail = found.get("detail") if isinstance(found, dict) else None
    detail = str(detail or f"{service} answered {reply.status_code}, and not as earth-view does")
    if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
        seconds = reply.headers.get("Retry-After", "")
        raise QuotaError(detail, int(seconds) if seconds.isdigit() else None)
    raise _ERRORS.get(reply.status_code, EarthViewError)(detail)
