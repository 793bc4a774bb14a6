import type { Address } from "./address";
import { type TileData, unpack } from "./packing";

declare const DECODING_WORKER: string;

export interface Order {
  id: number;
  address: Address;
  bytes: ArrayBuffer;
}

export interface Reply {
  id: number;
  tile?: TileData;
  problem?: string;
}

/** Decodes tiles off the main thread, unless the host's content security policy allows no such worker. */
export class Decoder {
  private worker: Worker | undefined;
  private readonly script = URL.createObjectURL(new Blob([DECODING_WORKER], { type: "text/javascript" }));
  private readonly waiting = new Map<number, (reply?: Reply) => void>();
  private orders = 0;

  constructor() {
    try {
      this.worker = new Worker(this.script);
      this.worker.onmessage = ({ data }: MessageEvent<Reply>) => this.waiting.get(data.id)?.(data);
      this.worker.onerror = () => this.dispose();
    } catch {}
  }

  async decode(address: Address, bytes: ArrayBuffer): Promise<TileData> {
    const [id, { worker }] = [this.orders++, this];
    const reply =
      worker &&
      (await new Promise<Reply | undefined>((resolve) => {
        this.waiting.set(id, resolve);
        worker.postMessage({ id, address, bytes } satisfies Order);
      }));
    this.waiting.delete(id);
    if (reply?.problem) throw new Error(reply.problem);
    return reply?.tile ?? unpack(address, bytes);
  }

  dispose(): void {
    this.worker?.terminate();
    this.worker = undefined;
    URL.revokeObjectURL(this.script);
    for (const resolve of this.waiting.values()) resolve();
  }
}
