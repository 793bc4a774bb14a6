"""The page's guesses between states, on a clock that the test turns. The truth is a circle."""

import math

import numpy as np
import pytest

from benchmarks.bundles import bundle
from tests.support.places import Sketch

SPEED, RADIUS, DELAY = 20.0, 50.0, 0.05
RIG = """
import { Vector3 } from "three";
import { Motion } from "./vehicles/motion";

export function follow([first, ...rest], frames, delay) {
  let now = first.arrival;
  performance.now = () => 1000 * now;
  const motion = Object.assign(new Motion(first), { delay });
  return frames.map((frame, index) => {
    while (rest[0]?.arrival <= frame) {
      now = rest[0].arrival;
      motion.receive(rest.shift());
    }
    now = frame;
    const { latitude, longitude, attitude } = motion.pose(frame - (frames[index - 1] ?? frame));
    const nose = new Vector3(0, 0, 1).applyQuaternion(attitude);
    return [latitude, longitude, Math.atan2(nose.x, -nose.z)];
  });
}
"""


@pytest.fixture(scope="module")
def rig():
    return bundle(RIG)


def circle(time):
    """East, north and heading."""
    heading = SPEED * time / RADIUS
    return RADIUS * (1 - np.cos(heading)), RADIUS * np.sin(heading), heading


def state_at(sketch, time, arrival):
    east, north, heading = circle(time)
    pose = {**sketch.at(east, north), "altitude": 0, "heading": heading, "pitch": 0, "roll": 0}
    velocity = [SPEED * math.sin(heading), 0, -SPEED * math.cos(heading)]
    return {"status": {"kind": "car", "time": time, **pose}, "velocity": velocity, "arrival": arrival}


def test_late_and_uneven_states_are_drawn_evenly_and_where_the_car_is_now(page, rig, tmp_path):
    sketch, times, frames = Sketch(tmp_path), np.arange(0, 5, 1 / 30), np.arange(0.1, 5, 1 / 144)
    arrivals = np.maximum.accumulate(times + DELAY + np.random.default_rng(1).uniform(0, 0.04, len(times)))
    states = [state_at(sketch, *moments) for moments in zip(times, arrivals, strict=True)]
    page.add_script_tag(content=rig)
    drawn = np.array(page.evaluate("args => rig.follow(...args)", [states, frames.tolist(), DELAY]))
    latitude, longitude, heading = drawn[frames > 2].T
    east, north = sketch.local(latitude, longitude)
    true_east, true_north, true_heading = circle(frames[frames > 2])
    # The states themselves are 1 to 2.5 m and up to 0.05 rad behind, and stand still in most frames.
    assert np.hypot(east - true_east, north - true_north).max() < 0.3
    assert abs(heading - true_heading).max() < 0.01
    assert np.hypot(np.diff(east), np.diff(north)) * 144 == pytest.approx(SPEED, rel=0.03)
