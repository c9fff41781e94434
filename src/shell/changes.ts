import { setTimeout as sleep } from "node:timers/promises";
import { listEntries } from "../fs/contents.js";
import type { Attributes } from "../fs/file-system.js";
import { newMode, parseMode } from "../fs/modes.js";
import { codeOf } from "../core/support/errors.js";
import { misuse, type Invocation, type Verb } from "./invocation.js";
import { complaint, found, nameable, type Found, type Operand } from "./operands.js";
import { placeOf } from "./places.js";

// The verbs that make empty entries, or change an entry's attributes.

const PARTY = "[-+_./@a-zA-Z0-9]";
const REPLICAS_POLL_MS = 1000;
/** Hadoop's `-setrep -w` prints a dot every ten seconds. */
const POLLS_PER_DOT = 10;

export const mkdir: Verb = {
  usage: "[-p] <path> ...",
  summary: "make directories",
  flags: ["p"],
  words: [1, Infinity],
  run: (call, words) =>
    call.forEach(words, async ({ shown, path, store, status }) => {
      const { signal } = call;
      if (status && !status.isDirectory) throw complaint("NOT_A_DIRECTORY", shown);
      if (status && !call.has("p")) throw complaint("ALREADY_EXISTS", shown);
      if (status) return;
      if (!call.has("p") && !(await store.status(path.parent, signal)))
        throw complaint("NOT_FOUND", `${path.parent}`);
      const { permission, unmasked } = newMode(call.conf, "directory");
      await store.mkdirs(path, permission, { unmasked, signal });
    }),
};

export const touchz: Verb = {
  usage: "<path> ...",
  summary: "make empty files",
  flags: [],
  words: [1, Infinity],
  run: (call, words) =>
    call.forEach(words, async (operand) => {
      if (!operand.status && (await createEmpty(call, operand))) return;
      const { shown, status } = found(await call.operands.lookUp(operand));
      if (status.isDirectory) throw complaint("NOT_A_FILE", shown);
      if (status.length > 0) throw complaint("ALREADY_EXISTS", shown, "Not a zero-length file");
      const { store, path } = await placeOf(call, operand);
      // Making it anew would destroy a file whose writer has only begun. An object gets a new time in no other way.
      if (store.setAttributes) await setAttributes(call, operand, { modificationTime: Date.now() });
      else
        await store.create(path, new Uint8Array(0), {
          overwrite: true,
          version: status.version,
          signal: call.signal,
        });
    }),
};

export const touch: Verb = {
  usage: "[-a] [-m] [-t TIMESTAMP (yyyyMMdd:HHmmss) ] [-c] <path> ...",
  summary: "set the times of files, and make those that are missing",
  flags: ["a", "m", "c", "t="],
  words: [1, Infinity],
  run(call, words) {
    // Hadoop takes this one flag after the paths too.
    const late = call.has("t") ? -1 : words.indexOf("-t");
    const stamp = late < 0 ? call.flags.get("t") : (words[late + 1] ?? "");
    const given = stamp === undefined ? undefined : parseTimestamp(stamp);
    const setsBoth = call.has("a") === call.has("m");
    return call.forEach(late < 0 ? words : words.toSpliced(late, 2), async (operand) => {
      if (!operand.status) {
        if (call.has("c")) return call.operands.requireParent(operand);
        if ((await createEmpty(call, operand)) && given === undefined) return;
      }
      const time = given ?? Date.now();
      await setAttributes(call, operand, {
        modificationTime: setsBoth || call.has("m") ? time : undefined,
        accessTime: setsBoth || call.has("a") ? time : undefined,
      });
    });
  },
};

/** In this machine's time zone. */
function parseTimestamp(text: string): number {
  const spelled = text.replace(/^(\d{4})(\d\d)(\d\d):(\d\d)(\d\d)(\d\d)$/, "$1-$2-$3T$4:$5:$6");
  // Date takes 30 February for a day in March.
  if (new Date(`${spelled}Z`).toJSON()?.startsWith(`${spelled}.`) && spelled !== text)
    return Date.parse(spelled);
  throw misuse(`Unable to parse the specified timestamp ${text}. The expected format is yyyyMMdd:HHmmss`);
}

/** False if another writer has made the file meanwhile. */
async function createEmpty(call: Invocation, operand: Operand): Promise<boolean> {
  await call.operands.requireParent(operand);
  try {
    await operand.store.create(operand.path, new Uint8Array(0), {
      ...newMode(call.conf, "file"),
      signal: call.signal,
    });
    return true;
  } catch (error) {
    if (codeOf(error) !== "ALREADY_EXISTS") throw error;
    return false;
  }
}

