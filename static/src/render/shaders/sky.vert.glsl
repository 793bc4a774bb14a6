varying vec3 ray;

void main() {
  vec2 slopes = position.xy / vec2(projectionMatrix[0][0], projectionMatrix[1][1]);
  ray = vec3(slopes, -1.0) * mat3(viewMatrix);
  gl_Position = vec4(position.xy, 1.0, 1.0);
}
