// Where in the foliage image a vertex is, or a negative number on a trunk.
varying vec2 leaf;
varying vec3 albedo;
varying vec3 outward;
// On the card of a distant palm: across and up it, in the tree's height. Else far aside.
varying vec2 onPalm;

const vec3 BARK = vec3(0.085, 0.062, 0.045);

#ifdef VERTEX
attribute vec3 foot;
// In metres, negative for a conifer, and PALM more for a palm.
attribute float height;
// The circle in which trees are drawn in detail: x, z and radius.
uniform vec3 nearTrees;
// No tree stands in these patches, given as back, front, left and right from a point (xy) along an axis (zw).
uniform vec4 clearing;
uniform vec4 clearedPatches[2];

const float PALM = 100.0;
const vec2 CROWN = vec2(0.0, 0.0), SPIRE = vec2(0.0, 0.5), WHORL = vec2(0.5, 0.5);

bool isCleared(vec3 base) {
  vec2 off = base.xz - clearing.xy;
  vec2 spot = vec2(dot(off, clearing.zw), dot(off, vec2(-clearing.w, clearing.z)));
  for (int i = 0; i < 2; i++) {
    if (all(greaterThan(spot, clearedPatches[i].xz)) && all(lessThan(spot, clearedPatches[i].yw))) return true;
  }
  return false;
}

#ifdef DISTANT
// A card that faces the eye. `position` is its corner, from -1 to 1.
vec3 onTree(vec3 base, vec3 luck) {
  vec3 toEye = isOrthographic ? transpose(mat3(viewMatrix))[2] : normalize(cameraPosition - base);
  vec3 right = normalize(vec3(toEye.z, 0.0, -toEye.x) + vec3(1e-5, 0.0, 0.0));
  vec3 up = cross(toEye, right);
  if (height > PALM) {
    // Its crown is a whorl about the top, which the trunk runs up to.
    onPalm = vec2(0.36 * position.x, 0.58 + 0.58 * position.y);
    leaf = WHORL + 0.25 + 0.25 * vec2(position.x, (onPalm.y - 0.92) / 0.24);
    outward = right * position.x + up + 0.5 * toEye;
    return right * onPalm.x + vec3(0.0, 0.92, 0.0) + mix(up, vec3(0.0, 1.0, 0.0), up.y) * (onPalm.y - 0.92);
  }
  bool isSpire = height < 0.0 && toEye.y < 0.8 + 0.12 * luck.x;
  vec2 size = height > 0.0 ? vec2(0.46, 0.5) : vec2(0.27, isSpire ? mix(0.2, 0.56, up.y) : 0.3);
  size.x *= 0.85 + 0.4 * luck.y;
  leaf = (height > 0.0 ? CROWN : isSpire ? SPIRE : WHORL) + 0.25 + 0.25 * position.xy * vec2(sign(luck.x - 0.5), 1.0);
  outward = 1.3 * right * position.x + up * (isSpire ? 0.5 : 1.2 * position.y) + 0.7 * toEye;
  albedo *= 0.92 + 0.33 * position.y * up.y;
  return vec3(0.0, 0.5, 0.0) + right * position.x * size.x + up * position.y * size.y;
}
#else
// `position` is on a tree of height 1. `foliage` is the place in the image, and the light that gets there.
attribute vec3 crownNormal;
attribute vec3 foliage;

vec3 onTree(vec3 base, vec3 luck) {
  float turn = 6.283 * luck.x;
  mat2 spin = mat2(cos(turn), sin(turn), -sin(turn), cos(turn));
  vec3 vertex = position;
  vertex.xz = spin * vertex.xz * (0.85 + 0.4 * luck.y);
  outward = crownNormal;
  outward.xz = spin * outward.xz;
  leaf = foliage.xy;
  albedo = leaf.x < 0.0 ? BARK * (height > PALM ? 1.8 : 1.0) : albedo * foliage.z;
  return vertex;
}
#endif

vec3 place() {
  vec3 base = inScene(foot);
  onPalm = vec2(9.0);
  if (isCleared(base)) return base;
  #if defined(DISTANT) && !defined(SHADOW)
    if (distance(base.xz, nearTrees.xy) < nearTrees.z) return base;
  #endif
  vec3 luck = fract(abs(height) * vec3(37.71, 91.37, 53.19));
  albedo = height < 0.0
    ? mix(vec3(0.024, 0.066, 0.03), vec3(0.052, 0.105, 0.036), luck.z)
    : mix(vec3(0.046, 0.105, 0.026), vec3(0.12, 0.165, 0.04), luck.z * luck.z);
  return base + onTree(base, luck) * (height > PALM ? height - PALM : abs(height));
}
#else
// Red is the leaves' brightness times green, which is their cover.
uniform sampler2D foliageMap;

vec2 leavesHere() {
  return texture2D(foliageMap, leaf).rg * step(0.68, onPalm.y);
}

#ifdef SHADOW
void main() {
  if (leaf.x >= 0.0 && leavesHere().g < 0.5) discard;
  gl_FragColor = vec4(1.0);
}
#else
vec3 shade(float sunlight) {
  vec2 leaves = leavesHere();
  float isStem = float(abs(onPalm.x) < 0.022 && onPalm.y < 0.9 && leaves.g < 0.5);
  float isTrunk = max(step(leaf.x, -0.5), isStem);
  opacity = max(clamp((leaves.g - 0.42) / max(fwidth(leaves.g), 0.01) + 0.5, 0.0, 1.0), isTrunk);
  if (opacity < 0.02) discard;
  float brightness = mix(1.55 * leaves.r / max(leaves.g, 0.01), 1.0, isTrunk);
  vec3 normal = normalize(outward);
  // Some light comes through the leaves.
  float facing = max(0.3 + 0.7 * dot(normal, sunDirection), 0.1);
  return mix(albedo, BARK, isStem) * brightness * (ambientOn(normal) + lamplight + sunColour * facing * (0.1 + 0.9 * sunlight));
}
#endif
#endif
