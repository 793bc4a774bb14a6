"""A test pilot, who sees a view's status and moves its controls ten times a second."""

import math

import numpy as np

KNOT = 1852 / 3600
TICK = 0.1


def clip(value, limit=1.0):
    return float(np.clip(value, -limit, limit))


class Pilot:
    def __init__(self, view):
        self.view, self.log = view, []

    @property
    def status(self):
        return self.view.vehicle_status()

    def fly(self, seconds, *rules, until=lambda status: False, **controls):
        """Each rule gives some controls for a status. Returns the last status."""
        self.view.control(**controls)
        for _ in range(round(seconds / TICK)):
            status = self.status
            if until(status) or status.crashed:
                break
            self.view.control(**{name: value for rule in rules for name, value in rule(status).items()})
            self.log.append(self.view.step(TICK))
        return self.status

    def trace(self, name, last=None):
        return np.array([getattr(status, name) for status in self.log[-(last or 0) :]])


def climb(rate, firmest=1.0):
    """By the elevator. `rate` is in m/s, or a function of the status."""

    def rule(status):
        wanted = rate(status) if callable(rate) else rate
        return {"pitch": clip(4 * (wanted - status.vertical_speed) / max(status.airspeed, 30), firmest)}

    return rule


def altitude(metres, fastest=8.0):
    return climb(lambda status: clip(0.25 * (metres - status.altitude), fastest))


def bank(angle):
    return lambda status: {"roll": clip(2 * ((angle(status) if callable(angle) else angle) - status.roll))}


def heading(course, steepest=0.6):
    def wanted(status):
        error = (course(status) if callable(course) else course) - status.heading
        return clip(2 * math.remainder(error, math.tau), steepest)

    return bank(wanted)


def rudder(course):
    def rule(status):
        error = (course(status) if callable(course) else course) - status.heading
        return {"yaw": clip(10 * math.remainder(error, math.tau))}

    return rule


def airspeed(speed):
    return lambda status: {"power": float(np.clip(0.2 + 0.1 * (speed - status.airspeed), 0, 1))}


def attitude(pitch):
    return lambda status: {"pitch": clip(5 * (pitch - status.pitch))}


class Collective:
    """Holds a helicopter's height, and has settled when it does."""

    def __init__(self, metres, fastest=2.0):
        self._metres, self._fastest, self._trim = metres, fastest, 0.45

    def __call__(self, status):
        error = clip(0.5 * (self._metres - status.altitude), self._fastest) - status.vertical_speed
        self._trim += 0.04 * error * TICK
        return {"power": float(np.clip(self._trim + 0.1 * error, 0, 1))}
