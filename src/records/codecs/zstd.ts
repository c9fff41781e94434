import { ZSTDDecoder } from "zstddec/stream";
import type { InputFile } from "../split-data.js";
import { CUT_SHORT, damaged } from "./damage.js";

const SLICE_BYTES = 1 << 14;
const SMALLEST_FRAME_BYTES = 8;

/**
 * Every frame of a Zstandard file. The decoder pulls its input synchronously, at most one slice a step, so
 * a slice is always kept ready for it.
 */
export async function* unzstd(file: InputFile): AsyncGenerator<Uint8Array> {
  const ready: Uint8Array[] = [];
  let idleSteps = 0;
  function* slices(): Generator<Uint8Array> {
    for (let slice; (slice = ready.shift()) !== undefined; idleSteps = 0) yield slice;
  }
  const decoder = new ZSTDDecoder();
  await decoder.init();
  const steps = decoder.decodeStreaming(slices());

  function step(): Uint8Array | undefined {
    let output: IteratorResult<Uint8Array, undefined>;
    try {
      output = steps.next();
    } catch {
      throw damaged(file, "zstd", CUT_SHORT);
    }
    // On bad data the decoder stands still. Good data holds it up only for one step per empty frame.
    if (output.value?.length === 0 && ++idleSteps > SLICE_BYTES / SMALLEST_FRAME_BYTES + 1) {
      throw damaged(file, "zstd", "a frame is corrupt, or needs a dictionary or a window above 128 MiB");
    }
    return output.value;
  }

  for await (const chunk of file.read(0, file.length)) {
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) ready.push(chunk.subarray(at, at + SLICE_BYTES));
    while (ready.length > 0) yield step()!;
  }
  for (let output; (output = step()) !== undefined;) yield output;
}
