// Each wave is its amplitude, its wave vector in x and z, and its phase at the scene's origin.
uniform vec4 waves[MOST_WAVES];
// The circle in which the surface is displaced: x, z and radius.
uniform vec3 nearWater;
varying float fromShore;

float phaseOf(vec4 wave, vec2 at) {
  return dot(wave.yz, at) + wave.w;
}

#if defined(VERTEX) && defined(DISPLACED)
// An instance is one of a tile's triangles, each corner with its distance from the shore.
// `position` holds the weights of the three.
attribute vec4 cornerA;
attribute vec4 cornerB;
attribute vec4 cornerC;

vec3 place() {
  vec4 vertex = mat3x4(cornerA, cornerB, cornerC) * position;
  fromShore = vertex.w;
  float inside = 1.0 - smoothstep(0.6, 0.95, distance(vertex.xz, nearWater.xy) / nearWater.z);
  // The hull's solver has the same 20 m.
  float share = inside * smoothstep(0.0, 20.0, fromShore);
  for (int i = 0; i < MOST_WAVES; i++) vertex.y += share * waves[i].x * sin(phaseOf(waves[i], vertex.xz));
  return vertex.xyz;
}
#elif defined(VERTEX)
attribute float _shore;

vec3 place() {
  fromShore = _shore;
  return inScene(position);
}
#else
// Each boat's track from its bow back: x, z, half width and strength. And the circle about each.
uniform vec4 wakes[MOST_WAKES * WAKE_POINTS];
uniform vec3 wakeBounds[MOST_WAKES];

vec2 swell() {
  float pixel = length(fwidth(point.xz));
  // A few sines would show as a grid far off, so they give way to the ripples.
  float near = 1.0 - smoothstep(60.0, 400.0, distance(point, cameraPosition));
  vec2 slope = vec2(0.0);
  for (int i = 0; i < MOST_WAVES; i++) {
    float resolved = 1.0 - smoothstep(0.5, 2.0, pixel * length(waves[i].yz));
    slope += resolved * waves[i].x * waves[i].yz * cos(phaseOf(waves[i], point.xz));
  }
  return near * slope;
}

float churn() {
  float most = 0.0;
  for (int boat = 0; boat < MOST_WAKES; boat++) {
    if (distance(point.xz, wakeBounds[boat].xy) >= wakeBounds[boat].z) continue;
    for (int i = boat * WAKE_POINTS + 1; i < (boat + 1) * WAKE_POINTS; i++) {
      vec2 span = wakes[i].xy - wakes[i - 1].xy;
      float along = clamp(dot(point.xz - wakes[i - 1].xy, span) / (dot(span, span) + 1e-4), 0.0, 1.0);
      vec4 track = mix(wakes[i - 1], wakes[i], along);
      most = max(most, track.w * (1.0 - smoothstep(0.4, 1.0, distance(point.xz, track.xy) / track.z)));
    }
  }
  return most;
}

vec3 shade(float sunlight) {
  vec2 slope = step(-0.5, fromShore) * swell() + ripples(point.xz);
  float lace = 0.6 * noise(point.xz, 8.0).x + 0.5 * noise(point.zx + 0.1 * time, 2.0).y;
  // Narrow water has a negative distance, and no surf.
  float foam = 0.55 * step(-0.5, fromShore) * (1.0 - smoothstep(0.0, 1.6 + 0.5 * sin(time + 4.0 * lace), fromShore));
  float rim = distance(point.xz, nearWater.xy) - nearWater.z;
  #ifdef DISPLACED
    // The two surfaces overlap a little, so that no pixel falls between them.
    if (rim > 0.5) discard;
  #else
    if (rim < 0.0) discard;
  #endif
  foam = max(foam, churn());
  vec3 water = waterColour(point, slope, max(fromShore < -0.5 ? 0.3 : exp(-fromShore / 12.0), foam), sunlight);
  vec3 white = lit(vec3(0.62, 0.66, 0.67), vec3(0.0, 1.0, 0.0), sunlight);
  return mix(water, white, smoothstep(0.25, 1.0, foam + lace * min(3.0 * foam, 0.8)));
}
#endif
