// What moves on a landmark: a turbine's nacelle and rotor, and a lift's cabins, chairs and hangers.
varying vec3 albedo;

#ifdef VERTEX
// From the top of a turbine's tower, or a carrier's way to the place of the next.
attribute vec3 _motion;
// A `Movement` of the tile builder's, and its two figures.
attribute vec3 _cycle;
uniform float time;
// Where the wind comes from as x and z, and the metres of it that have driven the rotors.
uniform vec3 rotorWind;

const int YAW = 1, SPIN = 2, LOOP = 3, SHUTTLE = 4;
// How many times faster than the wind the tip of a blade goes.
const float TIP_SPEED_RATIO = 7.0;
// In seconds, for a tramway's journey there and back. It waits in the stations for this share of it.
const float ROUND_TRIP = 512.0, WAITING = 0.12;

vec3 turbine(bool spins, float radius, float phase) {
  vec3 arm = _motion;
  if (spins) {
    // Whole turns, so that nothing jumps when the wind's run starts over.
    float turns = floor(WIND_RUN_PERIOD * TIP_SPEED_RATIO / (PI2 * radius));
    float angle = PI2 * fract(phase + turns * rotorWind.z / WIND_RUN_PERIOD);
    arm.xy = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * arm.xy;
  }
  arm.xz = arm.x * vec2(-rotorWind.y, rotorWind.x) - arm.z * rotorWind.xy;
  return position - _motion + arm;
}

// A tramway has a cabin on each piece of its cable, between two shares of the whole. Only one shows.
vec3 tramway(float from, float to) {
  float swing = abs(2.0 * fract(time / ROUND_TRIP) - 1.0);
  float reached = clamp((swing - 0.5 * WAITING) / (1.0 - WAITING), 1e-4, 1.0 - 1e-4);
  float share = (reached - from) / (to - from);
  return share >= 0.0 && share < 1.0 ? position + share * _motion : vec3(0.0);
}

vec3 place() {
  int movement = int(_cycle.x);
  albedo = color.rgb;
  if (movement == LOOP) return inScene(position + fract(time / _cycle.y) * _motion);
  if (movement == SHUTTLE) return inScene(tramway(_cycle.y, _cycle.z));
  return inScene(turbine(movement == SPIN, _cycle.y, _cycle.z));
}
#else
vec3 shade(float sunlight) {
  return lit(0.72 * albedo, faceNormal(), sunlight);
}
#endif
