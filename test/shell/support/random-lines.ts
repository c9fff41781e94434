import { basename, dirname, join } from "node:path";
import { escapeGlob } from "../../../src/core/fs/glob-pattern.js";
import { childrenOf, DIRECTORY, followed, isWithin, LINK, type Tree } from "./ground.js";

export const VERBS = "put get cp mv moveFromLocal getmerge rm rmr rmdir touch touchz mkdir".split(" ");
/** The verbs with more steps come more often. */
const DRAWN_VERBS = [...VERBS, ...VERBS.slice(0, 7), ...VERBS.slice(0, 5)];
const NAMES = [
  ...["a", "a._COPYING_", "b", ".b.crc", "_SUCCESS", "-dash", "sp ace", "p+%2F;#?&", "[x]*{y}"],
  ...["\u00e9", "e\u0301", "tab\there", "\u{1f4c1}".repeat(55)],
];

/** Mulberry32. */
export class Dice {
  constructor(private state: number) {}

  /** From 0 to below `limit`. */
  below(limit: number): number {
    let bits = (this.state = (this.state + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 15), bits | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * limit);
  }

  oneIn = (count: number) => this.below(count) === 0;
  pick = <T>(items: readonly T[]) => items[this.below(items.length)];
  name = () => this.pick(NAMES);

  /** No two are alike, and some are read in several pieces. */
  content(): string {
    return `<${this.below(2 ** 32)}>`.repeat(this.oneIn(25) ? 25_000 : 1 + this.below(3));
  }
}

/** Two directories, to which a line keeps: one on this machine, and one on the store under test. */
export interface World {
  readonly local: string;
  readonly remote: string;
  urlOf(path: string): string;
}

/** A command line, and what it asks for. Paths are past the links above them. */
export interface Line {
  readonly verb: string;
  readonly args: string[];
  readonly force: boolean;
  readonly skipsTrash: boolean;
  /** `to` is where a source is to arrive, for the verbs that have a destination. */
  readonly operands: readonly { readonly path: string; readonly to?: string }[];
}

export function randomLine(dice: Dice, tree: Tree, { local, remote, urlOf }: World): Line {
  const verb = dice.pick(DRAWN_VERBS);
  const isDirectory = (path: string) => tree.get(followed(tree, path)) === DIRECTORY;
  const entryOf = (path: string) => join(followed(tree, dirname(path)), basename(path));
  const existing = (top: string) => {
    const path =
      dice.pick([...tree.keys()].filter((path) => isWithin(path, top) && path !== top)) ?? `${top}/a`;
    const isLinked = tree.get(path)?.startsWith(LINK) && isDirectory(path) && dice.oneIn(2);
    return isLinked ? join(path, basename(dice.pick(childrenOf(tree, followed(tree, path))) ?? "a")) : path;
  };
  const anywhere = (top: string) => {
    const path = existing(top);
    if (dice.oneIn(3)) return path;
    const directory = isDirectory(path) ? path : dirname(path);
    return dice.oneIn(3) ? directory : join(directory, dice.name());
  };
  const spell = (path: string, isGlob: boolean) => {
    const roundabout = dice.oneIn(8) ? `${dirname(path)}/./nowhere/../${basename(path)}` : path;
    return urlOf(isGlob ? escapeGlob(roundabout) : roundabout);
  };

  const readsLocal = verb === "put" || verb === "moveFromLocal";
  const writesLocal = verb === "get" || verb === "getmerge";
  const makes = /^(touch|mkdir)/.test(verb);
  const from = readsLocal || dice.oneIn(8) ? local : remote;
  let paths = [makes ? anywhere(from) : existing(from), ...(dice.oneIn(5) ? [existing(from)] : [])];
  let words = paths.map((path) => spell(path, !readsLocal));
  if (!readsLocal && !makes && isDirectory(paths[0]) && dice.oneIn(4)) {
    words = [`${spell(paths[0], true)}/*`];
    paths = childrenOf(tree, followed(tree, paths[0])).filter((path) => !isHiddenChecksums(path, local));
  }

  const isTransfer = VERBS.indexOf(verb) <= VERBS.indexOf("getmerge");
  const force = verb === "getmerge" || (isTransfer && verb !== "mv" && dice.oneIn(2));
  const skipsTrash = /^rmr?$/.test(verb) && dice.oneIn(2);
  const flags = [
    ...(force && verb !== "getmerge" ? ["-f"] : []),
    ...(/^(put|get|cp)$/.test(verb) && dice.oneIn(3) ? ["-t", "1"] : []),
    ...(verb === "rm" && !dice.oneIn(4) ? ["-r"] : []),
    ...(skipsTrash ? ["-skipTrash"] : []),
  ];
  const line = { verb, force, skipsTrash, args: [`-${verb}`, ...flags, ...words] };
  if (!isTransfer) return { ...line, operands: paths.map((path) => ({ path: entryOf(path) })) };

  const destination = anywhere(writesLocal ? local : verb === "mv" ? from : remote);
  line.args.push(spell(destination, !writesLocal));
  const targetOf = (path: string) => {
    if (isDirectory(destination)) return join(followed(tree, destination), basename(path));
    const isWrittenThrough = verb === "getmerge" && tree.has(followed(tree, destination));
    return isWrittenThrough ? followed(tree, destination) : entryOf(destination);
  };
  return { ...line, operands: paths.map((path) => ({ path: entryOf(path), to: targetOf(path) })) };
}

/** As in Hadoop, wildcards and -getmerge pass over local names such as .NAME.crc. */
export function isHiddenChecksums(path: string, local: string): boolean {
  return isWithin(path, dirname(local)) && /^\..*\.crc$/.test(basename(path));
}
