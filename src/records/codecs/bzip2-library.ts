import Bzip2 from "@foxglove/wasm-bz2";

/** 900,000 bytes of run-length pairs, each five of which stand for up to 259. */
const MAX_PLAIN_BLOCK_BYTES = (900_000 / 5) * 259;

let library: Promise<Bzip2> | undefined;

/** The library's loader hooks the process's fatal errors, which belong to the application. */
function load(): Promise<Bzip2> {
  const emitter: NodeJS.EventEmitter = process;
  const hooks = ["uncaughtException", "unhandledRejection"].map((event) => ({
    event,
    before: emitter.listenerCount(event),
  }));
  const loading = Bzip2.init();
  for (const { event, before } of hooks) {
    for (const added of emitter.listeners(event).slice(before)) emitter.off(event, added as () => void);
  }
  return loading;
}

/** Undefined unless the stream is one whole block with the right checksum. */
export async function decodeOneBlock(stream: Uint8Array): Promise<Uint8Array | undefined> {
  const bzip2 = await (library ??= load());
  try {
    return bzip2.decompress(stream, MAX_PLAIN_BLOCK_BYTES);
  } catch {
    return undefined;
  }
}
