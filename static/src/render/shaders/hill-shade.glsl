// For each point of the overview: the height from which the sun is seen, the metres over which it comes
// into sight, and the height of the land.
varying vec2 here;

#ifdef VERTEX
void main() {
  here = uv;
  gl_Position = vec4(position.xy, 0.0, 1.0);
}
#else
uniform sampler2D overview;
uniform vec3 overviewSpan;
uniform vec3 sunDirection;

const int STEPS = 28;

void main() {
  float level = max(length(sunDirection.xz), 0.01);
  vec2 along = sunDirection.xz * vec2(1.0, -1.0) / level / overviewSpan.z;
  float climb = max(sunDirection.y / level, 0.0);
  float land = textureLod(overview, here, 0.0).a;
  float first = max(2.0 * overviewSpan.z / float(textureSize(overview, 0).x), 120.0);
  float growth = pow(min(0.4 * overviewSpan.z, 3000.0 / (climb + 0.01)) / first, 1.0 / float(STEPS));
  vec2 highest = vec2(land - 200.0, first);
  float metres = first;
  for (int i = 0; i < STEPS; i++, metres *= max(growth, 1.0)) {
    float height = textureLod(overview, here + along * metres, 0.0).a - climb * metres;
    if (height > highest.x) highest = vec2(height, metres);
  }
  gl_FragColor = vec4(highest.x, 0.12 * first + 0.012 * highest.y, land, 1.0);
}
#endif
