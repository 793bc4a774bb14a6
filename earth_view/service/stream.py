"""The WebSocket of a view: controls in, states out."""

import asyncio
import contextlib
import itertools
import re
import time
from collections import Counter
from typing import Any

from pydantic_core import to_json

from earth_view.api.view import View
from earth_view.service.access import Access
from earth_view.service.asgi import Message, Receive, Send, is_admitted
from earth_view.service.clock import TICKS_PER_SECOND
from earth_view.service.problems import problem
from earth_view.service.views import Views
from earth_view.worlds.commands.steering import LetGo, SetControls
from terrain.errors import EarthViewError, NotFoundError, RefusedError

# A page sends one for each input event, which is at most one a frame.
MOST_MESSAGES_PER_SECOND = 500
# So many seconds' worth may come at once, after a stall of the link.
_BURST_SECONDS = 4
MOST_STREAMS_PER_VIEW = 16
_PATH = re.compile(r"/api/views/([^/]+)/stream")
_NO_SUCH_VIEW, _TOO_MUCH, _TRY_LATER = 4404, 4429, 1013
# A page cannot send the protocol's own pings, by which it would time the link and notice a dead one.
_PING = "ping"
_TICKS_PER_CROWD = 5
_BUSY_SECONDS = 0.002


class _Closing(Exception):
    """With the code and the reason."""


class Streams:
    """It never waits for a view's lock, so a long step of one view holds up no other."""

    def __init__(self, views: Views, access: Access) -> None:
        self._views = views
        self._access = access
        self._open = Counter[str]()
        self._steerers: dict[str, Send] = {}
        """The stream that last steered each view."""
        self._tick = asyncio.Event()

    def note_tick(self) -> None:
        """In the event loop, when the clock has been round."""
        self._tick.set()
        self._tick.clear()

    async def beat(self) -> None:
        """Manual views have no clock to tell of their changes."""
        while True:
            await asyncio.sleep(1 / TICKS_PER_SECOND if self._open else 0.25)
            if not self._views.clock.is_ticking:
                self.note_tick()

    async def serve(self, scope: Message, receive: Receive, send: Send) -> None:
        await receive()
        if not is_admitted(scope, self._access):
            # Before it is accepted, this is answered with 403.
            await send({"type": "websocket.close"})
            return
        await send({"type": "websocket.accept"})
        send = _guarded(send)
        view_id = match[1] if (match := _PATH.fullmatch(scope["path"])) else ""
        self._open[view_id] += 1
        # Sending to a client that has gone raises OSError.
        with contextlib.suppress(OSError):
            try:
                await self._run(view_id, receive, send)
            except _Closing as closing:
                await send({"type": "websocket.close", "code": closing.args[0], "reason": closing.args[1]})
            finally:
                self._open -= Counter([view_id])
                await self._let_go(view_id, send)
                await self._go_away(view_id)

    async def _let_go(self, view_id: str, send: Send) -> None:
        """A stream that has ended can no longer say that its keys have come up."""
        if self._steerers.get(view_id) is send:
            del self._steerers[view_id]
            with contextlib.suppress(EarthViewError):
                view = self._views.peek(view_id)
                while view.clock == "realtime" and view.world.if_free(lambda: view.do(LetGo())) is None:
                    await asyncio.sleep(_BUSY_SECONDS)

    async def _go_away(self, view_id: str) -> None:
        """The others would otherwise meet a vehicle that nobody steers."""
        with contextlib.suppress(EarthViewError):
            view = self._views.peek(view_id)
            if view.is_shared and view.clock == "realtime":
                await asyncio.to_thread(self._set_away, view)

    def _set_away(self, view: View) -> None:
        """Unless a new stream has come while this waited for the world."""
        with view.world.commons.lock:
            if not self._open[view.id]:
                view.set_away(True)

    async def _run(self, view_id: str, receive: Receive, send: Send) -> None:
        if self._open[view_id] > MOST_STREAMS_PER_VIEW:
            raise _Closing(_TOO_MUCH, f"a view has at most {MOST_STREAMS_PER_VIEW} streams")
        try:
            await asyncio.to_thread(self._views.get, view_id)
        except (NotFoundError, RefusedError):
            raise _Closing(_NO_SUCH_VIEW, "no such view") from None
        except EarthViewError:
            raise _Closing(_TRY_LATER, "its world cannot be read now") from None
        jobs = self._take_controls(view_id, receive, send), self._send_states(view_id, send)
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for error in [task.exception() for task in tasks if task.done()]:
                if error:
                    raise error
        finally:
            for task in tasks:
                task.cancel()

    async def _take_controls(self, view_id: str, receive: Receive, send: Send) -> None:
        """Each is a ping, or a body for the controls route. A bad one is answered, and changes nothing."""
        paid_until = 0.0
        while (message := await receive())["type"] == "websocket.receive":
            paid_until = max(paid_until, time.monotonic()) + 1 / MOST_MESSAGES_PER_SECOND
            if paid_until > time.monotonic() + _BURST_SECONDS:
                raise _Closing(_TOO_MUCH, f"more than {MOST_MESSAGES_PER_SECOND} messages a second")
            text = message.get("text") or message.get("bytes") or ""
            if text == _PING:
                await _send_json(send, {"pong": True})
            else:
                await self._steer(self._view(view_id), text, send)
            # A backlog would otherwise be read without a turn for anyone else.
            await asyncio.sleep(0)

    async def _steer(self, view: View, text: str | bytes, send: Send) -> None:
        try:
            while view.world.if_free(lambda: view.do(SetControls(changes=text))) is None:
                await asyncio.sleep(_BUSY_SECONDS)
            self._views.note_steered(view)
            self._steerers[view.id] = send
        except EarthViewError as error:
            await _send_json(send, {"problem": problem(error).model_dump()})

    async def _send_states(self, view_id: str, send: Send) -> None:
        """Only the latest is sent, and only if it is new, so a slow client skips states and never lags."""
        report, notices, ticks = None, -1, itertools.count()
        crowd: dict[str, Any] = {}
        edition = None
        while True:
            view = self._view(view_id)
            if view.is_shared and notices != (notices := view.world.commons.notices):
                await _send_json(send, {"world": view.world.roster()})
            if edition != (edition := view.race.edition):
                await _send_json(send, {"race": view.race.news()})
            if view.report is not report:
                report = view.report
                await _send_json(send, {"status": report.status, **report.scene, "paused": view.paused})
            if next(ticks) % _TICKS_PER_CROWD == 0 and (latest := view.world.if_free(view.crowd)):
                previous, crowd = crowd, {**latest, "time": 0}
                if crowd != previous:
                    await _send_json(send, {"crowd": latest})
            await self._tick.wait()

    def _view(self, view_id: str) -> View:
        try:
            return self._views.peek(view_id)
        except NotFoundError:
            raise _Closing(_NO_SUCH_VIEW, "no such view") from None


def _guarded(send: Send) -> Send:
    """uvicorn raises `RuntimeError` if it has answered the client's close before we have heard of that."""

    async def guarded(message: Message) -> None:
        try:
            await send(message)
        except RuntimeError as error:
            raise ConnectionError from error

    return guarded


async def _send_json(send: Send, document: dict[str, Any]) -> None:
    await send({"type": "websocket.send", "text": to_json(document).decode()})
