import { Box3, Frustum, MathUtils, Matrix4, OrthographicCamera, Vector3 } from "three";
import { depthMap } from "../render/depth-map";
import type { Stage } from "../render/stage";
import { snapped } from "../render/sun";
import type { Tile } from "../tiles/tile";
import { type DrawCall, IncrementalMap } from "./incremental-map";

// In metres.
const [LEAST_RADIUS, MOST_RADIUS] = [768, 3072];
const CLIP_TO_MAP = new Matrix4().makeScale(0.5, 0.5, 0.5).setPosition(0.5, 0.5, 0.5);

/** The shadows of buildings and trees over the next kilometre or two. */
export class FarShadows {
  private readonly map: IncrementalMap;
  private readonly earthToMap = new Matrix4();
  /** What the latest map is of. Its centre is Earth-centred. */
  private plan = { centre: new Vector3(), radius: 0, light: -1, arrivals: -1 };

  constructor(private readonly stage: Stage) {
    this.map = new IncrementalMap(stage.renderer, depthMap);
  }

  /** `ground` is the height of the land under the camera, and `arrivals` changes when the tiles do. */
  update(tiles: Tile[], ground: number, arrivals: number, isUrgent: boolean): void {
    const { camera, earthToScene, lightVersion: light, materials } = this.stage;
    const toEarth = earthToScene.clone().invert();
    const height = Math.max(camera.position.y - ground, 1);
    const radius = MathUtils.clamp(3 * 2 ** Math.ceil(Math.log2(height)), LEAST_RADIUS, MOST_RADIUS);
    const ahead = camera
      .getWorldDirection(new Vector3())
      .setY(0)
      .multiplyScalar(0.7 * radius);
    const centre = ahead.add(camera.position).setY(ground).applyMatrix4(toEarth);
    const { plan } = this;
    const shift = centre.distanceTo(plan.centre) / radius;
    const isUseless = light !== plan.light || shift > 1.5;
    const isStale = shift > 0.15 || radius !== plan.radius || arrivals !== plan.arrivals;
    if (isUseless || (isStale && (isUrgent || !this.map.isBusy))) {
      this.plan = { centre, radius, light, arrivals };
      this.begin(tiles);
    }
    this.map.advance(isUrgent || isUseless);
    materials.uniforms.toFarShadows.value.multiplyMatrices(this.earthToMap, toEarth);
  }

  dispose(): void {
    this.map.dispose();
  }

  private begin(tiles: Tile[]): void {
    const { earthToScene, materials, quality } = this.stage;
    const [{ radius, centre }, { uniforms }] = [this.plan, materials];
    const [toward, texel] = [uniforms.sunDirection.value, (2 * radius) / quality.farShadowSize];
    const middle = snapped(centre.clone().applyMatrix4(earthToScene), toward, texel);
    // A low sun sees the ground foreshortened, but hills need their room.
    const half = radius * Math.min(Math.abs(toward.y) + 0.35, 1);
    const camera = new OrthographicCamera(-radius, radius, half, -half, -2 * radius, 2 * radius);
    camera.position.copy(middle);
    camera.lookAt(middle.clone().sub(toward));
    camera.updateMatrixWorld();
    const toClip = camera.projectionMatrix.clone().multiply(camera.matrixWorldInverse);
    const frustum = new Frustum().setFromProjectionMatrix(toClip);
    const draws = tiles.flatMap((tile): DrawCall[] => {
      const toScene = tile.toScene(earthToScene);
      if (!frustum.intersectsBox(new Box3().copy(tile.box).applyMatrix4(toScene))) return [];
      return Object.entries(materials.farShadows).flatMap(([name, material]) => {
        const geometry = tile.meshes.get(name)?.geometry;
        return geometry ? [{ geometry, material, toScene, isAlive: () => tile.parent !== null }] : [];
      });
    });
    const earthToMap = CLIP_TO_MAP.clone().multiply(toClip).multiply(earthToScene);
    this.map.begin(quality.farShadowSize, camera, draws, () => {
      this.earthToMap.copy(earthToMap);
      uniforms.farShadows.value = this.map.front.depthTexture;
      uniforms.farTexel.value = texel;
    });
  }
}
