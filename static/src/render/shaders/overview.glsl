// A tile's land from above: its colour, and in alpha its height above sea level.
varying vec2 inTile;
varying float altitude;

#ifdef VERTEX
void main() {
  vec4 point = modelMatrix * vec4(position, 1.0);
  inTile = uv;
  altitude = point.y + dot(point.xz, point.xz) / (2.0 * 6378137.0);
  gl_Position = projectionMatrix * viewMatrix * point;
}
#else
uniform sampler2D colours;

void main() {
  gl_FragColor = vec4(texture2D(colours, inTile).rgb, altitude);
}
#endif
