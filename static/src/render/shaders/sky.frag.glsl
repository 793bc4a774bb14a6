// Everything behind the tiles: the sky, and a plain of sea or land out to the horizon.
uniform bool hasSea;
varying vec3 ray;

const float CLOUD_HEIGHT = 6000.0;
const vec3 PLAIN = vec3(0.17, 0.21, 0.12);

vec3 withClouds(vec3 sky, vec3 direction) {
  vec2 point = direction.xz * CLOUD_HEIGHT / (abs(direction.y) + 0.06);
  float cloud = texture2D(noiseMap, point / 131072.0).x + 0.22 * texture2D(noiseMap, point / 23000.0).y;
  float cover = smoothstep(0.64, 0.9, cloud) * smoothstep(0.01, 0.2, direction.y);
  return mix(sky, vec3(0.98, 0.97, 0.96), 0.85 * cover);
}

void main() {
  vec3 direction = normalize(ray);
  vec3 colour = withClouds(skyColour(direction), direction);
  colour += 8.0 * sunColour * smoothstep(0.99990, 0.99995, dot(direction, sunDirection));

  // Where the ray meets sea level, with the Earth taken as a paraboloid.
  float height = max(cameraPosition.y, 1.0);
  float margin = direction.y * direction.y - 2.0 * height * dot(direction.xz, direction.xz) / EARTH_RADIUS;
  vec3 point = cameraPosition + direction * 2.0 * height / (abs(direction.y) + sqrt(max(margin, 0.0)));
  vec3 ground = hasSea ? waterColour(point, ripples(point.xz), 0.0, 1.0) : mix(PLAIN, HORIZON, 0.55);
  float isGround = direction.y < 0.0 ? clamp(margin / fwidth(margin), 0.0, 1.0) : 0.0;
  gl_FragColor = vec4(mix(colour, throughHaze(ground, point), isGround), 1.0);
  #include <colorspace_fragment>
}
