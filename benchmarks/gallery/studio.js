// Vehicles as the page draws them, alone under a steady light. Paths start from static/src.
import * as THREE from "three";
import { Service } from "./service/service";
import { VehicleRenderer } from "./vehicles/renderer";
import { Models } from "./models/models";

const SUN = new THREE.Vector3(0.55, 0.8, 0.45).normalize();
// How far a vehicle's outline reaches toward the edges of its picture.
const FILL = 0.9;

export class Studio {
  problems = [];

  static async open(url) {
    const service = new Service(url);
    return new Studio(service, await service.get("api/types"), await service.get("api/person"));
  }

  constructor(service, types, person) {
    this.types = Object.fromEntries([...types, person].map((type) => [type.id, type]));
    this.person = person;
    this.models = new Models(service);
    this.models.onProblem = (message) => this.problems.push(message);
    this.renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
    this.renderer.toneMapping = THREE.NeutralToneMapping;
    this.renderer.shadowMap.enabled = true;
    this.camera = new THREE.PerspectiveCamera();
    const stage = { camera: this.camera, cameras: [this.camera], quality: { fullCars: 20 } };
    this.vehicles = new VehicleRenderer(stage, this.models, person);
    this.sun = Object.assign(new THREE.DirectionalLight("#fff4e4", 2.5), { castShadow: true });
    this.sun.shadow.mapSize.setScalar(1024);
    this.sun.shadow.radius = 2.5;
    // It hides a hull below the waterline, and shows only the shadow that falls on it.
    const shade = new THREE.ShadowMaterial({ color: "#0c1c30", opacity: 0.3, transparent: false });
    this.floor = new THREE.Mesh(new THREE.PlaneGeometry().rotateX(-Math.PI / 2), shade);
    Object.assign(this.floor, { receiveShadow: true, renderOrder: -1 });
    Object.assign(shade, { blending: THREE.CustomBlending, blendSrc: THREE.SrcAlphaFactor });
    Object.assign(shade, { blendSrcAlpha: THREE.OneFactor });
    this.scene = new THREE.Scene().add(this.vehicles, this.sun, this.floor);
    this.scene.environment = new THREE.PMREMGenerator(this.renderer).fromScene(sky(), 0, 0.1, 9, { size: 64 }).texture;
  }

  /** A body on the floor at the origin, once its models have come. */
  async body(id, { pitch = 0, at = [0, 0, 0], ...given } = {}) {
    const type = this.types[id];
    const files = [type.model, type.standIn, this.person.model];
    await Promise.all(files.map((file) => file && this.models.load(file)));
    const matrix = new THREE.Matrix4().makeRotationX(-pitch).setPosition(...at);
    return { id, type, matrix, color: null, speed: 0, parts: {}, riders: [], isPlayer: true, ...given };
  }

  /** Fills the picture with a body, from radians left of its nose and above it. */
  frame(body, [width, height], around, above, fov = 20) {
    const points = this.outline(body);
    const box = new THREE.Box3().setFromPoints(points);
    const [middle, size] = [box.getCenter(new THREE.Vector3()), box.getSize(new THREE.Vector3()).length()];
    const away = new THREE.Vector3().setFromSphericalCoords(3 * size, Math.PI / 2 - above, around);
    for (let i = 0; i < 6; i++) {
      this.look(middle.clone().add(away), middle, [width, height], fov, size / 10);
      const seen = new THREE.Box3().setFromPoints(points.map((point) => point.clone().project(this.camera)));
      const { x, y } = seen.getCenter(new THREE.Vector3());
      middle.project(this.camera).add({ x, y, z: 0 }).unproject(this.camera);
      away.multiplyScalar(Math.max(seen.max.x - x, seen.max.y - y) / FILL);
    }
  }

  look(from, at, [width, height], fov, near) {
    const { camera } = this;
    this.renderer.setSize(width, height, false);
    camera.position.copy(from);
    camera.lookAt(at.x, at.y, at.z);
    Object.assign(camera, { fov, near, far: 1e4 * near, aspect: width / height }).updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  /** As a PNG's data URL. */
  shoot(bodies) {
    const reach = 0.85 * bodies[0].type.spec.length;
    const { shadow } = this.sun;
    this.sun.position.copy(SUN).multiplyScalar(2 * reach);
    Object.assign(shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: 4 * reach });
    shadow.camera.updateProjectionMatrix();
    Object.assign(shadow, { bias: -0.002, normalBias: reach / 250 });
    this.floor.scale.setScalar(8 * reach);
    this.vehicles.show(bodies, 1000);
    this.renderer.render(this.scene, this.camera);
    return this.renderer.domElement.toDataURL();
  }

  /** Some of its vertices above the floor. */
  outline({ type, matrix }) {
    const points = [];
    this.models.get(type.model).traverse((mesh) => {
      const positions = mesh.geometry?.attributes.position;
      if (!positions || mesh.material.transparent) return;
      mesh.updateWorldMatrix(true, false);
      for (let i = 0; i < positions.count; i += 3) {
        const point = new THREE.Vector3().fromBufferAttribute(positions, i);
        points.push(point.applyMatrix4(mesh.matrixWorld).applyMatrix4(matrix).max({ x: -1e9, y: 0, z: -1e9 }));
      }
    });
    return points;
  }
}

/** What paint and glass reflect: blue above, bright at the horizon, and grey below. */
function sky() {
  const dome = new THREE.SphereGeometry(5, 16, 32);
  const [zenith, horizon, ground] = ["#8fb4e6", "#ffffff", "#85837e"].map((name) => new THREE.Color(name));
  const colors = [];
  for (let i = 0; i < dome.attributes.normal.count; i++) {
    const up = dome.attributes.normal.getY(i);
    colors.push(...(up < -0.01 ? ground : horizon.clone().lerp(zenith, Math.sqrt(Math.max(up, 0)))).toArray());
  }
  dome.setAttribute("color", new THREE.Float32BufferAttribute(colors, 3));
  const material = new THREE.MeshBasicMaterial({ vertexColors: true, side: THREE.BackSide });
  return new THREE.Scene().add(new THREE.Mesh(dome, material));
}
