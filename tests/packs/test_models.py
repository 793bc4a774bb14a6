"""The generated models, read back by trimesh and held to the published figures."""

import filecmp
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import trimesh

from packs.modelling import write_models
from tests.support.gltf import validate


class Car(NamedTuple):
    length: float
    width: float
    height: float
    wheelbase: float
    track: float
    wheel_radius: float
    driver: tuple[float, float, float]
    rear_seat: tuple[float, float, float] | None

    @property
    def eye(self) -> np.ndarray:
        return np.add(self.driver, (0, 0.68, 0))


CARS = {
    "compact": Car(3.85, 1.72, 1.48, 2.45, 1.48, 0.30, (0.35, 0.54, -0.1), (0.32, 0.54, -0.84)),
    "sedan": Car(4.65, 1.82, 1.45, 2.75, 1.56, 0.33, (0.37, 0.51, -0.1), (0.34, 0.5, -0.9)),
    "suv": Car(4.75, 1.93, 1.75, 2.80, 1.64, 0.37, (0.4, 0.74, -0.06), (0.36, 0.76, -0.9)),
    "pickup": Car(5.05, 1.98, 1.82, 3.10, 1.68, 0.39, (0.42, 0.84, 0.22), (0.38, 0.85, -0.54)),
    "van": Car(4.95, 1.95, 2.05, 3.00, 1.66, 0.34, (0.42, 0.85, 0.48), None),
}
WHEELS = {"wheel_front_left", "wheel_front_right", "wheel_rear_left", "wheel_rear_right"}
MOVING_PARTS = {
    **dict.fromkeys(CARS, WHEELS),
    "person": {"head", "arm_left", "arm_right", "thigh_left", "thigh_right", "shin_left", "shin_right"},
    "p51d": {
        "propeller",
        "gear",
        "aileron_left",
        "aileron_right",
        "elevator",
        "flap_left",
        "flap_right",
        "rudder",
    },
    "speedboat": {"outboard"},
}
# Primitives and triangles.
BUDGETS = {
    **dict.fromkeys(CARS, (25, 12_000)),
    "person": (20, 1600),
    "p51d": (20, 8000),
    "speedboat": (20, 8000),
}
CENTIMETRE = 0.01


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("pack") / "models"
    write_models(path)
    return path


@pytest.fixture(scope="module")
def models(folder: Path) -> dict[str, trimesh.Scene]:
    return {path.stem: trimesh.load_scene(path) for path in folder.iterdir()}


def vertices(scene: trimesh.Scene, node: str, material: str | None = None) -> np.ndarray:
    """The vertices under a node, in the vehicle's frame."""
    placed = [scene.graph[name] for name in scene.graph.transforms.successors(node)]
    meshes = [(matrix, scene.geometry[name]) for matrix, name in placed if name]
    return np.vstack(
        [
            trimesh.transform_points(mesh.vertices, matrix)
            for matrix, mesh in meshes
            if material in (None, mesh.visual.material.name)
        ]
    )


def pivot(scene: trimesh.Scene, node: str) -> np.ndarray:
    return scene.graph[node][0][:3, 3]


def materials(scene: trimesh.Scene) -> dict:
    return {mesh.visual.material.name: mesh.visual.material for mesh in scene.geometry.values()}


def rays(rightward, upward) -> np.ndarray:
    """Unit vectors at each pair of angles, in degrees from straight ahead."""
    yaw, pitch = (grid.ravel() for grid in np.meshgrid(np.radians(rightward), np.radians(upward)))
    return np.stack([-np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)], axis=1)


def first_hits(scene, origin, directions, through_glass=False) -> tuple[np.ndarray, np.ndarray]:
    """The material that each ray meets, or None, and how far along it (Möller and Trumbore)."""
    seen, nearest = np.full(len(directions), None), np.full(len(directions), np.inf)
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        mesh = scene.geometry[name]
        material = mesh.visual.material
        if through_glass and material.alphaMode == "BLEND":
            continue
        a, b, c = (trimesh.transform_points(mesh.vertices, matrix) - origin)[mesh.faces.T]
        volume = np.sum(a * np.cross(b, c), axis=1)
        weights = [directions @ (np.cross(p, q).T * np.sign(volume)) for p, q in ((b, c), (c, a), (a, b))]
        inside = (weights[0] >= 0) & (weights[1] >= 0) & (weights[2] >= 0)
        ray, face = np.nonzero(inside & (volume != 0 if material.doubleSided else volume < 0))
        distances = np.full(len(directions), np.inf)
        np.minimum.at(distances, ray, np.abs(volume[face]) / sum(weight[ray, face] for weight in weights))
        seen[distances < nearest] = material.name
        nearest = np.minimum(nearest, distances)
    return seen, nearest


