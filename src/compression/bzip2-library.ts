import { createRequire } from "node:module";
import { onFirstUse } from "./transcoding.js";

/** 900,000 bytes of run-length pairs, each five of which stand for up to 259. */
const MAX_PLAIN_BLOCK_BYTES = (900_000 / 5) * 259;
const MAX_PLAIN_BYTES = 1 << 30;

/** Undefined unless the bytes are one whole stream, of at most that many blocks, with the right checksums. */
export type StreamDecoder = (stream: Uint8Array, blocks: number) => Uint8Array | undefined;

export const streamDecoder = onFirstUse("bzip2", async (): Promise<StreamDecoder> => {
  const { default: Bzip2 } = await import("@foxglove/wasm-bz2");
  const bzip2 = await withoutProcessHooks(() => Bzip2.init());
  return (stream, blocks) => {
    try {
      return bzip2.decompress(stream, Math.min(blocks * MAX_PLAIN_BLOCK_BYTES, MAX_PLAIN_BYTES));
    } catch {
      return undefined;
    }
  };
});

interface Libbzip2 {
  /** The output lies in the library's memory, and is the caller's to free. */
  compressBZ2(plain: Uint8Array, level: number, workFactor: number): { error: number; output: Uint8Array };
  _free(address: number): void;
}

/** Makes one whole stream with blocks of 900 kB. The library's memory is fixed, and holds 1 MB of input. */
export const streamEncoder = onFirstUse("bzip2", async () => {
  const start = createRequire(import.meta.url)("libbzip2-wasm") as (settings: object) => Libbzip2;
  let libbzip2: Libbzip2;
  await new Promise<void>((onRuntimeInitialized, onAbort) => {
    libbzip2 = withoutProcessHooks(() => start({ onRuntimeInitialized, onAbort, TOTAL_MEMORY: 32 << 20 }));
  });
  return (plain: Uint8Array): Buffer => {
    const { error, output } = libbzip2.compressBZ2(plain, 9, 30);
    if (error !== 0) throw new Error(`libbzip2 failed with code ${error}`);
    const stream = Buffer.from(output);
    libbzip2._free(output.byteOffset);
    return stream;
  };
});

/** Both libraries' loaders hook the process's fatal errors, which belong to the application. */
function withoutProcessHooks<Result>(load: () => Result): Result {
  const emitter: NodeJS.EventEmitter = process;
  const hooks = ["uncaughtException", "unhandledRejection"].map((event) => ({
    event,
    before: emitter.listenerCount(event),
  }));
  const result = load();
  for (const { event, before } of hooks) {
    for (const added of emitter.listeners(event).slice(before)) emitter.off(event, added as () => void);
  }
  return result;
}
