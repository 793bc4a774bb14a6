import {
  DepthTexture,
  LessEqualCompare,
  LinearFilter,
  RedFormat,
  UnsignedShortType,
  WebGLRenderTarget,
} from "three";

/** A shadow map in 3 bytes a texel, where three.js takes 8. Its depths are finer than a texel is wide. */
export function depthMap(size = 1): WebGLRenderTarget {
  const depthTexture = new DepthTexture(size, size, UnsignedShortType);
  depthTexture.compareFunction = LessEqualCompare;
  depthTexture.minFilter = depthTexture.magFilter = LinearFilter;
  return new WebGLRenderTarget(size, size, { depthTexture, format: RedFormat });
}
