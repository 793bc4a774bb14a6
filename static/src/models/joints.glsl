// Each copy is a run of texels: its paint, and then for each joint three rows of a matrix and its looks.
uniform highp sampler2D poses;
uniform int poseLength;
// Roughness, metalness, whether it takes the paint, and the joint.
attribute vec4 finish;

vec4 poseAt(int offset) {
  int index = gl_InstanceID * poseLength + offset, width = textureSize(poses, 0).x;
  return texelFetch(poses, ivec2(index % width, index / width), 0);
}

// Opacity, and whether it faces the camera.
vec2 jointLooks() {
  return poseAt(4 * int(finish.w) + 4).xy;
}

mat4x3 jointMatrix() {
  int first = 4 * int(finish.w) + 1;
  mat4x3 joint = transpose(mat3x4(poseAt(first), poseAt(first + 1), poseAt(first + 2)));
  if (jointLooks().y == 0.0) return joint;
  mat3 facing = transpose(mat3(viewMatrix)) * length(joint[0]);
  return mat4x3(facing[0], facing[1], facing[2], joint[3]);
}