def test_the_models_are_valid_gltf(folder):
    assert validate(sorted(folder.iterdir())) == []


def test_writing_again_gives_the_same_bytes(folder, tmp_path):
    write_models(tmp_path)
    for path in folder.iterdir():
        assert filecmp.cmp(tmp_path / path.name, path, shallow=False)


@pytest.mark.parametrize("name", MOVING_PARTS)
def test_moving_parts_are_named_nodes_at_rest(models, name):
    assert MOVING_PARTS[name] <= set(models[name].graph.nodes)
    for node in MOVING_PARTS[name]:
        assert models[name].graph[node][0][:3, :3] == pytest.approx(np.eye(3))


@pytest.mark.parametrize("name", MOVING_PARTS)
def test_a_model_is_cheap_to_draw_and_has_a_body_colour(models, name):
    primitives = models[name].geometry.values()
    assert len(primitives) <= BUDGETS[name][0]
    assert sum(len(mesh.faces) for mesh in primitives) <= BUDGETS[name][1]
    assert "paint" in materials(models[name])


@pytest.mark.parametrize("name", CARS)
@pytest.mark.parametrize(("suffix", "tolerance"), [("", CENTIMETRE), ("-far", 3 * CENTIMETRE)])
def test_a_car_is_its_published_size_without_mirrors(models, name, suffix, tolerance):
    car, scene = CARS[name], models[name + suffix]
    low, high = scene.bounds
    body = vertices(scene, "body")
    assert [low[2], high[2]] == pytest.approx([-car.length / 2, car.length / 2], abs=tolerance)
    assert [low[1], high[1]] == pytest.approx([0, car.height], abs=tolerance)
    assert np.ptp(body[body[:, 1] < 0.8, 0]) == pytest.approx(car.width, abs=tolerance)


@pytest.mark.parametrize("name", CARS)
def test_a_wheel_stands_on_the_ground_and_turns_about_its_hub(models, name):
    car = CARS[name]
    for node in WHEELS:
        x, z = (1 if word in node else -1 for word in ("left", "front"))
        hub = [x * car.track / 2, car.wheel_radius, z * car.wheelbase / 2]
        tyre = vertices(models[name], node, "rubber")
        assert pivot(models[name], node) == pytest.approx(hub)
        assert (tyre.min(axis=0) + tyre.max(axis=0)) / 2 == pytest.approx(hub, abs=1e-3)
        assert tyre[:, 1].min() == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("name", CARS)
def test_the_steering_wheel_turns_about_its_own_z_in_front_of_the_driver(models, name):
    scene = models[name]
    assert scene.graph.get("steering_wheel", "steering_column")[0] == pytest.approx(np.eye(4))
    to_local = np.linalg.inv(scene.graph["steering_wheel"][0])
    rim = trimesh.transform_points(vertices(scene, "steering_wheel"), to_local)
    assert rim.min(axis=0) == pytest.approx(-rim.max(axis=0), abs=0.003)
    assert np.ptp(rim[:, 2]) < 0.06
    left, _, ahead = pivot(scene, "steering_wheel") - CARS[name].driver
    assert CARS[name].driver[0] > 0
    assert (left, ahead) == pytest.approx((0, 0.5), abs=0.05)


@pytest.mark.parametrize("name", CARS)
def test_the_driver_sees_the_road_through_clear_glass_and_some_bonnet(models, name):
    scene, eye = models[name], CARS[name].eye
    ahead = rays(np.linspace(-14, 22, 19), np.linspace(-7, 15, 12))
    assert set(first_hits(scene, eye, ahead)[0]) == {"glass_inside"}
    assert set(first_hits(scene, eye, ahead, through_glass=True)[0]) == {None}
    assert "paint" in first_hits(scene, eye, rays([0], np.linspace(-20, -7, 53)), through_glass=True)[0]
    glass = materials(scene)["glass_inside"]
    assert glass.alphaMode == "BLEND"
    assert glass.baseColorFactor[3] < 0.15 * 255


@pytest.mark.parametrize("name", CARS)
def test_the_cabin_is_lined_all_round_and_clear_of_the_near_plane(models, name):
    around = rays(np.arange(0.5, 360, 8), np.arange(-83.5, 90, 8))
    seen, distances = first_hits(models[name], CARS[name].eye, around)
    assert not set(seen) & {None, "paint", "rubber"}
    # The corners of a near plane at 0.1 m, for 62° by 16:9.
    assert distances.min() > 0.158


