"""Flask behind a2wsgi, with all waiting for clients done in the event loop, where it holds up nobody."""

import asyncio
import logging
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, MutableMapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

from a2wsgi import WSGIMiddleware
from werkzeug import Request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, RequestTimeout

from earth_view.runtime.callers import Visitor, caller_has_gone
from earth_view.service.access import Access
from earth_view.service.api import LARGEST_BODY, LARGEST_DOCUMENT
from earth_view.service.metering import Meter
from earth_view.service.problems import MEDIA_TYPE, problem, problem_headers, too_large
from earth_view.service.visitors import KEY_HEADER
from terrain.errors import EarthViewError

log = logging.getLogger(__name__)

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Most threads only wait for a tile. Tiles have their own, so that controls never queue behind them.
_THREADS = 64
# Requests to a busy view wait for its lock. Beyond so many for one of its routes, they hold no thread.
_THREADS_OF_ROUTE = 2
_VIEW_ROUTE = re.compile(r"/api/views/[^/]+/[^/]+")
# In public, a visitor and an address have at most so many threads, and further requests wait their turn.
_THREADS_IN_PUBLIC = {"tiles": (16, 48), "removals": (2, 8), "rest": (4, 32)}
# A client may pause for so many seconds within a body.
_PATIENCE = 60.0


class Http:
    def __init__(self, app: Any, access: Access, meter: Meter | None = None) -> None:
        self._access, self._meter, self._has_warned = access, meter, False
        self._tiles: Any = WSGIMiddleware(app, workers=_THREADS)
        self._rest: Any = WSGIMiddleware(app, workers=_THREADS)
        self._health: Any = WSGIMiddleware(app, workers=1)
        self._turns: WeakValueDictionary[tuple[str, ...], asyncio.Semaphore] = WeakValueDictionary()
        self._under_way: set[threading.Event] = set()

    async def serve(self, scope: Message, receive: Receive, send: Send) -> None:
        visitor, body = None, None
        try:
            # Flask refuses a stranger, whose body need not be read for that.
            if is_admitted(scope, self._access):
                visitor = self._visitor(scope)
                largest = self._meter.largest_body if self._meter else LARGEST_DOCUMENT
                body = await _whole_body(
                    scope, receive, largest if scope["method"] == "PUT" else LARGEST_BODY
                )
            else:
                body = b""
        except (HTTPException, EarthViewError) as error:
            await _refuse(scope, error, send)
        if body is None:
            return
        has_gone = threading.Event()
        caller_has_gone.set(has_gone)
        self._under_way.add(has_gone)
        watch = asyncio.create_task(_watch(receive, has_gone))
        try:
            async with self._turn(scope, visitor):
                messages = await self._answer(scope, body)
        finally:
            watch.cancel()
            self._under_way.remove(has_gone)
        for message in messages:
            await send(message)

    def give_up(self) -> None:
        """End the long work of all requests."""
        for has_gone in self._under_way:
            has_gone.set()

    def _visitor(self, scope: Message) -> Visitor | None:
        """One who is past a quota is refused here, and so takes no thread."""
        if self._meter is None:
            return None
        address, forwarded = (scope.get("client") or [None])[0], _header(scope, "X-Forwarded-For")
        if forwarded and address and address not in forwarded and not self._has_warned:
            self._has_warned = True
            log.warning("X-Forwarded-For from %s is ignored. If that is your proxy, give --proxy", address)
        return self._meter.admit(scope["method"], scope["path"], _header(scope, KEY_HEADER), address)

    @asynccontextmanager
    async def _turn(self, scope: Message, visitor: Visitor | None) -> AsyncIterator[None]:
        method, path, queues = scope["method"], scope["path"], {}
        if route := _VIEW_ROUTE.match(path):
            queues["route", method, route[0]] = _THREADS_OF_ROUTE
        if visitor:
            lane = "tiles" if path.startswith("/tiles/") else "removals" if method == "DELETE" else "rest"
            names = ("visitor", lane, visitor.id), ("address", lane, visitor.address)
            queues.update(zip(names, _THREADS_IN_PUBLIC[lane], strict=True))
        async with AsyncExitStack() as stack:
            for name, threads in queues.items():
                await stack.enter_async_context(self._turns.setdefault(name, asyncio.Semaphore(threads)))
            yield

    async def _answer(self, scope: Message, body: bytes) -> list[Message]:
        messages: list[Message] = []

        async def give() -> Message:
            return {"type": "http.request", "body": body}

        async def keep(message: Message) -> None:
            messages.append(message)

        plain = [x for x in scope["headers"] if x[0] not in (b"content-length", b"transfer-encoding")]
        path, headers = scope["path"], [*plain, (b"content-length", b"%d" % len(body))]
        app = (
            self._tiles
            if path.startswith("/tiles/")
            else self._health
            if path == "/api/health"
            else self._rest
        )
        await app({**scope, "headers": headers}, give, keep)
        return messages


def is_admitted(scope: Message, access: Access) -> bool:
    names = "Host", "Origin", "X-Forwarded-Host", "Authorization", "Cookie"
    headers = {
        f"HTTP_{x.upper().replace('-', '_')}": value
        for x in names
        if (value := _header(scope, x)) is not None
    }
    try:
        access.check(Request({**headers, "QUERY_STRING": scope["query_string"].decode("latin-1")}))
    except HTTPException:
        return False
    return True


def _header(scope: Message, name: str) -> str | None:
    values = (value.decode("latin-1") for key, value in scope["headers"] if key == name.lower().encode())
    return next(values, None)


async def _refuse(scope: Message, error: Exception, send: Send) -> None:
    """For a request that has been admitted, so the page that sent it may read the cause."""
    found, origin = problem(error), _header(scope, "Origin")
    headers = [("Content-Type", MEDIA_TYPE), ("Cache-Control", "no-store"), *problem_headers(error)]
    headers += [("Access-Control-Allow-Origin", origin)] if origin else []
    encoded = [(name.lower().encode(), value.encode("latin-1")) for name, value in headers]
    await send({"type": "http.response.start", "status": found.status, "headers": encoded})
    await send({"type": "http.response.body", "body": found.model_dump_json().encode()})


async def _watch(receive: Receive, has_gone: threading.Event) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    has_gone.set()


async def _whole_body(scope: Message, receive: Receive, limit: int) -> bytes | None:
    """None if the client has gone."""
    body = bytearray()
    while max(len(body), int(_header(scope, "Content-Length") or 0)) <= limit:
        try:
            message = await asyncio.wait_for(receive(), _PATIENCE)
        except TimeoutError:
            raise RequestTimeout(f"body: nothing of it has come for {_PATIENCE:g} s") from None
        if message["type"] != "http.request":
            return None
        body += message["body"]
        if not message.get("more_body") and len(body) <= limit:
            return bytes(body)
    raise RequestEntityTooLarge(too_large(limit))
