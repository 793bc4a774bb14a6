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
# The pilot comes first.
AIRCRAFT_SEATS = {
    "p51d": [(0, 1.98, -1.48)],
    "twin": [(0, 1.98, -1.48)],
    "stunt-plane": [(0, 1.33, -1.4)],
    "oh6": [(-0.28, 0.95, 0.62), (0.28, 0.95, 0.62), (0.27, 0.88, -0.42), (-0.27, 0.88, -0.42)],
}
AEROPLANES = ("p51d", "twin")
PRIMARY_SURFACES = {"aileron_left", "aileron_right", "elevator", "rudder"}
CONTROL_SURFACES = {*PRIMARY_SURFACES, "flap_left", "flap_right"}
HINGED = [
    *((name, node) for name in AEROPLANES for node in sorted(CONTROL_SURFACES)),
    *(("stunt-plane", node) for node in sorted(PRIMARY_SURFACES)),
]
# The model, the node, its axis, its hub and its diameter.
ROTORS = [
    ("p51d", "propeller", 2, (0, 1.9, 2.22), 3.4),
    ("twin", "propeller_left", 2, (2.5, 1.68, 1.37), 2.6),
    ("twin", "propeller_right", 2, (-2.5, 1.68, 1.37), 2.6),
    ("stunt-plane", "propeller", 2, (0, 1.38, 1.5), 2.0),
    ("oh6", "main_rotor", 1, (0, 2.42, 0), 8.05),
    ("oh6", "tail_rotor", 0, (0.27, 1.64, -4.565), 1.3),
]
# Where each needle rests, in degrees clockwise from the top.
NEEDLES = {"airspeed_needle": -135, "altimeter_needle": 0, "climb_needle": -90, "tachometer_needle": -135}
INSTRUMENTS = (*NEEDLES, "compass_card", "horizon", "horizon_ball")


class Boat(NamedTuple):
    length: float
    beam: float
    draft: float
    helm: tuple[float, float, float]
    gangway_z: float | None = None

    @property
    def eye(self) -> np.ndarray:
        return np.add(self.helm, (0, 0.7, 0))


BOATS = {
    "speedboat": Boat(6.6, 2.6, 0.5, (-0.5, 0.72, -0.28)),
    "sailboat": Boat(10.7, 3.6, 1.5, (-0.55, 1.34, -4.45)),
    "fishing-boat": Boat(12.2, 4.6, 1.2, (0, 2.25, 1.55)),
    "cabin-cruiser": Boat(12.4, 4.0, 1.0, (0, 1.95, -0.01)),
    "motor-yacht": Boat(23.6, 5.9, 1.6, (0, 4.6, 0.638)),
    "superyacht": Boat(44.0, 8.6, 2.4, (0, 7.5, 1.39)),
    "tug": Boat(24.2, 9.0, 2.7, (0, 5.7, 3.75), -2),
    "passenger-ferry": Boat(32.2, 9.5, 1.5, (0, 5.35, 5.95), -7),
    "car-ferry": Boat(64.2, 17.6, 3, (0, 10.7, 9.15), 0),
    "bulk-carrier": Boat(135, 25.3, 7.5, (0, 20, -48.25), -30),
    "container-ship": Boat(150, 26.4, 7, (0, 29.2, -54.25), -30),
}
DISPLACEMENT_BOATS = [name for name in BOATS if name != "speedboat"]
MOVING_PARTS = {
    **dict.fromkeys(CARS, WHEELS),
    "person": {"head", "arm_left", "arm_right", "thigh_left", "thigh_right", "shin_left", "shin_right"},
    "p51d": {"propeller", "gear", "stick", *CONTROL_SURFACES},
    "twin": {"propeller_left", "propeller_right", "gear", "stick", *CONTROL_SURFACES},
    "stunt-plane": {"propeller", "stick", *PRIMARY_SURFACES},
    "oh6": {"main_rotor", "tail_rotor", "stick", "collective"},
    **{name: {"helm"} for name in DISPLACEMENT_BOATS},
    "speedboat": {"outboard"},
}
# In triangles.
BUDGETS = {**dict.fromkeys(MOVING_PARTS, 14_000), "person": 1600, "speedboat": 9000}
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
            if material in (None, finish_of(mesh.visual.material))
        ]
    )


def pivot(scene: trimesh.Scene, node: str) -> np.ndarray:
    return scene.graph[node][0][:3, 3]


def finish_of(material) -> str:
    """Its name without the colour that may follow."""
    return material.name.partition(":")[0]


