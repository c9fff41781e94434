import { dropChecksums, moveChecksums } from "./checksums.js";
import { Copier, readWhole } from "./copier.js";
import type { Invocation, Verb } from "./invocation.js";
import { childOf, complaint, nameable, oddEntry, type Found, type Operand } from "./operands.js";
import { identical, placeOf, realEntryOf, realPathOf, refuseNesting, serverOf } from "./places.js";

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
      const source = nameable(operand);
      await work(source, status?.isDirectory ? childOf(destination, source.path.name) : destination);
    });
  }
}

function copyAll(call: Invocation, sources: readonly Operand[], destination: Operand): Promise<void> {
  const copier = new Copier(call);
  return copier.finish(() =>
    forEachTarget(call, sources, destination, async (source, target) => {
      await refuseNesting(call, source, target, "copy");
      await copier.copyTree(source, target);
    }),
  );
}

/** Removes nothing until all is copied, since a link among the sources may lead to another of them. */
async function moveAll(call: Invocation, sources: readonly Operand[], destination: Operand): Promise<void> {
  const copied: Found[] = [];
  const copier = new Copier(call, (source) => copied.push(source));
  const targets = new Set<string>();
  await copier.finish(() =>
    forEachTarget(call, sources, destination, async (source, target) => {
      if (source.status.oddity) throw oddEntry(source);
      await refuseNesting(call, source, target, "copy");
      const [from, to] = [await realEntryOf(source), await realEntryOf(await placeOf(call, target))];
      // Under -f, a second source of one name would replace the only copy of the first.
      const isTaken = targets.has(`${to}`);
      targets.add(`${to}`);
      if (serverOf(from) === serverOf(to) && from.pathname === to.pathname) throw identical(source, to);
      if (isTaken || (await call.operands.lookUp(target)).status?.isDirectory)
        throw complaint("ALREADY_EXISTS", target.shown);
      // It may be named through a link that is itself to go.
      await copier.copyTree({ ...source, path: from }, target);
    }),
  );

  const isComplete = call.status === 0;
  const links = copied.filter(({ status }) => status.isLink);
  const linkNames = new Set(links.map(({ path }) => path.pathname));
  const isBehindLink = ({ path }: Found): boolean => {
    for (let above = path.parent; above.name !== ""; above = above.parent)
      if (linkNames.has(above.pathname)) return true;
    return false;
  };
  // What a link leads to was not asked to go. Links go first, while they still lead to what was copied.
  for (const source of [...links, ...copied.filter(({ status }) => !status.isLink)]) {
    if (isBehindLink(source) || (source.status.isDirectory && !isComplete)) continue;
    await call.attempt(async () => {
      await source.store.delete(source.path, { expected: source.status, signal: call.signal });
      await dropChecksums(source);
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

async function fromLocal(
  call: Invocation,
  words: readonly string[],
  transfer: typeof copyAll,
): Promise<void> {
  const destination = await remoteDestination(call, words);
  const sources = sourceWords(words);
  if (sources.length === 1 && sources[0] === "-") {
    const target = destination.status?.isDirectory ? childOf(destination, "-") : destination;
    return new Copier(call).write(target, { open: call.streams.input, canRepeat: false });
  }
  await transfer(call, await Promise.all(sources.map((word) => call.operands.local(word))), destination);
}

export const put: Verb = {
  usage: "[-f] [-p] [-d] [-t <thread count>] [-q <thread pool queue size>] <localsrc> ... <dst>",
  summary: "copy from this machine; - is standard input",
  flags: ["f", "p", "d", "t=", "q="],
  words: [1, Infinity],
  takesEveryEntry: true,
  run: (call, words) => fromLocal(call, words, copyAll),
};

export const moveFromLocal: Verb = {
  ...put,
  usage: "[-f] [-p] [-d] <localsrc> ... <dst>",
  summary: "copy from this machine, and then remove the originals",
  flags: ["f", "p", "d"],
  run: (call, words) => fromLocal(call, words, moveAll),
};

export const get: Verb = {
  usage: "[-f] [-p] [-ignoreCrc] [-t <thread count>] [-q <thread pool queue size>] <src> ... <localdst>",
  summary: "copy to this machine",
  flags: ["f", "p", "ignoreCrc", "t=", "q="],
  words: [1, Infinity],
  takesEveryEntry: true,
  async run(call, words) {
    const destination = await call.operands.local(words.length < 2 ? "." : words[words.length - 1]);
    await copyAll(call, await call.expand(sourceWords(words)), destination);
  },
};

export const cp: Verb = {
  usage: "[-f] [-p] [-d] [-t <thread count>] [-q <thread pool queue size>] <src> ... <dst>",
  summary: "copy within a store, or from one to another",
  flags: put.flags,
  words: [2, Infinity],
  takesEveryEntry: true,
  async run(call, words) {
    const destination = await remoteDestination(call, words);
    await copyAll(call, await call.expand(sourceWords(words)), destination);
  },
};

export const getmerge: Verb = {
  usage: "[-nl] [-skip-empty-file] <src> ... <localdst>",
  summary: "join files, or a directory's files in order of name, into one file on this machine",
  flags: ["f", "nl", "skip-empty-file"],
  implies: "f",
  words: [2, Infinity],
  takesEveryEntry: true,
  async run(call, words) {
    const target = await call.operands.local(words[words.length - 1]);
    if (target.status?.isDirectory) throw complaint("NOT_A_FILE", target.shown);
    const files: Found[] = [];
    await call.forEach(sourceWords(words), async (operand) => {
      const top = nameable(operand);
      if (!top.status.isDirectory) return void files.push(top);
      for (const entry of await call.operands.sortedEntriesOf(top)) {
        if (entry.status.isDirectory) continue;
        if (entry.status.oddity) throw oddEntry(entry);
        files.push(entry);
      }
    });
    if (call.status !== 0) return;
    async function* open(): AsyncGenerator<Uint8Array> {
      for (const file of files) {
        let isEmpty = true;
        for await (const chunk of readWhole(call, file)) {
          isEmpty &&= chunk.length === 0;
          yield chunk;
        }
        if (call.has("nl") && !(isEmpty && call.has("skip-empty-file"))) yield Buffer.from("\n");
      }
    }
    // Hadoop writes into the file, so a link to it stays, and so does who may read it.
    const old = target.status?.oddity ? undefined : target.status;
    const path = old ? await realPathOf(target) : target.path;
    const options = old && { permission: old.permission & 0o777 };
    await new Copier(call).write({ ...target, path }, { open, canRepeat: false, options });
  },
};

export const mv: Verb = {
  usage: "<src> ... <dst>",
  summary: "rename, or move within one store",
  flags: [],
  words: [2, Infinity],
  takesEveryEntry: true,
  async run(call, words) {
    const destination = await remoteDestination(call, words);
    await forEachTarget(call, await call.expand(sourceWords(words)), destination, async (source, target) => {
      const [from, to] = [source, target].map(({ path }) => `${path.scheme.toLowerCase()} ${serverOf(path)}`);
      if (from !== to) throw complaint("BAD_PATH", source.shown, "Does not match target filesystem");
      await refuseNesting(call, source, target, "move");
      if ((await call.operands.lookUp(target)).status) throw complaint("ALREADY_EXISTS", target.shown);
      await source.store.rename(source.path, source.path.withPathname(target.path.pathname), {
        signal: call.signal,
      });
      await moveChecksums(await placeOf(call, source), (await placeOf(call, target)).path);
    });
  },
};