/** A store that keeps no such attributes passes them over, as in Hadoop. */
async function setAttributes(
  call: Invocation,
  { store, path }: Operand,
  attributes: Attributes,
): Promise<void> {
  await store.setAttributes?.(path, attributes, call.signal);
}

/** Visits what the words match and, under `-R`, all below it. A link met on the way may lead anywhere, so it is passed by. */
function changeEach(
  call: Invocation,
  words: readonly string[],
  change: (entry: Found) => Promise<void>,
): Promise<void> {
  return call.forEach(words, async (operand) => {
    // A listing does not show the attributes of a mount point.
    const top = operand.status?.isLink ? await call.operands.lookUp(operand) : operand;
    await call.descend(
      nameable(top),
      (entry) => change(nameable(entry)),
      ({ status }) => !status.isLink,
    );
  });
}

export const chmod: Verb = {
  usage: "[-R] <MODE[,MODE]... | OCTALMODE> PATH...",
  summary: "change permissions",
  // A mode such as -x looks like a flag.
  flags: ["R", "*"],
  words: [2, Infinity],
  run(call, [mode, ...words]) {
    const change = parseMode(mode);
    if (!change) throw misuse(`chmod : mode '${mode}' does not match the expected pattern.`);
    return changeEach(call, words, async (entry) => {
      const { status } = entry;
      const permission = change(status.permission, status.isDirectory);
      if (permission !== (status.permission & 0o1777)) await setAttributes(call, entry, { permission });
    });
  },
};

export const chown: Verb = {
  usage: "[-R] [OWNER][:[GROUP]] PATH...",
  summary: "change owners and groups",
  flags: ["R"],
  words: [2, Infinity],
  run(call, [parties, ...words]) {
    const [matched, owner, group] = new RegExp(`^\\s*(${PARTY}*)(?::(${PARTY}*))?\\s*$`).exec(parties) ?? [];
    if (matched === undefined)
      throw misuse(`'${parties}' does not match expected pattern for [owner][:group].`);
    if (!owner && !group) throw misuse(`'${parties}' does not specify owner or group.`);
    return setParties(call, words, owner, group);
  },
};

export const chgrp: Verb = {
  ...chown,
  usage: "[-R] GROUP PATH...",
  summary: "change groups",
  run(call, [group, ...words]) {
    if (!new RegExp(`^\\s*${PARTY}+\\s*$`).test(group))
      throw misuse(`'${group}' does not match expected pattern for group`);
    return setParties(call, words, undefined, group.trim());
  },
};

function setParties(
  call: Invocation,
  words: readonly string[],
  owner?: string,
  group?: string,
): Promise<void> {
  return changeEach(call, words, (entry) =>
    setAttributes(call, entry, {
      owner: owner === entry.status.owner ? undefined : owner,
      group: group === entry.status.group ? undefined : group,
    }),
  );
}

export const setrep: Verb = {
  usage: "[-R] [-w] <rep> <path> ...",
  summary: "set how many copies are kept of files, and with -w wait for them",
  flags: ["R", "w"],
  implies: "R",
  words: [2, Infinity],
  async run(call, [count, ...words]) {
    const replication = /^[+-]?\d+$/.test(count) ? Number(count) : NaN;
    if (!(Math.abs(replication) < 2 ** 15))
      throw misuse(`Illegal replication "${count}", a positive integer expected`);
    if (replication < 1) throw misuse("replication must be >= 1");
    const changed: Found[] = [];
    await changeEach(call, words, async (entry) => {
      if (entry.status.isDirectory) return;
      if (entry.status.isErasureCoded)
        return call.line(`Did not set replication for: ${entry.shown}, because it's an erasure coded file.`);
      await setAttributes(call, entry, { replication });
      call.line(`Replication ${replication} set: ${entry.shown}`);
      if (call.has("w")) changed.push(entry);
    });
    for (const entry of changed) await waitForReplicas(call, entry, replication);
  },
};

/** A store without blocks has nothing to wait for. */
async function waitForReplicas(call: Invocation, entry: Found, replication: number): Promise<void> {
  const { store, path } = await placeOf(call, entry);
  call.line(`Waiting for ${entry.shown} ...`, "");
  for (let polls = 0, hasWarned = false; ; polls++) {
    const [file] = await listEntries(store, path, call.signal, true);
    const pending = file?.blocks?.find(({ hosts }) => hosts.length !== replication);
    if (!pending) return call.line(" done");
    if (pending.hosts.length > replication && !hasWarned) {
      call.line("");
      call.line("WARNING: the waiting time may be long for DECREASING the number of replications.");
      hasWarned = true;
    }
    if (polls % POLLS_PER_DOT === 0) call.line(".", "");
    await call.drain(1);
    await sleep(REPLICAS_POLL_MS, undefined, { signal: call.signal });
  }
}
