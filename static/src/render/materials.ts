import {
  DoubleSide,
  Matrix4,
  MeshBasicMaterial,
  ShaderMaterial,
  type ShaderMaterialParameters,
  type Texture,
  UniformsLib,
  UniformsUtils,
  Vector2,
  Vector3,
  Vector4,
} from "three";
import { newSky } from "./daylight";
import { foliageTexture } from "./foliage";
import { LAMPLIGHT, LampGrid } from "./lamplight";
import { noiseTexture } from "./noise";
import { WIND_RUN_PERIOD } from "./rotor-wind";
import air from "./shaders/air.glsl";
import machinery from "./shaders/machinery.glsl";
import roads from "./shaders/roads.glsl";
import sea from "./shaders/sea.glsl";
import shadows from "./shaders/shadows.glsl";
import skyFragment from "./shaders/sky.frag.glsl";
import skyVertex from "./shaders/sky.vert.glsl";
import structures from "./shaders/structures.glsl";
import surfaceFragment from "./shaders/surface.frag.glsl";
import surfaceVertex from "./shaders/surface.vert.glsl";
import terrain from "./shaders/terrain.glsl";
import trees from "./shaders/trees.glsl";
import water from "./shaders/water.glsl";
import wires from "./shaders/wires.glsl";

const MOST_WAVES = 8;
const LIGHT_CHUNKS = [
  "common",
  "bsdfs",
  "lights_pars_begin",
  "shadowmap_pars_fragment",
  "shadowmask_pars_fragment",
]
  .map((name) => `#include <${name}>\n`)
  .join("");
const LEAFY = { side: DoubleSide, alphaToCoverage: true, forceSinglePass: true };
const SHEER = { side: DoubleSide, transparent: true, depthWrite: false, forceSinglePass: true };
export const [MOST_WAKES, WAKE_POINTS] = [3, 12];

/** The world's materials, and the uniforms that they share. The shaders explain each. */
export class Materials {
  readonly lamps = new LampGrid();
  readonly uniforms = {
    ...newSky(),
    ...this.lamps.uniforms,
    overview: { value: null as Texture | null },
    overviewSpan: { value: new Vector3() },
    hillShade: { value: null as Texture | null },
    mirrorSteps: { value: 0 },
    farShadows: { value: null as Texture | null },
    toFarShadows: { value: new Matrix4() },
    farTexel: { value: 0 },
    hasNearScenery: { value: 0 },
    foliageMap: { value: foliageTexture() },
    noiseMap: { value: noiseTexture() },
    noiseOffset: { value: new Vector2() },
    time: { value: 0 },
    signalTime: { value: 0 },
    hasSea: { value: false },
    waves: { value: Array.from({ length: MOST_WAVES }, () => new Vector4(0, 0, 0, 0)) },
    wakes: { value: Array.from({ length: MOST_WAKES * WAKE_POINTS }, () => new Vector4(0, 0, 1, 0)) },
    wakeBounds: { value: Array.from({ length: MOST_WAKES }, () => new Vector3()) },
    nearWater: { value: new Vector3() },
    nearTrees: { value: new Vector3() },
    rotorWind: { value: new Vector3(0, -1, 0) },
    screenHeight: { value: 1 },
    clearing: { value: new Vector4() },
    clearedPatches: { value: [new Vector4(), new Vector4()] },
  };
  readonly sky = new ShaderMaterial({
    uniforms: this.uniforms,
    vertexShader: skyVertex,
    fragmentShader: air + sea + skyFragment,
    depthWrite: false,
  });
  readonly nearWater = this.surface(water, { defines: { DISPLACED: true } });
  readonly nearTrees = this.surface(trees, { ...LEAFY, defines: { THICKNESS: "4.0" } });
  readonly distantTrees = this.surface(trees, { ...LEAFY, defines: { DISTANT: true, THICKNESS: "7.0" } });
  readonly treeShadows = this.treeShadow({});
  /** By the part of a tile that each draws. */
  readonly farShadows = {
    structures: new MeshBasicMaterial({ side: DoubleSide, colorWrite: false }),
    trees: this.treeShadow({ DISTANT: true }),
  };
  private readonly structures = this.surface(structures, { vertexColors: true, side: DoubleSide });
  private readonly parts: Record<string, ShaderMaterial> = {
    water: this.surface(water),
    roads: this.surface(roads, { vertexColors: true }),
    structures: this.structures,
    furniture: this.structures,
    wires: this.surface(wires, { ...SHEER, vertexColors: true }),
    machinery: this.surface(machinery, {
      vertexColors: true,
      side: DoubleSide,
      defines: { WIND_RUN_PERIOD: WIND_RUN_PERIOD.toFixed(1) },
    }),
    markings: this.surface(roads, {
      vertexColors: true,
      polygonOffset: true,
      polygonOffsetFactor: -2,
      polygonOffsetUnits: -8,
    }),
  };

  forPart(name: string): ShaderMaterial | undefined {
    return this.parts[name];
  }

  /** Each tile has its own, which it disposes of. */
  terrain([colours, relief, masks]: Texture[], isFinest: boolean, snowLine: number): ShaderMaterial {
    const values = { colours, relief, masks, isFinest, snowLine, photo: null };
    for (const texture of [colours, relief, masks]) Object.assign(texture as Texture, { anisotropy: 8 });
    const uniforms = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));
    return this.surface(terrain, { uniforms });
  }

  dispose(): void {
    this.lamps.dispose();
    const own = [this.sky, this.nearWater, this.nearTrees, this.distantTrees, this.treeShadows];
    const textures = [this.uniforms.noiseMap.value, this.uniforms.foliageMap.value];
    for (const part of [...own, ...Object.values(this.parts), ...Object.values(this.farShadows), ...textures])
      part.dispose();
  }

  private treeShadow(defines: object): ShaderMaterial {
    return new ShaderMaterial({
      uniforms: this.uniforms,
      defines: { SHADOW: true, ...defines },
      side: DoubleSide,
      vertexShader: vertexShaderOf(trees),
      fragmentShader: trees,
    });
  }

  private surface(shader: string, settings: ShaderMaterialParameters = {}): ShaderMaterial {
    return new ShaderMaterial({
      ...settings,
      lights: true,
      defines: { MOST_WAVES, MOST_WAKES, WAKE_POINTS, THICKNESS: "0.0", ...settings.defines },
      uniforms: { ...UniformsUtils.clone(UniformsLib.lights), ...this.uniforms, ...settings.uniforms },
      vertexShader: vertexShaderOf(shader),
      fragmentShader: LIGHT_CHUNKS + air + shadows + LAMPLIGHT + sea + surfaceFragment + shader,
    });
  }
}

/** Firefox clears every varying at the start of `main`, so all must be declared before that. */
function vertexShaderOf(surface: string): string {
  return `#define VERTEX\n${surfaceVertex.replace("void main", (main) => `${surface}\n${main}`)}`;
}
