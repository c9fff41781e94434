import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { deflateSync, gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { collectBytes, listEntries } from "../../src/fs/contents.js";
import { Path } from "../../src/core/fs/path.js";
import { currentUser, localPath } from "../../src/fs/qualify.js";
import { Stores } from "../../src/fs/stores.js";
import { shell } from "../support/shell.js";
import { clusterConfDir } from "./support/cluster.js";
import { Oracle } from "./support/oracle.js";
import { SHELL_LINES } from "./support/shell-lines.js";
import { clusterConf } from "./support/yarn.js";

const oracle = new Oracle({ confDir: clusterConfDir() });
const stores = new Stores(clusterConf());
const remote = new Path(`hdfs://testcluster/tmp/shell-${randomUUID()}`);
const local = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "splitwright-shell-")));
const LONG_AGO = Date.UTC(2020, 1, 3);
const PIPED = "from standard input\n";

afterAll(async () => {
  await (await stores.of(remote)).delete(remote, { recursive: true });
  fs.rmSync(local, { recursive: true });
  await Promise.all([stores.close(), oracle.close()]);
});

async function reset() {
  const hdfs = await stores.of(remote);
  await hdfs.delete(remote, { recursive: true });
  await hdfs.mkdirs(remote);
  for (const name of fs.readdirSync(local)) fs.rmSync(join(local, name), { recursive: true });
  fs.mkdirSync(join(local, "out"));
  const files = {
    "small.txt": "one\ntwo\n",
    "small.txt.gz": gzipSync("zipped\n"),
    "gzip-by-content": gzipSync("no suffix\n"),
    "small.deflate": deflateSync("deflated\n"),
    "big.bin": Buffer.from(Array.from({ length: 1_500_000 }, (_, at) => (at * at) % 251)),
    zero: "",
    "with space": "k".repeat(1024),
    "a[1]": "m".repeat(1025),
    "é\u0007": "bell",
    "sub/x.txt": "x\n",
    "sub/y.txt": "why",
    ...Object.fromEntries([7, 100, 101, 115, 120, 3].map((number) => [`many/f${number}`, `${number}\n`])),
  };
  Object.entries(files).forEach(([name, data], index) => {
    const file = join(local, "tree", name);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, data);
    // An access time after the change keeps a read from moving it.
    fs.utimesSync(file, new Date(Date.now() + 1e9), new Date(LONG_AGO + index * 3_600_000));
  });
}

/** Names, permissions, owners, replication, block sizes, old times and contents. */
async function treeOf(path: Path, digests: Map<string, string>): Promise<string[]> {
  const store = await stores.of(path);
  const lines = (await listEntries(store, path)).map(async (entry) => {
    const { isDirectory, permission, replication, blockSize, modificationTime: time, length } = entry;
    if (entry.path.name.endsWith(".crc")) return [];
    const line = `${entry.path} ${permission.toString(8)} ${entry.owner}:${entry.group} ${replication} ${blockSize} ${time < LONG_AGO + 1e9 && time}`;
    if (isDirectory) return [line, ...(await treeOf(entry.path, digests))];
    const version = `${entry.path} ${time} ${length}`;
    if (!digests.has(version)) {
      digests.set(
        version,
        createHash("md5")
          .update(await collectBytes(store.read(entry.path)))
          .digest("hex"),
      );
    }
    return [`${line} ${digests.get(version)}`];
  });
  return (await Promise.all(lines)).flat();
}

/** Times of this run differ between the two shells. */
const timeless = (text: string) =>
  text.replace(/(?!2020)\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?/g, "NOW").replace(/1[7-9]\d{11}/g, "NOW");

async function replay(run: (args: string[], settings: Record<string, string>) => ReturnType<typeof shell>) {
  await reset();
  const digests = new Map<string, string>();
  const results = [];
  let before = new Set<string>();
  for (const line of SHELL_LINES) {
    const words = line
      .replace(/^~ /, "")
      .replaceAll("$W", "webhdfs://testcluster$H")
      .replaceAll("$H", remote.pathname)
      .replaceAll("$L", local)
      .replaceAll("$USER", currentUser())
      .split(" ")
      .map((word) => (line.startsWith("-chmod") ? word : word.replaceAll("+", " ")));
    const settings: Record<string, string> = { "dfs.user.home.dir.prefix": `${remote.pathname}/home` };
    for (let setting; (setting = /^(\w[\w.-]+)=(.*)/.exec(words[0])); words.shift())
      settings[setting[1]] = setting[2];
    const { status, stdout, stderr } = await run(words, settings);
    // Usage texts differ, and Hadoop logs where the trash took a file.
    const complaints = stderr
      .split("\n")
      .filter((text) => text.startsWith(`${status === 255 ? words[0] : words[0].slice(1)}: `));
    const changes = /^-(put|get|c(p|opy|h)|m|touch|rm|setrep)/.test(words[0]);
    const now = changes
      ? new Set([...(await treeOf(remote, digests)), ...(await treeOf(localPath(`${local}/out`), digests))])
      : before;
    results.push({
      line,
      status,
      stdout: stdout.length > 100_000 ? createHash("md5").update(stdout).digest("hex") : timeless(stdout),
      complaints: line.startsWith("~") ? complaints.length : complaints.sort(),
      added: [...now].filter((entry) => !before.has(entry)).map(timeless),
      removed: [...before].filter((entry) => !now.has(entry)).map(timeless),
    });
    before = now;
  }
  return results;
}

test("output, exit status and the resulting tree equal those of Hadoop's FsShell, line by line", async () => {
  const theirs = await replay((args, settings) => oracle.ask("Shell", { args, settings, input: PIPED }));
  const ours = await replay((args, settings) =>
    shell(args, clusterConf(settings), { input: Readable.from([Buffer.from(PIPED)]) }),
  );
  expect(SHELL_LINES.length).toBeGreaterThanOrEqual(150);
  expect(new Set(theirs.map(({ status }) => status))).toEqual(new Set([0, 1, 255]));
  ours.forEach((result, index) => expect.soft(result, result.line).toEqual(theirs[index]));
});
