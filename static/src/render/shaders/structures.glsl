varying vec3 albedo;
// On a building's wall: bays along it, storeys down from the eaves, and storeys up from the ground.
varying vec3 facade;
// A `Finish` of the tile builder's, and in the fraction a number that varies it.
flat varying float finishAndLuck;

#ifdef VERTEX
attribute vec4 _facade;

vec3 place() {
  albedo = color.rgb;
  facade = _facade.xyz;
  finishAndLuck = _facade.w;
  return inScene(position);
}
#else
const int MASONRY = 1, FOLIAGE = 2, INDOORS = 3, GLOWING = 4, TILES = 5, SIGNAL = 6;
const int HOUSE = 8, BLOCK = 9, BALCONIES = 10, OFFICE = 11, GLASS = 12, SHED = 13;
const int SLEEPERS = 16;
// In metres.
const vec2 STONE = vec2(0.5, 0.25), TILE = vec2(0.3, 0.2);
const vec3 TRIM = vec3(0.7, 0.68, 0.63), LAMPLIGHT = vec3(1.0, 0.62, 0.26);
// Of shutters, doors and shop fronts.
const vec3 ACCENTS[5] = vec3[](
  vec3(0.035, 0.095, 0.055), vec3(0.12, 0.06, 0.03), vec3(0.08, 0.14, 0.18), vec3(0.16, 0.04, 0.03), vec3(0.17, 0.2, 0.17)
);

// The place in one bay of one storey, across from its middle and up from its floor, and a pixel's size there.
vec2 inBay;
vec2 blur;

// How much of this pixel a box covers. Far off, that is the box's share of the bay.
float box(float middle, float halfWidth, float bottom, float top) {
  vec2 halfSize = vec2(halfWidth, 0.5 * (top - bottom));
  vec2 off = abs(vec2(abs(inBay.x) - middle, inBay.y - bottom - halfSize.y));
  vec2 sharp = (min(off + 0.5 * blur, halfSize) - max(off - 0.5 * blur, -halfSize)) / blur;
  vec2 mean = min(halfSize * vec2(middle > 0.0 ? 4.0 : 2.0, 2.0), 1.0);
  vec2 share = mix(clamp(sharp, 0.0, 1.0), mean, smoothstep(0.3, 0.7, blur));
  return share.x * share.y;
}

float band(float bottom, float top) {
  return box(0.0, 2.0, bottom, top);
}

// Courses of stones or tiles, which fade to their mean with distance.
float courses(vec3 normal, vec2 size, float pixel) {
  vec2 plan = point.xz + noiseOffset;
  vec2 stones = vec2(abs(normal.x) > abs(normal.z) ? plan.y : plan.x, point.y) / size;
  stones.x += 0.37 * floor(stones.y);
  vec2 inset = (0.5 - abs(fract(stones) - 0.5)) * size / size.y;
  float face = smoothstep(0.02, 0.1 + pixel / size.y, min(inset.x, inset.y));
  float tone = mix(0.62, 0.86 + 0.26 * luck(floor(stones)), face);
  return mix(tone, 0.9, max(smoothstep(0.15, 0.8, pixel / size.y), step(0.97, abs(normal.y))));
}

// Half the width of a window, and its sill and lintel.
vec3 windowOf(int finish, float variant) {
  if (finish == HOUSE) return vec3(0.15 + 0.05 * variant, 0.34, 0.76);
  if (finish == BLOCK) return vec3(0.15 + 0.06 * variant, 0.25, 0.8);
  if (finish == BALCONIES) return vec3(0.26 + 0.12 * variant, 0.3, 0.82);
  return finish == OFFICE ? vec3(0.4 + 0.08 * variant, 0.33, 0.78) : vec3(0.485, 0.03, 0.97);
}