@pytest.mark.parametrize("name", CARS)
def test_a_seated_person_has_a_cushion_below_and_the_roof_clear_above(models, name):
    head = vertices(models["person"], "head")
    crown = head[head[:, 1] > 1.68] - (0, 0.92, 0)
    for seat in filter(None, (CARS[name].driver, CARS[name].rear_seat)):
        for hip in (np.array(seat), np.multiply(seat, (-1, 1, 1))):
            (below,), (drop,) = first_hits(models[name], hip, np.array([[0, -1, 0]]))
            assert (below, drop) == ("upholstery", pytest.approx(0.08, abs=0.03))
            # Along a ray that ends at the head, a distance of one is the head itself.
            assert first_hits(models[name], hip, crown)[1].min() > 1.02


@pytest.mark.parametrize("name", CARS)
def test_a_stand_in_is_one_small_opaque_node(models, name):
    scene = models[f"{name}-far"]
    assert set(scene.graph.transforms.children[f"{name}-far"]) == {"body"}
    assert 250 <= sum(len(mesh.faces) for mesh in scene.geometry.values()) <= 450
    assert len(scene.geometry) <= 5
    assert {material.alphaMode for material in materials(scene).values()} == {"OPAQUE"}
    near, far = (materials(model)["paint"].baseColorFactor for model in (models[name], scene))
    assert far == pytest.approx(near)


def test_the_person_stands_on_the_origin_with_joints_where_a_body_has_them(models):
    person = models["person"]
    assert person.bounds[:, 1] == pytest.approx([0, 1.75], abs=1e-3)
    assert person.bounds[:, 0].sum() == pytest.approx(0, abs=1e-3)
    for side, sign in (("left", 1), ("right", -1)):
        assert pivot(person, f"thigh_{side}") == pytest.approx([sign * 0.09, 0.92, 0], abs=0.005)
        assert pivot(person, f"shin_{side}") == pytest.approx([sign * 0.09, 0.5, 0], abs=0.005)
        assert pivot(person, f"arm_{side}") == pytest.approx([sign * 0.19, 1.42, 0], abs=0.03)
        assert person.graph.transforms.parents[f"shin_{side}"] == f"thigh_{side}"
    face = vertices(person, "head", "hair")
    eyes = face[(face[:, 2] > 0.08) & (np.abs(face[:, 1] - 1.61) < 0.025)]
    assert eyes[:, 1].mean() == pytest.approx(1.62, abs=0.003)


def test_the_p51d_has_its_published_span_and_length(models):
    assert models["p51d"].extents[[0, 2]] == pytest.approx([11.28, 9.83], abs=CENTIMETRE)


def test_only_the_gear_of_the_p51d_reaches_the_ground(models):
    assert vertices(models["p51d"], "gear")[:, 1].min() == pytest.approx(0, abs=1e-3)
    assert vertices(models["p51d"], "body")[:, 1].min() > 0.5


def test_the_propeller_is_balanced_on_the_thrust_line(models):
    blades = vertices(models["p51d"], "propeller")[:, :2]
    assert pivot(models["p51d"], "propeller")[:2] == pytest.approx([0, 1.9])
    assert (blades.min(axis=0) + blades.max(axis=0)) / 2 == pytest.approx([0, 1.9], abs=1e-3)


@pytest.mark.parametrize("node", sorted(MOVING_PARTS["p51d"] - {"propeller", "gear"}))
def test_a_control_surface_hinges_at_its_front_on_its_own_side(models, node):
    x, _, z = pivot(models["p51d"], node)
    assert np.sign(x) == node.endswith("left") - node.endswith("right")
    assert vertices(models["p51d"], node)[:, 2].max() == pytest.approx(z, abs=0.2)


def test_the_speedboat_is_its_published_size_about_the_waterline_amidships(models):
    low, high = models["speedboat"].bounds
    assert low == pytest.approx([-2.6 / 2, -0.5, -6.6 / 2], abs=CENTIMETRE)
    assert high[[0, 2]] == pytest.approx([2.6 / 2, 6.6 / 2], abs=CENTIMETRE)


def test_the_cockpit_floor_is_clear_of_the_water(models):
    assert vertices(models["speedboat"], "body", "teak")[:, 1].min() >= 0.2


def test_the_outboard_steers_about_the_centre_line_at_the_stern(models):
    x, _, z = pivot(models["speedboat"], "outboard")
    assert x == 0
    assert z < -2.5
