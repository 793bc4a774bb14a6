import {
  type Camera,
  Group,
  type Material,
  MathUtils,
  type MeshStandardMaterial,
  type Object3D,
  Vector3,
} from "three";
import type { Binding, Parts } from "../service/types";
import { meshesOf, PAINT } from "./models";

// Metres of two steps at a walk, and what each m/s adds.
const [STRIDE, STRIDE_GAIN] = [1.0, 0.36];
// Radians about X of the thighs, shins and arms of someone who sits.
const [THIGHS, SHINS, ARMS_ON_WHEEL, ARMS_IN_LAP] = [-1.7, 0.75, -0.95, -0.55];
const SIDES = [
  ["left", 0],
  ["right", Math.PI],
] as const;

/** One copy of a model, with its own colour and moving parts. */
export class Puppet extends Group {
  private readonly nodes = new Map<string, Object3D>();
  /** Copies, for the nodes that fade, each with the opacity that it was made with. */
  private readonly fading = new Map<Object3D, { material: Material; opacity: number }[]>();
  private paint: MeshStandardMaterial | undefined;
  private phase = 0;

  constructor(model: Object3D, color: string | null) {
    super();
    this.matrixAutoUpdate = false;
    this.add(model.clone());
    this.traverse((part) => this.nodes.set(part.name, part));
    for (const mesh of color ? meshesOf(this) : []) {
      if (mesh.material.name !== PAINT) continue;
      this.paint ??= mesh.material.clone() as MeshStandardMaterial;
      mesh.material = this.paint;
    }
    if (color) this.paint?.color.set(color);
  }

  bind(bindings: Binding[], parts: Parts): void {
    for (const { node, axis, source, gain, offset, flicker } of bindings) {
      const [part, value] = [this.nodes.get(node), offset + gain * (parts[source] ?? 0)];
      if (!part) continue;
      const dip = flicker && flicker * (parts.power ?? 0) * Math.random();
      if (axis === "visible") part.visible = value !== 0;
      else if (axis === "opacity") this.fade(part, MathUtils.clamp(value, 0, 1) * (1 - dip));
      else if (axis === "facing")
        for (const mesh of meshesOf(part)) mesh.onBeforeRender = value ? faceCamera : () => {};
      else part.rotation[axis] = value;
    }
  }

  /** For a person. */
  walk(speed: number, elapsed: number): void {
    this.phase += (2 * Math.PI * speed * elapsed) / (STRIDE + STRIDE_GAIN * speed);
    const swing = 0.36 * Math.sqrt(speed);
    for (const [side, lag] of SIDES) {
      const phase = this.phase + lag;
      this.bend(`thigh_${side}`, -swing * (Math.sin(phase) + 0.2));
      this.bend(`shin_${side}`, swing * (0.2 + 1.7 * Math.max(Math.cos(phase + 0.4), 0)));
      this.bend(`arm_${side}`, 0.8 * swing * Math.sin(phase));
    }
  }

  /** For a person. One through whose eyes the camera looks is drawn without a head. */
  sit(isDriver: boolean, hasHead: boolean): void {
    for (const [side] of SIDES) {
      this.bend(`thigh_${side}`, THIGHS);
      this.bend(`shin_${side}`, SHINS);
      this.bend(`arm_${side}`, isDriver ? ARMS_ON_WHEEL : ARMS_IN_LAP);
    }
    const head = this.nodes.get("head");
    if (head) head.visible = hasHead;
  }

  override dispose(): void {
    this.removeFromParent();
    this.paint?.dispose();
    for (const { material } of [...this.fading.values()].flat()) material.dispose();
  }

  private fade(part: Object3D, share: number): void {
    const copies =
      this.fading.get(part) ??
      meshesOf(part).map((mesh) => {
        mesh.material = Object.assign(mesh.material.clone(), { transparent: true });
        return { material: mesh.material, opacity: mesh.material.opacity };
      });
    this.fading.set(part, copies);
    for (const { material, opacity } of copies) {
      material.opacity = share * opacity;
      material.depthWrite = material.opacity === 1;
    }
    part.visible = share > 0;
  }

  private bend(joint: string, angle: number): void {
    this.nodes.get(joint)?.rotation.set(angle, 0, 0);
  }
}

/** As `onBeforeRender`, so that it holds for each camera that the scene is drawn with. */
function faceCamera(this: Object3D, _renderer: unknown, _scene: unknown, camera: Camera): void {
  const position = new Vector3().setFromMatrixPosition(this.matrixWorld);
  this.matrixWorld.compose(position, camera.quaternion, new Vector3().setFromMatrixScale(this.matrixWorld));
}
