varying vec3 albedo;
varying vec3 outward;
varying vec3 inTree;

#ifdef VERTEX
// `position` is the vertex on a broadleaf of height 1, and `conifer` the same vertex on a conifer.
attribute vec3 conifer;
attribute float isTrunk;
attribute vec3 foot;
// In metres, negative for a conifer.
attribute float height;
// The circle in which trees are drawn in detail: x, z and radius.
uniform vec3 nearTrees;
// No tree stands in these patches, given as back, front, left and right from a point (xy) along an axis (zw).
uniform vec4 clearing;
uniform vec4 clearedPatches[2];

vec3 place() {
  vec3 base = inScene(foot);
  vec2 off = base.xz - clearing.xy;
  vec2 spot = vec2(dot(off, clearing.zw), dot(off, vec2(-clearing.w, clearing.z)));
  for (int i = 0; i < 2; i++) {
    if (all(greaterThan(spot, clearedPatches[i].xz)) && all(lessThan(spot, clearedPatches[i].yw))) return base;
  }
  #ifdef DISTANT
    if (distance(base.xz, nearTrees.xy) < nearTrees.z) return base;
  #endif
  vec3 luck = fract(abs(height) * vec3(37.71, 91.37, 53.19));
  vec3 vertex = height < 0.0 ? conifer : position;
  float turn = 6.283 * luck.x;
  vertex.xz = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * vertex.xz * (0.85 + 0.4 * luck.y);
  vec3 leaves = height < 0.0
    ? mix(vec3(0.014, 0.05, 0.02), vec3(0.035, 0.08, 0.026), luck.z)
    : mix(vec3(0.036, 0.1, 0.016), vec3(0.11, 0.16, 0.026), luck.z);
  albedo = mix(leaves * (0.55 + 0.75 * vertex.y), vec3(0.075, 0.052, 0.035), isTrunk);
  outward = vec3(vertex.x, height < 0.0 ? 0.08 : vertex.y - 0.5, vertex.z);
  inTree = vertex * abs(height);
  return base + inTree;
}
#else
vec3 shade(float sunlight) {
  #ifdef DISTANT
    return lit(albedo, normalize(outward), 0.85);
  #else
    vec4 foliage = texture2D(noiseMap, (inTree.xz + inTree.y * vec2(0.7, -0.9)) / 9.0) * 2.0 - 1.0;
    vec3 normal = normalize(normalize(outward) + 0.5 * faceNormal() + 0.7 * foliage.zxw);
    return lit(albedo * (1.0 + 0.6 * foliage.y), normal, 0.35 + 0.65 * sunlight);
  #endif
}
#endif
