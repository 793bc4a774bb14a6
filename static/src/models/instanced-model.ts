import {
  Color,
  DataTexture,
  Euler,
  FloatType,
  Group,
  InstancedBufferGeometry,
  type Material,
  Matrix4,
  Mesh,
  MeshDepthMaterial,
  RGBAFormat,
  Sphere,
  Vector3,
} from "three";
import JOINTS from "./joints.glsl";
import type { Rig } from "./rig";

const TEXTURE_WIDTH = 256;
const NO_TURN = new Euler(0, 0, 0, "YXZ");

/** How a joint stands for the next copy. It turns about Y first, so a wheel is steered and then rolls. */
export interface JointPose {
  turn: Euler;
  opacity: number;
  isFacing: boolean;
  /** Whether its origin is mirrored in its parent's middle. It is not mirrored itself, so a dial can be read. */
  isAcross: boolean;
}

interface JointState extends JointPose {
  name: string;
  parent: JointState | undefined;
  rest: Matrix4;
  placed: Matrix4;
}

const turning = new Matrix4();

/**
 * Any number of copies of one model, each with its own pose and paint, in a draw call for each batch.
 * Poses are relative to the group's position, which is kept at the camera for float32's sake.
 */
export class InstancedModel extends Group {
  /** Of one copy. */
  readonly triangles: number;
  private readonly states: JointState[] = [];
  private readonly named = new Map<string, JointState[]>();
  private readonly meshes: Mesh<InstancedBufferGeometry, Material>[];
  private readonly uniforms: { poses: { value: DataTexture }; poseLength: { value: number } };
  private readonly paints: Map<string | null, Color>;
  private values = new Float32Array(4 * TEXTURE_WIDTH);
  private filled = 0;

  constructor({ joints, batches, ownColor }: Rig) {
    super();
    this.triangles = batches.reduce((sum, { geometry }) => sum + (geometry.index?.count ?? 0) / 3, 0);
    for (const { name, parent, rest } of joints) {
      const pose = { turn: NO_TURN.clone(), opacity: 1, isFacing: false, isAcross: false };
      const state = { name, parent: this.states[parent], rest, placed: new Matrix4(), ...pose };
      this.states.push(state);
      this.named.set(name, [...(this.named.get(name) ?? []), state]);
    }
    this.paints = new Map([[null, ownColor]]);
    this.uniforms = {
      poses: { value: textureOf(this.values) },
      poseLength: { value: 1 + 4 * joints.length },
    };
    this.meshes = batches.map(({ geometry: { index, attributes }, material, castsShadow }) => {
      const boundingSphere = new Sphere(new Vector3(), 1);
      const geometry = Object.assign(new InstancedBufferGeometry(), { index, attributes, boundingSphere });
      const mesh = new Mesh(geometry, this.posed(material));
      mesh.frustumCulled = false;
      mesh.castShadow = mesh.receiveShadow = castsShadow;
      if (castsShadow) mesh.customDepthMaterial = this.posed(new MeshDepthMaterial());
      // Fading blades write depth, and would cut holes in the glass behind them.
      mesh.renderOrder = Number(material.transparent && castsShadow);
      return mesh;
    });
    if (this.meshes.length) this.add(...this.meshes);
  }

  /** The nodes of a name. What is set on them holds for the next `put`. */
  joints(name: string): JointPose[] {
    return this.named.get(name) ?? [];
  }

