import fs from "node:fs";
import { dirname, join } from "node:path";

/** By absolute path: a file's bytes as Latin-1, `DIRECTORY`, or `LINK` and where the link leads. */
export type Tree = Map<string, string>;
export const DIRECTORY = "\0directory";
export const LINK = "\0link to ";

/** A store as another client sees and changes it. It shares no code with the shell. */
export interface Ground {
  /** All at and below a directory, which may be missing. */
  scan(directory: string): Promise<Tree>;
  /** Makes the parents too. False if it is not to `replace` and the name is taken. */
  write(path: string, data: string, replace: boolean): Promise<boolean>;
}

function entryAt(path: string) {
  try {
    return fs.lstatSync(path);
  } catch {
    return undefined;
  }
}

export const localGround: Ground = {
  async scan(directory) {
    const tree: Tree = new Map();
    const visit = (path: string) => {
      const stats = entryAt(path);
      if (stats?.isSymbolicLink()) tree.set(path, LINK + fs.readlinkSync(path));
      if (stats?.isFile()) tree.set(path, fs.readFileSync(path, "latin1"));
      if (!stats?.isDirectory()) return;
      tree.set(path, DIRECTORY);
      for (const name of fs.readdirSync(path)) visit(join(path, name));
    };
    visit(directory);
    return tree;
  },
  async write(path, data, replace) {
    if (!replace && entryAt(path)) return false;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(`${path}~`, data, "latin1");
    fs.renameSync(`${path}~`, path);
    return true;
  },
};

export const isWithin = (path: string, directory: string) => `${path}/`.startsWith(`${directory}/`);

export function childrenOf(tree: Tree, directory: string): string[] {
  return [...tree.keys()].filter((path) => dirname(path) === directory).sort();
}

/** Past every link. All links in these trees are absolute. */
export function followed(tree: Tree, path: string, hops = 0): string {
  const entry =
    path === "/" ? path : join(followed(tree, dirname(path), hops), path.slice(dirname(path).length));
  const content = tree.get(entry);
  return content?.startsWith(LINK) && hops < 4 ? followed(tree, content.slice(LINK.length), hops + 1) : entry;
}
