varying vec2 inTile;

#ifdef VERTEX
vec3 place() {
  inTile = uv;
  return inScene(position);
}
#else
uniform sampler2D colours;
uniform sampler2D normals;

const vec3 DARK_ROCK = vec3(0.085, 0.08, 0.075);
const vec3 PALE_ROCK = vec3(0.27, 0.245, 0.21);

// The centres of a tile's outermost texels lie on its edges.
vec3 tileTexel(sampler2D image) {
  vec2 size = vec2(textureSize(image, 0));
  return texture2D(image, (inTile * (size - 1.0) + 0.5) / size).rgb;
}

vec3 shade(float sunlight) {
  vec3 normal = normalize(tileTexel(normals).xzy * 2.0 - 1.0);
  vec4 broad = noise(point.xz, 4096.0);
  vec4 patches = noise(point.zx, 256.0);
  vec4 tufts = noise(point.xz, 16.0);
  vec4 blades = noise(point.zx, 2.0);

  vec3 albedo = tileTexel(colours);
  // Forest is the darkest cover, and it holds on to slopes that would otherwise be bare.
  float forest = 1.0 - smoothstep(0.1, 0.15, albedo.g);
  float greenness = smoothstep(0.0, 0.3, 1.0 - albedo.b / albedo.g);
  float dryness = greenness * (0.7 * broad.y + 0.5 * patches.y + 0.35 * tufts.y);
  albedo *= vec3(0.8, 0.8, 0.66) + dryness * vec3(0.4, 0.06, 0.1);
  // Thin soil on slopes is browner.
  albedo *= 1.0 + smoothstep(0.01, 0.16, 1.0 - normal.y + 0.06 * patches.y) * vec3(0.06, -0.14, 0.0);
  albedo *= 1.0 + (0.3 + 0.7 * greenness) * (0.12 * patches.x + 0.2 * tufts.x + 0.36 * blades.x);

  // Beyond the tiles that have trees, their crowns are only a texture.
  float canopy = forest * smoothstep(500.0, 1500.0, distance(point, cameraPosition));
  vec4 crowns = noise(point.xz, 128.0);
  albedo *= 1.0 + canopy * (vec3(0.1, 0.22, -0.1) + 0.9 * crowns.x + 0.35 * patches.y);
  normal.xz -= canopy * 0.7 * crowns.zw;

  // Rock shows on steep ground, in beds that follow the contours.
  float altitude = altitudeOf(point);
  vec2 face = vec2(point.x + noiseOffset.x + point.z + noiseOffset.y, 5.0 * altitude + 60.0 * broad.x);
  vec4 beds = texture2D(noiseMap, face / 2048.0) + 0.6 * texture2D(noiseMap, face / vec2(64.0, 200.0)) - 0.8;
  float steepness = 1.0 - normal.y + 0.2 * beds.x + 0.05 * patches.x + 0.025 * tufts.x - 0.22 * forest;
  float rockiness = smoothstep(0.19, 0.25, steepness + min(altitude / 8000.0, 0.05)) * smoothstep(0.04, 0.11, 1.0 - normal.y);
  vec3 rock = mix(DARK_ROCK, PALE_ROCK, clamp(0.5 + beds.y + 0.3 * broad.y + 0.2 * blades.x, 0.0, 1.0));

  normal.xz -= (0.1 + 0.45 * rockiness) * (patches.wz + 0.8 * tufts.zw) + 0.4 * (1.0 - normal.y) * broad.zw;
  vec3 ground = lit(mix(albedo, rock, rockiness), normalize(normal), sunlight);

  // A cut or fill too steep for soil is faced with stone. The tile's normals are too coarse to show it.
  vec3 facet = faceNormal();
  float nearness = 1.0 - smoothstep(250.0, 500.0, distance(point, cameraPosition));
  float isFaced = smoothstep(0.58, 0.48, abs(facet.y)) * nearness * (1.0 - rockiness);
  vec2 onWall = vec2(dot(point.xz + noiseOffset, vec2(0.8, 0.6)), 2.5 * altitude);
  vec3 stone = mix(DARK_ROCK, PALE_ROCK, 0.1 + 1.4 * texture2D(noiseMap, onWall / 12.0).x);
  return mix(ground, lit(stone, facet, sunlight), isFaced);
}
#endif
