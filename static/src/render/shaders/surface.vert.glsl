// The frame of every surface's vertex shader. The surface defines `place`, which gives a point in the scene.
#include <common>
#include <shadowmap_pars_vertex>
varying vec3 point;

vec3 inScene(vec3 local) {
  return (modelMatrix * vec4(local, 1.0)).xyz;
}

void main() {
  point = place();
  vec4 worldPosition = vec4(point, 1.0);
  gl_Position = projectionMatrix * viewMatrix * worldPosition;
  #if defined(USE_SHADOWMAP) && NUM_DIR_LIGHT_SHADOWS > 0
    vDirectionalShadowCoord[0] = directionalShadowMatrix[0] * worldPosition;
  #endif
}
