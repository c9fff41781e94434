import { Readable } from "node:stream";
import { traitsOf } from "../fs/contents.js";
import type { FileStatus } from "../fs/file-system.js";
import { codeOf, messageOf, SplitwrightError } from "../support/errors.js";
import { misuse, type Invocation, type Verb } from "./invocation.js";
import { newMode } from "./modes.js";
import { childOf, complaint, dropChecksums, found, type Found, type Operand } from "./operands.js";

const COPIES_AT_ONCE = 8;
const READ_AHEAD_BYTES = 2 ** 20;
/** A download resumes by itself. An upload cannot, so it starts again. */
const UPLOAD_ATTEMPTS = 3;
/** Hadoop's name for a copy under way, which Spark knows to leave out. */
const DRAFT_SUFFIX = "._COPYING_";

interface Contents {
  readonly open: () => AsyncIterable<Uint8Array>;
  /** False for standard input. */
  readonly canRepeat: boolean;
  /** Whose times, owner and permission `-p` keeps. */
  readonly original?: FileStatus;
}

/** Copies files side by side. Each takes its final name only when it is whole. */
class Copier {
  /** By target. */
  private readonly running = new Map<string, Promise<unknown>>();
  private readonly slots: number;
  private bytes = 0;
  /** Unknown until every source has been seen. */
  private total?: number;
  private seenBytes = 0;

  constructor(private readonly call: Invocation) {
    const threads = Number(call.flags.get("t") || COPIES_AT_ONCE);
    if (!Number.isInteger(threads)) throw misuse(`-t takes a number, not "${call.flags.get("t")}"`);
    this.slots = Math.max(1, threads);
  }

  async copyAll(sources: readonly Operand[], destination: Operand): Promise<void> {
    const directories: [Found, Operand][] = [];
    try {
      await forEachTarget(this.call, sources, destination, (from, to) =>
        this.copyTree(from, to, directories),
      );
      this.total = this.seenBytes;
    } finally {
      // Each copy removes its own draft when it is interrupted.
      await Promise.allSettled(this.running.values());
    }
    await Promise.all(this.running.values());
    for (const [source, target] of directories)
      await this.call.attempt(() => this.preserve(source.status, target));
  }

  async write(target: Operand, { open, canRepeat, original }: Contents): Promise<void> {
    const { store, path, shown } = target;
    const { conf, observer } = this.call;
    const { status: existing } = await this.call.operands.lookUp(target);
    if (existing && (existing.isDirectory || !this.call.has("f"))) throw complaint("ALREADY_EXISTS", shown);
    // An object appears only when its upload is complete, and renaming it would copy it again.
    const isDirect = !traitsOf(store).atomicRename;
    const draft = isDirect ? path : path.parent.child(path.name + DRAFT_SUFFIX);
    const options = { overwrite: true, permission: newMode(conf, "file"), signal: observer.signal };
    for (let attempt = 1; ; attempt++) {
      const sent = { bytes: 0 };
      try {
        await store.create(draft, this.counted(open(), sent), options);
        const written = (await store.status(draft))?.length;
        if (written === sent.bytes) break;
        throw new SplitwrightError(
          "IO_ERROR",
          `${draft} has ${written ?? 0} of the ${sent.bytes} bytes sent.`,
          {
            cure: "Make sure that nothing else writes it, and copy it again.",
          },
        );
      } catch (error) {
        if (!isDirect) await store.delete(draft).catch(() => {});
        this.bytes -= sent.bytes;
        if (!canRepeat || attempt === UPLOAD_ATTEMPTS || codeOf(error) !== "CONNECTION_LOST") throw error;
        observer.onTrace?.(`${messageOf(error)} Copying it again.`);
      }
    }
    if (!isDirect) await this.commit({ ...target, path: draft }, target, existing !== undefined);
    if (original) await this.preserve(original, target);
  }

