import {
  Color,
  DoubleSide,
  ShaderMaterial,
  type ShaderMaterialParameters,
  type Texture,
  UniformsLib,
  UniformsUtils,
  Vector2,
  Vector3,
  Vector4,
} from "three";
import { noiseTexture } from "./noise";
import air from "./shaders/air.glsl";
import roads from "./shaders/roads.glsl";
import sea from "./shaders/sea.glsl";
import skyFragment from "./shaders/sky.frag.glsl";
import skyVertex from "./shaders/sky.vert.glsl";
import structures from "./shaders/structures.glsl";
import surfaceFragment from "./shaders/surface.frag.glsl";
import surfaceVertex from "./shaders/surface.vert.glsl";
import terrain from "./shaders/terrain.glsl";
import trees from "./shaders/trees.glsl";
import water from "./shaders/water.glsl";

const MOST_WAVES = 8;
export const [MOST_WAKES, WAKE_POINTS] = [3, 12];

/** The world's materials, and the uniforms that they share. The shaders explain each. */
export class Materials {
  readonly uniforms = {
    sunDirection: { value: new Vector3(0, 1, 0) },
    sunColour: { value: new Color(1.3, 1.18, 0.98) },
    noiseMap: { value: noiseTexture() },
    noiseOffset: { value: new Vector2() },
    time: { value: 0 },
    hasSea: { value: false },
    waves: { value: Array.from({ length: MOST_WAVES }, () => new Vector4(0, 0, 0, 0)) },
    wakes: { value: Array.from({ length: MOST_WAKES * WAKE_POINTS }, () => new Vector4(0, 0, 1, 0)) },
    wakeBounds: { value: Array.from({ length: MOST_WAKES }, () => new Vector3()) },
    nearWater: { value: new Vector3() },
    nearTrees: { value: new Vector3() },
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
  readonly nearTrees = this.surface(trees);
  readonly distantTrees = this.surface(trees, { defines: { DISTANT: true } });
  readonly treeShadows = new ShaderMaterial({
    uniforms: this.uniforms,
    vertexShader: this.nearTrees.vertexShader,
    fragmentShader: "void main() { gl_FragColor = vec4(1.0); }",
  });
  private readonly parts: Record<string, ShaderMaterial> = {
    water: this.surface(water),
    roads: this.surface(roads, { vertexColors: true }),
    structures: this.surface(structures, { vertexColors: true, side: DoubleSide }),
    markings: this.surface(roads, {
      defines: { PAINT: true },
      polygonOffset: true,
      polygonOffsetFactor: -2,
      polygonOffsetUnits: -8,
    }),
  };

  forPart(name: string): ShaderMaterial | undefined {
    return this.parts[name];
  }

  /** Each tile has its own, which it disposes of. */
  terrain(colours: Texture, normals: Texture): ShaderMaterial {
    colours.anisotropy = normals.anisotropy = 8;
    return this.surface(terrain, { uniforms: { colours: { value: colours }, normals: { value: normals } } });
  }

  dispose(): void {
    const own = [this.sky, this.nearWater, this.nearTrees, this.distantTrees, this.treeShadows];
    for (const material of [...own, ...Object.values(this.parts)]) material.dispose();
    this.uniforms.noiseMap.value.dispose();
  }

  private surface(shader: string, settings: ShaderMaterialParameters = {}): ShaderMaterial {
    return new ShaderMaterial({
      ...settings,
      lights: true,
      defines: { MOST_WAVES, MOST_WAKES, WAKE_POINTS, ...settings.defines },
      uniforms: { ...UniformsUtils.clone(UniformsLib.lights), ...this.uniforms, ...settings.uniforms },
      vertexShader: `#define VERTEX\n${surfaceVertex}${shader}`,
      fragmentShader: air + sea + surfaceFragment + shader,
    });
  }
}
