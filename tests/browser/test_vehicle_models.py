"""Models as the page poses and draws them, driven by the solvers' own states. No service is needed."""

import base64
import io
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from trimesh.transformations import compose_matrix

import benchmarks.gallery
from benchmarks.bundles import bundle
from earth_view.catalogue import core_catalogue
from earth_view.runtime.resources import PACKS
from tests.support.worlds import Field

CATALOGUE = core_catalogue()
TYPES = CATALOGUE.types
CARS, AIRCRAFT, BOATS = ([x for x in TYPES if TYPES[x].kind == kind] for kind in ("car", "aircraft", "boat"))
AEROPLANES = [name for name in AIRCRAFT if name != "oh6"]
LEFT, UP, AHEAD = np.eye(3)
KNOT, FOOT = 1852 / 3600, 0.3048
RIG = """
export const fetch = async (path) => new Response(Uint8Array.fromBase64(await readModel(path)));

/** The matrix and the opacity of each joint, from what the shader is given. */
export async function pose(id, given, heading) {
  const body = await studio.body(id, { riders: [{ seat: "none" }], ...given });
  body.matrix.makeRotationY(Math.PI - heading);
  studio.camera.position.setScalar(0);
  studio.vehicles.show([body], 1000);
  const { states, values } = studio.vehicles.instanced.get(body.type);
  return Object.fromEntries(states.map(({ name }, i) => [name, [...values.slice(16 * i + 4, 16 * i + 17)]]));
}

/** Its picture by the page, and by three.js alone. */
export async function drawTwice(id, color) {
  const body = await studio.body(id, { color });
  studio.frame(body, [160, 120], 0.7, 0.4);
  const ours = studio.shoot([body]);
  const model = studio.models.get(body.type.model).clone();
  model.traverse(({ material }) => material?.name === "paint" && material.color.set(color));
  studio.vehicles.visible = false;
  studio.scene.add(model);
  const theirs = studio.shoot([body]);
  studio.scene.remove(model);
  studio.vehicles.visible = true;
  return [ours, theirs];
}
"""


def foreign_car():
    """By another tool: in centimetres, Z up, textured, mirrored, and with only one of a car's nodes."""
    pixels = np.random.default_rng(1).integers(256, size=(4, 4, 3), dtype=np.uint8)
    finish = trimesh.visual.material.PBRMaterial

    def shape(mesh, uv=None, **figures):
        mesh.visual = trimesh.visual.TextureVisuals(uv=uv, material=finish(metallicFactor=0.2, **figures))
        return mesh

    hull, scene = trimesh.creation.box((180, 400, 90)), trimesh.Scene()
    scene.graph.update("rig", matrix=compose_matrix([0.01] * 3, None, (-np.pi / 2, 0, 0), (0, 0.8, 0)))
    hull = shape(hull, hull.vertices[:, 1:] / (400, 90) + 0.5, baseColorTexture=Image.fromarray(pixels))
    wheel = shape(trimesh.creation.cone(40, 50), baseColorFactor=(40, 90, 20), emissiveFactor=(0.3, 0, 0))
    roof = shape(trimesh.creation.icosphere(1, 60), name="paint", roughnessFactor=0.3)
    for mesh, name, parent, matrix in [
        (hull, "hull.001", "rig", np.eye(4)),
        (roof, "roof", "hull.001", compose_matrix((-1, 2, 1), None, None, (0, 0, 60))),
        (
            wheel,
            "wheel_front_left",
            "hull.001",
            compose_matrix(None, None, (0, np.pi / 2, 0), (90, -120, -30)),
        ),
    ]:
        scene.add_geometry(mesh, name, name, parent, matrix)
    return scene.export(file_type="glb", include_normals=True)


@pytest.fixture(scope="module")
def studio(browser):
    files = {"foreign.glb": foreign_car(), "broken.glb": b"glTF is not what this is"}
    types = [each.model_dump() for each in TYPES.values()]
    types += [TYPES["sedan"].model_dump() | {"id": Path(name).stem, "model": name} for name in files]

    def read_model(path):
        name = Path(path).name
        return base64.b64encode(files.get(name) or CATALOGUE.model(name)).decode()

    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "THREE" in message.text and faults.append(message.text))
    page.expose_function("readModel", read_model)
    page.add_script_tag(
        content=bundle(Path(benchmarks.gallery.__file__).with_name("studio.js").read_text() + RIG)
    )
    page.evaluate("x => { self.studio = new rig.Studio(rig, ...x) }", [types, CATALOGUE.person.model_dump()])
    yield page
    page.close()
    assert not faults


@cache
def nodes_of(name):
    return trimesh.load_scene(PACKS / "core/models" / TYPES[name].model).graph