vec3 building(vec3 wall, vec3 normal, float sunlight, int finish) {
  float variant = fract(finishAndLuck * 7.0), other = fract(finishAndLuck * 23.0);
  vec2 cell = floor(facade.xy);
  inBay = vec2(fract(facade.x) - 0.5, 1.0 - fract(facade.y));
  blur = fwidth(facade.xy) + 1e-4;
  float far = smoothstep(0.3, 0.8, max(blur.x, blur.y));
  float room = luck(cell + floor(finishAndLuck * 900.0));
  // The ground may slope along a wall, so the floor's height over it is taken in the middle of the bay.
  vec2 alongX = vec2(dFdx(facade.x), dFdy(facade.x));
  vec2 alongGround = vec2(dFdx(facade.y + facade.z), dFdy(facade.y + facade.z));
  float floorLevel = facade.z - inBay.y - inBay.x * dot(alongGround, alongX) / (dot(alongX, alongX) + 1e-12);
  float isOpen = step(-0.27, floorLevel) * step(1e-5, facade.x) * float(finish != SHED);
  bool isGround = floorLevel < 0.42;
  bool isShop = isGround && (finish == BLOCK || finish == BALCONIES) && other > 0.35 && facade.y > 2.0;
  bool isDoor = isGround && floorLevel < 0.15 && finish != GLASS && mod(cell.x, 5.0) == 1.0;
  vec3 window = isDoor ? vec3(0.17, -0.2, 0.76) : isShop ? vec3(0.38, 0.16, 0.72) : windowOf(finish, variant);
  vec3 accent = ACCENTS[int(fract(finishAndLuck * 41.0) * 4.999)];

  if (finish == SHED) wall *= 0.72 + 0.1 * (1.0 - far) * sin(44.0 * facade.x) * fade(0.02, 0.06, blur.x);
  if (finish == BLOCK) wall = mix(wall * (isGround ? 0.8 : 1.0), 0.5 * (wall + TRIM), band(0.0, 0.05));
  if (finish == GLASS) wall *= 0.4;
  wall *= mix(0.62, 1.0, smoothstep(0.0, blur.y, facade.z - 0.17));
  float isFramed = isOpen * float(finish <= BLOCK);
  wall = mix(wall, TRIM, isFramed * box(0.0, window.x + 0.032, window.y - 0.04, window.z + 0.04));
  wall *= 1.0 - 0.35 * isFramed * box(0.0, window.x + 0.032, window.y - 0.07, window.y - 0.04);
  float hasShutters = isFramed * step(0.55, variant) * float(!isShop && !isDoor);
  wall = mix(wall, 1.3 * accent, hasShutters * box(window.x + 0.1, 0.066, window.y, window.z));
  if (isShop) wall = mix(wall, 1.5 * accent, isOpen * band(0.77, 0.92));

  float pane = isOpen * box(0.0, window.x, window.y, window.z);
  float bars = box(0.0, 0.009, window.y, window.z) + float(finish <= BLOCK) * box(0.0, window.x, 0.63, 0.645);
  wall = mix(wall, isDoor ? 0.8 * accent : finish <= BLOCK && !isShop ? TRIM : vec3(0.06), pane);
  pane *= isDoor ? 0.0 : 1.0 - min(bars, 1.0);
  float shade = 1.0;
  if (finish == BALCONIES && !isGround) {
    float run = isOpen * step(mod(cell.x, 3.0), other < 0.5 ? 1.5 : 2.5);
    float balustrade = run * band(0.0, 0.36);
    wall = mix(wall, variant < 0.65 ? TRIM : 0.25 + 2.0 * accent, balustrade);
    pane *= 1.0 - balustrade;
    shade = 1.0 - run * (0.6 * band(0.7, 1.0) + 0.25 * band(0.36, 0.7));
  }
  // The eaves above and the ground below each hide part of the sky.
  float open = mix(0.72, 1.0, smoothstep(0.0, 0.16, facade.y)) * mix(0.78, 1.0, smoothstep(0.0, 2.2, facade.z));
  vec3 colour = lit(wall * open * (0.5 + 0.5 * shade), normal, sunlight * shade);

  vec3 mirrored = reflect(normalize(point - cameraPosition), normal);
  float tilt = mix(room, 0.5, far);
  vec3 sky = skyColour(normalize(vec3(mirrored.x, abs(mirrored.y) * 0.5 + 0.2 * tilt, mirrored.z)));
  vec3 glass = (finish == GLASS ? 0.22 + 0.1 * tilt : 0.05 + 0.17 * tilt * tilt) * sky;
  float curtain = step(0.7, fract(room * 9.0)) * box(0.75 * window.x, 0.3 * window.x, window.y, window.z);
  glass += lit(vec3(0.012, 0.016, 0.02) + 0.2 * curtain, normal, sunlight);
  glass *= shade * (1.0 - 0.6 * box(0.0, window.x, window.z - 0.06, window.z));
  float isLit = mix(step(isShop ? 0.3 : 0.68, fract(room * 31.0)), 0.16, far);
  glass += LAMPLIGHT * smoothstep(0.0, 0.6, darkness) * isLit * (0.45 + 0.7 * tilt);
  return mix(colour, glass, pane);
}

