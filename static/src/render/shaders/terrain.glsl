varying vec2 inTile;

#ifdef VERTEX
vec3 place() {
  inTile = uv;
  return inScene(position);
}
#else
uniform sampler2D colours;
// The east and south parts of the normal, and how hollow the land is.
uniform sampler2D relief;
// Paving, forest, and the shade of walls. On a tile that is not the finest, the first is a town from afar.
uniform sampler2D masks;
uniform bool isFinest;
// In sRGB, times its opacity. It has the rock, snow and towns in it already.
uniform sampler2D photo;
uniform float snowLine;

const vec3 DARK_ROCK = vec3(0.06, 0.056, 0.048), PALE_ROCK = vec3(0.25, 0.242, 0.218);
const vec3 SNOW = vec3(0.74, 0.78, 0.84), SLABS = vec3(0.32, 0.3, 0.265), GRAVEL = vec3(0.27, 0.225, 0.16);
const vec3 SCRUB = vec3(0.58, 0.68, 0.7), HEATHER = vec3(1.1, 0.86, 0.95);
const vec3 ROOFS = vec3(0.27, 0.12, 0.08), WALLS = vec3(0.44, 0.41, 0.36);

// The centres of a tile's outermost texels lie on its edges.
vec3 tileTexel(sampler2D image) {
  vec2 size = vec2(textureSize(image, 0));
  return texture2D(image, (inTile * (size - 1.0) + 0.5) / size).rgb;
}

// Between texels it bends smoothly, so that outlines have no steps.
vec3 smoothTexel(sampler2D image) {
  vec2 size = vec2(textureSize(image, 0));
  vec2 at = (inTile * (size - 1.0) + 0.5) / size, off = vec2(0.42, -0.42) / size;
  return 0.25 * (texture2D(image, at + off.xx) + texture2D(image, at + off.xy) + texture2D(image, at + off.yx) + texture2D(image, at + off.yy)).rgb;
}

// Noise on a steep face, seen from the side that it turns to.
vec4 onFace(vec3 normal, float height, vec2 periods) {
  vec2 plan = point.xz + noiseOffset;
  float share = smoothstep(-0.25, 0.25, abs(normal.x) - abs(normal.z));
  return mix(texture2D(noiseMap, vec2(plan.x, height) / periods), texture2D(noiseMap, vec2(plan.y, height) / periods), share) * 2.0 - 1.0;
}

float slabs(float pixel) {
  vec2 grid = (point.xz + noiseOffset) * 2.0;
  grid.x += 0.5 * floor(grid.y);
  vec2 inset = 0.5 - abs(fract(grid) - 0.5);
  float face = smoothstep(0.0, 0.03 + 2.0 * pixel, min(inset.x, inset.y));
  return mix(mix(0.78, 0.94 + 0.12 * luck(floor(grid)), face), 0.97, smoothstep(0.03, 0.25, pixel));
}

