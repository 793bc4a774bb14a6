varying vec3 seen;

#ifdef VERTEX
void main() {
  seen = (modelViewMatrix * vec4(position, 1.0)).xyz;
  gl_Position = projectionMatrix * vec4(seen, 1.0);
}
#else
uniform float opacity;

void main() {
  // From the surface itself, since a model need have no normals.
  float rim = 1.0 - abs(dot(normalize(cross(dFdx(seen), dFdy(seen))), normalize(seen)));
  gl_FragColor = vec4(mix(vec3(0.25, 0.75, 1.0), vec3(0.9, 1.0, 1.0), rim * rim), opacity * (0.42 + 0.4 * rim));
}
#endif
