// The gate's number, the stripes along its tube and round it, and the tube's radius in metres.
varying vec4 mark;
varying float light;

// The numbers of the gate that is to be passed, of the last that is shown, and of the finish.
uniform vec3 numbers;

#ifdef VERTEX
// From the middle of the tube to its skin.
attribute vec3 side;
attribute vec4 place;
// In CSS pixels.
uniform float screenHeight;

const float LEAST_HALF_PIXELS = 1.4;

void main() {
  mark = place;
  float range = length((modelViewMatrix * vec4(position, 1.0)).xyz);
  float pixel = 2.0 * range / (projectionMatrix[1][1] * screenHeight);
  vec3 skin = position + side * max(place.w, LEAST_HALF_PIXELS * pixel);
  light = 0.72 + 0.28 * abs(normalize(normalMatrix * side).z);
  bool isShown = place.x >= numbers.x && place.x <= numbers.y;
  gl_Position = isShown ? projectionMatrix * modelViewMatrix * vec4(skin, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
#else
uniform float opacity;

const vec3 AMBER = vec3(1.0, 0.62, 0.05);
const vec3 GREEN = vec3(0.1, 0.8, 0.35);
const vec3 PALE = vec3(0.62, 0.78, 0.95);

void main() {
  float number = floor(mark.x + 0.5);
  bool isNext = number == numbers.x || numbers.x < 0.0;
  // Only the next gate is seen through what hides it.
  if (opacity < 1.0 && number != numbers.x) discard;
  vec2 wave = sin(3.14159 * mark.yz);
  vec2 sharp = clamp(wave / max(fwidth(wave), 1e-4), -1.0, 1.0) * (1.0 - smoothstep(0.3, 0.8, fwidth(mark.yz)));
  vec3 paint = number == 0.0 ? GREEN : isNext ? AMBER : PALE;
  vec3 colour = mix(paint, vec3(1.0), 0.7 * max(sharp.x, 0.0));
  if (number == numbers.z) colour = vec3(0.55 + 0.45 * sharp.x * (abs(sharp.y) < 0.5 ? 1.0 : sharp.y));
  gl_FragColor = vec4(colour * light, opacity);
}
#endif
