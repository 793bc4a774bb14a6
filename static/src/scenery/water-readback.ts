import { FloatType, Mesh, OrthographicCamera, ShaderMaterial, type Vector3, WebGLRenderTarget } from "three";
import type { Stage } from "../render/stage";
import type { NearWater } from "./near-water";

// In metres: the side of the patch that is looked at, and how far above and under a point.
const [PATCH, RANGE] = [0.01, 10_000];

/** Reads the displaced water back from the GPU: its height in the scene under each point, or NaN. */
export function readWaterHeights(
  { renderer, materials }: Stage,
  water: NearWater,
  points: Vector3[],
): number[] {
  const { vertexShader, defines, uniforms } = materials.nearWater;
  const fragmentShader = "varying vec3 point; void main() { gl_FragColor = vec4(point.y, 2.0, 0.0, 1.0); }";
  const mesh = new Mesh(
    water.geometry,
    new ShaderMaterial({ vertexShader, fragmentShader, defines, uniforms, lights: true }),
  );
  mesh.frustumCulled = false;
  const camera = new OrthographicCamera(-PATCH, PATCH, PATCH, -PATCH, 0, 2 * RANGE);
  camera.rotation.x = -Math.PI / 2;
  const [target, pixel] = [new WebGLRenderTarget(1, 1, { type: FloatType }), new Float32Array(4)];
  renderer.setRenderTarget(target);
  const heights = points.map(({ x, z }) => {
    camera.position.set(x, RANGE, z);
    renderer.clear();
    renderer.render(mesh, camera);
    renderer.readRenderTargetPixels(target, 0, 0, 1, 1, pixel);
    return pixel[1] === 2 ? (pixel[0] as number) : Number.NaN;
  });
  renderer.setRenderTarget(null);
  for (const resource of [target, mesh.material]) resource.dispose();
  return heights;
}
