import { basename, join } from "node:path";
import { childrenOf, DIRECTORY, followed, isWithin, LINK, type Tree } from "./ground.js";
import { isHiddenChecksums, type Line } from "./random-lines.js";

export interface Outcome {
  readonly line: Line;
  readonly local: string;
  readonly before: Tree;
  /** What another client wrote while the line ran. `isLate` if the name was free only because the line had freed it. */
  readonly intruded?: { readonly path: string; readonly content: string; readonly isLate: boolean };
  readonly after: Tree;
  readonly succeeded: boolean;
  readonly stderr: string;
}

export interface Arrival {
  readonly from: string;
  readonly to: string;
  /** Undefined for what cannot be copied. */
  readonly content?: string;
}

/** What a line that is carried out on `tree` puts where. */
export function arrivalsOf({ verb, operands }: Line, tree: Tree, local: string): Arrival[] {
  const copied = (path: string, to: string, depth: number): Arrival[] => {
    const from = followed(tree, path);
    const content = tree.get(from);
    if (depth > 8 || content?.startsWith(LINK)) return [{ from, to }];
    if (content !== DIRECTORY) return [{ from, to, content }];
    const into = followed(tree, to);
    const entries = childrenOf(tree, from).flatMap((child) =>
      copied(child, join(into, basename(child)), depth + 1),
    );
    return [{ from, to: into, content }, ...entries];
  };
  if (verb === "getmerge") {
    const parts = operands.flatMap(({ path }) => {
      const top = followed(tree, path);
      if (tree.get(top) !== DIRECTORY) return [tree.get(top)];
      const entries = childrenOf(tree, top).filter((entry) => !isHiddenChecksums(entry, local));
      return entries.map((entry) => tree.get(followed(tree, entry))).filter((part) => part !== DIRECTORY);
    });
    const content = parts.includes(undefined) ? undefined : parts.join("");
    return operands.slice(0, 1).map(({ path, to }) => ({ from: path, to: to!, content }));
  }
  return operands.flatMap(({ path, to }) => {
    if (verb === "mkdir") return [{ from: path, to: path, content: DIRECTORY }];
    if (verb.startsWith("touch")) return [{ from: path, to: path, content: tree.get(path) ?? "" }];
    if (to === undefined) return [];
    if (verb !== "mv") return copied(path, to, 0);
    if (!tree.has(path)) return [{ from: path, to }];
    const moved = [...tree].filter(([from]) => isWithin(from, path));
    return moved.map(([from, content]) => ({ from, to: to + from.slice(path.length), content }));
  });
}

/** All that is wrong with an outcome, in words. */
export function faultsOf({ line, local, before, intruded, after, succeeded, stderr }: Outcome): string[] {
  const { verb, operands } = line;
  const changed = new Map(intruded ? [...before, [intruded.path, intruded.content]] : before);
  const asked = arrivalsOf(line, before, local);
  const arrivals = [...asked, ...arrivalsOf(line, changed, local)];
  // One source may be another's target, and is then read before or after it is replaced.
  const hasArrived = (path: string, depth = 0, content = after.get(path)): boolean =>
    arrivals.some(
      (arrival) =>
        arrival.to === path &&
        content !== undefined &&
        (arrival.content === content || (depth === 0 && hasArrived(arrival.from, 1, content))),
    );
  const removes = verb.startsWith("rm");
  const moves = verb === "mv" || verb === "moveFromLocal";
  const isOperand = (path: string) => operands.some((operand) => isWithin(path, operand.path));
  const isInTrash = (path: string) => path.includes("/.Trash/");
  const trashed = [...after]
    .filter(([path]) => isInTrash(path) && !before.has(path))
    .map(([, content]) => content);
  const faults: string[] = [];

  for (const [path, content] of changed) {
    if (content === DIRECTORY || after.get(path) === content) continue;
    if (line.force && hasArrived(path)) continue;
    const isLate = path === intruded?.path && intruded.isLate;
    if (removes && isOperand(path) && ((line.skipsTrash && !isLate) || trashed.includes(content))) continue;
    if (moves && isOperand(path)) {
      const [real, kept] =
        verb === "mv" ? [path, content] : [followed(changed, path), changed.get(followed(changed, path))];
      if (arrivals.some(({ from, to }) => from === real && after.get(to) === kept)) continue;
      // A link that led to a file before the intruder replaced that.
      if (content.startsWith(LINK) && arrivals.some(({ from, to }) => from === real && hasArrived(to)))
        continue;
    }
    faults.push(`lost ${path}`);
  }

  for (const [path, content] of after) {
    if (content === DIRECTORY || changed.get(path) === content || hasArrived(path)) continue;
    // A whole draft stays, and is named, where the shell cannot tell whether the file that it was to replace is gone.
    const isNamedDraft = path.endsWith("._COPYING_") && stderr.includes(`${path.slice(-27)}: rename it`);
    if (isNamedDraft && arrivals.some((arrival) => arrival.content === content)) continue;
    const wasRemoved = [...before, ...changed].some((entry) => entry[1] === content && isOperand(entry[0]));
    if (!(removes && isInTrash(path) && wasRemoved)) faults.push(`stray or damaged ${path}`);
  }

  if (!succeeded) return faults;
  for (const { from, to, content } of asked) {
    // The intruder may have replaced a source that is also a target.
    if (to === intruded?.path && before.has(to) && after.get(to) === intruded.content) continue;
    if (verb.startsWith("touch") && before.get(to)?.startsWith(LINK)) continue;
    if (content === undefined || !hasArrived(to)) faults.push(`status 0, but ${from} is not at ${to}`);
  }
  for (const { path } of removes || moves ? operands : []) {
    const isIntruders = intruded && isWithin(intruded.path, path);
    if (after.has(path) && !isIntruders) faults.push(`status 0, but ${path} is still there`);
  }
  return faults;
}
