// The shadows beyond the sun's own map: those of hills, and of distant buildings and trees.
uniform sampler2D hillShade;
uniform highp sampler2DShadow farShadows;
uniform mat4 toFarShadows;
// In metres.
uniform float farTexel;
// 1 while the sun's own map has the scenery in it.
uniform float hasNearScenery;

// How far the sun's own map holds here. It fades toward its rim.
float nearShare() {
  #if defined(USE_SHADOWMAP) && NUM_DIR_LIGHT_SHADOWS > 0
    vec3 inMap = vDirectionalShadowCoord[0].xyz - 0.5;
    return 1.0 - smoothstep(0.38, 0.49, max(length(inMap.xy), abs(inMap.z)));
  #else
    return 0.0;
  #endif
}

float farSunlight(vec3 point, float near) {
  vec2 spot = inOverview(point.xz);
  vec3 hills = textureLod(hillShade, spot, 0.0).xyz;
  float overHills = smoothstep(-1.0, 1.0, (max(altitudeOf(point), hills.z) - hills.x) / max(hills.y, 1.0) + 0.6);
  overHills = mix(overHills, 1.0, max(smoothstep(0.42, 0.5, length(spot - 0.5)), step(hills.y, 0.0)));

  vec3 inMap = (toFarShadows * vec4(point + sunDirection * farTexel, 1.0)).xyz;
  float overTown = textureLod(farShadows, inMap, 0.0);
  float beyond = smoothstep(0.42, 0.5, max(length(inMap.xy - 0.5), abs(inMap.z - 0.5)));
  return overHills * mix(overTown, 1.0, max(beyond, near * hasNearScenery));
}
