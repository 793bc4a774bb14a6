import { type IUniform, MeshStandardMaterial, type WebGLRenderer } from "three";
import { LAMPLIGHT } from "./lamplight";
import air from "./shaders/air.glsl";
import shadows from "./shaders/shadows.glsl";

const uniformsOf = new WeakMap<WebGLRenderer, Record<string, IUniform>>();

/** Puts every model that a renderer draws in the world's haze, shadows and lamplight. */
export function lightModels(renderer: WebGLRenderer, uniforms: Record<string, IUniform>): void {
  uniformsOf.set(renderer, uniforms);
}

// On the prototype, since a loader makes these materials and a clone would drop a hook of its own.
// The bundle has a private copy of three.js, so no host's materials are touched.
MeshStandardMaterial.prototype.onBeforeCompile = (shader, renderer) => {
  const uniforms = uniformsOf.get(renderer);
  if (!uniforms) return;
  Object.assign(shader.uniforms, uniforms);
  shader.fragmentShader = shader.fragmentShader
    .replace("void main() {", `${air}${shadows}${LAMPLIGHT}void main() {`)
    .replace(
      "#include <aomap_fragment>",
      `$&
      vec3 inScene = cameraPosition - vViewPosition * mat3(viewMatrix);
      float sunlight = farSunlight(inScene, nearShare());
      reflectedLight.directDiffuse *= sunlight;
      reflectedLight.directSpecular *= sunlight;
      lamplight = lamplightOn(inScene, normal * mat3(viewMatrix));
      reflectedLight.directDiffuse += 0.7 * (1.0 - metalnessFactor) * diffuseColor.rgb * lamplight;`,
    )
    .replace(
      "#include <tonemapping_fragment>",
      "gl_FragColor.rgb = exposed(throughHaze(gl_FragColor.rgb, inScene));",
    );
};
