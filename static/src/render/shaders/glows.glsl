// The halo of a light. From afar it keeps a few pixels, and grows dim instead of small.
varying vec3 tint;
varying float sharpness;

#ifdef VERTEX
uniform float screenHeight;
uniform float level;
// Its colour, and its radius in metres.
attribute vec4 shine;
// The direction in which it shows, and the cosine of the angle from that at which it is cut off.
attribute vec4 sector;

// Shares of the screen's height.
const float SMALLEST = 0.0065, LARGEST = 0.2;
// In metres: how far a light carries through the haze.
const float VISIBILITY = 12000.0;

void main() {
  vec3 toEye = cameraPosition - position;
  float range = length(toEye);
  float shown = smoothstep(sector.w - 0.05, sector.w + 0.15, dot(toEye / range, sector.xyz));
  float size = shine.w * projectionMatrix[1][1] / range, least = max(SMALLEST, 4.0 / screenHeight);
  tint = shine.rgb * level * shown * exp(-range / VISIBILITY) * pow(min(size / least, 1.0), 0.3);
  sharpness = mix(5.0, 26.0, smoothstep(least, 6.0 * least, size));
  gl_PointSize = clamp(size, least, LARGEST) * screenHeight;
  // Toward the eye, clear of its own housing, and from afar of the ground that it lies on.
  vec3 drawn = position + toEye * min((0.2 * shine.w + 0.1) / range + min(range * 4e-5, 0.01), 0.5);
  gl_Position = shown > 0.0 ? projectionMatrix * viewMatrix * vec4(drawn, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
#else
void main() {
  vec2 corner = 2.0 * gl_PointCoord - 1.0;
  float off = min(dot(corner, corner), 1.0), rim = 1.0 - sqrt(off);
  float core = exp(-sharpness * off), peak = max(tint.r, max(tint.g, tint.b));
  // The core covers what is behind it, so that its colour shows by day too.
  gl_FragColor = vec4(tint * (core + 0.5 * rim * rim) + 0.012 * sharpness * peak * core * core, min(core * peak, 1.0));
}
#endif
