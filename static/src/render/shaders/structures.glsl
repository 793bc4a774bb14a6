varying vec3 albedo;
// Bays along a wall, and storeys down from its top. With no windows that is -1, or -2 in a tunnel, or -3 on a lamp.
varying vec2 facade;

#ifdef VERTEX
attribute vec2 _facade;

vec3 place() {
  albedo = color.rgb;
  facade = _facade;
  return inScene(position);
}
#else
const vec2 PANE = vec2(0.17, 0.21);
const vec2 SURROUND = vec2(0.195, 0.237);

// How much of this pixel a box in the middle of each bay covers.
float coverage(vec2 halfSize) {
  vec2 blur = fwidth(facade) + 1e-4;
  vec2 sharp = clamp((halfSize - abs(fract(facade) - 0.5)) / blur + 0.5, 0.0, 1.0);
  vec2 share = mix(sharp, 2.0 * halfSize, smoothstep(0.25, 0.6, blur));
  return share.x * share.y * step(0.0, facade.y);
}

vec3 shade(float sunlight) {
  vec3 normal = faceNormal();
  vec2 across = point.xz + point.y * normal.xz;
  vec3 wall = 0.74 * albedo * (1.0 + 0.07 * noise(across, 32.0).x + 0.06 * noise(across, 2.0).y);
  if (facade.y < -2.5) return albedo;
  if (facade.y < -1.5) return wall * vec3(0.62, 0.55, 0.42) * (1.0 - 0.55 * abs(normal.y));
  wall = mix(wall, vec3(0.62), coverage(SURROUND));
  vec3 mirrored = reflect(normalize(point - cameraPosition), normal);
  float sheen = 0.06 + 0.14 * fract(dot(floor(facade), vec2(0.618, 0.377)));
  vec3 glass = vec3(0.015, 0.02, 0.025) + sheen * skyColour(mirrored);
  return mix(lit(wall, normal, sunlight), glass, coverage(PANE));
}
#endif
