import {
  Color,
  Group,
  InstancedBufferAttribute,
  InstancedMesh,
  type Matrix4,
  type MeshStandardMaterial,
  type Object3D,
} from "three";
import { meshesOf, PAINT } from "./models";

/** Many copies of one light model, in a draw call for each of its materials. */
export class StandIns extends Group {
  private readonly matrices: InstancedBufferAttribute;
  private readonly colors: InstancedBufferAttribute;
  private readonly meshes: InstancedMesh<InstancedMesh["geometry"], MeshStandardMaterial>[];
  private readonly color = new Color();
  private readonly ownColor = new Color();
  private filled = 0;

  constructor(model: Object3D, capacity: number) {
    super();
    this.matrices = new InstancedBufferAttribute(new Float32Array(16 * capacity), 16);
    this.colors = new InstancedBufferAttribute(new Float32Array(3 * capacity), 3);
    model.updateMatrixWorld();
    this.meshes = meshesOf(model).map(({ geometry, material, matrixWorld }) => {
      const own = material.clone() as MeshStandardMaterial;
      const mesh = new InstancedMesh(geometry.clone().applyMatrix4(matrixWorld), own, 0);
      mesh.instanceMatrix = this.matrices;
      mesh.castShadow = mesh.receiveShadow = true;
      mesh.frustumCulled = false;
      if (own.name === PAINT) {
        this.ownColor.copy(own.color);
        own.color.set("white");
        mesh.instanceColor = this.colors;
      }
      return mesh;
    });
    this.add(...this.meshes);
  }

  put(matrix: Matrix4, color: string | null): void {
    if (this.filled === this.matrices.count) return;
    matrix.toArray(this.matrices.array, 16 * this.filled);
    this.color.set(color ?? this.ownColor).toArray(this.colors.array, 3 * this.filled);
    this.filled++;
  }

  /** Draw those that were put since the last time. */
  flush(): void {
    for (const mesh of this.meshes) mesh.count = this.filled;
    for (const attribute of [this.matrices, this.colors]) {
      attribute.clearUpdateRanges();
      attribute.addUpdateRange(0, attribute.itemSize * Math.max(this.filled, 1));
      attribute.needsUpdate = true;
    }
    this.visible = this.filled > 0;
    this.filled = 0;
  }

  override dispose(): void {
    for (const mesh of this.meshes) for (const part of [mesh, mesh.geometry, mesh.material]) part.dispose();
  }
}
