// How water looks, for its tiles and for the open sea beyond them.
const vec3 DEEP_WATER = vec3(0.005, 0.032, 0.056);
const vec3 SHALLOWS = vec3(0.022, 0.105, 0.11);

// The slope of the small waves that no solver feels.
vec2 ripples(vec2 point) {
  vec2 fine = noise(point * vec2(1.0, 2.0) + time * vec2(0.35, 0.5), 16.0).zw;
  vec2 middling = noise(point.yx * vec2(2.0, 1.0) - time * vec2(0.9, 0.25), 64.0).wz;
  vec2 broad = noise(point * vec2(1.0, 2.0) + time * vec2(1.5, 1.0), 512.0).zw;
  vec4 gusts = noise(point * vec2(1.0, 2.0), 4096.0);
  return (1.0 + 0.9 * gusts.y) * (0.17 * fine + 0.15 * middling + 0.16 * broad) + 0.07 * gusts.zw;
}

vec3 waterColour(vec3 point, vec2 slope, float shallowness, float sunlight) {
  vec3 toEye = normalize(cameraPosition - point);
  float far = smoothstep(20.0, 1500.0, distance(cameraPosition, point));
  // Far off, only the sides of waves that face the eye are seen, so the sea is darker than the horizon.
  vec3 normal = normalize(vec3(-slope.x, 1.0, -slope.y) + toEye * vec3(1.0, 0.0, 1.0) * (0.07 + 0.1 * far));
  vec3 mirrored = reflect(-toEye, normal);
  mirrored.y = abs(mirrored.y);
  float fresnel = 0.025 + 0.9 * pow(1.0 - clamp(dot(normal, toEye), 0.0, 1.0), mix(5.0, 4.0, far));
  float glint = pow(max(dot(mirrored, sunDirection), 0.0), mix(900.0, 60.0, far)) * mix(0.8, 0.2, far);
  vec3 body = lit(mix(DEEP_WATER, SHALLOWS, shallowness), normal, 0.5 + 0.5 * sunlight);
  return mix(body, skyColour(mirrored), fresnel) + sunColour * glint * sunlight;
}
