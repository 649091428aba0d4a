// The GGUF file format, version 3, as far as a model of 32-bit floats needs it.

export interface Tensor {
  readonly name: string;
  readonly dims: readonly number[];
  readonly data: Float32Array;
}

export function tensor(name: string, dims: number[], fill = 0): Tensor {
  return { name, dims, data: new Float32Array(dims.reduce((a, b) => a * b)).fill(fill) };
}

const u32 = (n: number): Buffer => Buffer.from(Uint32Array.of(n).buffer);
const u64 = (n: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(n)).buffer);
const text = (s: string): Buffer => Buffer.concat([u64(Buffer.byteLength(s)), Buffer.from(s)]);

/** A value is its type's number, then its bytes. */
interface Scalar<Value> {
  (value: Value): Buffer;
  readonly type: number;
  encode(value: Value): Buffer;
}

function scalar<Value>(type: number, encode: (value: Value) => Buffer): Scalar<Value> {
  return Object.assign((value: Value) => Buffer.concat([u32(type), encode(value)]), { type, encode });
}

export const uint = scalar(4, u32);
export const int = scalar(5, u32);
export const float = scalar(6, (n: number) => Buffer.from(Float32Array.of(n).buffer));
export const bool = scalar(7, (b: boolean) => Buffer.of(Number(b)));
export const string = scalar(8, text);

export function array<Value>(of: Scalar<Value>, items: Value[]): Buffer {
  return Buffer.concat([u32(9), u32(of.type), u64(items.length), ...items.map(of.encode)]);
}

/** Each tensor's size must be a multiple of 32 bytes: only the header is padded. */
export function gguf(metadata: Record<string, Buffer>, tensors: Tensor[]): Buffer {
  const entries = Object.entries(metadata);
  let offset = 0;
  const header = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(tensors.length),
    u64(entries.length),
    ...entries.flatMap(([key, value]) => [text(key), value]),
    ...tensors.flatMap(({ name, dims, data }) => {
      const info = [text(name), u32(dims.length), ...dims.map(u64), u32(0), u64(offset)];
      offset += data.byteLength;
      return info;
    }),
  ]);
  const padding = Buffer.alloc((32 - (header.length % 32)) % 32);
  return Buffer.concat([header, padding, ...tensors.map(({ data }) => Buffer.from(data.buffer))]);
}