class Pose:
    """The nodes of a model, in the vehicle's axes."""

    def __init__(self, page, name, parts, speed=0.0, heading=0.0):
        given = {"parts": {key: float(value) for key, value in parts.items()}, "speed": float(speed)}
        self.rows = page.evaluate("x => rig.pose(...x)", [name, given, heading])
        self.rest = nodes_of(name)

    def turn(self, node):
        """From how it was modelled."""
        body, own = (np.reshape(self.rows[each][:12], (3, 4))[:, :3] for each in ("", node))
        return body.T @ own @ self.rest[node][0][:3, :3].T

    def on_panel(self, node):
        panel = self.rest["panel"][0][:3, :3]
        return panel.T @ self.turn(node) @ panel

    def clockwise(self, node):
        """In degrees, for someone who looks ahead at it."""
        axes = self.rest[node][0][:3, :3]
        left, up, _ = axes.T @ self.turn(node) @ axes @ UP
        return np.degrees(np.arctan2(-left, up)) % 360

    def opacity(self, node):
        return self.rows[node][12]


def after(studio, name, seconds, start=None, **controls):
    field = Field()
    state = field.spawn(TYPES[name].spec, **(start or {}))
    field.run(seconds, **controls)
    return state, Pose(studio, name, field.vehicle.kind.parts(field.vehicle), np.hypot(state.vx, state.vz))


def aloft(name):
    return {"altitude": 1100, "airspeed": 40 if name == "oh6" else 90, "heading": 2.0}


@pytest.mark.parametrize("name", CARS)
def test_a_cars_wheels_roll_and_steer_and_its_dials_read_true(studio, name):
    car, pose = after(studio, name, 0.4, throttle=1, steering=0.2)
    rolled = np.hypot(car.x, car.z) / TYPES[name].spec.wheel_radius
    for side in ("left", "right"):
        assert pose.turn(f"wheel_rear_{side}") @ UP == pytest.approx(
            (0, np.cos(rolled), np.sin(rolled)), abs=0.03
        )
        # In a turn to the right, the left end of an axle is ahead.
        axle = pose.turn(f"wheel_front_{side}") @ LEFT
        assert axle == pytest.approx((np.cos(car.steer_angle), 0, np.sin(car.steer_angle)), abs=1e-4)
    assert 10 < pose.clockwise("steering_wheel") < 180
    # 160 km/h and 7,000 rpm are each three quarters of a turn.
    assert Pose(studio, name, {}, 100 / 3.6).clockwise("speed_needle") == pytest.approx(
        270 * 100 / 160, abs=0.1
    )
    idle = {"compact": 907, "sedan": 840, "suv": 739, "pickup": 684, "van": 752}[name]
    assert Pose(studio, name, {}).clockwise("tachometer_needle") == pytest.approx(270 * idle / 7000, abs=0.1)


@pytest.mark.parametrize("name", AIRCRAFT)
def test_the_six_instruments_read_the_flight_and_the_stick_follows(studio, name):
    craft, pose = after(studio, name, 0.6, aloft(name), engine=True, power=0.9, pitch=0.6, roll=0.4)
    assert min(craft.pitch, craft.roll, craft.vy) > 0.02
    knots, climb = (160, 3000) if name == "oh6" else (400, 6000)
    wanted = {
        "airspeed_needle": 270 * craft.airspeed / KNOT / knots,
        "altimeter_needle": 360 * craft.y / FOOT / 10_000,
        "altimeter_hundreds_needle": 360 * (craft.y / FOOT % 1000) / 1000,
        "climb_needle": 162 * craft.vy / FOOT * 60 / climb,
        "tachometer_needle": 270 * craft.engines["rpm"][0],
        "compass_card": 360 - np.degrees(craft.heading),
    }
    assert {node: pose.clockwise(node) for node in wanted} == pytest.approx(wanted, abs=0.1)
    # The ball's sky is toward the real one, and comes into view as the nose rises.
    level = np.cos(craft.pitch)
    sky = level * np.sin(craft.roll), level * np.cos(craft.roll), -np.sin(craft.pitch)
    assert pose.on_panel("horizon_ball") @ UP == pytest.approx(sky, abs=1e-4)
    left, _, ahead = pose.turn("stick") @ UP
    assert max(left, ahead) < -0.04


def test_needles_stop_at_the_ends_of_their_scales(studio):
    pose = Pose(studio, "p51d", {"airspeed": 290, "verticalSpeed": -120})
    assert 270 <= pose.clockwise("airspeed_needle") < 280
    assert 190 < pose.clockwise("climb_needle") <= 360 - 162


@pytest.mark.parametrize("name", AEROPLANES)
def test_control_surfaces_move_as_they_would_to_make_the_manoeuvre(studio, name):
    _, pose = after(studio, name, 0.05, aloft(name), pitch=1, roll=1, yaw=1)
    rises = {node: (pose.turn(node) @ -AHEAD)[1] for node in ("elevator", "aileron_left", "aileron_right")}
    assert min(rises["elevator"], rises["aileron_right"], -rises["aileron_left"]) > 0.2
    assert (pose.turn("rudder") @ -AHEAD)[0] < -0.2


