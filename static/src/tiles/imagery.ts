import { RETRY_MILLISECONDS, type Service } from "../service/service";
import type { Address } from "./address";
import type { Tile } from "./tile";

/** The service's imagery. A tile whose photograph fails is shown painted, and gets it later. */
export class Imagery {
  failure: string | undefined;
  private retryAt = 0;
  private attempts = 0;

  constructor(
    private readonly service: Service,
    private readonly signal: AbortSignal,
  ) {}

  async fetch({ z, x, y }: Address): Promise<ImageBitmap | undefined> {
    try {
      const response = await this.service.fetch(`tiles/imagery/${z}/${x}/${y}.webp`, { signal: this.signal });
      return await createImageBitmap(await response.blob(), { premultiplyAlpha: "premultiply" });
    } catch (error) {
      this.failure = `Some imagery is missing: ${(error as Error).message}`;
      return undefined;
    }
  }

  /** One at a time, and each in turn. */
  async retry(tiles: Tile[]): Promise<void> {
    if (performance.now() < this.retryAt) return;
    const bare = tiles.filter((tile) => tile.lacksPhoto);
    const tile = bare[this.attempts++ % bare.length];
    if (!tile) {
      this.failure = undefined;
      return;
    }
    this.retryAt = Number.POSITIVE_INFINITY;
    const photo = await this.fetch(tile.address);
    this.retryAt = photo ? 0 : performance.now() + RETRY_MILLISECONDS;
    if (photo && tile.parent) tile.drape(photo);
  }
}
