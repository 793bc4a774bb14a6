// The sky, the haze and the noise that every surface shares. Colours are linear.
uniform vec3 sunDirection;
uniform vec3 sunColour;
uniform sampler2D noiseMap;
// Keeps patterns in place when the scene's origin moves.
uniform vec2 noiseOffset;
uniform float time;

const float EARTH_RADIUS = 6378137.0;
const vec3 ZENITH = vec3(0.07, 0.21, 0.55);
const vec3 HORIZON = vec3(0.54, 0.67, 0.81);
// Extinction per metre at sea level, and the height over which it falls by e.
const vec3 HAZE = vec3(1.4e-5, 1.9e-5, 2.8e-5);
const float HAZE_HEIGHT = 2400.0;

// Within about ±1. `period` is in metres, and a power of two.
vec4 noise(vec2 point, float period) {
  return texture2D(noiseMap, (point + noiseOffset) / period) * 2.0 - 1.0;
}

float altitudeOf(vec3 point) {
  return point.y + dot(point.xz, point.xz) / (2.0 * EARTH_RADIUS);
}

vec3 skyColour(vec3 direction) {
  float sunward = max(dot(direction, sunDirection), 0.0);
  vec3 sky = mix(ZENITH, HORIZON, exp(-4.5 * max(direction.y, 0.0)));
  return sky + vec3(1.0, 0.86, 0.62) * (0.09 * pow(sunward, 5.0) + 0.3 * pow(sunward, 90.0));
}

vec3 throughHaze(vec3 colour, vec3 point) {
  vec3 path = point - cameraPosition;
  float from = max(cameraPosition.y, 0.0) / HAZE_HEIGHT;
  float climb = max(altitudeOf(point), 0.0) / HAZE_HEIGHT - from;
  float density = abs(climb) < 0.01 ? exp(-from) : (exp(-from) - exp(-from - climb)) / climb;
  vec3 glow = skyColour(normalize(vec3(path.x, min(path.y, 0.0), path.z)));
  return mix(glow, colour, exp(-HAZE * density * length(path)));
}

vec3 lit(vec3 albedo, vec3 normal, float sunlight) {
  vec3 ambient = mix(vec3(0.24, 0.225, 0.19), vec3(0.27, 0.34, 0.47), 0.5 + 0.5 * normal.y);
  return albedo * (ambient + sunColour * max(dot(normal, sunDirection), 0.0) * sunlight);
}
