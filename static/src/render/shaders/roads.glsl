varying vec3 albedo;

#ifdef VERTEX
vec3 place() {
  #ifdef PAINT
    albedo = vec3(0.7, 0.7, 0.66);
  #else
    albedo = color.rgb;
  #endif
  return inScene(position);
}
#else
vec3 shade(float sunlight) {
  float wear = 0.1 * noise(point.xz, 128.0).x + 0.06 * noise(point.zx, 8.0).y + 0.2 * noise(point.xz, 0.5).x;
  // Mostly upright, or the facets of a curving road would show.
  return lit(albedo * (0.85 + wear), normalize(faceNormal() + vec3(0.0, 3.0, 0.0)), sunlight);
}
#endif
