import {
  HalfFloatType,
  Mesh,
  OrthographicCamera,
  PlaneGeometry,
  ShaderMaterial,
  type Texture,
  Vector3,
  WebGLRenderTarget,
} from "three";
import hillShade from "../render/shaders/hill-shade.glsl";
import overview from "../render/shaders/overview.glsl";
import type { Stage } from "../render/stage";
import { widthInMetres } from "../tiles/address";
import type { Tileset } from "../tiles/tileset";
import { type DrawCall, IncrementalMap } from "./incremental-map";

// In metres: half the side of the map, and the height over the ground from which it is three times that.
const [REACH, HIGH] = [16_000, 2500];
// No tile that is narrower than this share of the reach is needed.
const FINEST_TILE = 0.14;

/** The land about the camera from straight above. Hills cast their shadows by it, and water mirrors them. */
export class Overview {
  private readonly map: IncrementalMap;
  private readonly shade = newTarget();
  private readonly paint = materialOf(overview, { colours: { value: null as Texture | null } });
  private readonly shader: Mesh<PlaneGeometry, ShaderMaterial>;
  /** Centres are Earth-centred. */
  private plan = { centre: new Vector3(), reach: 0, tiles: "", context: -1 };
  private shown = this.plan;
  private light = -1;

  constructor(private readonly stage: Stage) {
    this.map = new IncrementalMap(stage.renderer, newTarget);
    this.shader = new Mesh(new PlaneGeometry(2, 2), materialOf(hillShade, stage.materials.uniforms));
    this.shader.frustumCulled = false;
  }

  update(tileset: Tileset, ground: number, isUrgent: boolean): void {
    const { camera, earthToScene, lightVersion, contextVersion: context, materials, renderer } = this.stage;
    if (!["float", "half_float"].some((kind) => renderer.extensions.has(`EXT_color_buffer_${kind}`))) return;
    const reach = camera.position.y - ground > HIGH ? 3 * REACH : REACH;
    const under = this.stage.toEarth(camera.position.clone().setY(0));
    const shift = under.distanceTo(this.plan.centre) / reach;
    const isUseless = shift > 0.7 || context !== this.plan.context;
    if (isUseless || isUrgent || !this.map.isBusy) {
      const centre = shift > 0.2 ? under : this.plan.centre;
      const tiles = tileset.coarseCover(
        centre,
        1.3 * reach,
        (at) => widthInMetres(at) > 2 * FINEST_TILE * reach,
      );
      const plan = { centre, reach, tiles: tiles.map(({ id }) => id).join(), context };
      if (isUseless || shift > 0.2 || reach !== this.plan.reach || plan.tiles !== this.plan.tiles) {
        this.plan = plan;
        const draws = tiles.flatMap((tile): DrawCall[] => {
          const geometry = tile.parts.get("terrain");
          const prepare = () => {
            Object.assign(this.paint.uniforms.colours as object, { value: tile.colours });
          };
          const [toScene, isAlive] = [tile.toScene(earthToScene), () => tile.parent !== null];
          return geometry ? [{ geometry, material: this.paint, toScene, isAlive, prepare }] : [];
        });
        this.map.begin(this.stage.quality.overviewSize, this.fromAbove(), draws, () => {
          [this.shown, this.light] = [plan, -1];
        });
      }
    }
    this.map.advance(isUrgent || isUseless);
    const { x, z } = this.shown.centre.clone().applyMatrix4(earthToScene);
    materials.uniforms.overviewSpan.value.set(x, z, 2 * this.shown.reach);
    if (this.light !== lightVersion) this.castShadows();
  }

  dispose(): void {
    for (const part of [this.map, this.shade, this.paint, this.shader.geometry, this.shader.material])
      part.dispose();
  }

  private fromAbove(): OrthographicCamera {
    const { reach, centre } = this.plan;
    const camera = new OrthographicCamera(-reach, reach, reach, -reach, -10_000, 10_000);
    camera.position.copy(centre).applyMatrix4(this.stage.earthToScene);
    camera.rotation.x = -Math.PI / 2;
    return camera;
  }

  private castShadows(): void {
    const { renderer, materials, camera, lightVersion } = this.stage;
    this.light = lightVersion;
    materials.uniforms.overview.value = this.map.front.texture;
    this.shade.setSize(this.map.front.width, this.map.front.height);
    renderer.setRenderTarget(this.shade);
    renderer.render(this.shader, camera);
    renderer.setRenderTarget(null);
    materials.uniforms.hillShade.value = this.shade.texture;
  }
}

/** From straight above, no land hides other land. */
function newTarget(): WebGLRenderTarget {
  return new WebGLRenderTarget(1, 1, { type: HalfFloatType, depthBuffer: false });
}

function materialOf(shader: string, uniforms: ShaderMaterial["uniforms"]): ShaderMaterial {
  return new ShaderMaterial({ vertexShader: `#define VERTEX\n${shader}`, fragmentShader: shader, uniforms });
}
