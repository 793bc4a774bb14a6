import type { Settings } from "../api/view";

const LEVELS = ["low", "medium", "high"] as const;
type Level = (typeof LEVELS)[number];
type QualityName = Settings["quality"];

export interface Quality {
  /** A tile is refined once its error covers more CSS pixels than this. */
  pixelError: number;
  pixelRatio: number;
  /** In texels: the near shadows, the far ones, and the overview that hills cast theirs from. */
  shadowSize: number;
  farShadowSize: number;
  overviewSize: number;
  mirrorSteps: number;
  /** Within these metres, trees are drawn in full. */
  treeRange: number;
  /** How many cars are drawn in full, and from how many metres parked ones are drawn at all. */
  fullCars: number;
  parkedRange: number;
}

// biome-ignore format: a table
const QUALITIES: Record<Level, Quality> = {
  low: { pixelError: 5.5, pixelRatio: 1, shadowSize: 1024, farShadowSize: 1024, overviewSize: 256,
    mirrorSteps: 4, treeRange: 70, fullCars: 4, parkedRange: 350 },
  medium: { pixelError: 4.4, pixelRatio: 1.5, shadowSize: 2048, farShadowSize: 2048, overviewSize: 512,
    mirrorSteps: 8, treeRange: 120, fullCars: 10, parkedRange: 600 },
  high: { pixelError: 3.5, pixelRatio: 2, shadowSize: 4096, farShadowSize: 3072, overviewSize: 1024,
    mirrorSteps: 14, treeRange: 170, fullCars: 20, parkedRange: 900 },
};

// `auto` judges by the median of this many frames. Over the first figure, in ms, it steps down, and under
// the second, which a 60 Hz screen just allows, it steps up.
const [FRAMES, SLOW, FAST] = [90, 26, 17.5];
// A longer gap, in ms, is a hidden tab or a page that draws on demand.
const PAUSE = 500;

/** The quality that was asked for, and under `auto` the level that the machine keeps up with. */
export class QualityChoice {
  private name: QualityName = "auto";
  private level = 0;
  /** `auto` never goes back to a level that was too slow. */
  private ceiling = 0;
  private intervals: number[] = [];
  readonly hasGpu = hasGpu();

  constructor(name: QualityName) {
    this.choose(name);
  }

  /** Without a GPU they halve the frame rate. A canvas keeps what it started with. */
  get hasSmoothEdges(): boolean {
    return this.hasGpu || this.level > 0;
  }

  get quality(): Quality {
    return QUALITIES[LEVELS[this.level] as Level];
  }

  choose(name: QualityName): void {
    const level = name === "auto" ? Number(this.hasGpu) : LEVELS.indexOf(name);
    Object.assign(this, { name, level, ceiling: this.hasGpu ? LEVELS.length - 1 : 0, intervals: [] });
  }

  /** Takes the ms since the last frame. */
  pace(interval: number): void {
    if (this.name !== "auto" || interval > PAUSE || this.intervals.push(interval) < FRAMES) return;
    const median = this.intervals.splice(0).sort((a, b) => a - b)[FRAMES / 2] as number;
    if (median > SLOW) this.level = this.ceiling = Math.max(this.level - 1, 0);
    else if (median < FAST) this.level = Math.min(this.level + 1, this.ceiling);
  }
}

export function driverOf(gl: WebGL2RenderingContext | null): string {
  const info = gl?.getExtension("WEBGL_debug_renderer_info");
  return gl?.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER) ?? "";
}

function hasGpu(): boolean {
  const gl = document.createElement("canvas").getContext("webgl2");
  const driver = driverOf(gl);
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return !/swiftshader|llvmpipe|software|basic render/i.test(driver);
}
