"""Flask behind a2wsgi, with all waiting for clients done in the event loop, where it holds up nobody."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from a2wsgi import WSGIMiddleware
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, RequestTimeout

from earth_view.service.api import LARGEST_BODY, LARGEST_DOCUMENT
from earth_view.service.problems import MEDIA_TYPE, problem, too_large

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Most threads only wait for a tile. Tiles have their own, so that controls never queue behind them.
_THREADS = 64
# A client may pause for so many seconds within a body.
_PATIENCE = 60.0


class Http:
    def __init__(self, app: Any) -> None:
        self._tiles: Any = WSGIMiddleware(app, workers=_THREADS)
        self._rest: Any = WSGIMiddleware(app, workers=_THREADS)

    async def serve(self, scope: Message, receive: Receive, send: Send) -> None:
        messages: list[Message] = []
        try:
            body = await _whole_body(scope, receive)
        except HTTPException as error:
            headers = [(b"content-type", MEDIA_TYPE.encode())]
            await send({"type": "http.response.start", "status": error.code, "headers": headers})
            await send({"type": "http.response.body", "body": problem(error).model_dump_json().encode()})
            return
        if body is None:
            return

        async def give() -> Message:
            return {"type": "http.request", "body": body}

        async def keep(message: Message) -> None:
            messages.append(message)

        plain = [x for x in scope["headers"] if x[0] not in (b"content-length", b"transfer-encoding")]
        scope = {**scope, "headers": [*plain, (b"content-length", b"%d" % len(body))]}
        await (self._tiles if scope["path"].startswith("/tiles/") else self._rest)(scope, give, keep)
        for message in messages:
            await send(message)


def header(scope: Message, name: str) -> str | None:
    values = (value.decode("latin-1") for key, value in scope["headers"] if key == name.lower().encode())
    return next(values, None)


async def _whole_body(scope: Message, receive: Receive) -> bytes | None:
    """None if the client has gone."""
    limit, body = LARGEST_DOCUMENT if scope["method"] == "PUT" else LARGEST_BODY, bytearray()
    while max(len(body), int(header(scope, "Content-Length") or 0)) <= limit:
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
