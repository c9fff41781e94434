import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { hasChecksums, readChecked } from "./checksums.js";
import { misuse, type Invocation, type Verb } from "./invocation.js";
import { foundFile, type Found } from "./operands.js";

const EXCERPT_BYTES = 1024;
const FOLLOW_MS = 5000;

/** Gives the number of bytes that it wrote. */
async function writeAll(call: Invocation, chunks: AsyncIterable<Uint8Array>): Promise<number> {
  let written = 0;
  for await (const chunk of chunks) {
    await call.streams.write(chunk);
    written += chunk.length;
  }
  return written;
}

function writeRange(call: Invocation, file: Found, start?: number, end?: number): Promise<number> {
  // The checksums of a file that is followed lag behind it.
  const chunks = call.has("f")
    ? file.store.read(file.path, { start, signal: call.signal })
    : readChecked(call, file, { start, end });
  return writeAll(call, chunks);
}

export const cat: Verb = {
  usage: "[-ignoreCrc] <src> ...",
  summary: "print files as they are",
  flags: ["ignoreCrc"],
  words: [1, Infinity],
  run: (call, words) =>
    call.forEach(words, async (operand) => void (await writeRange(call, foundFile(operand)))),
};

export const text: Verb = {
  ...cat,
  summary: "print compressed files, SequenceFiles and Avro files as text",
  async run(call, words) {
    const [{ InputFile }, { fileText }] = await Promise.all([
      import("../records/split-data.js"),
      import("./file-text.js"),
    ]);
    await call.forEach(words, async (operand) => {
      const file = foundFile(operand);
      const { store, path, status } = file;
      // The decoders read in their own order, so the file is checked first.
      if (await hasChecksums(call, file)) await finished(Readable.from(readChecked(call, file)).resume());
      await writeAll(call, fileText(new InputFile(store, path, status.length, call.observer), call.conf));
    });
  },
};

export const head: Verb = {
  usage: "<file>",
  summary: "print a file's first kilobyte",
  flags: [],
  words: [1, 1],
  async run(call, [word]) {
    await writeRange(call, foundFile(await call.operands.literal(word)), 0, EXCERPT_BYTES);
  },
};

export const tail: Verb = {
  usage: "[-f] [-s <sleep interval>] <file>",
  summary: "print a file's last kilobyte, and with -f what is added to it",
  flags: ["f", "s="],
  words: [1, 1],
  async run(call, [word]) {
    const pauseMs = Number(call.flags.get("s") ?? 0);
    if (!Number.isInteger(pauseMs)) throw misuse(`-s takes milliseconds, not "${call.flags.get("s")}"`);
    let file = foundFile(await call.operands.literal(word));
    for (let offset = Math.max(0, file.status.length - EXCERPT_BYTES); ;) {
      offset += await writeRange(call, file, offset);
      if (!call.has("f")) return;
      await sleep(pauseMs > 0 ? pauseMs : FOLLOW_MS, undefined, { signal: call.signal });
      const { length } = file.status;
      file = foundFile(await call.operands.lookUp(file));
      // An open file can be read past its listed length, so only a length that falls means that it was cut.
      if (file.status.length < length) offset = file.status.length;
    }
  },
};
