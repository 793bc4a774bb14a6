// Runs in a Worker. The build puts it into the bundle as text.
import type { DecodeReply, DecodeRequest } from "./decoder";
import { unpack } from "./packing";

self.onmessage = async ({ data: { id, address, bytes } }: MessageEvent<DecodeRequest>) => {
  try {
    const tile = await unpack(address, bytes);
    const arrays = tile.parts.flatMap(({ attributes, index, squares }) => [
      ...Object.values(attributes).map(({ array }) => array),
      index,
      squares,
    ]);
    const transfer = [...tile.images, ...arrays.flatMap((array) => array?.buffer ?? [])];
    postMessage({ id, tile } satisfies DecodeReply, { transfer });
  } catch (error) {
    postMessage({ id, problem: (error as Error).message } satisfies DecodeReply);
  }
};
