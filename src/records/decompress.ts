import { SplitwrightError } from "../support/errors.js";
import type { CodecInfo } from "./codec-suffixes.js";
import { plainData, type InputFile, type SplitData } from "./split-data.js";

type Decompressor = (file: InputFile) => AsyncIterable<Uint8Array>;

/** The codecs that can only be read from the start, by name. Each library is loaded on first use. */
const WHOLE_FILE_CODECS = new Map<string, () => Promise<Decompressor>>([
  ["gzip", async () => (await import("./codecs/zlib.js")).gunzip],
  ["deflate", async () => (await import("./codecs/zlib.js")).inflate],
  ["zstd", async () => (await import("./codecs/zstd.js")).unzstd],
  ["snappy", async () => (await import("./codecs/block-framing.js")).unsnappy],
  ["lz4", async () => (await import("./codecs/block-framing.js")).unlz4],
]);

/** The text of the split `[start, end)` of a file, and what surrounds it. */
export async function splitData(
  file: InputFile,
  start: number,
  end: number,
  codec: CodecInfo | undefined,
): Promise<SplitData> {
  if (codec === undefined) return plainData(file, start, end);
  if (codec.name === "bzip2") return (await import("./codecs/bzip2.js")).bzip2Data(file, start, end);
  const load = WHOLE_FILE_CODECS.get(codec.name);
  if (load === undefined) {
    throw new SplitwrightError(
      "UNSUPPORTED_CODEC",
      `cannot read ${file.path}: ${codec.name} can be planned but not decompressed here.`,
      { cure: "Run the job on YARN, or compress the file with bzip2, gzip or zstd." },
    );
  }
  if (start > 0) {
    throw new SplitwrightError(
      "UNSPLITTABLE_INPUT",
      `a split begins at byte ${start} of ${file.path}, but ${codec.name} data can only be read from its start.`,
      { cure: "Decompress the file, or use a planner that keeps it whole." },
    );
  }
  const decompress = await load();
  return { offset: 0, forward: () => decompress(file) };
}