def materials(scene: trimesh.Scene) -> dict:
    return {finish_of(mesh.visual.material): mesh.visual.material for mesh in scene.geometry.values()}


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
        seen[distances < nearest] = finish_of(material)
        nearest = np.minimum(nearest, distances)
    return seen, nearest


def test_the_models_are_valid_gltf(folder):
    assert validate(sorted(folder.iterdir())) == []


def test_no_colour_is_kept_in_vertices_which_blender_may_drop(models):
    meshes = [mesh for scene in models.values() for mesh in scene.geometry.values()]
    colours = [mesh.visual.vertex_attributes.get("color") for mesh in meshes]
    assert {float(own[:, :3].min()) for own in colours if own is not None} == {1.0}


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
    assert sum(len(mesh.faces) for mesh in models[name].geometry.values()) <= BUDGETS[name]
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


@pytest.mark.parametrize("name", AEROPLANES)
def test_an_aeroplane_has_its_published_span_and_length(models, name):
    assert models[name].extents[[0, 2]] == pytest.approx([11.28, 9.83], abs=CENTIMETRE)


@pytest.mark.parametrize("name", AEROPLANES)
def test_only_the_main_wheels_reach_the_ground_and_they_touch_it_abreast_of_the_origin(models, name):
    gear = vertices(models[name], "gear")
    assert models[name].bounds[0, 1] == pytest.approx(0, abs=1e-3)
    assert gear[gear[:, 1] < 1e-3, 2] == pytest.approx(0, abs=1e-3)
    assert vertices(models[name], "body")[:, 1].min() > 0.5


@pytest.mark.parametrize("name", AEROPLANES)
def test_the_tail_wheel_is_the_first_to_touch_as_the_nose_rises(models, name):
    def touching_pitch(node):
        _, y, z = vertices(models[name], node).T
        return np.arctan2(y, -z)[z < -1].min()

    assert touching_pitch("gear") == pytest.approx(0.188, abs=0.001)
    assert min(touching_pitch("body"), touching_pitch("rudder")) > 0.22


@pytest.mark.parametrize(("name", "node"), HINGED)
def test_a_control_surface_hinges_at_its_front_on_its_own_side(models, name, node):
    x, _, z = pivot(models[name], node)
    assert np.sign(x) == node.endswith("left") - node.endswith("right")
    assert vertices(models[name], node)[:, 2].max() == pytest.approx(z, abs=0.2)


def test_the_stunt_plane_is_its_published_size_with_fixed_gear_and_no_flaps(models):
    scene = models["stunt-plane"]
    assert scene.extents[[0, 2]] == pytest.approx([7.5, 6.9], abs=CENTIMETRE)
    assert not {"gear", "flap_left", "flap_right"} & set(scene.graph.nodes)


def test_the_stunt_plane_stands_on_its_main_wheels_and_parks_on_its_tail_wheel(models):
    _, y, z = vertices(models["stunt-plane"], "stunt-plane").T
    assert y.min() == pytest.approx(0, abs=1e-3)
    assert z[y < 1e-3] == pytest.approx(0, abs=1e-3)
    pitch = np.where(z < -0.2, np.arctan2(y, -z), np.inf)
    assert pitch.min() == pytest.approx(0.19, abs=0.001)
    assert z[pitch < 0.2] == pytest.approx(-4.58, abs=0.09)


def test_the_stunt_planes_wing_has_the_body_colour_above_and_none_below(models):
    def seen_from(height):
        spots = np.array([(x, 1.1 - height, -0.7) for x in np.linspace(-3.4, 3.4, 24) if abs(x) > 1])
        return set(first_hits(models["stunt-plane"], (0, height, 0), spots)[0])

    assert "paint" in seen_from(100)
    assert seen_from(-100) == {"enamel"}


def test_the_oh6_has_its_published_lengths_and_stands_on_both_skids(models):
    body = vertices(models["oh6"], "body")
    assert np.ptp(body[:, 2]) == pytest.approx(7.01, abs=CENTIMETRE)
    assert models["oh6"].extents[2] == pytest.approx(9.24, abs=CENTIMETRE)
    assert vertices(models["oh6"], "main_rotor")[:, 1].max() == pytest.approx(2.48, abs=CENTIMETRE)
    assert body[:, 1].min() == pytest.approx(0, abs=1e-3)
    assert set(body[body[:, 1] < 1e-3, 0].round(2)) == {-1, 1}


