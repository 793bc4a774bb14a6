// The frame of every surface's fragment shader. The surface defines `shade`, and may set `opacity`.
// Leaves let the light through for THICKNESS metres.
varying vec3 point;
float opacity = 1.0;

vec3 shade(float sunlight);

vec3 faceNormal() {
  return normalize(cross(dFdx(point), dFdy(point)));
}

void main() {
  float near = nearShare();
  vec3 clear = point + (THICKNESS > 0.0 ? THICKNESS * sunDirection : 1.3 * farTexel * faceNormal());
  float sunlight = mix(1.0, getShadowMask(), near) * farSunlight(clear, near);
  lamplight = lamplightOn(point, faceNormal());
  vec3 colour = shade(sunlight);
  gl_FragColor = vec4(exposed(throughHaze(colour, point)), opacity);
  #include <colorspace_fragment>
}
