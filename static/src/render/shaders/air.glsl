// The sky, the haze and the noise that every surface shares. Colours are linear.
uniform vec3 sunDirection;
uniform vec3 glowDirection;
uniform vec3 sunColour;
uniform vec3 zenith;
uniform vec3 horizon;
uniform vec3 glow;
uniform vec3 skyLight;
uniform vec3 groundLight;
uniform float darkness;
uniform sampler2D noiseMap;
// Keeps patterns in place when the scene's origin moves.
uniform vec2 noiseOffset;
uniform float time;
// The x and z of the overview's middle, and its side.
uniform vec3 overviewSpan;

const float EARTH_RADIUS = 6378137.0;
// Extinction per metre at sea level, and the height over which it falls by e.
const vec3 HAZE = vec3(1.5e-5, 2.1e-5, 3.3e-5);
const float HAZE_HEIGHT = 2400.0;
// Brighter colours than this are eased toward white.
const float SHOULDER = 0.7;

// What lamps and headlights add to the light on this fragment.
vec3 lamplight = vec3(0.0);

// Within about ±1. `period` is in metres, and a power of two.
vec4 noise(vec2 point, float period) {
  return texture2D(noiseMap, (point + noiseOffset) / period) * 2.0 - 1.0;
}

float fade(float from, float to, float value) {
  return 1.0 - smoothstep(from, to, value);
}

// From 0 to 1, for each pair of whole numbers.
float luck(vec2 cell) {
  uvec2 bits = uvec2(ivec2(cell)) * uvec2(0x9E3779B1u, 0x85EBCA77u);
  uint mixed = bits.x ^ bits.y;
  return float(((mixed ^ mixed >> 15) * 0xC2B2AE3Du) >> 16) / 65536.0;
}

float altitudeOf(vec3 point) {
  return point.y + dot(point.xz, point.xz) / (2.0 * EARTH_RADIUS);
}

vec2 inOverview(vec2 plan) {
  return (plan - overviewSpan.xy) * vec2(1.0, -1.0) / max(overviewSpan.z, 1.0) + 0.5;
}

vec3 skyColour(vec3 direction) {
  float sunward = 0.5 + 0.5 * dot(direction, glowDirection);
  float low = exp(-5.0 * max(direction.y, 0.0));
  float halo = pow(sunward, 7.0);
  return mix(zenith, horizon, low) + glow * (halo * (0.1 + 0.6 * low * low) + 0.7 * pow(sunward, 140.0));
}

vec3 throughHaze(vec3 colour, vec3 point) {
  vec3 path = point - cameraPosition;
  float from = max(cameraPosition.y, 0.0) / HAZE_HEIGHT;
  float climb = max(altitudeOf(point), 0.0) / HAZE_HEIGHT - from;
  float density = abs(climb) < 0.01 ? exp(-from) : (exp(-from) - exp(-from - climb)) / climb;
  vec3 air = skyColour(normalize(vec3(path.x, min(path.y, 0.0), path.z)));
  return mix(air, colour, exp(-HAZE * density * length(path)));
}

vec3 ambientOn(vec3 normal) {
  return mix(groundLight, skyLight, 0.5 + 0.5 * normal.y) + 0.1 * glow * max(dot(normal, glowDirection), 0.0);
}

vec3 lit(vec3 albedo, vec3 normal, float sunlight) {
  return albedo * (ambientOn(normal) + lamplight + sunColour * max(dot(normal, sunDirection), 0.0) * sunlight);
}

vec3 exposed(vec3 colour) {
  vec3 over = max(colour - SHOULDER, 0.0);
  return colour - over + over / (1.0 + over / (1.1 - SHOULDER));
}