@pytest.mark.parametrize(("name", "node", "axis", "hub", "diameter"), ROTORS)
def test_blades_and_their_disc_are_balanced_on_the_hub(models, name, node, axis, hub, diameter):
    for part in (node, f"{node}_blades", f"{node}_disc"):
        assert pivot(models[name], part) == pytest.approx(hub)
        across = np.delete(np.unique(vertices(models[name], part), axis=0) - hub, axis, axis=1)
        radii = np.linalg.norm(across, axis=1)
        assert 2 * radii.max() == pytest.approx(diameter, abs=CENTIMETRE)
        assert across[radii > 0.49 * diameter].mean(axis=0) == pytest.approx(0, abs=CENTIMETRE)


@pytest.mark.parametrize(("name", "node"), [rotor[:2] for rotor in ROTORS])
def test_blades_can_fade_into_a_disc_while_the_hub_stays(models, name, node):
    scene = models[name]
    assert scene.graph.transforms.parents[f"{node}_blades"] == node
    assert scene.graph.transforms.parents[f"{node}_disc"] == name
    blades = vertices(scene, f"{node}_blades")
    assert len(blades) == len(vertices(scene, node, "blades")) < len(vertices(scene, node))
    assert len(vertices(scene, f"{node}_disc", "blur"))
    blur = materials(scene)["blur"]
    assert (blur.alphaMode, blur.doubleSided) == ("BLEND", True)


@pytest.mark.parametrize(("name", "node", "axis", "hub", "diameter"), ROTORS)
def test_blades_sweep_clear_of_the_airframe_and_the_ground(models, name, node, axis, hub, diameter):
    body = vertices(models[name], "body") - hub
    radii = np.linalg.norm(np.delete(body, axis, axis=1), axis=1)
    assert np.abs(body[(radii > 0.2 * diameter) & (radii < 0.53 * diameter), axis]).min() > 0.15
    assert vertices(models[name], f"{node}_disc")[:, 1].min() > 0.19


@pytest.mark.parametrize("name", AIRCRAFT_SEATS)
def test_the_pilot_sees_ahead_through_clear_glass_and_nothing_meets_the_near_plane(models, name):
    scene, eye = models[name], np.add(AIRCRAFT_SEATS[name][0], (0, 0.7, 0))
    ahead = rays(np.linspace(-7, 7, 8), np.linspace(-6, 8, 8))
    assert set(first_hits(scene, eye, ahead)[0]) == {"glass_inside"}
    assert set(first_hits(scene, eye, ahead, through_glass=True)[0]) <= {None, "blades"}
    around = rays(np.arange(0.5, 360, 12), np.arange(-83.5, 90, 12))
    # The corners of a near plane at 0.12 m, for 62° by 16:9. Glass is too clear for a cut in it to show.
    assert first_hits(scene, eye, around, through_glass=True)[1].min() > 0.19


@pytest.mark.parametrize("name", AIRCRAFT_SEATS)
def test_the_crew_have_cushions_below_and_room_for_their_heads(models, name):
    head = vertices(models["person"], "head")
    crown = head[head[:, 1] > 1.68] - (0, 0.92, 0)
    for hip in np.array(AIRCRAFT_SEATS[name]):
        assert first_hits(models[name], hip, np.array([[0, -1, 0]]))[1] == pytest.approx(0.08, abs=0.03)
        assert first_hits(models[name], hip, crown)[1].min() > 1.02


@pytest.mark.parametrize("name", AIRCRAFT_SEATS)
def test_each_instrument_rests_unturned_on_the_panel_in_the_pilots_view(models, name):
    scene, eye = models[name], np.add(AIRCRAFT_SEATS[name][0], (0, 0.7, 0))
    for node in INSTRUMENTS:
        assert scene.graph.get(node, "panel")[0][:3, :3] == pytest.approx(np.eye(3))
        sight = pivot(scene, node) - eye
        assert np.degrees(np.arctan2(-sight[1], sight[2])) < 27
        (seen,), _ = first_hits(scene, eye, sight[None])
        assert seen.startswith(("needle", "horizon", "dial_marks"))


@pytest.mark.parametrize(("node", "zero"), NEEDLES.items())
def test_a_needle_rests_at_the_zero_of_its_scale(models, node, zero):
    to_local = np.linalg.inv(models["oh6"].graph[node][0])
    needle = trimesh.transform_points(vertices(models["oh6"], node), to_local)
    left, up, _ = max(needle, key=np.linalg.norm)
    assert np.degrees(np.arctan2(-left, up)) == pytest.approx(zero, abs=2)


