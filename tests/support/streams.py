"""A client of a view's stream, with no socket."""

import json
import math

import pyproj
from pydantic_core import to_json
from pytest import approx

from benchmarks.soak.compact import Reader
from earth_view.api.solvers import Solvers
from earth_view.service import channel as channels
from earth_view.service.channel import Channel, Subscriber

TICK = 1 / 30
GEOD = pyproj.Geod(ellps="WGS84")


class Client:
    """Of a manual world, whose time also passes for the channel."""

    def __init__(self, view, monkeypatch, *, is_compact=True):
        monkeypatch.setattr(channels, "time", type("Clock", (), {"monotonic": lambda: view.world.time}))
        self.view, self.reader, self.messages = view, Reader(), []
        self.channel, self.subscriber = (
            Channel(view.world, Solvers()),
            Subscriber(view, is_compact=is_compact),
        )
        self.channel.subscribers, self.channel._ticks, self.subscriber.phase = [self.subscriber], 0, 0

    def hear(self, seconds=0.0):
        """Until it has been told the crowd as it is now."""
        for _ in range(round(seconds / TICK)):
            self.view.world.step(TICK)
            self.tick()
        for _ in range(5):
            self.tick()
        return {row[0]: row for row in map(self.reader.row, self.reader.occupants)}

    def tick(self):
        self.channel.tell()
        while self.subscriber.outbox:
            self.messages.append(self.subscriber.outbox.popleft())
            self.reader.take(self.messages[-1])
        assert not self.subscriber.has_failed

    def check(self, seconds=0.0):
        """The state is exact, and each row within the documented centimetre and 2 mm for each metre."""
        heard, eye, truth = self.hear(seconds), self.view.vehicle_status(), self.view.crowd()
        state = {"status": eye, **self.view.report.scene, "paused": False}
        assert json.loads(self.reader.text) == json.loads(to_json(state))
        rows = {row[0]: row for row in truth["rows"]}
        in_bays = {x.id for x in self.view.vehicles.list() if x.kind == "car" and x.parked}
        assert self.reader.absent == set(truth["absent"]) - in_bays
        assert heard.keys() <= rows.keys() - in_bays
        for name, row in rows.items():
            metres = GEOD.inv(eye.longitude, eye.latitude, row[4], row[3])[2]
            if name in in_bays or (name.startswith("traffic") and metres > self.view.traffic.settings.radius):
                continue
            own, allowed = heard[name], 0.025 + 0.002 * math.hypot(metres, row[5] - eye.altitude)
            assert own[:3] == row[:3] and len(own) == len(row)
            assert math.hypot(GEOD.inv(own[4], own[3], row[4], row[3])[2], own[5] - row[5]) < allowed
            assert all(
                abs(math.remainder(a - b, math.tau)) < allowed
                for a, b in zip(own[6:9], row[6:9], strict=True)
            )
            assert own[9:12] == approx(row[9:12], abs=4 * allowed)
        riders = {(x, color, o[1], seat) for o in self.reader.occupants.values() for x, color, seat in o[5]}
        assert riders == set(truth["riders"])
        return heard
