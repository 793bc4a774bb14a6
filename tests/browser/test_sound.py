"""Sound is rendered offline in the browser, and measured here."""

import base64

import numpy as np
import pytest
from scipy.signal import welch

from benchmarks.bundles import bundle
from earth_view.catalogue import core_catalogue

RATE = 24_000
TYPES = core_catalogue().types
RIG = """
import { Matrix4, PerspectiveCamera } from "three";
import { Sound } from "./audio/sound";

const stage = { camera: new PerspectiveCamera() };
export const start = (context) => new Sound(stage, context);
export const place = ({ at, heading, ...body }) =>
  ({ ...body, type: types[body.type], matrix: new Matrix4().makeRotationY(heading).setPosition(...at) });

export async function record(cues, seconds, rate) {
  let seed = 1;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const context = new OfflineAudioContext(2, seconds * rate, rate);
  const sound = start(context);
  for (const { time, bodies, inside = false, muted = false } of cues) {
    context.suspend(time).then(() => {
      sound.muted = muted;
      sound.update(bodies.map(place), inside);
      context.resume();
    });
  }
  const buffer = await context.startRendering();
  return [0, 1].map((channel) => new Uint8Array(buffer.getChannelData(channel).buffer).toBase64());
}
"""


@pytest.fixture(scope="module")
def rig():
    return bundle(RIG)


def open_rig(browser, rig):
    page = browser.new_page()
    page.add_script_tag(content=rig)
    page.evaluate("all => { window.types = all }", {name: each.model_dump() for name, each in TYPES.items()})
    return page


@pytest.fixture(scope="module")
def record(browser, rig):
    """`record(cues, seconds)` is the left and the right channel."""
    page = open_rig(browser, rig)

    def run(cues, seconds):
        channels = page.evaluate("args => rig.record(...args)", [cues, seconds, RATE])
        return np.array([np.frombuffer(base64.b64decode(channel), "<f4") for channel in channels])

    yield run
    page.close()


