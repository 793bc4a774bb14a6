// Everything behind the tiles: the sky, and a plain of sea or land out to the horizon.
uniform bool hasSea;
varying vec3 ray;

const float CLOUD_HEIGHT = 5000.0;
const vec3 PLAIN = vec3(0.15, 0.2, 0.1);

float cloudAt(vec2 point) {
  float broad = texture2D(noiseMap, point / 150000.0).x + 0.3 * texture2D(noiseMap, point / 600000.0).y;
  float billows = abs(texture2D(noiseMap, point / 41000.0).y - 0.5) + 0.5 * abs(texture2D(noiseMap, point / 13000.0).x - 0.5);
  return broad + 0.36 * billows - 0.77;
}

vec3 withClouds(vec3 sky, vec3 direction) {
  vec2 point = direction.xz * CLOUD_HEIGHT / (abs(direction.y) + 0.22);
  float cloud = cloudAt(point);
  // A cloud is brighter on the side of the sun, and grey where it is thick.
  float sunward = clamp(0.6 + 7.0 * (cloud - cloudAt(point + 600.0 * sunDirection.xz)), 0.0, 1.0);
  vec3 shaded = 1.15 * skyLight + 0.3 * horizon + 0.25 * glow * (0.5 + 0.5 * dot(direction, glowDirection));
  vec3 colour = shaded + sunColour * (0.14 + 0.32 * sunward) * (1.0 - 0.5 * smoothstep(0.08, 0.3, cloud));
  float cover = smoothstep(0.03, 0.12, cloud) * smoothstep(0.01, 0.16, direction.y);
  return mix(sky, colour * (1.0 - 0.6 * darkness), 0.92 * cover);
}

float stars(vec3 direction) {
  vec2 chart = 160.0 * direction.xz / (1.0 + abs(direction.y));
  float brightness = pow(luck(floor(chart)), 60.0);
  return brightness * fade(0.0, 0.25, length(fract(chart) - 0.5)) * smoothstep(0.0, 0.3, direction.y);
}

void main() {
  vec3 direction = normalize(ray);
  vec3 colour = skyColour(direction) + smoothstep(0.8, 1.0, darkness) * stars(direction);
  colour += 8.0 * sunColour * smoothstep(0.99990, 0.99995, dot(direction, sunDirection));
  colour = withClouds(colour, direction);

  // Where the ray meets sea level, with the Earth taken as a paraboloid.
  float height = max(cameraPosition.y, 1.0);
  float margin = direction.y * direction.y - 2.0 * height * dot(direction.xz, direction.xz) / EARTH_RADIUS;
  vec3 point = cameraPosition + direction * 2.0 * height / (abs(direction.y) + sqrt(max(margin, 0.0)));
  vec3 ground = mix(lit(PLAIN, vec3(0.0, 1.0, 0.0), 1.0), horizon, 0.55);
  if (hasSea) ground = waterColour(point, ripples(point.xz), 0.0, 1.0);
  float isGround = direction.y < 0.0 ? clamp(margin / fwidth(margin), 0.0, 1.0) : 0.0;
  gl_FragColor = vec4(exposed(mix(colour, throughHaze(ground, point), isGround)), 1.0);
  #include <colorspace_fragment>
  // Against the bands of an 8-bit gradient.
  gl_FragColor.rgb += (luck(gl_FragCoord.xy) - 0.5) / 255.0;
}
