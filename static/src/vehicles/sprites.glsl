varying vec2 corner;
// The share of its life that is over, its heat, and a random number.
varying vec3 state;

#ifdef VERTEX
uniform float now;
// Where and when it was born, and its life, size, heat and luck.
attribute vec4 origin;
attribute vec4 puff;

void main() {
  float age = (now - origin.w) / max(puff.x, 1e-6);
  float radius = age < 0.0 || age > 1.0 ? 0.0 : puff.y * (0.15 + 0.35 * sqrt(age));
  vec4 centre = modelViewMatrix * vec4(origin.xyz + vec3(0.0, 0.25 * puff.y * age, 0.0), 1.0);
  corner = position.xy;
  state = vec3(age, puff.zw);
  gl_Position = projectionMatrix * (centre + vec4(radius * position.xy, 0.0, 0.0));
}
#else
void main() {
  float lumps = 0.1 * sin(5.0 * atan(corner.y, corner.x) + 40.0 * state.z);
  float body = 1.0 - smoothstep(0.3, 0.9 + lumps, length(corner));
  float glow = state.y * (1.0 - smoothstep(0.0, 0.6, state.x));
  vec3 smoke = vec3(mix(0.75, 0.08, state.y)) * (0.85 + 0.3 * state.z);
  vec3 flame = mix(vec3(1.0, 0.22, 0.02), vec3(1.0, 0.85, 0.35), body * glow);
  gl_FragColor = vec4(mix(smoke, flame, min(1.5 * glow, 1.0)), body * (1.0 - state.x) * mix(0.6, 1.0, state.y));
  #include <colorspace_fragment>
}
#endif
