import { setImmediate, setTimeout } from "node:timers/promises";
import { inspect } from "node:util";
import { ByteBuilder, hashBytes, partitionOfHash, sameBytes } from "../../support/bytes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { serializerOf, type Serializer } from "../serializers.js";
import type { AnyJobModule, Context, TaskContext } from "../job-module.js";
import type { Reporter } from "../reporter.js";
import type { MapOutput } from "../sort/map-output.js";
import type { Combiner, KeyGroups, RecordSink } from "../sort/record-groups.js";
import { BY_HASH } from "../sort/sort-buffer.js";

const UNDER_WAY = /Timeout|Req|Connect|Process|TCP/;
/** The pauses double up to this, and add up to about half a second. */
const LONGEST_PAUSE_MS = 256;

/** Whether a timer, a request, a connection or a child process may still call back. */
function hasStrayWork(): boolean {
  return process.getActiveResourcesInfo().some((name) => UNDER_WAY.test(name));
}

/** Gives work that a module did not await a moment to show itself. It may never end, as an interval does not. */
async function waitForStrayWork(): Promise<void> {
  await setImmediate();
  for (let pause = 1; pause <= LONGEST_PAUSE_MS && hasStrayWork(); pause *= 2) {
    await setTimeout(pause);
    // Until the next turn, our own timer counts as active.
    await setImmediate();
  }
}

export type Write = (key: unknown, value: unknown) => void;

/** Getters of `base`, such as the input file, stay live. */
function withWrite(base: TaskContext, write: Write): Context<unknown, unknown> {
  return Object.defineProperties({ write }, Object.getOwnPropertyDescriptors(base)) as Context<
    unknown,
    unknown
  >;
}

/** Does a task's work between the module's setup and cleanup. */
export async function runWithContext(
  job: AnyJobModule,
  base: TaskContext,
  write: Write,
  work: (context: Context<unknown, unknown>) => Promise<void>,
): Promise<void> {
  let ended = false;
  let wroteLate = false;
  const context = withWrite(base, (key, value) => {
    if (ended) wroteLate = true;
    else write(key, value);
  });
  await job.setup?.(context);
  await work(context);
  await job.cleanup?.(context);
  ended = true;
  await waitForStrayWork();
  if (wroteLate) {
    throw new SplitwrightError("BAD_RECORD", "the module wrote a record after its task had ended.", {
      cure: "Await all work that writes: forEach awaits nothing, and for...of can.",
    });
  }
}

/** Decodes the values of the current key as they are asked for. */
class Values implements IterableIterator<unknown> {
  constructor(
    private readonly groups: KeyGroups,
    private readonly codec: Serializer,
  ) {}

  [Symbol.iterator](): this {
    return this;
  }

  /** JavaScript would otherwise answer undefined, and a count would come out empty. */
  get length(): never {
    throw new SplitwrightError("BAD_RECORD", "a key's values are read one by one and have no length.", {
      cure: "Count them in a loop, or take [...values].",
    });
  }

  toJSON(): unknown[] {
    return [...this];
  }

  next(): IteratorResult<unknown> {
    const { groups } = this;
    const done = !groups.nextValue();
    const value = done ? undefined : this.codec.read(groups.value, groups.valueStart, groups.valueEnd);
    return { done, value } as IteratorResult<unknown>;
  }
}

/** Carries a module's keys and values into bytes and out again, on whichever runner. */
export class ModuleShuffle {
  private readonly keys: Serializer;
  private readonly values: Serializer;
  private outputRecords = 0;
  private outputBytes = 0;

  constructor(
    private readonly job: AnyJobModule,
    private readonly context: TaskContext,
    private readonly reporter: Reporter,
  ) {
    this.keys = serializerOf(job.keyCodec ?? "text");
    this.values = serializerOf(job.valueCodec ?? "json");
  }

  /** Hadoop's counters for what the map has written. */
  get counters(): Record<string, number> {
    return { MAP_OUTPUT_RECORDS: this.outputRecords, MAP_OUTPUT_BYTES: this.outputBytes };
  }

  /** The map's `write`. */
  writer(output: MapOutput, reducers: number): Write {
    const { job, keys, values } = this;
    const { tick } = this.reporter;
    const record = new ByteBuilder();
    const hashesBytes = keys.hash === hashBytes;
    return (key, value) => {
      record.length = 0;
      keys.write(key, record);
      const keyEnd = record.length;
      values.write(value, record);
      const { bytes, length } = record;
      let partition = 0;
      if (reducers > 1) {
        if (job.partition !== undefined)
          partition = checkPartition(job.partition(key, value, reducers), reducers);
        else partition = hashesBytes ? BY_HASH : partitionOfHash(keys.hash(bytes, 0, keyEnd), reducers);
      }
      output.add(partition, bytes, 0, keyEnd, bytes, keyEnd, length);
      this.outputRecords++;
      this.outputBytes += keys.writableSize(keyEnd) + values.writableSize(length - keyEnd);
      tick();
    };
  }

  combiner(): Combiner | undefined {
    const { job, keys, values } = this;
    if (job.combine === undefined) return undefined;
    const record = new ByteBuilder();
    let groups: KeyGroups;
    let sink: RecordSink;
    let currentKey: unknown;
    const context = withWrite(this.context, (key, value) => {
      const { keyStart, keyEnd } = groups;
      record.length = 0;
      if (key !== currentKey) {
        keys.write(key, record);
        if (
          record.length !== keyEnd - keyStart ||
          !sameBytes(record.bytes, 0, groups.key, keyStart, record.length)
        ) {
          throw badCombine(
            `was given the key ${inspect(currentKey)} and wrote ${inspect(key)}. It must keep the key`,
          );
        }
        record.length = 0;
      }
      values.write(value, record);
      sink.write(groups.key, keyStart, keyEnd, record.bytes, 0, record.length);
    });
    return (from, to) => {
      groups = from;
      sink = to;
      const iterator = new Values(from, values);
      while (from.nextKey()) {
        currentKey = keys.read(from.key, from.keyStart, from.keyEnd);
        const result: unknown = job.combine!(currentKey, iterator, context);
        if (result instanceof Promise) throw badCombine("returned a promise. It cannot be async");
        this.reporter.tick();
      }
    };
  }

  async reduce(groups: KeyGroups, context: Context<unknown, unknown>): Promise<void> {
    const values = new Values(groups, this.values);
    for (let pending; (pending = this.reduceUntilPromise(groups, values, context));) await pending;
  }

  /** Apart from the async function, so that the compiler sees a plain loop. */
  private reduceUntilPromise(groups: KeyGroups, values: Values, context: Context<unknown, unknown>): unknown {
    const { job, keys } = this;
    while (groups.nextKey()) {
      const key = keys.read(groups.key, groups.keyStart, groups.keyEnd);
      if (job.reduce === undefined) for (const value of values) context.write(key, value);
      else {
        const pending = job.reduce(key, values, context);
        if (pending) return pending;
      }
    }
    return undefined;
  }
}

function checkPartition(partition: number, reducers: number): number {
  if (Number.isInteger(partition) && partition >= 0 && partition < reducers) return partition;
  throw new SplitwrightError(
    "BAD_PARTITION",
    `Illegal partition: the module's partition returned ${inspect(partition)}.`,
    { cure: `Return a whole number from 0 to ${reducers - 1}.` },
  );
}

function badCombine(what: string): SplitwrightError {
  return new SplitwrightError("BAD_COMBINER", `the module's combine ${what}.`);
}
