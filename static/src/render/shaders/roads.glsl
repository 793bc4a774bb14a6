varying vec3 albedo;

#ifdef VERTEX
vec3 place() {
  albedo = color.rgb;
  return inScene(position);
}
#else
vec3 shade(float sunlight) {
  float wear = 0.13 * noise(point.xz, 128.0).x + 0.08 * noise(point.zx, 16.0).y + 0.16 * noise(point.zx, 1.0).x;
  // Mostly upright, or the facets of a curving road would show.
  return lit(albedo * (0.8 + wear), normalize(faceNormal() + vec3(0.0, 3.0, 0.0)), sunlight);
}
#endif
