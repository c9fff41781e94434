import { createReadStream, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadCodec } from "../compression/codecs.js";
import type { Compressor } from "../compression/transcoding.js";
import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import type { Path } from "../core/fs/path.js";
import type { Stores } from "../fs/stores.js";
import { BUNDLED_CODECS, type CodecInfo } from "../core/records/codec-suffixes.js";
import { codecBufferBytes } from "../records/read-records.js";
import { SplitwrightError } from "../core/support/errors.js";
import { BufferedFile } from "./buffered-file.js";
import { OUTPUT_COUNTERS, type Reporter } from "./reporter.js";

export interface OutputCodec extends CodecInfo {
  /** The size of Hadoop's buffer for it, if the job sets one. */
  readonly bufferBytes?: number;
}

/** The codec of the output, if the job asks for one. */
export function outputCodec(conf: Configuration): OutputCodec | undefined {
  if (!conf.getBoolean(Key.compress, false)) return undefined;
  const codec = BUNDLED_CODECS.find(({ className }) => className === conf.getTrimmed(Key.compressCodec));
  if (codec !== undefined && codec.name !== "zstd")
    return { ...codec, bufferBytes: codecBufferBytes(conf, codec.name) };
  throw new SplitwrightError(
    "UNSUPPORTED_CODEC",
    `the local runner cannot write ${conf.describe(Key.compressCodec)}.`,
    {
      cure: "Use org.apache.hadoop.io.compress.GzipCodec, DefaultCodec, BZip2Codec, SnappyCodec or Lz4Codec.",
    },
  );
}

export async function loadCompressor({ name, bufferBytes }: OutputCodec): Promise<Compressor> {
  return (await loadCodec(name, "the output")).loadCompressor!(bufferBytes);
}

/** `part-00003` in Hadoop's old API, which streaming uses, and `part-r-00003` in the new. */
export function partName(partition: number, phase?: "map" | "reduce"): string {
  return `part-${phase === undefined ? "" : `${phase[0]}-`}${String(partition).padStart(5, "0")}`;
}

/** The files that an attempt writes in its directory under the job's output. */
export class OutputFiles {
  private readonly closers: (() => Promise<void>)[] = [];

  constructor(
    private readonly directory: Path | undefined,
    private readonly stores: Stores,
    private readonly scratch: string,
    private readonly reporter: Reporter,
  ) {}

  /** Plain local files are written in place. Others gather in the scratch directory, and are sent by `close`. */
  create(relativePath: string, codec?: OutputCodec): BufferedFile {
    const target = this.resolve(relativePath + (codec?.suffix ?? ""));
    const inPlace =
      codec === undefined &&
      target.scheme === "file" &&
      !this.stores.supplied.some(({ root }) => root.scheme === "file");
    const local = inPlace ? target.pathname : join(this.scratch, `output-${this.closers.length}`);
    mkdirSync(dirname(local), { recursive: true });
    const file = new BufferedFile(local);
    this.closers.push(async () => {
      file.close();
      if (inPlace) this.reporter.count(OUTPUT_COUNTERS, "BYTES_WRITTEN", file.position);
      else await this.send(local, target, codec);
    });
    return file;
  }

  async close(): Promise<void> {
    for (const close of this.closers.splice(0)) await close();
  }

  private resolve(relativePath: string): Path {
    if (this.directory === undefined) {
      throw new SplitwrightError(
        "OUTPUT_UNSET",
        "the task writes a file, but the job has no output directory.",
        { cure: "Set one." },
      );
    }
    const names = relativePath.split("/");
    if (names.some((name) => /^\.{0,2}$/.test(name)) || ["_SUCCESS", "_temporary"].includes(names[0])) {
      throw new SplitwrightError("BAD_PATH", `cannot create the output file "${relativePath}".`, {
        cure: `Give a relative path without "..", _SUCCESS or _temporary.`,
      });
    }
    return names.reduce((parent, name) => parent.child(name), this.directory);
  }

  private async send(local: string, target: Path, codec: OutputCodec | undefined): Promise<void> {
    const fileSystem = await this.stores.of(target);
    const compressor = codec && (await loadCompressor(codec));
    const source = createReadStream(local, { highWaterMark: 1 << 18 });
    await fileSystem.create(target, this.counted(compressor?.compress(source) ?? source));
  }

  private async *counted(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    for await (const chunk of chunks) {
      this.reporter.count(OUTPUT_COUNTERS, "BYTES_WRITTEN", chunk.length);
      this.reporter.progress();
      yield chunk;
    }
  }
}
