import { type Material, MathUtils, Matrix4, type Mesh, type ShaderMaterial, Vector3 } from "three";
import { earthPoint } from "../core/ellipsoid";
import type { BodyType, RaceGhost } from "../service/types";
import shader from "./ghost.glsl";
import { GhostPath } from "./ghost-path";
import type { RaceHost } from "./host";

// Where the player's own vehicle is, it is this faint.
const FAINTEST = 0.2;
// After the vehicles and their glass.
const RENDER_ORDER = 3;

/** The best run's vehicle, translucent. Only the page knows of it, so nothing can hit it. */
export class Ghost {
  private readonly path: GhostPath;
  private readonly opacity = { value: 1 };
  /** The first writes only depth, so that the second shows the outside alone. */
  private readonly materials: ShaderMaterial[];
  private meshes: Mesh[] | undefined;
  private toEarth = new Matrix4();

  constructor(
    private readonly host: RaceHost,
    readonly run: RaceGhost,
    private readonly type: BodyType | undefined,
  ) {
    this.path = new GhostPath(run.poses);
    this.materials = [{ colorWrite: false }, { depthWrite: false }].map(
      (settings) =>
        new host.three.ShaderMaterial({
          uniforms: { opacity: this.opacity },
          vertexShader: `#define VERTEX\n${shader}`,
          fragmentShader: shader,
          ...{ transparent: true, ...settings },
        }),
    );
  }

  /** At a time of the viewer's own run. Without one it is not shown. */
  update(time: number | undefined): void {
    this.meshes ??= this.build();
    const isShown = time !== undefined && time <= this.run.time;
    for (const mesh of this.meshes ?? []) mesh.visible = isShown;
    if (!(isShown && this.type)) return;
    const { status } = this.host.scene.state;
    this.toEarth = this.path.at(time);
    const metres = new Vector3()
      .setFromMatrixPosition(this.toEarth)
      .distanceTo(earthPoint(status, status.altitude));
    this.opacity.value = status.kind ? MathUtils.clamp(metres / this.type.spec.length - 0.5, FAINTEST, 1) : 1;
  }

  dispose(): void {
    for (const mesh of this.meshes ?? []) mesh.removeFromParent();
    for (const material of this.materials) material.dispose();
  }

  /** Undefined until the model has come. */
  private build(): Mesh[] | undefined {
    const { three, stage, scene } = this.host;
    const model = this.type && scene.models.get(this.type.model);
    if (!model) return undefined;
    const meshes: Mesh[] = [];
    model.updateMatrixWorld(true);
    model.traverse((part) => {
      // Glass is left out, and so is the blur of a propeller.
      if (!(part instanceof three.Mesh) || (part.material as Material).transparent) return;
      for (const [pass, material] of this.materials.entries()) {
        const mesh = new three.Mesh(part.geometry, material);
        mesh.onBeforeRender = () =>
          mesh.matrixWorld.multiplyMatrices(stage.earthToScene, this.toEarth).multiply(part.matrixWorld);
        const renderOrder = RENDER_ORDER + pass;
        meshes.push(Object.assign(mesh, { renderOrder, frustumCulled: false, matrixWorldAutoUpdate: false }));
      }
    });
    if (meshes.length) stage.scene.add(...meshes);
    return meshes;
  }
}
