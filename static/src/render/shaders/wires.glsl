// Cables and lattices. Each piece is a ribbon that faces the eye. One that would be under a pixel wide is drawn
// a pixel wide and fainter, so that it neither flickers nor vanishes.
varying vec3 albedo;
varying float cover;

#ifdef VERTEX
// The piece's direction, and its radius in metres with the sign of the ribbon's side.
attribute vec4 _along;
// In pixels.
uniform float screenHeight;

vec3 place() {
  vec3 middle = inScene(position);
  vec3 toEye = cameraPosition - middle;
  vec3 side = normalize(cross(mat3(modelMatrix) * _along.xyz, toEye) + 1e-6);
  float halfPixel = length(toEye) / (projectionMatrix[1][1] * screenHeight);
  float radius = max(abs(_along.w), 1.1 * halfPixel);
  albedo = color.rgb;
  // The eye makes out a line against the sky long after it has stopped covering much of a pixel.
  cover = pow(abs(_along.w) / radius, 0.75);
  return middle + side * sign(_along.w) * radius;
}
#else
vec3 shade(float sunlight) {
  opacity = cover;
  return 0.72 * albedo * (ambientOn(vec3(0.0)) + 0.35 * sunColour * sunlight);
}
#endif
