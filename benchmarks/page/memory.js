// Runs after meter.js, and keeps the size of each buffer and texture. It is apart since it slows every frame.
meter.sizes = new Map();
const bound = new Map();
let unit = 0;
const TEXEL_BYTES = { [gl.RGBA16F]: 8, [gl.RGBA32F]: 16, [gl.RG32F]: 8, [gl.R8]: 1, [gl.DEPTH_COMPONENT16]: 2 };
const bytesOf = (format, width, height) => (TEXEL_BYTES[format] ?? 4) * width * height;
const slotOf = (target) => (target === gl.TEXTURE_2D ? `texture ${unit}` : target);
const record = (target, bytes) => void meter.sizes.set(bound.get(slotOf(target)), bytes);
watch("activeTexture", ([chosen]) => void (unit = chosen));
for (const kind of ["Buffer", "Texture", "Renderbuffer"]) {
  watch(`bind${kind}`, ([target, object]) => void bound.set(slotOf(target), object));
  watch(`delete${kind}`, ([object]) => void meter.sizes.delete(object));
}
watch("bufferData", ([target, data]) => record(target, data.byteLength ?? data));
watch("texStorage2D", ([target, levels, ...rest]) => record(target, bytesOf(...rest) * (levels > 1 ? 4 / 3 : 1)));
watch("texImage2D", ([target, , format, width, height, ...rest]) =>
  rest.length > 1 ? record(target, bytesOf(format, width, height)) : undefined,
);
watch("renderbufferStorage", ([target, ...rest]) => record(target, bytesOf(...rest)));
