"""How a car answers its keys over a slow link: `python -m tests.browser.measure_steering`.

Nothing is drawn, so the figures leave out the GPU's and the screen's own delay.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.browser import open_browser
from tests.support.links import Link
from tests.support.places import Sketch
from tests.support.server import Server

ROUND_TRIPS = (0.0, 0.1)
# From the driver's seat, where the camera turns with the car that is drawn.
SLALOM = """async () => {
  const { latitude, longitude } = earthView.camera();
  const car = await earthView.vehicles.spawn({ type: "sedan", latitude, longitude, heading: Math.PI / 2 });
  await earthView.vehicles.whenPlaced(car);
  await earthView.vehicles.board(car, { force: true });
  await earthView.setView("cockpit");
  await earthView.whenLoaded();
  const canvas = document.querySelector("canvas");
  const key = (type, code) => canvas.dispatchEvent(new KeyboardEvent(type, { code }));
  const frame = () => new Promise(requestAnimationFrame);
  const watch = async (milliseconds) => {
    const [start, rows] = [performance.now(), []];
    while (performance.now() - start < milliseconds) {
      const time = await frame();
      const [{ heading, position }, status] = [earthView.camera(), earthView.vehicleStatus()];
      rows.push([performance.now() - start, heading, status.heading, time, status.speed, ...position]);
    }
    return rows;
  };
  const turns = [];
  for (let turn = 0; turn < 16; turn++) {
    key("keydown", "KeyW");
    while (earthView.vehicleStatus().speed < 14) await frame();
    key("keyup", "KeyW");
    const straight = await watch(800);
    const code = turn % 2 ? "KeyA" : "KeyD";
    key("keydown", code);
    const held = await watch(600);
    key("keyup", code);
    turns.push([straight, held, await watch(1200)]);
  }
  return turns;
}"""


def report(round_trip, turns):
    drawn, told, overshoots, unevenness = [], [], [], []
    for straight, held, released in (map(np.array, turn) for turn in turns):
        turned = np.degrees(np.unwrap(np.vstack([straight[-1:], held, released])[:, 1:3], axis=0))
        turned = abs(turned - turned[0])[1:]
        drawn.append(np.interp(1, np.maximum.accumulate(turned[: len(held), 0]), held[:, 0]))
        told.append(np.interp(1, np.maximum.accumulate(turned[: len(held), 1]), held[:, 0]))
        overshoots.append(turned[:, 0].max() - turned[-1, 0])
        speeds = np.linalg.norm(np.diff(straight[:, 5:], axis=0), axis=1) / np.diff(straight[:, 3]) * 1000
        unevenness += list(abs(speeds / straight[1:, 4] - 1))
    print(
        f"{1000 * round_trip:3.0f} ms added: 1° of turn is shown after {np.median(drawn):.0f} ms,"
        f" and reported after {np.median(told):.0f} ms; overshoot {np.median(overshoots):.2f}°;"
        f" 95% of frames move within {np.percentile(unevenness, 95):.1%} of the speed"
    )


def main(folder):
    sketch = Sketch(folder / "plain")
    sketch.write_dem(200.0)
    server = Server(sketch.folder, folder)
    try:
        url = server.wait_for_url()
        with open_browser() as browser:
            for round_trip in ROUND_TRIPS:
                with Link(url, round_trip) as link:
                    page = browser.new_page(viewport={"width": 320, "height": 200})
                    page.goto(f"{link.url}/?render=demand&traffic=off")
                    page.wait_for_function("() => window.earthView")
                    report(round_trip, page.evaluate(SLALOM))
                    page.close()
    finally:
        server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
