export type QualityName = "low" | "medium" | "high" | "auto";

export interface Quality {
  /** A tile is refined once its error covers more CSS pixels than this. */
  pixelError: number;
  pixelRatio: number;
  shadowSize: number;
  /** How many cars are drawn in full, and from how many metres parked ones are drawn at all. */
  fullCars: number;
  parkedRange: number;
}

const QUALITIES: Record<string, Quality> = {
  low: { pixelError: 4.4, pixelRatio: 1, shadowSize: 1024, fullCars: 4, parkedRange: 350 },
  medium: { pixelError: 3, pixelRatio: 1.5, shadowSize: 2048, fullCars: 10, parkedRange: 600 },
  high: { pixelError: 2.3, pixelRatio: 2, shadowSize: 4096, fullCars: 20, parkedRange: 900 },
};

/** `auto` is medium, or low where WebGL runs without a GPU. */
export function chooseQuality(name: string, gl: WebGL2RenderingContext): Quality {
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  const renderer = gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  const automatic = /swiftshader|llvmpipe|software|basic render/i.test(renderer) ? "low" : "medium";
  const chosen = name === "auto" ? automatic : name;
  if (!Object.hasOwn(QUALITIES, chosen)) {
    throw new Error(`quality: should be low, medium, high or auto, not '${name}'`);
  }
  return QUALITIES[chosen] as Quality;
}