  private async commit(draft: Operand, target: Operand, replaces: boolean): Promise<void> {
    const { store } = target;
    let isOnlyCopy = false;
    try {
      if (replaces) isOnlyCopy = await store.delete(target.path);
      await store.rename(draft.path, target.path);
    } catch (error) {
      if (!isOnlyCopy) await store.delete(draft.path).catch(() => {});
      if (!isOnlyCopy || !(error instanceof SplitwrightError)) throw error;
      throw new SplitwrightError(error.code, error.problem, {
        cure: `The whole copy is at ${draft.path}: rename it.`,
      });
    }
    await dropChecksums(target);
  }

  private async copyTree(source: Found, target: Operand, directories: [Found, Operand][]): Promise<void> {
    const { call } = this;
    if (!source.status.isDirectory) return this.start(source, target);
    const { status } = await call.operands.lookUp(target);
    if (status && !status.isDirectory) throw complaint("NOT_A_DIRECTORY", target.shown);
    if (!status) await target.store.mkdirs(target.path, newMode(call.conf, "directory"));
    for (const entry of await call.operands.entriesOf(source)) {
      await call.attempt(() => this.copyTree(entry, childOf(target, entry.path.name), directories));
    }
    if (call.has("p")) directories.push([source, target]);
  }

  /** Returns once the copy is under way. */
  private async start({ store, path, status }: Found, target: Operand): Promise<void> {
    const { signal } = this.call.observer;
    const key = target.path.toString();
    while (this.running.size >= this.slots || this.running.has(key))
      await Promise.race(this.running.values());
    signal?.throwIfAborted();
    this.seenBytes += status.length;
    const contents = {
      open: () => readAhead(store.read(path, { signal })),
      canRepeat: true,
      original: status,
    };
    const copy = this.call.attempt(() => this.write(target, contents)).then(() => this.running.delete(key));
    // What `attempt` does not report stays in `running`, for `copyAll` to throw.
    copy.catch(() => {});
    this.running.set(key, copy);
  }

  private async preserve(original: FileStatus, { store, path }: Operand): Promise<void> {
    if (this.call.has("p")) await store.setAttributes?.(path, original);
  }

  private async *counted(
    chunks: AsyncIterable<Uint8Array>,
    sent: { bytes: number },
  ): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      sent.bytes += chunk.length;
      this.bytes += chunk.length;
      this.call.observer.onProgress?.({
        step: "copying",
        done: this.bytes,
        total: this.total,
        unit: "bytes",
      });
      yield chunk;
    }
  }
}

/** Reads on while a piece is being written, and hands over all that came meanwhile as the next piece. */
function readAhead(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  return Readable.from(chunks, { objectMode: false, highWaterMark: READ_AHEAD_BYTES });
}

/** Says where each source goes: into the destination if that is a directory, and otherwise to its name. */
async function forEachTarget(
  call: Invocation,
  sources: readonly Operand[],
  destination: Operand,
  work: (source: Found, target: Operand) => Promise<void>,
): Promise<void> {
  const { status, shown } = destination;
  if (sources.length > 1 && !status?.isDirectory)
    throw complaint(status ? "NOT_A_DIRECTORY" : "NOT_FOUND", shown);
  if (status && !status.isDirectory && !call.has("f")) throw complaint("ALREADY_EXISTS", shown);
  if (!status) await call.operands.requireParent(destination);
  for (const operand of sources) {
    await call.attempt(async () => {
      const source = found(operand);
      const target = status?.isDirectory ? childOf(destination, source.path.name) : destination;
      const [from, to] = [source, target].map(({ store, path }) =>
        (store.resolve?.(path) ?? path).toString(),
      );
      if (source.status.isDirectory && `${to}/`.startsWith(from.endsWith("/") ? from : `${from}/`)) {
        const cause = from === to ? "are identical" : "is a subdirectory of itself";
        throw complaint("BAD_PATH", `${source.shown}' to \`${from === to ? to : target.shown}`, cause);
      }
      await work(source, target);
    });
  }
}

/** The last of two or more words, which must name one place; the working directory after a single word. */
async function remoteDestination(call: Invocation, words: readonly string[]): Promise<Operand> {
  if (words.length < 2) return call.operands.literal(".");
  const [destination, another] = await call.operands.expand(words[words.length - 1]);
  if (another) throw complaint("BAD_PATH", words[words.length - 1], "Too many matches");
  return destination;
}

