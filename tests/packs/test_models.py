"""The generated models, read back by trimesh and held to the published figures."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

from packs.modelling import write_models
from tests.support.gltf import validate

MOVING_PARTS = {
    "sedan": {"wheel_front_left", "wheel_front_right", "wheel_rear_left", "wheel_rear_right"},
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
CENTIMETRE = 0.01


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("pack") / "models"
    write_models(path)
    return path


@pytest.fixture(scope="module")
def models(folder: Path) -> dict[str, trimesh.Scene]:
    return {name: trimesh.load_scene(folder / f"{name}.glb") for name in MOVING_PARTS}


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


def test_the_models_are_valid_gltf(folder):
    assert validate(sorted(folder.iterdir())) == []


def test_writing_again_gives_the_same_bytes(folder, tmp_path):
    write_models(tmp_path)
    for name in MOVING_PARTS:
        assert (tmp_path / f"{name}.glb").read_bytes() == (folder / f"{name}.glb").read_bytes()


@pytest.mark.parametrize("name", MOVING_PARTS)
def test_moving_parts_are_named_nodes_at_rest(models, name):
    assert MOVING_PARTS[name] <= set(models[name].graph.nodes)
    for node in MOVING_PARTS[name]:
        assert models[name].graph[node][0][:3, :3] == pytest.approx(np.eye(3))


@pytest.mark.parametrize("name", MOVING_PARTS)
def test_a_model_is_cheap_to_draw_and_has_a_body_colour(models, name):
    primitives = models[name].geometry.values()
    assert len(primitives) <= 20
    assert sum(len(mesh.faces) for mesh in primitives) <= 8000
    assert "paint" in {mesh.visual.material.name for mesh in primitives}


def test_the_sedan_is_its_published_size_without_mirrors(models):
    body = vertices(models["sedan"], "body")
    assert np.ptp(body[:, 2]) == pytest.approx(4.65, abs=CENTIMETRE)
    assert np.ptp(body[body[:, 1] < 0.8, 0]) == pytest.approx(1.82, abs=CENTIMETRE)


@pytest.mark.parametrize(("axle", "z"), [("front", 2.75 / 2), ("rear", -2.75 / 2)])
@pytest.mark.parametrize(("side", "x"), [("left", 1.56 / 2), ("right", -1.56 / 2)])
def test_a_wheel_stands_on_the_ground_and_turns_about_its_hub(models, axle, z, side, x):
    node = f"wheel_{axle}_{side}"
    tyre = vertices(models["sedan"], node, "rubber")
    assert pivot(models["sedan"], node) == pytest.approx([x, 0.33, z])
    assert (tyre.min(axis=0) + tyre.max(axis=0)) / 2 == pytest.approx([x, 0.33, z], abs=1e-3)
    assert tyre[:, 1].min() == pytest.approx(0, abs=1e-3)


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