@pytest.fixture(scope="module")
def listen(record):
    """A steady sound, once it has set in."""
    return lambda *bodies, **cue: record([{"time": 0, "bodies": bodies, **cue}], 2)[:, RATE // 2 :]


def body(type_id, speed=0, *, at=(0, 0, -5), heading=0, occupied=True, player=True, **parts):
    """The camera is at the origin and looks along -Z. With no heading a body comes towards it."""
    riders = [{"id": "someone", "seat": "driver"}] * occupied
    given = {"type": type_id, "speed": speed, "at": at, "heading": heading, "riders": riders, "parts": parts}
    return {"id": f"{type_id} {at}", "isPlayer": player, **given}


def aircraft(type_id, rpm, power, running=1, **more):
    engine = {"engines.main.rpm": rpm, "engines.main.power": power, "engines.main.running": running}
    return body(type_id, rpm=rpm, power=power, **engine, **more)


def level(sound):
    """In decibels of full scale."""
    return 10 * np.log10(np.mean(sound.astype(float) ** 2) + 1e-20)


def spectrum(sound):
    return welch(sound.mean(axis=0), RATE, nperseg=RATE, nfft=8 * RATE)


def pitch(sound, around=None):
    """The frequency of the strongest line, or of the strongest within a third of `around`."""
    frequencies, power = spectrum(sound)
    power = power * (np.abs(frequencies / around - 1) < 1 / 3) if around else power
    near = np.abs(frequencies / frequencies[power.argmax()] - 1) < 0.04
    return np.average(frequencies[near], weights=power[near])


def band(sound, low, high):
    frequencies, power = spectrum(sound)
    return 10 * np.log10(power[(low < frequencies) & (frequencies < high)].sum())


@pytest.mark.parametrize(
    ("vehicle", "hertz"),
    [
        # A four-stroke fires half its cylinders in a turn. Four cylinders at 840 and at 750 rpm:
        (body("sedan"), 2 * 840 / 60),
        (body("van"), 2 * 752 / 60),
        # Six at 1,800 rpm, and an outboard's at 4,800.
        (body("passenger-ferry", 13, throttle=1), 3 * 1800 / 60),
        (body("speedboat", 15.6, throttle=1), 3 * 4800 / 60),
        # A Merlin's twelve at 3,000 rpm, and at half that.
        (aircraft("p51d", 1, 1), 6 * 3000 / 60),
        (aircraft("p51d", 0.5, 0.3), 6 * 1500 / 60),
        # With the ignition off, four blades behind its reduction gear of 0.479 are left.
        (aircraft("p51d", 0.8, 1, running=0), 4 * 0.479 * 2400 / 60),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else round(value),
)
def test_the_pitch_is_the_rate_of_firing(listen, vehicle, hertz):
    sound = listen(vehicle)
    for harmonic in (1, 2):
        line, gap = (band(sound, x * hertz * 0.975, x * hertz * 1.025) for x in (harmonic, harmonic + 0.125))
        assert line > gap + 8
    assert pitch(sound, hertz) == pytest.approx(hertz, rel=0.015)


def test_an_aircraft_is_silent_until_started_and_grows_with_rpm(listen):
    assert not listen(aircraft("p51d", 0, 1, running=0)).any()
    assert not listen(aircraft("oh6", 0, 1, running=0)).any()
    cranking, idling, full = (level(listen(aircraft("p51d", *x))) for x in [(0.03, 0), (0.25, 0), (1, 1)])
    assert cranking + 6 < idling < full - 6
    assert -26 < full < -16


def test_the_helicopter_beats_with_its_blades_and_leans_a_little_on_collective(listen):
    flat, pulled = (listen(aircraft("oh6", 1, collective)) for collective in (0, 1))
    blades = 4 * TYPES["oh6"].spec.rotor_speed / (2 * np.pi)
    assert pitch(flat) / blades == pytest.approx(round(pitch(flat) / blades), rel=0.005)
    # The slap: the loudness of what is above 300 Hz rises and falls with each blade.
    hiss = np.fft.irfft(np.fft.rfft(flat) * (np.fft.rfftfreq(flat.shape[1], 1 / RATE) > 300))
    assert pitch(hiss**2 - np.mean(hiss**2)) == pytest.approx(blades, rel=0.01)
    assert 1.01 < pitch(pulled) / pitch(flat) < 1.05
    assert 1.5 < level(pulled) - level(flat) < 5


def test_each_of_the_twins_engines_is_heard_at_its_own_rpm(listen):
    sound = listen(body("twin", rpm=1, power=1, **{"engines.left.rpm": 1, "engines.right.rpm": 0.7}))
    assert min(band(sound, 295, 305), band(sound, 206, 216)) > band(sound, 232, 242) + 10


def test_a_car_sounds_only_when_occupied_with_pitch_from_speed_and_gain_from_throttle(listen):
    assert not listen(body("sedan", 10, occupied=False, player=False, throttle=1)).any()
    slow, fast, pressed = (listen(body("sedan", *x[:1], throttle=x[1])) for x in [(26, 0), (42, 0), (26, 1)])
    # Fifth gear would reach 6,000 rpm at 1.3 times the top speed, from an idle of 840.
    assert pitch(fast) == pytest.approx(2 * (840 + 5160 / 1.3) / 60, rel=0.015)
    assert pitch(slow) == pytest.approx(2 * (840 + 5160 * 26 / 42 / 1.3) / 60, rel=0.015)
    assert pitch(pressed) == pytest.approx(pitch(slow), rel=0.01)
    assert 6 < level(pressed) - level(slow) < 10


def test_a_boat_sounds_when_manned_or_under_power(listen):
    assert not listen(body("tug", occupied=False, player=False, throttle=0)).any()
    assert level(listen(body("tug"))) > -40
    assert level(listen(body("car-ferry", 8, occupied=False, player=False, throttle=0.8))) > -30


def test_sound_comes_from_its_side_falls_with_distance_and_shifts_with_speed(listen):
    def other(**where):
        return listen(aircraft("p51d", 1, 1, player=False, **where))

    near, far, right = other(at=(0, 0, -40)), other(at=(0, 0, -400)), other(at=(40, 0, 0))
    assert level(near) - level(far) == pytest.approx(20, abs=1)
    assert level(right[1]) > level(right[0]) + 10
    coming, going = (other(at=(0, 0, -100), speed=85, heading=heading) for heading in (0, np.pi))
    assert pitch(coming, 380) == pytest.approx(300 * 340 / (340 - 85), rel=0.01)
    assert pitch(going, 260) == pytest.approx(300 * 340 / (340 + 85), rel=0.01)


def test_a_cabin_muffles_and_an_open_boat_does_not(listen):
    def loss(vehicle, low, high):
        return band(listen(vehicle), low, high) - band(listen(vehicle, inside=True), low, high)

    car, boat = body("sedan", 20, throttle=1), body("speedboat", 15, throttle=1)
    assert 2 < loss(car, 40, 200) < 6
    assert loss(car, 2000, 4000) > 15
    assert loss(boat, 2000, 4000) == pytest.approx(0, abs=0.1)


def test_only_the_nearest_few_are_played_and_a_crowd_does_not_clip(listen):
    crowd = [aircraft("p51d", 1, 1, player=False, at=(0, 0, -15 - 3 * i)) for i in range(30)]
    sound = listen(*crowd[::-1])
    assert np.abs(sound - listen(*crowd[:4])).max() < 1e-3
    assert level(sound) > -22
    assert np.abs(sound).max() < 0.7


def test_starting_changing_and_muting_make_no_click(record):
    """A click is a jump between samples, which the same sound held steady does not have."""
    idle, full = [body("sedan")], [body("sedan", 42, throttle=1)]
    steady = record([{"time": 0, "bodies": full, "inside": True}], 2)
    cues = [(0.2, full, False), (0.6, idle, False), (1, full, False), (1.5, full, True), (2.6, full, False)]
    sound = record([{"time": t, "bodies": x, "muted": muted, "inside": True} for t, x, muted in cues], 3)
    assert np.abs(np.diff(sound, 2)).max() < 1.3 * np.abs(np.diff(steady, 2)).max()
    assert not sound[:, : RATE // 5].any()
    assert level(sound[:, round(2.2 * RATE) : round(2.5 * RATE)]) < -90
    assert level(sound[:, round(2.8 * RATE) :]) > -35


def test_the_device_opens_with_the_first_gesture_and_closes_on_dispose(browser, rig):
    page = open_rig(browser, rig)
    page.evaluate("""() => {
        window.opened = [];
        window.AudioContext = class extends AudioContext { constructor(x) { super(x); opened.push(this) } };
        window.sound = rig.start();
    }""")
    assert page.evaluate("opened.length") == 0
    page.keyboard.press("w")
    page.evaluate("car => { setInterval(() => sound.update([rig.place(car)], false), 30) }", body("sedan"))
    page.wait_for_function("() => opened[0].state === 'running'")
    page.evaluate("sound.dispose()")
    page.keyboard.press("w")
    page.wait_for_function("opened.map((context) => context.state).join() === 'closed'")
    page.close()