function sourceWords(words: readonly string[]): readonly string[] {
  return words.length < 2 ? words : words.slice(0, -1);
}

export const put: Verb = {
  usage: "[-f] [-p] [-d] [-t <thread count>] [-q <thread pool queue size>] <localsrc> ... <dst>",
  summary: "copy from this machine; - is standard input",
  flags: ["f", "p", "d", "t=", "q="],
  words: [1, Infinity],
  async run(call, words) {
    const copier = new Copier(call);
    const destination = await remoteDestination(call, words);
    const sources = sourceWords(words);
    if (sources.length === 1 && sources[0] === "-") {
      const target = destination.status?.isDirectory ? childOf(destination, "-") : destination;
      return copier.write(target, { open: call.streams.input, canRepeat: false });
    }
    await copier.copyAll(await Promise.all(sources.map((word) => call.operands.local(word))), destination);
  },
};

export const get: Verb = {
  usage: "[-f] [-p] [-ignoreCrc] [-t <thread count>] [-q <thread pool queue size>] <src> ... <localdst>",
  summary: "copy to this machine",
  flags: ["f", "p", "ignoreCrc", "t=", "q="],
  words: [1, Infinity],
  async run(call, words) {
    const destination = await call.operands.local(words.length < 2 ? "." : words[words.length - 1]);
    await new Copier(call).copyAll(await call.expand(sourceWords(words)), destination);
  },
};

export const cp: Verb = {
  usage: "[-f] [-p] [-d] [-t <thread count>] [-q <thread pool queue size>] <src> ... <dst>",
  summary: "copy within a store, or from one to another",
  flags: put.flags,
  words: [2, Infinity],
  async run(call, words) {
    const destination = await remoteDestination(call, words);
    await new Copier(call).copyAll(await call.expand(sourceWords(words)), destination);
  },
};

export const getmerge: Verb = {
  usage: "[-f] [-nl] [-skip-empty-file] <src> ... <localdst>",
  summary: "join files, or a directory's files in order of name, into one file on this machine",
  flags: ["f", "nl", "skip-empty-file"],
  words: [2, Infinity],
  async run(call, words) {
    const target = await call.operands.local(words[words.length - 1]);
    if (target.status?.isDirectory) throw complaint("NOT_A_FILE", target.shown);
    const files: Found[] = [];
    await call.forEach(sourceWords(words), async (operand) => {
      const top = found(operand);
      for (const entry of top.status.isDirectory ? await call.operands.sortedEntriesOf(top) : [top]) {
        if (!entry.status.isDirectory) files.push(entry);
      }
    });
    if (call.status !== 0) return;
    async function* open(): AsyncGenerator<Uint8Array> {
      for (const { store, path, status } of files) {
        if (status.length > 0) yield* store.read(path, { signal: call.observer.signal });
        if (call.has("nl") && (status.length > 0 || !call.has("skip-empty-file"))) yield Buffer.from("\n");
      }
    }
    await new Copier(call).write(target, { open, canRepeat: false });
  },
};

export const mv: Verb = {
  usage: "<src> ... <dst>",
  summary: "rename, or move within one store",
  flags: [],
  words: [2, Infinity],
  async run(call, words) {
    const destination = await remoteDestination(call, words);
    await forEachTarget(call, await call.expand(sourceWords(words)), destination, async (source, target) => {
      const [from, to] = [source, target].map(
        ({ path }) => `${path.scheme}://${path.authority.replace(/:\d+$/, "")}`,
      );
      // Hadoop compares hosts alone, and a port that is left out may be the same one.
      const ports = new Set([source, target].flatMap(({ path }) => /:\d+$/.exec(path.authority) ?? []));
      if (from !== to || ports.size > 1)
        throw complaint("BAD_PATH", source.shown, "Does not match target filesystem");
      if ((await call.operands.lookUp(target)).status) throw complaint("ALREADY_EXISTS", target.shown);
      await source.store.rename(source.path, target.path);
      await Promise.all([dropChecksums(source), dropChecksums(target)]);
    });
  },
};
