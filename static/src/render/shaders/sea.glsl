// How water looks, for its tiles and for the open sea beyond them.
uniform sampler2D overview;
// How many samples of the overview a reflection takes.
uniform int mirrorSteps;

const vec3 DEEP_WATER = vec3(0.004, 0.033, 0.052);
const vec3 SHALLOWS = vec3(0.024, 0.125, 0.12);

// The slope of the small waves that no solver feels.
vec2 ripples(vec2 point) {
  vec2 fine = noise(point * vec2(1.0, 2.0) + time * vec2(0.35, 0.5), 8.0).zw;
  vec2 middling = noise(point.yx * vec2(2.0, 1.0) - time * vec2(0.9, 0.25), 32.0).wz;
  vec2 broad = noise(point * vec2(1.0, 2.0) + time * vec2(1.5, 1.0), 256.0).zw;
  vec4 gusts = noise(point * vec2(1.0, 2.0), 4096.0);
  return (1.0 + 1.1 * gusts.y) * (0.15 * fine + 0.13 * middling + 0.1 * broad) + 0.035 * gusts.zw;
}

// The land that a ray from the water meets: its colour, and how surely it is met.
vec4 landAlong(vec3 point, vec3 ray) {
  float level = max(length(ray.xz), 0.01);
  float climb = ray.y / level;
  float altitude = altitudeOf(point) + 6.0;
  float metres = 90.0;
  float growth = pow(70.0, 1.0 / float(mirrorSteps));
  vec4 seen = vec4(0.0);
  for (int i = 0; i < mirrorSteps; i++, metres *= growth) {
    vec4 land = textureLod(overview, inOverview(point.xz + ray.xz / level * metres), 0.0);
    float above = land.a - altitude;
    float met = smoothstep(-0.035, 0.035, above / metres - climb) * smoothstep(0.0, 12.0, above);
    vec3 colour = mix(lit(0.75 * land.rgb, vec3(0.0, 1.0, 0.0), 0.6), horizon, HAZE.g * metres);
    seen += vec4(colour, 1.0) * max(met - seen.a, 0.0);
  }
  return seen;
}

vec3 waterColour(vec3 point, vec2 slope, float shallowness, float sunlight) {
  vec3 toEye = normalize(cameraPosition - point);
  float far = smoothstep(20.0, 1500.0, distance(cameraPosition, point));
  // Far off, only the sides of waves that face the eye are seen, so the sea is darker than the horizon.
  vec3 normal = normalize(vec3(-slope.x, 1.0, -slope.y) + toEye * vec3(1.0, 0.0, 1.0) * (0.06 + 0.1 * far));
  vec3 mirrored = reflect(-toEye, normal);
  mirrored.y = abs(mirrored.y);
  float fresnel = 0.03 + 0.9 * pow(1.0 - clamp(dot(normal, toEye), 0.0, 1.0), mix(4.5, 3.8, far));
  float glint = pow(max(dot(mirrored, sunDirection), 0.0), mix(1200.0, 70.0, far)) * mix(1.6, 0.2, far);
  vec3 body = lit(mix(DEEP_WATER, SHALLOWS, shallowness), normal, 0.5 + 0.5 * sunlight);
  vec3 above = skyColour(mirrored);
  #ifdef THICKNESS
    vec4 land = landAlong(point, reflect(-toEye, normalize(vec3(-0.45 * slope.x, 1.0, -0.45 * slope.y))));
    above = mix(above, above * (1.0 - land.a) + land.rgb, 0.88);
  #endif
  return mix(body, above, fresnel) + sunColour * glint * sunlight;
}
