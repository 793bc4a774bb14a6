"""The WebSocket of a view: controls in, states out."""

import asyncio
import contextlib
import json
import re
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from earth_view.service.origins import Origins
from earth_view.service.problems import problem
from earth_view.service.views import TICKS_PER_SECOND, Views
from terrain.errors import EarthViewError, NotFoundError

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_PATH = re.compile(r"/api/views/([^/]+)/stream")
_NO_SUCH_VIEW = 4404
# A page cannot send the protocol's own pings, by which it would time the link and notice a dead one.
_PING = "ping"
_CROWDS_PER_SECOND = 12


async def stream_view(views: Views, origins: Origins, scope: Message, receive: Receive, send: Send) -> None:
    await receive()
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    if not origins.admits(*map(headers.get, ("origin", "host", "x-forwarded-host"))):
        # Before it is accepted, this is answered with 403.
        await send({"type": "websocket.close"})
        return
    await send({"type": "websocket.accept"})
    view_id = match[1] if (match := _PATH.fullmatch(scope["path"])) else ""
    tasks = [
        asyncio.create_task(_take_controls(views, view_id, receive, send)),
        asyncio.create_task(_send_states(views, view_id, send)),
        asyncio.create_task(_send_crowds(views, view_id, send)),
    ]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        # Sending to a client that has gone raises OSError.
        with contextlib.suppress(OSError):
            for task in done:
                task.result()
    finally:
        for task in tasks:
            task.cancel()


async def _take_controls(views: Views, view_id: str, receive: Receive, send: Send) -> None:
    """Each is a ping, or a body for the controls route. A bad one is answered, and changes nothing."""
    while (message := await receive())["type"] == "websocket.receive":
        if message.get("text") == _PING:
            await _send_json(send, {"pong": True})
            continue
        try:
            view = views.get(view_id)
            # In a thread, since a manual view holds its lock for a whole step.
            await asyncio.to_thread(view.change_controls, message.get("text") or message.get("bytes") or "")
            views.note_steered(view)
        except EarthViewError as error:
            await _send_json(send, {"problem": problem(error)})


async def _send_states(views: Views, view_id: str, send: Send) -> None:
    """Only the latest state is sent, so a slow client skips states rather than falling behind."""
    sent = None
    while True:
        try:
            view = views.get(view_id)
        except NotFoundError:
            await send({"type": "websocket.close", "code": _NO_SUCH_VIEW, "reason": "no such view"})
            return
        if view.report is not sent:
            sent = view.report
            await _send_json(send, {"status": sent.status.model_dump(), **sent.scene, "paused": view.paused})
        await asyncio.sleep(0.5 / TICKS_PER_SECOND)


async def _send_crowds(views: Views, view_id: str, send: Send) -> None:
    """One that has not changed is not sent again."""
    sent: dict[str, Any] = {"rows": [], "riders": [], "airfield": None, "stamps": 0, "absent": []}
    while True:
        # `_send_states` closes the stream of a view that is gone.
        with contextlib.suppress(NotFoundError):
            crowd = await asyncio.to_thread(views.get(view_id).crowd)
            if crowd | {"time": 0} != sent | {"time": 0}:
                sent = crowd
                await _send_json(send, {"crowd": crowd})
        await asyncio.sleep(1 / _CROWDS_PER_SECOND)


def _send_json(send: Send, document: dict[str, Any]) -> Awaitable[None]:
    return send({"type": "websocket.send", "text": json.dumps(document, separators=(",", ":"))})
