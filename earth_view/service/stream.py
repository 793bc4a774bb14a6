"""The WebSocket of a view: controls in, states out."""

import asyncio
import contextlib
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from urllib.parse import parse_qs

from earth_view.api.view import View
from earth_view.api.world import SharedWorld
from earth_view.service.access import Access
from earth_view.service.asgi import Message, Receive, Send, is_admitted
from earth_view.service.channel import Channel, Subscriber
from earth_view.service.clock import TICKS_PER_SECOND
from earth_view.service.views import Views
from earth_view.worlds.commands.dispatch import execute_unreported
from earth_view.worlds.commands.steering import LetGo, SetControls
from earth_view.worlds.commons import Commons
from terrain.errors import EarthViewError, NotFoundError, RefusedError

# A page sends one for each input event, which is at most one a frame.
MOST_MESSAGES_PER_SECOND = 500
# So many seconds' worth may come at once, after a stall of the link.
_BURST_SECONDS = 4
MOST_STREAMS_PER_VIEW = 16
_PATH = re.compile(r"/api/views/([^/]+)/stream")
_BAD_REQUEST, _NO_SUCH_VIEW, _TOO_MUCH, _FAULT, _TRY_LATER = 4422, 4404, 4429, 1011, 1013
# A page cannot send the protocol's own pings, by which it would time the link and notice a dead one.
_PING, _PONG = "ping", '{"pong":true}'
_BUSY_SECONDS = 0.002
# A stream is not read while so many inputs wait for its world, or so many messages for its client.
_MOST_WAITING = 256
# In seconds: how often a stream that is sent nothing looks whether its view is still there.
_GLANCE = 0.2
# The event loop makes so many passes before it reports, so that inputs that wait show in these states, and so
# many before it stands aside, so that those states and other replies are sent.
_PASSES_TO_READ, _PASSES_TO_SEND = 2, 12
# In seconds: the longest that the event loop and the clock wait for each other.
_LONGEST_TURN = 0.08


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
        self._channels: dict[Commons, Channel] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    def is_behind(self, world: SharedWorld) -> bool:
        channel = self._channels.get(world.commons)
        return (
            channel is not None and channel.has_ticked and time.monotonic() - channel.ticked_at < _GLANCE / 2
        )

    def before_tick(self, world: SharedWorld) -> bool:
        if channel := self._channels.get(world.commons):
            channel.take_inputs()
        return channel is not None

    def after_tick(self, world: SharedWorld, *, is_heavy: bool) -> None:
        """The event loop reports it, since beside a busy loop each small kernel would hand over the GIL.

        A heavy view could hold the loop up for long, and is reported here.
        """
        if channel := self._channels.get(world.commons):
            channel.ticked_at, channel.has_ticked = time.monotonic(), True
            if is_heavy and not world.commons.is_shared:
                channel.tell()

    @contextlib.contextmanager
    def standing_aside(self) -> Iterator[None]:
        """The event loop and the clock take turns. Side by side, they hand over the GIL at every kernel."""
        is_parked, is_over = threading.Event(), threading.Event()

        def park() -> None:
            is_parked.set()
            is_over.wait(_LONGEST_TURN)

        if self._post(park, _PASSES_TO_SEND):
            is_parked.wait(_LONGEST_TURN)
        try:
            yield
        finally:
            is_over.set()

    def after_batch(self) -> None:
        self._post(self._wake, _PASSES_TO_READ)

    def _post(self, act: Callable[[], object], passes: int) -> bool:
        """Have the event loop call it after so many passes, if there are streams."""
        if loop := self._channels and self._loop:
            # The loop may have closed.
            with contextlib.suppress(RuntimeError):
                for _ in range(passes):
                    act = partial(loop.call_soon, act)
                loop.call_soon_threadsafe(act)
                return True
        return False

    async def beat(self) -> None:
        """See to the worlds that no clock ticks: manual ones, those asleep, and all before the solvers."""
        self._loop, glanced_at = asyncio.get_running_loop(), 0.0
        while True:
            now = time.monotonic()
            untended = [x for x in self._channels.values() if not self._views.clock.is_running(x.world.id)]
            for channel in untended:
                channel.take_inputs()
                channel.tell()
            is_due = now - glanced_at >= _GLANCE
            glanced_at = now if is_due else glanced_at
            self._wake(everyone=is_due)
            await asyncio.sleep(1 / TICKS_PER_SECOND if untended else _GLANCE)

    def _wake(self, *, everyone: bool = False) -> None:
        for channel in self._channels.values():
            if channel.has_ticked:
                channel.tell()
            for subscriber in channel.subscribers:
                if everyone or subscriber.outbox:
                    subscriber.has_mail.set()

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
                await self._run(view_id, _is_compact(scope), receive, send)
            except _Closing as closing:
                await send({"type": "websocket.close", "code": closing.args[0], "reason": closing.args[1]})
            finally:
                self._open -= Counter([view_id])
                if has_steered := self._steerers.get(view_id) is send:
                    del self._steerers[view_id]
                # Nothing waits for it, so a class that leaves at once does not hold up a shutdown.
                asyncio.get_running_loop().run_in_executor(None, self._see_off, view_id, has_steered)

    def _see_off(self, view_id: str, has_steered: bool) -> None:
        """An ended stream cannot say that its keys have come up, and nobody should meet its empty vehicle."""
        with contextlib.suppress(EarthViewError):
            view = self._views.peek(view_id)
            if view.clock == "realtime":
                with view.world.commons.lock:
                    # A new stream may have come while this waited for the world.
                    if has_steered and view_id not in self._steerers:
                        with contextlib.suppress(EarthViewError):
                            view.do(LetGo())
                    if has_gone := view.is_shared and not self._open[view_id]:
                        view.set_away(True)
                # One that came just now has found the player present, and would be left with a frozen view.
                if has_gone and self._open[view_id]:
                    self._views.get(view_id)

    async def _run(self, view_id: str, is_compact: bool, receive: Receive, send: Send) -> None:
        if self._open[view_id] > MOST_STREAMS_PER_VIEW:
            raise _Closing(_TOO_MUCH, f"a view has at most {MOST_STREAMS_PER_VIEW} streams")
        try:
            view = await asyncio.to_thread(self._views.get, view_id)
        except (NotFoundError, RefusedError):
            raise _Closing(_NO_SUCH_VIEW, "no such view") from None
        except EarthViewError:
            raise _Closing(_TRY_LATER, "its world cannot be read now") from None
        channel, subscriber = self._subscribe(view, is_compact=is_compact)
        jobs = self._take_controls(channel, subscriber, receive, send), self._send_mail(subscriber, send)
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for error in [task.exception() for task in tasks if task.done()]:
                if error:
                    raise error
        finally:
            for task in tasks:
                task.cancel()
            channel.subscribers = [x for x in channel.subscribers if x is not subscriber]
            if not channel.subscribers:
                del self._channels[view.world.commons]
            # Or one of them could come after its controls have been let go.
            while not channel.take_inputs():
                await asyncio.sleep(_BUSY_SECONDS)

    def _subscribe(self, view: View, *, is_compact: bool) -> tuple[Channel, Subscriber]:
        if (channel := self._channels.get(view.world.commons)) is None:
            channel = self._channels[view.world.commons] = Channel(view.world, self._views.clock.solvers)
        subscriber = Subscriber(view, is_compact=is_compact)
        channel.subscribers = [*channel.subscribers, subscriber]
        if time.monotonic() - channel.ticked_at > _GLANCE:
            channel.tell()
        return channel, subscriber

    async def _take_controls(
        self, channel: Channel, subscriber: Subscriber, receive: Receive, send: Send
    ) -> None:
        """Each is a ping, or a body for the controls route. A bad one is answered, and changes nothing."""
        paid_until, view = 0.0, subscriber.view
        while (message := await receive())["type"] == "websocket.receive":
            paid_until = max(paid_until, time.monotonic()) + 1 / MOST_MESSAGES_PER_SECOND
            if paid_until > time.monotonic() + _BURST_SECONDS:
                raise _Closing(_TOO_MUCH, f"more than {MOST_MESSAGES_PER_SECOND} messages a second")
            text = message.get("text") or message.get("bytes") or ""
            if text == _PING:
                subscriber.post(_PONG)
            else:
                self._check_open(view)
                is_full = channel.queue(subscriber, partial(self._steer, view, text, send)) > _MOST_WAITING
                # A manual world has no next tick, and its client counts on the order of what it sends.
                while (is_full or view.clock == "manual") and not channel.take_inputs():
                    await asyncio.sleep(_BUSY_SECONDS)
            if subscriber.outbox:
                subscriber.has_mail.set()
            # A backlog would otherwise be read without a turn for anyone else.
            await asyncio.sleep(_GLANCE if len(subscriber.outbox) > _MOST_WAITING else 0)

    def _steer(self, view: View, text: str | bytes, send: Send) -> None:
        """Needs the lock."""
        command, commons = SetControls(changes=text), view.world.commons
        if commons.is_manual or commons.paused or view.is_away or view.is_closed:
            view.do(command)
        else:
            execute_unreported(command, commons.player(view.player))
        self._views.note_steered(view)
        self._steerers[view.id] = send

    async def _send_mail(self, subscriber: Subscriber, send: Send) -> None:
        while not subscriber.has_failed:
            subscriber.has_mail.clear()
            self._check_open(subscriber.view)
            while subscriber.outbox:
                data = subscriber.outbox.popleft()
                await send({"type": "websocket.send", "text" if isinstance(data, str) else "bytes": data})
            await subscriber.has_mail.wait()
        raise _Closing(_FAULT, "the service has failed, and its log says why")

    def _check_open(self, view: View) -> None:
        """This counts as a use of it."""
        try:
            if self._views.peek(view.id) is not view:
                raise _Closing(_TRY_LATER, "its world has been loaded again")
        except NotFoundError:
            # A page gives up for good on a view that is no more.
            if view.is_shared and not view.is_closed:
                raise _Closing(_TRY_LATER, "its world has to be loaded again") from None
            raise _Closing(_NO_SUCH_VIEW, "no such view") from None


def _is_compact(scope: Message) -> bool:
    asked = parse_qs(scope["query_string"].decode("latin-1")).get("format", ["json"])
    if asked not in (["json"], ["compact"]):
        raise _Closing(_BAD_REQUEST, "format: should be json or compact")
    return asked == ["compact"]


def _guarded(send: Send) -> Send:
    """uvicorn raises `RuntimeError` if it has answered the client's close before we have heard of that."""

    async def guarded(message: Message) -> None:
        try:
            await send(message)
        except RuntimeError as error:
            raise ConnectionError from error

    return guarded