@pytest.mark.parametrize("name", ["p51d", "twin"])
def test_the_gear_folds_inward_and_the_flaps_drop(studio, name):
    _, clean = after(studio, name, 2.1, aloft(name), gear=False)
    _, halfway = after(studio, name, 1, aloft(name), gear=True)
    _, down = after(studio, name, 2.1, aloft(name), gear=True, flaps=True)
    for side, inward in (("left", -1), ("right", 1)):
        assert (clean.opacity(f"gear_{side}"), down.opacity(f"gear_{side}")) == (0, 1)
        assert inward * (halfway.turn(f"gear_{side}") @ -UP)[0] > 0.5
        assert down.turn(f"gear_{side}") == pytest.approx(np.eye(3), abs=1e-5)
        assert (down.turn(f"flap_{side}") @ -AHEAD)[1] < -0.5


@pytest.mark.parametrize(
    ("name", "node", "blade", "way"),
    [
        # Clockwise from the cockpit, and the main rotor anticlockwise from above.
        ("p51d", "propeller", UP, -LEFT),
        ("twin", "propeller_left", UP, -LEFT),
        ("twin", "propeller_right", UP, -LEFT),
        ("stunt-plane", "propeller", UP, -LEFT),
        ("oh6", "main_rotor", AHEAD, LEFT),
        ("oh6", "tail_rotor", UP, -AHEAD),
    ],
)
def test_blades_turn_their_way_and_blur_with_speed(studio, name, node, blade, way):
    _, starting = after(studio, name, 0.04 if name != "oh6" else 0.15, engine=True)
    assert starting.turn(node) @ blade @ way > 0.02
    assert (starting.opacity(f"{node}_blades"), starting.opacity(f"{node}_disc")) == (1, 0)
    _, flying = after(studio, name, 2, aloft(name), engine=True, power=1)
    # A main rotor is slow enough for its blades to be seen still.
    assert flying.opacity(f"{node}_blades") < (0.6 if node == "main_rotor" else 0.01)
    assert flying.opacity(f"{node}_disc") > 0.4


@pytest.mark.parametrize("name", BOATS)
def test_a_helm_turns_with_the_steering_and_its_dials_read_true(studio, name):
    speed = TYPES[name].spec.top_speed
    pose = Pose(studio, name, {"steeringInput": 0.5, "throttle": 1}, speed, heading=np.pi / 2)
    assert 30 < pose.clockwise("helm") < 180
    wanted = {"speed_needle": 270 * speed / KNOT / 40, "tachometer_needle": 270, "compass_card": 270}
    assert {node: pose.clockwise(node) for node in wanted} == pytest.approx(wanted, abs=0.1)
    if name == "speedboat":
        assert (pose.turn("outboard") @ -AHEAD)[0] < -0.2


@pytest.mark.parametrize("name", ["sedan", "twin", "tug"])
def test_the_service_reports_every_source_that_the_page_does_not_work_out(name):
    field = Field()
    field.spawn(TYPES[name].spec)
    assert set(TYPES[name].sources) <= {*field.vehicle.kind.parts(field.vehicle), "speed", "heading", "rpm"}


def test_a_foreign_model_is_drawn_as_three_js_draws_it_and_only_its_faults_are_reported(studio):
    studio.evaluate("studio.sun.castShadow = studio.floor.visible = false")
    urls = studio.evaluate("rig.drawTwice('foreign', '#2060ff')")
    ours, theirs = (np.array(Image.open(io.BytesIO(base64.b64decode(x.split(",")[1]))), int) for x in urls)
    assert np.mean(theirs[..., 3] == 255) > 0.3
    assert np.mean(np.abs(ours - theirs).max(axis=-1) > 4) < 0.005
    studio.evaluate("studio.body('broken').then((body) => studio.vehicles.show([body], 0))")
    lacking, broken = studio.evaluate("studio.problems")
    assert lacking.startswith("foreign.glb has no node named wheel_front_right, wheel_rear_left, ")
    assert broken.startswith("broken.glb cannot be drawn")


def test_a_full_car_park_stays_within_the_vehicles_share_of_the_scene(studio):
    cost = studio.evaluate(
        """async (cars) => {
        const bodies = [];
        for (let i = 0; i < 2000; i++) {
            const at = [3 * (i % 10) - 15, 0, 4 * Math.floor(i / 10)];
            const riders = [{ id: i, color: null, seat: "driver" }];
            bodies.push({ ...(await studio.body(cars[i % 5], { at, riders, isPlayer: false })), id: i });
        }
        studio.look({ x: 0, y: 5, z: -20 }, { x: 0, y: 0, z: 50 }, [16, 9], 55, 1);
        studio.vehicles.show(bodies, 0);
        const cost = { calls: 0, triangles: 0, cars: 0 };
        studio.vehicles.traverseVisible(({ geometry, castShadow }) => {
            if (!geometry) return;
            cost.calls += 1 + castShadow;
            cost.triangles += ((1 + castShadow) * geometry.instanceCount * geometry.index.count) / 3;
            if (castShadow) cost.cars += geometry.instanceCount;
        });
        return cost;
    }""",
        CARS,
    )
    assert cost["cars"] >= 2000
    assert cost["calls"] <= 40
    assert cost["triangles"] < 450_000
