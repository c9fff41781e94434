import type { Column } from "./arena.js";
import { Blocks } from "./blocks.js";
import { emptyStretch, type Stretch } from "./columns.js";
import type { SortedRuns } from "./cut.js";
import {
  ALL_DONE,
  Encoding,
  fieldCount,
  OUTPUT_FULL,
  Queue,
  QUEUE_DOUBLES,
  SIEVE,
  SLOT_HEAD_BYTES,
  wordsOf,
} from "./layouts.js";
import { machine, type Call } from "./machine.js";
import { encodedNodes, encodedText } from "./node-names.js";
import { Workspace } from "./workspace.js";

/** Small enough for both buffers to stay in the processor's cache. */
const CHUNK_BYTES = 256 * 1024;
/** The scratch of `rankHosts` for each node. */
const RANKING_BYTES = 36;
/** With the ranks, this is what the sort has just given back, so a batch adds nothing to the peak. */
const BATCH_BYTES_PER_RUN = 12;
const LEAST_BATCH_BYTES = 2 ** 20;
/** Each batch costs a sweep of the inventory. */
const MOST_BATCHES = 8;
const MOST_SLOT_BYTES = 1024;
/**
 * Several, so that a thread that starts late or is slow leaves its share to the others, and so that a first
 * encoding soon runs on optimised code.
 */
const PARTS_PER_THREAD = 4;
const SAMPLED_FILES = 200;

export interface EncodeOptions {
  readonly className: string;
  readonly maxHosts: number;
  /** Where in job.split the first record will stand. */
  readonly firstOffset: number;
}

export interface EncodedChunk {
  /** Valid until the next chunk. */
  readonly split: Uint8Array;
  readonly meta: Uint8Array;
  readonly done: number;
  /** How many splits so far lost hosts to the cap. */
  readonly capped: number;
}

/** The records of job.split and job.splitmetainfo, without the files' headers. A chunk holds whole records. */
export function encodeRuns(sorted: readonly SortedRuns[], options: EncodeOptions): Generator<EncodedChunk> {
  return sorted.length === 1 ? encodeStretch(sorted[0], options) : encodeMerged(sorted, options);
}

/** The two buffers of an encoding, and its state. */
class Output {
  readonly state: Column<Float64Array>;
  readonly split: Column<Uint8Array>;
  readonly meta: Column<Uint8Array>;

  constructor(space: Workspace, firstOffset: number) {
    this.state = space.doubles(fieldCount(Encoding), 0);
    this.state.array[Encoding.offset] = firstOffset;
    this.split = space.bytes(CHUNK_BYTES);
    this.meta = space.bytes(CHUNK_BYTES);
  }

  /** Yields what the buffers hold, and empties them. If they are full of nothing, one split has outgrown them. */
  *flush(isFull: boolean, capped: number = this.state.array[Encoding.capped]): Generator<EncodedChunk> {
    const { split, meta } = this;
    const state = this.state.array;
    if (state[Encoding.splitBytes] > 0) {
      yield {
        split: split.array.subarray(0, state[Encoding.splitBytes]),
        meta: meta.array.subarray(0, state[Encoding.metaBytes]),
        done: state[Encoding.done],
        capped,
      };
    } else if (isFull) for (const buffer of [split, meta]) buffer.resize(buffer.length * 2);
    state[Encoding.splitBytes] = state[Encoding.metaBytes] = 0;
  }
}

function* encodeStretch(
  sorted: SortedRuns,
  { className, maxHosts, firstOffset }: EncodeOptions,
): Generator<EncodedChunk> {
  const space = new Workspace(sorted.stretch);
  try {
    const { kernel, columns } = space;
    const batches = new Batches(space, sorted);
    const { batch, slotBytes } = batches;
    const name = space.bytesOf(encodedText(className));
    const nodes = encodedNodes(columns.nodes);
    const names = [
      space.bytesOf(nodes.names),
      space.wordsOf(nodes.entries),
      nodes.longest,
      maxHosts,
    ] as const;
    const racks = space.wordsOf(sorted.ranked ? columns.nodes.rackOf : []);
    const ranking = [racks, racks.length, space.bytes(racks.length * RANKING_BYTES).zero()] as const;
    const output = new Output(space, firstOffset);
    const { state, split, meta } = output;

    for (const slots of batches) {
      for (state.array[Encoding.position] = 0; ;) {
        kernel.encodeRuns(
          state,
          batch,
          slots,
          slotBytes,
          name,
          name.length,
          ...names,
          ...ranking,
          split,
          meta,
          split.length,
        );
        if (state.array[Encoding.position] === slots) break;
        yield* output.flush(true);
      }
    }
    yield* output.flush(false);
  } finally {
    space.close();
  }
}

/** Gathers sorted runs into the slots of one buffer, batch after batch; assembly/gather.ts says why. */
class Batches implements Iterable<number> {
  readonly slotBytes: number;
  readonly batch: Column<Uint8Array>;
  private readonly mostSlots: number;

