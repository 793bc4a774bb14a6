// Turns the compact form of a mesh tile back into a GLB. `earth_view/tiles/packing.py` describes it.

interface Document {
  buffers?: [{ byteLength: number }];
  bufferViews: { byteOffset: number; byteLength: number }[];
  images?: { bufferView: number }[];
  accessors?: {
    bufferView: number;
    componentType: keyof typeof ARRAYS;
    count: number;
    extras?: { steps: number[]; planes: number[] };
  }[];
}

const ARRAYS = { 5121: Uint8Array, 5123: Uint16Array, 5125: Uint32Array, 5126: Float32Array };
const BIN = 0x004e4942;

export function unpack(data: ArrayBuffer): ArrayBuffer {
  const packed = new Uint8Array(data);
  const textEnd = 20 + new DataView(data).getUint32(12, true);
  const document: Document = JSON.parse(new TextDecoder().decode(packed.subarray(20, textEnd)));
  if (!document.buffers) return data;
  const [start, [{ byteLength }]] = [textEnd + 8, document.buffers];
  const glb = new Uint8Array(start + byteLength);
  glb.set(packed.subarray(0, textEnd));
  const head = new DataView(glb.buffer);
  head.setUint32(8, glb.length, true);
  head.setUint32(textEnd, byteLength, true);
  head.setUint32(textEnd + 4, BIN, true);

  let read = start;
  const take = (length: number) => {
    read += length;
    return packed.subarray(read - length, read);
  };
  const viewOf = ({ bufferView }: { bufferView: number }) =>
    document.bufferViews[bufferView] as Document["bufferViews"][number];
  for (const view of (document.images ?? []).map(viewOf))
    glb.set(take(view.byteLength), start + view.byteOffset);
  for (const accessor of document.accessors ?? []) {
    const { count, componentType, extras: { steps = [], planes = [] } = {} } = accessor;
    const values = new ARRAYS[componentType](
      glb.buffer,
      start + viewOf(accessor).byteOffset,
      count * steps.length,
    );
    for (const [column, step] of steps.entries()) {
      const counts = countsOf(take(count * (planes[column] as number)), count);
      for (let i = 0; i < count; i++) values[i * steps.length + column] = (counts[i] as number) * step;
    }
  }
  return glb.buffer;
}

function countsOf(planes: Uint8Array, count: number): Int32Array {
  const counts = new Int32Array(count);
  for (let i = 0, sum = 0; i < count; i++) {
    let zigzag = 0;
    for (let at = i, shift = 0; at < planes.length; at += count, shift += 8)
      zigzag |= (planes[at] as number) << shift;
    sum += (zigzag >>> 1) ^ -(zigzag & 1);
    counts[i] = sum;
  }
  return counts;
}
