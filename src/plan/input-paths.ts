import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { escapeGlob } from "../core/fs/glob-pattern.js";
import { Path } from "../core/fs/path.js";
import { qualify } from "../fs/qualify.js";
import { parsePath } from "../core/inventory/path-spelling.js";
import { isWindows } from "../core/support/platform.js";

/** A string is a comma list, as in Hadoop; a Path is one path, commas and all. Either may be a glob. */
export type InputPath = string | Path;

/** Splits at commas outside braces. Unlike Hadoop, it also lets `\,` keep a comma in a name. */
export function parsePathList(...lists: readonly InputPath[]): Path[] {
  return lists.flatMap((list) => {
    if (typeof list !== "string") return [list];
    const paths: Path[] = [];
    let start = 0;
    let depth = 0;
    for (const { 0: token, index } of list.matchAll(isWindows() ? /[{},]/g : /\\.|[{},]/gs)) {
      if (token === "{") depth++;
      else if (token === "}" && depth > 0) depth--;
      else if (token === "," && depth === 0) {
        paths.push(new Path(list.slice(start, index)));
        start = index + 1;
      }
    }
    return [...paths, new Path(list.slice(start))];
  });
}

/** Like `qualify`, but glob characters in the working directory's own name stay plain. */
export function qualifyPattern(pattern: Path, conf: Configuration): Path {
  if (pattern.isAbsolute) return qualify(pattern, conf);
  const base = qualify(".", conf);
  return base.withPathname(parsePath(`/./${escapeGlob(base.pathname)}/${pattern.pathname}`).pathname);
}

export function setInputPaths(conf: Configuration, ...paths: readonly InputPath[]): void {
  conf.set(Key.inputDir, spell(conf, parsePathList(...paths)));
}

/** Adds one path, even if it has a comma. */
export function addInputPath(conf: Configuration, path: InputPath): void {
  addInputPaths(conf, new Path(path));
}

export function addInputPaths(conf: Configuration, paths: InputPath): void {
  const earlier = conf.getRaw(Key.inputDir);
  conf.set(Key.inputDir, (earlier ? `${earlier},` : "") + spell(conf, parsePathList(paths)));
}

export function getInputPaths(conf: Configuration): Path[] {
  const items = [""];
  for (const [token] of conf.get(Key.inputDir, "").matchAll(/\\[\\,]|,|\\|[^\\,]+/g)) {
    if (token === ",") items.push("");
    else items[items.length - 1] += token.length === 2 && token[0] === "\\" ? token[1] : token;
  }
  while (items.at(-1) === "") items.pop();
  return items.map((item) => new Path(item && parsePath(item)));
}

function spell(conf: Configuration, paths: readonly Path[]): string {
  return paths.map((path) => qualifyPattern(path, conf).toString().replace(/[\\,]/g, "\\$&")).join(",");
}