vec3 shade(float sunlight) {
  vec3 shape = tileTexel(relief) * 2.0 - 1.0;
  vec3 normal = vec3(shape.x, sqrt(max(1.0 - dot(shape.xy, shape.xy), 0.01)), shape.y);
  vec3 mask = smoothTexel(masks);
  vec4 broad = noise(point.xz, 4096.0);
  vec4 patches = noise(point.zx, 256.0);
  vec4 tufts = noise(point.xz, 16.0);
  vec4 blades = noise(point.zx, 2.0);
  float altitude = altitudeOf(point), slope = 1.0 - normal.y, pixel = length(fwidth(point.xz));
  float range = distance(point, cameraPosition);

  vec3 painted = tileTexel(colours), albedo = painted;
  float greenness = smoothstep(0.0, 0.3, 1.0 - albedo.b / albedo.g);
  float dryness = greenness * (0.7 * broad.y + 0.5 * patches.y + 0.3 * tufts.y - 0.8 * shape.z);
  albedo *= vec3(0.74, 0.71, 0.7) + dryness * vec3(0.34, 0.06, 0.08);
  // Thin soil on slopes is browner.
  albedo *= 1.0 + smoothstep(0.01, 0.16, slope + 0.06 * patches.y) * vec3(0.06, -0.12, 0.0);
  // Hillsides are not kept like fields: scrub grows in their hollows, and heather on their ribs.
  vec4 thickets = noise(point.xz + 90.0 * broad.zw, 1024.0);
  float wild = greenness * (0.25 + 0.75 * smoothstep(0.003, 0.04, slope)) * (1.0 - mask.g);
  float ragged = 0.55 * patches.x + 0.2 * tufts.y;
  albedo *= mix(vec3(1.0), SCRUB, wild * smoothstep(0.02, 0.2, thickets.x + ragged + 0.8 * broad.x + shape.z));
  albedo *= mix(vec3(1.0), HEATHER, wild * smoothstep(0.0, 0.4, thickets.y - ragged + broad.y - shape.z));
  // However dry, plants are straw and not rust.
  albedo.r = min(albedo.r, albedo.g * max(painted.r / painted.g, 0.95));
  float grain = (0.3 + 0.7 * greenness) * (0.16 * tufts.x + 0.3 * blades.x + 0.3 * noise(point.xz, 0.5).y);
  albedo *= 1.0 + 0.12 * patches.x + grain;

  // Beyond the tiles that have trees, their crowns are only a texture.
  float forest = mask.g, canopy = forest * smoothstep(500.0, 1500.0, range);
  vec4 crowns = noise(point.xz, 512.0);
  albedo *= 1.0 + canopy * (vec3(0.3, 0.35, 0.05) + 0.8 * crowns.x + 0.5 * broad.x * vec3(1.3, 1.0, 0.4));
  normal.xz -= canopy * 0.6 * crowns.zw;

  // Rock shows on steep ground and on crests, in beds along the contours and gullies across them.
  vec4 beds = onFace(normal, altitude + 14.0 * broad.x, vec2(4096.0, 480.0));
  vec4 gullies = onFace(normal, altitude, vec2(1024.0, 800.0));
  vec4 cracks = onFace(normal, altitude, vec2(128.0, 48.0));
  float high = smoothstep(0.55, 0.9, altitude / snowLine);
  float steepness = slope + 0.17 * beds.x + 0.08 * gullies.x + 0.05 * patches.x + 0.03 * tufts.x - 0.12 * shape.z - 0.24 * forest;
  float rockiness = smoothstep(0.2, 0.24, steepness + 0.1 * high) * smoothstep(0.04, 0.11, slope);
  rockiness = max(rockiness, (1.0 - greenness) * smoothstep(0.08, 0.16, slope) * step(painted.b, 0.5));
  float paleness = 0.3 + 0.9 * high + 0.42 * beds.y + 0.35 * gullies.y + 0.3 * cracks.x - 0.25 * shape.z;
  albedo = mix(albedo, mix(DARK_ROCK, PALE_ROCK, clamp(paleness, 0.0, 1.4)), rockiness);
  // Snow lasts longest in hollows, and slides off cliffs.
  float cold = altitude / snowLine + 0.3 * shape.z + 0.09 * broad.x + 0.12 * gullies.x + 0.08 * beds.y + 0.06 * patches.x;
  float snow = smoothstep(0.85, 0.87, cold - 0.55 * max(slope - 0.15, 0.0)) * smoothstep(0.6, 0.75, altitude / snowLine);
  albedo = mix(albedo, SNOW, snow * (1.0 - forest));

  float edge = max(fwidth(mask.r), 0.01);
  float paved = isFinest ? mix(smoothstep(-edge, edge, mask.r - 0.42), mask.r, smoothstep(0.7, 2.5, pixel)) : 0.0;
  // A path on its own is gravel.
  float inTown = smoothstep(0.01, 0.06, textureLod(masks, inTile, 4.5).b);
  albedo = mix(albedo, mix(GRAVEL * (1.0 + 0.3 * blades.x), SLABS * slabs(pixel), inTown) * (1.0 + 0.12 * patches.x), paved);
  vec4 blocks = noise(point.xz, 1024.0);
  vec3 town = mix(ROOFS, WALLS, smoothstep(-0.25, 0.25, crowns.y + 0.5 * blocks.y));
  if (!isFinest) albedo = mix(albedo, town, mask.r * smoothstep(-0.4, 0.15, blocks.x + crowns.x) * 0.85);
  vec4 aerial = texture2D(photo, inTile);
  // With none bound, a texture is one black texel.
  float isPhoto = textureSize(photo, 0).x > 1 ? aerial.a : 0.0;
  vec3 photographed = 0.75 * pow(aerial.rgb / max(aerial.a, 0.01), vec3(2.2)) * (1.0 + 0.6 * grain);
  albedo = mix(albedo * (1.0 - 0.75 * min(mask.b, 0.55)), photographed, isPhoto);

  // Noise that is laid from above would run down a cliff in streaks.
  vec2 bumps = (0.1 * (patches.wz + 0.8 * tufts.zw) + 0.45 * slope * broad.zw) * fade(0.2, 0.5, slope);
  vec2 contour = vec2(-normal.z, normal.x);
  bumps += rockiness * (contour * (0.8 * gullies.z + 0.35 * cracks.z));
  normal.y -= rockiness * slope * (1.2 * beds.w + 0.9 * cracks.w) * (1.0 - isPhoto);
  normal.xz -= bumps * (1.0 - paved) * (1.0 - 0.6 * isPhoto);
  vec3 ground = lit(albedo * (1.0 - 0.3 * shape.z), normalize(normal), sunlight);

  // A cut or fill too steep for soil is faced with stone. The tile's normals are too coarse to show it.
  vec3 facet = faceNormal();
  // Slabs do not hold on as steep a slope as turf does.
  float isFaced = fade(0.48, 0.58, abs(facet.y) - 0.24 * paved * inTown) * fade(250.0, 500.0, range) * (1.0 - rockiness);
  vec3 stone = mix(DARK_ROCK, PALE_ROCK, 0.8 + 0.7 * onFace(facet, altitude, vec2(16.0, 5.0)).x);
  return mix(ground, lit(stone, facet, sunlight), isFaced);
}
#endif
