// The light of street lamps and headlights. It casts no shadows, and by day it is two tests of a uniform.
// From 0 by day to 1.
uniform float lampLevel;
// Each cell of a grid lists the lamps that reach it, as eight numbers of 16 bits that count from 1.
uniform highp usampler2D lampCells;
// Each lamp's position, and its height over the ground.
uniform highp sampler2D lampTable;
// The x and z of the grid's corner, the side of a cell, and a lamp's reach for each metre of its height.
uniform vec4 lampGrid;
// Each beam's start, and its axis with its strength.
uniform vec3 beamStarts[MOST_BEAMS];
uniform vec4 beamAxes[MOST_BEAMS];
uniform int beamCount;

const vec3 STREET_LIGHT = vec3(1.5, 1.02, 0.52), HEADLIGHT = vec3(4.0, 3.85, 3.5);
// In metres.
const float BEAM_REACH = 90.0;

float fromLamp(vec4 lamp, vec3 point, vec3 normal) {
  vec3 toLamp = (lamp.xyz - point) / lamp.w;
  float window = max(1.0 - dot(toLamp.xz, toLamp.xz) / (lampGrid.w * lampGrid.w), 0.0);
  // A lantern shines downward, and not through its road on to another level.
  float below = smoothstep(-0.7, 0.45, toLamp.y) * (1.0 - smoothstep(1.3, 1.9, toLamp.y));
  float facing = max(0.25 + 0.75 * dot(normal, normalize(toLamp)), 0.0);
  // Its optics throw more light far out, so it falls off more gently than a bare bulb's.
  return window * below * facing / (0.55 + 0.5 * dot(toLamp, toLamp));
}

float fromLamps(vec3 point, vec3 normal) {
  vec2 cell = (point.xz - lampGrid.xy) / lampGrid.z;
  float rim = length(cell / vec2(textureSize(lampCells, 0)) - 0.5);
  if (rim > 0.49) return 0.0;
  uvec4 listed = texelFetch(lampCells, ivec2(cell), 0);
  int width = textureSize(lampTable, 0).x;
  float sum = 0.0;
  while ((listed.x & 0xFFFFu) != 0u) {
    int number = int(listed.x & 0xFFFFu) - 1;
    sum += fromLamp(texelFetch(lampTable, ivec2(number % width, number / width), 0), point, normal);
    listed = listed >> 16 | uvec4(listed.yzw, 0u) << 16;
  }
  return sum / (0.8 + 0.45 * sum) * (1.0 - smoothstep(0.36, 0.49, rim));
}

// A dipped beam: wide and low, and cut off just over its axis.
float fromBeam(vec3 offset, vec3 axis, vec3 normal) {
  float ahead = dot(offset, axis);
  if (ahead < 0.0 || ahead > BEAM_REACH) return 0.0;
  vec3 side = normalize(vec3(axis.z, 0.0, -axis.x) + 1e-6);
  float across = dot(offset, side) / (0.9 + 0.3 * ahead), over = dot(offset, cross(axis, side));
  float spread = exp(-across * across) * (1.0 - smoothstep(0.0, 0.5 + 0.05 * ahead, over));
  float level = smoothstep(-2.5 - 0.15 * ahead, -1.0 - 0.08 * ahead, over);
  float falloff = smoothstep(0.0, 5.0, ahead) * (1.0 - ahead / BEAM_REACH) / (1.0 + ahead * ahead / 900.0);
  // Rough asphalt throws back much of the light that grazes it.
  return spread * level * falloff * clamp(0.55 - dot(normal, axis), 0.0, 0.6);
}

vec3 lamplightOn(vec3 point, vec3 normal) {
  vec3 light = vec3(0.0);
  if (lampLevel > 0.0) light = STREET_LIGHT * lampLevel * fromLamps(point, normal);
  float beams = 0.0;
  for (int i = 0; i < beamCount; i++) beams += beamAxes[i].w * fromBeam(point - beamStarts[i], beamAxes[i].xyz, normal);
  return light + HEADLIGHT * beams / (1.0 + 0.5 * beams);
}
