// Metres along the route, and from -1 to 1 across it.
varying vec2 mark;
varying float range;

#ifdef VERTEX
// From the middle to the edge of a ribbon that is 2 m wide.
attribute vec3 side;
attribute vec2 place;
// In metres: half of its width up close, and its height above the surface.
uniform vec2 size;
// In CSS pixels.
uniform float screenHeight;

const float LEAST_HALF_PIXELS = 3.0;

void main() {
  mark = place;
  range = length((modelViewMatrix * vec4(position, 1.0)).xyz);
  float pixel = 2.0 * range / (projectionMatrix[1][1] * screenHeight);
  float halfWidth = max(size.x, LEAST_HALF_PIXELS * pixel);
  vec3 lift = vec3(0.0, size.y + 0.002 * range, 0.0);
  vec4 seen = modelViewMatrix * vec4(position + side * halfWidth + lift, 1.0);
  // Towards the eye, which clears the ground between two samples and moves nothing in the picture.
  seen.xyz *= 0.985;
  gl_Position = projectionMatrix * seen;
}
#else
uniform float travelled;
uniform float opacity;
uniform vec2 size;

const vec3 BLUE = vec3(0.12, 0.49, 0.95);
const vec3 RIM = vec3(0.86, 0.93, 1.0);

void main() {
  float across = abs(mark.y);
  float blur = fwidth(mark.y);
  float phase = (mark.x / size.x + 0.9 * across) / 8.0;
  float sharp = 1.0 - smoothstep(0.04, 0.14, fwidth(phase));
  float chevron = sharp * (1.0 - smoothstep(0.05, 0.05 + fwidth(phase), abs(fract(phase) - 0.5)));
  float rim = smoothstep(0.86 - blur, 0.86 + blur, across);
  vec3 colour = mix(BLUE, RIM, max(0.8 * rim, 0.85 * chevron * step(across, 0.62)));
  // Up close, the road's own markings show through.
  float cover = mix(0.66, 0.95, smoothstep(15.0, 200.0, range));
  float ahead = smoothstep(0.0, 3.0 * size.x, mark.x - travelled);
  gl_FragColor = vec4(colour, opacity * cover * ahead * (1.0 - smoothstep(1.0 - blur, 1.0, across)));
}
#endif
