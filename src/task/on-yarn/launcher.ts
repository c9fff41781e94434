// Runs a module as a Hadoop Streaming command: node LAUNCHER BUNDLE map|reduce

import { writeSync } from "node:fs";
import { resolve } from "node:path";
import { environmentName, Key } from "../../core/config/keys.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { BufferedFile } from "../buffered-file.js";
import { hashBytes, int32At, partitionOfHash } from "../../support/bytes.js";
import type { AnyJobModule, Context, TaskContext } from "../job-module.js";
import { loadJobModule } from "../load-module.js";
import { ModuleShuffle, runWithContext, type Write } from "../module/shuffle.js";
import { lineDecoder, textWriter } from "../module/text-records.js";
import { Reporter } from "../reporter.js";
import { bufferedOutput, type MapOutput } from "../sort/map-output.js";
import type { Combiner } from "../sort/record-groups.js";
import { BY_HASH, SortBuffer } from "../sort/sort-buffer.js";
import { RawGroups, RawReader, RawWriter } from "./protocol.js";

/** The JVM beside us has most of the container. */
const COMBINE_BUFFER_BYTES = 32 << 20;
const BEAT_MILLISECONDS = 1000;

const setting = (key: string): string | undefined => process.env[environmentName(key)];

function report(line: string): void {
  writeSync(2, `\nreporter:${line.replace(/[\r\n]/g, " ")}\n`);
}

function shuffleOutput(stdout: BufferedFile, reducers: number, combiner: Combiner | undefined): MapOutput {
  const writer = new RawWriter(stdout, reducers);
  if (combiner === undefined) {
    return {
      add(partition, key, keyStart, keyEnd, value, valueStart, valueEnd) {
        writer.partition =
          partition === BY_HASH ? partitionOfHash(hashBytes(key, keyStart, keyEnd), reducers) : partition;
        writer.write(key, keyStart, keyEnd, value, valueStart, valueEnd);
      },
      close() {},
    };
  }
  const buffer = new SortBuffer(COMBINE_BUFFER_BYTES, reducers);
  return bufferedOutput(buffer, () =>
    buffer.drain((partition, groups) => {
      writer.partition = partition;
      combiner(groups, writer);
    }),
  );
}

/** Hadoop reads our output line by line, and would write a carriage return back as a line feed. */
class LineOutput extends BufferedFile {
  protected override flush(): void {
    if (this.view().includes(0x0d)) {
      throw new SplitwrightError(
        "BAD_RECORD",
        "an output record holds a carriage return, which Hadoop Streaming cannot carry.",
        { cure: "Remove or escape it." },
      );
    }
    super.flush();
  }
}

function outputWriter(job: AnyJobModule, stdout: BufferedFile): Write {
  return job.outputFormat === "null" ? () => {} : textWriter(stdout, setting(Key.outputSeparator) ?? "\t");
}

/** Each key is a LongWritable, and each value a Text: its length as a vint, then its bytes. */
async function mapAll(
  job: AnyJobModule,
  context: Context<unknown, unknown>,
  reporter: Reporter,
): Promise<void> {
  const decode = lineDecoder(job);
  for (const input = new RawReader(0); input.next(); reporter.tick()) {
    const { bytes, keyStart, valueStart, valueEnd } = input;
    const offset = int32At(bytes, keyStart) * 2 ** 32 + (int32At(bytes, keyStart + 4) >>> 0);
    const vintSize = bytes[valueStart] < 0x80 ? 1 : 0x91 - bytes[valueStart];
    const pending = job.map(offset, decode(bytes, valueStart + vintSize, valueEnd), context);
    if (pending) await pending;
  }
}

async function run(bundle: string, phase: "map" | "reduce"): Promise<void> {
  const job = await loadJobModule(resolve(bundle));
  const reducers = Number(setting(Key.reduces) ?? 1);
  const reporter = new Reporter(BEAT_MILLISECONDS, ({ status }) => report(`status:${status}`));
  const base: TaskContext = {
    conf: { get: setting },
    phase,
    partition: Number(setting(Key.taskPartition) ?? 0),
    attemptId: setting(Key.attemptId) ?? "",
    inputFile: setting(Key.inputFile),
    count: reporter.count,
    setStatus: reporter.setStatus,
    progress: reporter.progress,
  };
  const shuffle = new ModuleShuffle(job, base, reporter);
  const toShuffle = phase === "map" && reducers > 0;
  const stdout = toShuffle ? new BufferedFile(1) : new LineOutput(1);
  const output = toShuffle ? shuffleOutput(stdout, reducers, shuffle.combiner()) : undefined;
  const write = output ? shuffle.writer(output, reducers) : outputWriter(job, stdout);
  await runWithContext(job, base, write, (context) =>
    phase === "map"
      ? mapAll(job, context, reporter)
      : shuffle.reduce(new RawGroups(new RawReader(0)), context),
  );
  output?.close();
  stdout.close();
  for (const [group, name, amount] of reporter.counters.rows()) {
    report(`counter:${group.replaceAll(",", ";")},${name.replaceAll(",", ";")},${amount}`);
  }
}

// Standard output carries records, so what the module prints goes to the task's log.
Object.defineProperty(process, "stdout", { value: process.stderr });
process.setSourceMapsEnabled(true);
try {
  await run(process.argv[2], process.argv[3] === "reduce" ? "reduce" : "map");
  // A timer or socket that the module left open must not keep the task alive.
  process.exit(0);
} catch (error) {
  console.error(error instanceof SplitwrightError ? error.message : error);
  process.exit(1);
}