// `facade` counts sleepers along a track, and half gauges across it. The rails are for when their own are too far off.
vec3 track(vec3 ballast) {
  inBay = vec2(facade.y / 4.0, fract(facade.x));
  blur = fwidth(vec2(facade.y / 4.0, facade.x)) + 1e-4;
  vec3 bed = mix(ballast * vec3(1.0, 0.93, 0.86), vec3(0.27, 0.255, 0.23), box(0.0, 0.42, 0.28, 0.72));
  return mix(bed, vec3(0.07, 0.045, 0.035), box(0.263, 0.03, -1.0, 2.0));
}

// The world's seconds into the hour, which every signal's cycle divides.
uniform float signalTime;

// A traffic light's `facade` is its cycle, when in that it comes on, and for how long.
vec3 signalLamp(vec3 normal, float sunlight) {
  vec3 timing = round(facade);
  if (mod(signalTime - timing.y, timing.x) < timing.z) return 2.2 * albedo;
  return lit(0.012 + 0.025 * albedo, normal, sunlight);
}

vec3 shade(float sunlight) {
  int finish = int(finishAndLuck);
  vec3 normal = faceNormal();
  float pixel = length(fwidth(point));
  vec2 across = point.xz + point.y * normal.xz;
  vec4 stains = noise(across, 64.0), grain = noise(across + point.y * vec2(0.6, -0.8), 4.0);
  vec3 wall = 0.72 * albedo * (1.0 + 0.1 * stains.x + 0.06 * grain.y);
  vec3 colour = building(wall, normal, sunlight, finish);
  vec3 bed = track(wall * (1.0 + 0.5 * grain.x));
  if (finish == SLEEPERS) return lit(bed, normal, sunlight);
  if (finish >= HOUSE) return colour;
  if (finish == SIGNAL) return signalLamp(normal, sunlight);
  if (finish == GLOWING) return albedo;
  if (finish == INDOORS) return wall * (vec3(0.62, 0.55, 0.42) * (1.0 - 0.55 * abs(normal.y)) + 0.2 * lamplight);
  if (finish == FOLIAGE) wall *= 1.0 + 0.7 * grain.x + 0.35 * stains.y;
  if (finish == MASONRY || finish == TILES) wall *= courses(normal, finish == TILES ? TILE : STONE, pixel);
  // Old tiles are patched and mossy.
  if (finish == TILES) wall *= 1.0 + (0.3 * noise(across, 256.0).y + 0.25 * noise(across, 16.0).x) * vec3(1.0, 0.8, 0.6);
  return lit(wall * (1.0 + 0.25 * stains.y * abs(normal.y)), normal, sunlight);
}
#endif
