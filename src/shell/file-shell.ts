import type { Configuration } from "../config/configuration.js";
import { Stores } from "../fs/stores.js";
import { codeOf, messageOf } from "../core/support/errors.js";
import { printable } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";
import { chgrp, chmod, chown, mkdir, setrep, touch, touchz } from "./changes.js";
import { cp, get, getmerge, moveFromLocal, mv, put } from "./copies.js";
import { cat, head, tail, text } from "./display.js";
import { find } from "./find.js";
import { Invocation, misuse, type Streams, type Verb } from "./invocation.js";
import { ls, stat, test } from "./ls.js";
import { rm, rmdir } from "./removals.js";
import { count, du } from "./totals.js";

/** Hadoop's shell exits with -1 on a command line that it cannot read. */
const MISUSE_STATUS = 255;

export const VERBS: ReadonlyMap<string, Verb> = new Map(
  Object.entries({
    ls,
    find,
    du,
    count,
    stat,
    test,
    cat,
    text,
    head,
    tail,
    put,
    get,
    getmerge,
    cp,
    mv,
    moveFromLocal,
    mkdir,
    touch,
    touchz,
    chmod,
    chown,
    chgrp,
    setrep,
    rm,
    rmdir,
    copyFromLocal: { ...put, summary: "the same as -put" },
    copyToLocal: { ...get, summary: "the same as -get" },
    lsr: { ...ls, summary: "the same as -ls -R", implies: "R", replacement: "ls -R" },
    dus: { ...du, summary: "the same as -du -s", implies: "s", replacement: "du -s" },
    rmr: { ...rm, summary: "the same as -rm -r", implies: "r", replacement: "-rm -r" },
  }),
);

/** Runs one line of Hadoop's file shell, from its verb on, and gives the exit status. */
export async function runFileShell(
  [first, ...args]: readonly string[],
  conf: Configuration,
  streams: Streams,
  observer: Observer = {},
): Promise<number> {
  const verb = first?.startsWith("-") ? VERBS.get(first.slice(1)) : undefined;
  if (verb === undefined) {
    const names = Array.from(VERBS.keys(), (name) => `-${name}`).join(", ");
    streams.note(first === undefined ? "fs: No command given." : `${printable(first)}: Unknown command`);
    streams.note(VERBS.has(first) ? `Did you mean -${first}?` : `splitwright fs has ${names}.`);
    return MISUSE_STATUS;
  }
  const name = first.slice(1);
  if (verb.replacement) streams.note(`${name}: DEPRECATED: Please use '${verb.replacement}' instead.`);
  const stores = new Stores(conf, observer);
  try {
    const { flags, words } = parseFlags(verb, args);
    const call = new Invocation(name, verb, flags, conf, stores, streams, observer);
    await call.attempt(() => verb.run(call, words));
    await call.drain(1);
    return call.status;
  } catch (error) {
    if (codeOf(error) !== "BAD_OPTION") throw error;
    streams.note(`${first}: ${printable(messageOf(error))}`);
    streams.note(`Usage: splitwright fs [generic options] ${first} ${verb.usage}`);
    return MISUSE_STATUS;
  } finally {
    await stores.close();
  }
}

/** Flags come first, each by itself. */
function parseFlags(verb: Verb, args: readonly string[]): { flags: Map<string, string>; words: string[] } {
  const flags = new Map<string, string>(verb.implies ? [[verb.implies, ""]] : []);
  const [fewest, most] = verb.words;
  const words = [...args];
  while (words[0]?.startsWith("-") && words[0] !== "-") {
    const name = words[0].slice(1);
    const isFlag = verb.flags.includes(name) && !/[=*]/.test(name);
    const takesValue = verb.flags.includes(`${name}=`);
    if (name !== "-" && !isFlag && !takesValue) {
      if (verb.flags.includes("*")) break;
      throw misuse(`Illegal option -${name}`);
    }
    words.shift();
    if (name === "-") break;
    flags.set(name, takesValue && words.length > fewest && !words[0].startsWith("-") ? words.shift()! : "");
  }
  if (words.length < fewest) throw misuse(`Not enough arguments: expected ${fewest} but got ${words.length}`);
  if (words.length > most) throw misuse(`Too many arguments: expected ${most} but got ${words.length}`);
  // An unset variable must not come to mean the working directory.
  if (words.includes("")) throw misuse("Can not create a Path from an empty string");
  return { flags, words };
}
