// A tree of files, printed as each tool would list it.

export interface TreeFile {
  /** Below the store's root, without a slash at the start. */
  key: string;
  length: number;
  blockSize: number;
  blocks: { offset: number; length: number; hosts: string[]; racks: string[] }[];
}

const inBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
/** The NameNode takes bytes as signed. A slash comes first, so that a directory is followed by what it holds. */
const signed = (key: string) => Buffer.from(key).map((byte) => (byte === 0x2f ? 0 : byte ^ 0x80));
const lines = (rows: unknown[]) => rows.map((row) => `${row}\n`).join("");
const ISO = "2026-01-02T03:04:05.000Z";

/** Every file and directory, in the order of a recursive listing of HDFS. A directory has no `file`. */
export function entriesOf(files: TreeFile[]): { key: string; file?: TreeFile }[] {
  const entries = new Map<string, TreeFile | undefined>();
  for (const file of files) {
    for (const { index } of file.key.matchAll(/\//g)) entries.set(file.key.slice(0, index), undefined);
    entries.set(file.key, file);
  }
  const keys = [...entries.keys()].sort((a, b) => Buffer.compare(signed(a), signed(b)));
  return keys.map((key) => ({ key, file: entries.get(key) }));
}

const byKey = (files: TreeFile[]) => files.toSorted((a, b) => inBytes(a.key, b.key));

export const ls = (files: TreeFile[], root = "") =>
  lines(
    entriesOf(files).map(
      ({ key, file }) =>
        `${file ? "-" : "d"}rw-r--r--   3 etl etl ${file?.length ?? 0} 2026-01-02 03:04 ${root}/${key}`,
    ),
  );

export const jsonLines = (files: TreeFile[], root: string, withBlocks: boolean) =>
  lines(
    entriesOf(files).flatMap(({ key, file }) =>
      file
        ? JSON.stringify({
            path: `${root}/${key}`,
            length: file.length,
            ...(withBlocks && { blockSize: file.blockSize, blocks: file.blocks }),
          })
        : [],
    ),
  );

export function fsck(files: TreeFile[]) {
  const rows = entriesOf(files).flatMap(({ key, file }) => {
    if (!file) return `/${key} <dir>`;
    const blocks = file.blocks.map(({ length, hosts, racks }, index) => {
      const replicas = hosts.map((host, at) => `${racks[at]}/${host}:9866`).join(", ");
      return `${index}. BP-1-10.0.0.1-1:blk_1_1 len=${length} Live_repl=${hosts.length}  [${replicas}]`;
    });
    return [
      `/${key} ${file.length} bytes, replicated: replication=3, ${blocks.length} block(s):  OK`,
      ...blocks,
      "",
    ];
  });
  return lines([
    "FSCK started by etl for path /",
    ...rows,
    "Status: HEALTHY",
    "The filesystem under path '/' is HEALTHY",
  ]);
}

export const oivDelimited = (files: TreeFile[]) =>
  lines(
    entriesOf(files).map(({ key, file }) =>
      [
        `/${key}`,
        3,
        "2026-01-02 03:04",
        "2026-01-02 03:04",
        file?.blockSize ?? 0,
        file?.blocks.length ?? 0,
        file?.length ?? 0,
        0,
        0,
        `${file ? "-" : "d"}rw-r--r--`,
        "etl",
        "etl",
      ].join("\t"),
    ),
  );

export function oivXml(files: TreeFile[]) {
  const entries = [{ key: "", file: undefined }, ...entriesOf(files)];
  const inodes = entries.map(({ key, file }, index) => {
    const blocks = file?.blocks.map(({ length }) => `<block><numBytes>${length}</numBytes></block>`).join("");
    const rest = file
      ? `<preferredBlockSize>${file.blockSize}</preferredBlockSize><blocks>${blocks}</blocks>`
      : "";
    return `<inode><id>${16385 + index}</id><type>${file ? "FILE" : "DIRECTORY"}</type><name>${key.split("/").at(-1)}</name>${rest}</inode>`;
  });
  const directories = entries.map(({ key: parent, file }, index) => {
    const isChild = (key: string) => key !== "" && key.replace(/\/?[^/]*$/, "") === parent;
    const children = entries.map(({ key }, child) => (isChild(key) ? `<child>${16385 + child}</child>` : ""));
    return file ? "" : `<directory><parent>${16385 + index}</parent>${children.join("")}</directory>`;
  });
  return `<fsimage><INodeSection>${lines(inodes.reverse())}</INodeSection><INodeDirectorySection>${lines(directories)}</INodeDirectorySection></fsimage>`;
}

export const s3Ls = (files: TreeFile[]) =>
  lines(byKey(files).map(({ key, length }) => `2026-01-02 03:04:05 ${`${length}`.padStart(10)} ${key}`));

export const s3api = (files: TreeFile[]) =>
  JSON.stringify(
    { Contents: byKey(files).map(({ key, length }) => ({ Key: key, LastModified: ISO, Size: length })) },
    null,
    4,
  );

/** A report has no order, so this one keeps that of `files`. */
export const s3Inventory = (files: TreeFile[]) =>
  lines(files.map(({ key, length }) => `"bucket","${encodeURIComponent(key)}","${length}","${ISO}"`));

export const gsutil = (files: TreeFile[]) =>
  lines([
    ...byKey(files).map(
      ({ key, length }) => `${`${length}`.padStart(10)}  2026-01-02T03:04:05Z  gs://bucket/${key}`,
    ),
    `TOTAL: ${files.length} objects, 0 bytes`,
  ]);

export const az = (files: TreeFile[]) =>
  JSON.stringify(
    entriesOf(files).map(({ key, file }) => ({
      contentLength: file?.length ?? 0,
      isDirectory: !file,
      name: key,
    })),
    null,
    2,
  );

/** From an object store, rclone gives the objects first. */
export const rclone = (files: TreeFile[]) =>
  JSON.stringify([
    ...byKey(files).map(({ key, length }) => ({ Path: key, Size: length, IsDir: false })),
    ...entriesOf(files).flatMap(({ key, file }) => (file ? [] : { Path: key, Size: -1, IsDir: true })),
  ]);
