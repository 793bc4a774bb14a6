// The frame of every surface's fragment shader. The surface defines `shade`.
#include <common>
#include <bsdfs>
#include <lights_pars_begin>
#include <shadowmap_pars_fragment>
#include <shadowmask_pars_fragment>
varying vec3 point;

vec3 shade(float sunlight);

vec3 faceNormal() {
  return normalize(cross(dFdx(point), dFdy(point)));
}

void main() {
  float sunlight = 1.0;
  #if defined(USE_SHADOWMAP) && NUM_DIR_LIGHT_SHADOWS > 0
    // Shadows fade out toward the rim of their map.
    sunlight = mix(getShadowMask(), 1.0, smoothstep(0.4, 0.5, length(vDirectionalShadowCoord[0].xy - 0.5)));
  #endif
  gl_FragColor = vec4(throughHaze(shade(sunlight), point), 1.0);
  #include <colorspace_fragment>
}
