import type { Address } from "./address";
import { type TileData, unpack } from "./packing";

declare const DECODING_WORKER: string;

export interface DecodeRequest {
  id: number;
  address: Address;
  bytes: ArrayBuffer;
}

export interface DecodeReply {
  id: number;
  tile?: TileData;
  problem?: string;
}

/** Decodes tiles off the main thread, unless the host's content security policy allows no such worker. */
export class Decoder {
  private worker: Worker | undefined;
  private readonly script = URL.createObjectURL(new Blob([DECODING_WORKER], { type: "text/javascript" }));
  private readonly waiting = new Map<number, (reply?: DecodeReply) => void>();
  private requests = 0;

  constructor() {
    try {
      this.worker = new Worker(this.script);
      this.worker.onmessage = ({ data }: MessageEvent<DecodeReply>) => this.waiting.get(data.id)?.(data);
      this.worker.onerror = () => this.dispose();
    } catch {}
  }

  async decode(address: Address, bytes: ArrayBuffer): Promise<TileData> {
    const [id, { worker }] = [this.requests++, this];
    const reply =
      worker &&
      (await new Promise<DecodeReply | undefined>((resolve) => {
        this.waiting.set(id, resolve);
        worker.postMessage({ id, address, bytes } satisfies DecodeRequest);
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
