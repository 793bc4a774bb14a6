import type { Materials } from "../render/materials";
import { RETRY_MILLISECONDS, type Service } from "../service/service";
import type { Address } from "./address";
import { Decoder } from "./decoder";
import { Imagery } from "./imagery";
import { Tile } from "./tile";

// Browsers open six connections to a host. One is kept for the view's own requests.
const MOST_REQUESTS = 5;

export interface Slot {
  address: Address;
  tile?: Tile;
  failedAt?: number;
}

/** Fetches the tiles that are wanted, the nearest first, and gives up those that are wanted no more. */
export class TileLoader {
  failure: string | undefined;
  readonly imagery: Imagery | undefined;
  private wanted = new Map<Slot, number>();
  private readonly requests = new Map<Slot, AbortController>();
  private farthest: Slot | undefined;
  private readonly decoding = new Set<Slot>();
  private readonly decoder = new Decoder();
  private readonly abort = new AbortController();

  constructor(
    private readonly service: Service,
    private readonly materials: Materials,
    hasImagery: boolean,
    private readonly onTile: (slot: Slot, tile: Tile) => void,
  ) {
    this.imagery = hasImagery ? new Imagery(service, this.abort.signal) : undefined;
  }

  /** Takes the metres from the camera to each. */
  want(wanted: Map<Slot, number>): void {
    this.wanted = wanted;
    this.request();
  }

  dispose(): void {
    for (const each of [this.abort, ...this.requests.values()]) each.abort();
    this.decoder.dispose();
  }

  private request(): void {
    const [now, requests, wanted] = [performance.now(), this.requests, this.wanted];
    const isDue = (slot: Slot) =>
      !(slot.tile || requests.has(slot) || this.decoding.has(slot)) &&
      (slot.failedAt === undefined || now - slot.failedAt >= RETRY_MILLISECONDS);
    const queue = [...wanted].filter(([slot]) => isDue(slot)).sort(([, a], [, b]) => a - b);
    while (queue.length) {
      if (requests.size >= MOST_REQUESTS) {
        // Only to make room, since it costs the connection, and the camera may turn back.
        const stale = [...requests.keys()].find((each) => !wanted.has(each));
        if (!stale) return;
        requests.get(stale)?.abort();
        requests.delete(stale);
      }
      // One request works from the far end, whose tiles are small, so its round trips pass while the large ones flow.
      const isFar = requests.size === MOST_REQUESTS - 1 && !(this.farthest && requests.has(this.farthest));
      const [slot, distance] = (isFar ? queue.pop() : queue.shift()) as [Slot, number];
      if (isFar) this.farthest = slot;
      this.load(slot, distance);
    }
  }

  private async load(slot: Slot, distance: number): Promise<void> {
    const [{ address }, request] = [slot, new AbortController()];
    const init = { signal: request.signal, headers: { "X-Tile-Distance": distance.toFixed(0) } };
    const release = () => {
      if (this.requests.get(slot) !== request || this.abort.signal.aborted) return;
      this.requests.delete(slot);
      // At once, so that a slow frame rate does not slow the loading.
      this.request();
    };
    this.requests.set(slot, request);
    try {
      const response = await this.service.fetch(
        `tiles/mesh/${address.z}/${address.x}/${address.y}.bin`,
        init,
      );
      const bytes = await response.arrayBuffer();
      this.decoding.add(slot);
      if (!this.imagery) release();
      const tile = new Tile(address, await this.decoder.decode(address, bytes), this.materials);
      const photo = tile.lacksPhoto && (await this.imagery?.fetch(address));
      if (photo) tile.drape(photo);
      if (this.abort.signal.aborted) return tile.dispose();
      slot.failedAt = undefined;
      this.onTile(slot, tile);
    } catch (error) {
      if (request.signal.aborted) return;
      slot.failedAt = performance.now();
      this.failure = `Some terrain is missing: ${(error as Error).message}`;
    } finally {
      this.decoding.delete(slot);
      release();
    }
  }
}