@pytest.mark.parametrize("name", BOATS)
def test_a_boat_is_its_published_size_about_the_waterline_amidships(models, name):
    boat, (low, high) = BOATS[name], models[name].bounds
    assert low == pytest.approx([-boat.beam / 2, -boat.draft, -boat.length / 2], abs=CENTIMETRE)
    assert high[[0, 2]] == pytest.approx([boat.beam / 2, boat.length / 2], abs=CENTIMETRE)


@pytest.mark.parametrize("name", BOATS)
def test_the_helm_turns_about_its_own_z_in_front_of_the_helmsman(models, name):
    scene = models[name]
    assert scene.graph.get("helm", scene.graph.transforms.parents["helm"])[0][:3, :3] == pytest.approx(
        np.eye(3)
    )
    rim = trimesh.transform_points(vertices(scene, "helm"), np.linalg.inv(scene.graph["helm"][0]))
    assert rim.min(axis=0)[:2] == pytest.approx(-rim.max(axis=0)[:2], abs=CENTIMETRE)
    assert pivot(scene, "helm") - BOATS[name].helm == pytest.approx((0, 0.3, 0.63), abs=0.05)


@pytest.mark.parametrize("name", DISPLACEMENT_BOATS)
def test_the_helmsman_has_a_chair_and_sees_the_bow_and_the_water_ahead(models, name):
    scene, boat = models[name], BOATS[name]
    assert first_hits(scene, boat.helm, np.array([[0, -1, 0]]))[1] == pytest.approx(0.08, abs=0.03)
    assert set(first_hits(scene, boat.eye, rays([-1, 1], [-2, 0, 5]), through_glass=True)[0]) == {None}
    reach = boat.length / 2 - boat.eye[2]
    bearing = np.degrees(np.arctan2(boat.eye[0], reach))
    _, distances = first_hits(scene, boat.eye, rays([bearing], np.arange(-20, 0, 0.1)), through_glass=True)
    assert distances[np.isfinite(distances)].max() > 0.9 * reach
    around = rays(np.arange(0.5, 360, 20), np.arange(-83.5, 90, 20))
    assert first_hits(scene, boat.eye, around)[1].min() > 0.19


@pytest.mark.parametrize("name", [name for name in DISPLACEMENT_BOATS if name != "sailboat"])
def test_a_wheelhouse_is_clear_from_inside_and_dark_from_outside(models, name):
    eye, ahead = BOATS[name].eye, rays([1], [1])
    assert len(vertices(models[name], "windows"))
    assert first_hits(models[name], eye, ahead)[0] == ["glass_inside"]
    assert first_hits(models[name], eye + 3 * ahead[0], -ahead)[0] == ["glass_outside"]


@pytest.mark.parametrize("name", DISPLACEMENT_BOATS)
def test_a_deck_hides_the_water_inside_the_hull(models, name):
    boat = BOATS[name]
    for z in np.linspace(-0.42, 0.38, 5) * boat.length:
        start = (0.011 * boat.beam, 0.35, z)
        assert first_hits(models[name], start, np.array([[0, 1, 0]]))[0] != [None]
        assert first_hits(models[name], start, np.array([[0, -1, 0]]))[1] > 0.35


@pytest.mark.parametrize("name", [name for name, boat in BOATS.items() if boat.gangway_z is not None])
def test_a_boarding_point_is_at_the_full_beam_on_each_side(models, name):
    boat = BOATS[name]
    for side in (1, -1):
        quay = (side * (boat.beam / 2 + 1), 1.52, boat.gangway_z + 0.1)
        (seen,), (gap,) = first_hits(models[name], quay, np.array([[-side, 0, 0]]))
        assert (seen, gap) == ("coat", pytest.approx(1, abs=CENTIMETRE))


@pytest.mark.parametrize("name", [name for name, boat in BOATS.items() if boat.gangway_z is None])
def test_a_moored_boat_has_a_stand_in_of_its_size_and_few_triangles(models, name):
    scene = models[f"{name}-far"]
    assert sum(len(mesh.faces) for mesh in scene.geometry.values()) < 140 and "paint" in materials(scene)
    assert scene.bounds[1] == pytest.approx(models[name].bounds[1], rel=0.12)


def test_the_cockpit_floor_is_clear_of_the_water(models):
    assert vertices(models["speedboat"], "body", "teak")[:, 1].min() >= 0.2


def test_the_outboard_steers_about_the_centre_line_at_the_stern(models):
    x, _, z = pivot(models["speedboat"], "outboard")
    assert x == 0
    assert z < -2.5