  /** `matrix` leads from the model's axes to the scene. */
  put(matrix: Matrix4, color: string | null, camera: Vector3): void {
    const length = 4 * this.uniforms.poseLength.value;
    while ((this.filled + 1) * length > this.values.length) this.grow();
    const { values } = this;
    let at = length * this.filled++;
    this.position.copy(camera);
    this.paintOf(color).toArray(values, at);
    at += 4;
    for (const state of this.states) {
      const { parent, placed, rest, turn } = state;
      if (parent) {
        placed.multiplyMatrices(parent.placed, state.isAcross ? across(rest) : rest);
        if (turn.x || turn.y || turn.z) placed.multiply(turning.makeRotationFromEuler(turn));
        state.opacity *= parent.opacity;
      } else placed.copy(matrix);
      // A joint that does not show shrinks to a point, and so casts no shadow either.
      const size = Number(state.opacity > 0);
      const e = placed.elements;
      for (let row = 0; row < 3; row++) {
        for (let column = 0; column < 3; column++) values[at++] = size * (e[4 * column + row] as number);
        values[at++] = (e[12 + row] as number) - camera.getComponent(row);
      }
      values[at] = state.opacity;
      values[at + 1] = Number(state.isFacing);
      at += 4;
    }
    for (const state of this.states) {
      state.turn.copy(NO_TURN);
      state.opacity = 1;
      state.isFacing = state.isAcross = false;
    }
  }

  /** Draw those that were put since the last time. */
  flush(): void {
    for (const { geometry } of this.meshes) geometry.instanceCount = this.filled;
    this.visible = this.filled > 0;
    if (this.visible) this.uniforms.poses.value.needsUpdate = true;
    this.filled = 0;
  }

  override dispose(): void {
    this.uniforms.poses.value.dispose();
    for (const { geometry, material, customDepthMaterial } of this.meshes)
      for (const part of [geometry, material, customDepthMaterial]) part?.dispose();
  }

  private paintOf(color: string | null): Color {
    let paint = this.paints.get(color);
    if (!paint) {
      paint = new Color(color ?? undefined);
      this.paints.set(color, paint);
    }
    return paint;
  }

  private grow(): void {
    const old = this.values;
    this.values = new Float32Array(2 * old.length);
    this.values.set(old);
    this.uniforms.poses.value.dispose();
    this.uniforms.poses.value = textureOf(this.values);
  }

  private posed<Kind extends Material>(material: Kind): Kind {
    const before = material.onBeforeCompile;
    const isLit = !(material instanceof MeshDepthMaterial);
    material.onBeforeCompile = (shader, renderer) => {
      before.call(material, shader, renderer);
      Object.assign(shader.uniforms, this.uniforms);
      shader.vertexShader = after(shader.vertexShader, {
        common: `${JOINTS}\n${isLit ? `attribute vec3 glow;\n${VARYINGS}` : ""}`,
        uv_vertex: "mat4x3 joint = jointMatrix();",
        begin_vertex: "transformed = joint * vec4(transformed, 1.0);",
        ...(isLit && LIT_VERTEX),
      });
      if (isLit) shader.fragmentShader = after(shader.fragmentShader, LIT_FRAGMENT);
    };
    return material;
  }
}

function across(rest: Matrix4): Matrix4 {
  turning.copy(rest).elements[12] = -(rest.elements[12] as number);
  return turning;
}

const VARYINGS = "varying vec2 vFinish; varying vec3 vGlow;";
const LIT_VERTEX = {
  beginnormal_vertex: "objectNormal = mat3(joint) * objectNormal;",
  color_vertex: `vColor *= vec4(mix(vec3(1.0), poseAt(0).rgb, finish.z), jointLooks().x);
    vFinish = finish.xy; vGlow = glow;`,
};
const LIT_FRAGMENT = {
  common: VARYINGS,
  metalnessmap_fragment: "roughnessFactor *= vFinish.x; metalnessFactor *= vFinish.y;",
  emissivemap_fragment: "totalEmissiveRadiance *= vGlow;",
};

/** A shader of three.js's, with code after some of its chunks. */
function after(source: string, additions: Record<string, string>): string {
  return source.replace(/#include <(\w+)>/g, (line, chunk) => `${line}\n${additions[chunk] ?? ""}`);
}

function textureOf(values: Float32Array): DataTexture {
  return new DataTexture(values, TEXTURE_WIDTH, values.length / 4 / TEXTURE_WIDTH, RGBAFormat, FloatType);
}
