import { codeOf } from "../core/support/errors.js";
import { dropChecksums } from "./checksums.js";
import type { Invocation, Verb } from "./invocation.js";
import { complaint, isFound, nameable, type Found } from "./operands.js";
import { placeOf, realEntryOf } from "./places.js";
import { totalsOf } from "./totals.js";
import { moveToTrash } from "./trash.js";

export const rm: Verb = {
  usage: "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...",
  summary: "remove files and directories, into the trash where there is one",
  flags: ["f", "r", "R", "skipTrash", "safely"],
  words: [1, Infinity],
  takesEveryEntry: true,
  async run(call, words) {
    const operands = [];
    for (const word of words) {
      const matches = call.operands.expand(word).catch((error: unknown) => {
        if (call.has("f") && codeOf(error) === "NOT_FOUND") return [];
        throw error;
      });
      operands.push((await call.attempt(() => matches)) ?? []);
    }
    for (const operand of operands.flat().filter((operand) => isFound(operand) || !call.has("f"))) {
      await call.attempt(() => remove(call, nameable(operand)));
      await call.drain(1);
    }
  },
};

async function remove(call: Invocation, entry: Found): Promise<void> {
  const { shown, path, store, status } = entry;
  const recursive = call.has("r") || call.has("R");
  if (status.isDirectory && !status.isLink && !recursive) throw complaint("NOT_A_FILE", shown);
  await refuseRoot(call, entry);
  if (!call.has("skipTrash") && (await moveToTrash(call, entry))) return;
  if (call.has("safely") && !(await isConfirmed(call, entry))) return;
  if (await store.delete(path, { recursive, signal: call.signal })) call.line(`Deleted ${shown}`);
  else if (!call.has("f")) throw complaint("NOT_FOUND", shown);
  await dropChecksums(await placeOf(call, entry));
}

export const rmdir: Verb = {
  usage: "[--ignore-fail-on-non-empty] <dir> ...",
  summary: "remove empty directories",
  flags: ["-ignore-fail-on-non-empty"],
  words: [1, Infinity],
  takesEveryEntry: true,
  run: (call, words) =>
    call.forEach(words, async (operand) => {
      const entry = nameable(operand);
      const { shown, path, store, status } = entry;
      if (!status.isDirectory || status.isLink) throw complaint("NOT_A_DIRECTORY", shown);
      await refuseRoot(call, entry);
      try {
        await store.delete(path, { expected: status, signal: call.signal });
      } catch (error) {
        if (codeOf(error) !== "NOT_EMPTY") throw error;
        if (!call.has("-ignore-fail-on-non-empty")) throw complaint("NOT_EMPTY", shown);
      }
    }),
};

async function refuseRoot(call: Invocation, entry: Found): Promise<void> {
  if (entry.path.name === "" || (await realEntryOf(await placeOf(call, entry, "change"))).name === "")
    throw complaint("BAD_PATH", entry.shown, "Refusing to remove the root directory");
}

async function isConfirmed(call: Invocation, entry: Found): Promise<boolean> {
  const limit = call.conf.getLong("hadoop.shell.safely.delete.limit.num.files", 100);
  if (limit <= 0 || entry.status.isLink) return true;
  const { fileCount } = await totalsOf(call, entry);
  if (fileCount <= limit || (await call.streams.confirm(`Proceed deleting ${fileCount} files?`))) return true;
  call.note("Delete aborted at user request.");
  return false;
}
