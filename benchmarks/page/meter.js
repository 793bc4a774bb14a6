// Runs before the page, and counts at the WebGL interface, so that it trusts none of the page's own figures.
// Draws are counted and then passed on empty, since a software rasteriser would take seconds for each frame.
const gl = WebGL2RenderingContext.prototype;
const meter = { frames: [], firstPictureAt: undefined };
let frame = { calls: 0, triangles: 0 };
self.meter = meter;

function watch(name, before) {
  const original = gl[name];
  gl[name] = function (...args) {
    return original.apply(this, before(args) ?? args);
  };
}

for (const [name, countAt, copiesAt] of [
  ["drawArrays", 2],
  ["drawElements", 1],
  ["drawArraysInstanced", 2, 3],
  ["drawElementsInstanced", 1, 4],
]) {
  watch(name, (args) => {
    frame.calls++;
    if (args[0] === gl.TRIANGLES) frame.triangles += (args[countAt] / 3) * (args[copiesAt] ?? 1);
    args[countAt] = 0;
  });
}

watch("clear", () => [0]);
addEventListener("DOMContentLoaded", () => document.querySelector("canvas").style.setProperty("opacity", 0));

const request = self.requestAnimationFrame;
self.requestAnimationFrame = (callback) =>
  request((now) => {
    callback(now);
    if (!frame.calls) return;
    meter.frames.push(frame);
    // The sky is two triangles, and a tile thousands.
    if (frame.triangles > 1000) meter.firstPictureAt ??= performance.now();
    frame = { calls: 0, triangles: 0 };
  });
performance.setResourceTimingBufferSize(100_000);
