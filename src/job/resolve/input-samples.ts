// Reads the beginning of a few input files, for what a listing cannot tell.
import type { DataWarning } from "../../compression/transcoding.js";
import { Path } from "../../core/fs/path.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { codecFor, configuredCodecs, type CodecInfo } from "../../core/records/codec-suffixes.js";
import { recordFormat, splitData } from "../../records/read-records.js";
import { InputFile, SPLIT_END } from "../../records/split-data.js";
import type { RunnerContext } from "../../runner/runner.js";
import type { SplitwrightError } from "../../core/support/errors.js";
import { curable } from "../job-findings.js";

/** Opening a remote file costs a round trip or two, so only so many are tried. */
const SAMPLE_FILES = 16;
/** How many names are looked at for a suffix that the sample lacks. */
const CANDIDATES = 1024;
/** The first byte of a bzip2 file costs a whole block of 900 KB. */
const BZIP2_FILES = 2;
const HEAD_BYTES = 64 * 1024;

/** The beginning of one input file. */
export interface InputSample {
  readonly path: string;
  /** After decompression, where the job's reader decompresses. */
  readonly head: Buffer;
  readonly isWholeFile: boolean;
  /** Where Hadoop's decoder would not read what ours does. */
  readonly warnings: readonly DataWarning[];
  /** Why `head` ends early. */
  readonly problem?: SplitwrightError;
}

/** Files spread over the input, with one of each suffix among them. Empty files are left out. */
export function sampleInput(
  inventory: Inventory,
  decompresses: boolean,
  context: RunnerContext,
): Promise<InputSample[]> {
  const codecs = configuredCodecs(context.conf);
  let bzip2Files = 0;
  return Promise.all(
    chooseFiles(inventory).flatMap((file) => {
      const path = inventory.path(file);
      const codec = decompresses ? codecFor(path, codecs) : undefined;
      if (codec?.name === "bzip2" && ++bzip2Files > BZIP2_FILES) return [];
      return readHead(path, inventory.length(file), codec, context);
    }),
  );
}

function chooseFiles(inventory: Inventory): number[] {
  const candidates: number[] = [];
  const bySuffix = new Map<string, number>();
  const stride = Math.ceil(inventory.fileCount / CANDIDATES);
  for (let file = 0; file < inventory.fileCount; file += stride) {
    if (inventory.length(file) === 0) continue;
    candidates.push(file);
    bySuffix.set(/\.[a-z]\w*$/i.exec(inventory.path(file))?.[0] ?? "", file);
  }
  const gap = Math.ceil(candidates.length / SAMPLE_FILES);
  const spread = candidates.filter((_, index) => index % gap === 0);
  return [...new Set([...bySuffix.values(), ...spread])].slice(0, SAMPLE_FILES).sort((a, b) => a - b);
}

async function readHead(
  path: string,
  length: number,
  codec: CodecInfo | undefined,
  { conf, stores, observer }: RunnerContext,
): Promise<InputSample> {
  const chunks: Uint8Array[] = [];
  const warnings: DataWarning[] = [];
  let size = 0;
  let problem: SplitwrightError | undefined;
  try {
    // Node warns of a leak once more than ten streams listen to one signal.
    const signal = observer.signal && AbortSignal.any([observer.signal]);
    const file = new InputFile(await stores.of(new Path(path)), new Path(path), length, {
      signal,
      onWarning: (warning) => warnings.push(warning),
    });
    const data = codec
      ? (await splitData(file, { path, start: 0, length }, codec.name, recordFormat(conf))).forward()
      : file.read(0, HEAD_BYTES);
    for await (const chunk of data) {
      if (chunk === SPLIT_END) continue;
      // A copy, since a decoder may reuse its buffer.
      chunks.push(Buffer.from(chunk.subarray(0, HEAD_BYTES - size)));
      size = Math.min(size + chunk.length, HEAD_BYTES);
      if (codec && size === HEAD_BYTES) break;
    }
  } catch (error) {
    problem = curable(error);
  }
  return { path, head: Buffer.concat(chunks), isWholeFile: size < HEAD_BYTES && !problem, warnings, problem };
}
