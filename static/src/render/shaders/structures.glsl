varying vec3 albedo;
// Bays along a wall, and storeys down from its top. With no windows that is -1, or -2 in a tunnel, or -3 on a lamp.
// At -1, the first number may ask for a pattern: 1 for masonry, 2 for leaves.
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
// In metres.
const vec2 STONE = vec2(0.5, 0.25);

// How much of this pixel a box in the middle of each bay covers.
float coverage(vec2 halfSize) {
  vec2 blur = fwidth(facade) + 1e-4;
  vec2 sharp = clamp((halfSize - abs(fract(facade) - 0.5)) / blur + 0.5, 0.0, 1.0);
  vec2 share = mix(sharp, 2.0 * halfSize, smoothstep(0.25, 0.6, blur));
  return share.x * share.y * step(0.0, facade.y);
}

// Courses of stones, which fade to their mean with distance.
float masonry(vec3 normal) {
  vec2 plan = point.xz + noiseOffset;
  vec2 stones = vec2(abs(normal.x) > abs(normal.z) ? plan.y : plan.x, point.y) / STONE;
  float blur = length(fwidth(point)) / STONE.y;
  stones.x += 0.37 * floor(stones.y);
  vec2 inset = (0.5 - abs(fract(stones) - 0.5)) * STONE / STONE.y;
  float face = smoothstep(0.02, 0.07 + blur, min(inset.x, inset.y));
  float tone = 0.8 + 0.3 * fract(43.7 * sin(dot(floor(stones), vec2(1.3, 7.1))));
  return mix(mix(0.6, tone, face), 0.88, max(smoothstep(0.15, 0.7, blur), step(0.8, abs(normal.y))));
}

float leaves(vec2 across) {
  vec2 spot = across + point.y * vec2(0.6, -0.8);
  return 1.0 + 0.55 * noise(spot, 8.0).x + 0.35 * noise(spot, 32.0).y;
}

vec3 shade(float sunlight) {
  vec3 normal = faceNormal();
  vec2 across = point.xz + point.y * normal.xz;
  vec3 wall = 0.74 * albedo * (1.0 + 0.07 * noise(across, 32.0).x + 0.06 * noise(across, 2.0).y);
  if (facade.y < -2.5) return albedo;
  if (facade.y < -1.5) return wall * vec3(0.62, 0.55, 0.42) * (1.0 - 0.55 * abs(normal.y));
  if (facade.y < -0.5 && facade.x > 0.5) wall *= facade.x > 1.5 ? leaves(across) : masonry(normal);
  wall = mix(wall, vec3(0.62), coverage(SURROUND));
  vec3 mirrored = reflect(normalize(point - cameraPosition), normal);
  float sheen = 0.06 + 0.14 * fract(dot(floor(facade), vec2(0.618, 0.377)));
  vec3 glass = vec3(0.015, 0.02, 0.025) + sheen * skyColour(mirrored);
  return mix(lit(wall, normal, sunlight), glass, coverage(PANE));
}
#endif