  constructor(
    private readonly space: Workspace,
    private readonly sorted: SortedRuns,
  ) {
    const runCount = sorted.order.length;
    const batchBytes = Math.max(LEAST_BATCH_BYTES, runCount * BATCH_BYTES_PER_RUN);
    this.slotBytes = slotBytesFor(sorted.stretch);
    this.mostSlots = Math.min(
      runCount,
      Math.ceil(Math.max(batchBytes / this.slotBytes, runCount / MOST_BATCHES)),
    );
    this.batch = space.bytes(this.mostSlots * this.slotBytes);
  }

  /** Fills the buffer with each batch in turn, and yields its number of slots. */
  *[Symbol.iterator](): Iterator<number> {
    const { space, sorted, batch, slotBytes, mostSlots } = this;
    const { calls } = space;
    const { startKind, ranked, threads } = sorted;
    const runCount = sorted.order.length;
    const partCount = threads * PARTS_PER_THREAD;
    const edge = (part: number): number => Math.floor((part * runCount) / partCount);
    const parts = Array.from({ length: partCount }, (_, part) => ({
      from: edge(part),
      to: edge(part + 1),
      picked: space.words(SIEVE),
    }));
    const ranks = space.words(runCount);
    const [order, runs, starts] = [
      space.borrow(sorted.order),
      space.borrow(sorted.runs),
      space.borrow(sorted.starts),
    ];
    machine.runAll(
      parts.map(({ from, to }) => calls.rankRuns(order, from, to, ranks)),
      threads,
    );
    for (let firstRank = 0; firstRank < runCount; firstRank += mostSlots) {
      const slots = Math.min(mostSlots, runCount - firstRank);
      const gather = ({ from, to, picked }: (typeof parts)[number]): Call =>
        calls.gatherRuns(
          runs,
          starts,
          startKind,
          ranked,
          ranks,
          from,
          to,
          firstRank,
          slots,
          slotBytes,
          picked,
          batch,
        );
      machine.runAll(parts.map(gather), threads);
      yield slots;
    }
  }
}

/** A size that holds the name and first replicas of nine in ten files. The rest are read where they lie. */
function slotBytesFor({ columns, rows, count }: Stretch): number {
  const nameStart = columns.fileNameStart.array;
  const blocks = new Blocks();
  const roundUp = (bytes: number): number => Math.ceil(bytes / 16) * 16;
  const samples = Math.min(count, SAMPLED_FILES);
  const needs = Uint32Array.from({ length: samples }, (_, sample) => {
    const file = Math.floor((sample * count) / samples);
    const row = rows ? rows[file] : file;
    const hosts = blocks.open(columns, row).count > 0 ? blocks.select(0) : 0;
    return 4 * hosts + roundUp(nameStart[row + 1] - nameStart[row]);
  }).sort();
  return Math.min(MOST_SLOT_BYTES, roundUp(SLOT_HEAD_BYTES + (needs[Math.floor(0.9 * samples)] ?? 0)));
}

/** Encodes each stretch in its own segment, and joins their records in a memory that holds nothing else. */
function* encodeMerged(sorted: readonly SortedRuns[], options: EncodeOptions): Generator<EncodedChunk> {
  const space = new Workspace(emptyStretch(sorted[0].stretch.columns.arena.engine));
  const sources = sorted.map((runs) => encodeStretch(runs, { ...options, firstOffset: 0 }));
  try {
    const queues = space.doubles(sources.length * QUEUE_DOUBLES, 0);
    const words = wordsOf(queues.array);
    const input = space.bytes(0);
    const places = sources.map(() => ({ start: 0, bytes: 0, capped: 0 }));
    const refill = (queue: number): void => {
      const { value: chunk, done } = sources[queue].next();
      queues.array[queue * QUEUE_DOUBLES + Queue.length] = done ? -1 : 0;
      if (done) return;
      const place = places[queue];
      const bytes = chunk.split.length + chunk.meta.length;
      if (bytes > place.bytes) {
        Object.assign(place, { start: input.length, bytes: 2 * bytes });
        input.resize(input.length + place.bytes);
      }
      place.capped = chunk.capped;
      const at = 2 * queue * QUEUE_DOUBLES;
      words[at + Queue.split] = place.start;
      words[at + Queue.splitEnd] = words[at + Queue.meta] = place.start + chunk.split.length;
      words[at + Queue.recordSize] = 0;
      machine.copy(input.array, place.start, chunk.split);
      machine.copy(input.array, place.start + chunk.split.length, chunk.meta);
    };
    sources.forEach((_, queue) => refill(queue));

    const output = new Output(space, options.firstOffset);
    const { state, split, meta } = output;
    for (let outcome; outcome !== ALL_DONE;) {
      outcome = space.kernel.mergeRecords(state, queues, sources.length, input, split, meta, split.length);
      if (outcome >= 0) refill(outcome);
      else
        yield* output.flush(
          outcome === OUTPUT_FULL,
          places.reduce((sum, { capped }) => sum + capped, 0),
        );
    }
  } finally {
    for (const source of sources) source.return(undefined);
    space.close();
  }
}
