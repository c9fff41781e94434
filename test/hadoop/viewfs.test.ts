import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { currentUser } from "../../src/fs/qualify.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { shell } from "../support/shell.js";
import { clusterConfDir } from "./support/cluster.js";
import { writeFiles } from "./support/hdfs.js";
import { Oracle, type HadoopSplit } from "./support/oracle.js";
import { clusterConf } from "./support/yarn.js";

const oracle = new Oracle({ confDir: clusterConfDir() });
const home = `/tmp/view-${randomUUID()}`;
const real = `hdfs://testcluster${home}`;
const MONTHS = ["jan", "feb", "mar", "apr", "may"];

beforeAll(() =>
  writeFiles(
    oracle,
    [
      "a/one",
      "a/two",
      "a/sub/three",
      "b/one",
      "rest/loose",
      "rest/years/old/f",
      "single",
      ...MONTHS.map((month) => `${month}/f`),
    ].map((name) => ({ path: `${home}/${name}`, length: name === "a/two" ? 2500 : 500 })),
  ),
);

afterAll(async () => {
  await oracle.close();
  await shell(["-rm", "-r", "-skipTrash", real], clusterConf());
});

const comparable = (splits: Iterable<object>) =>
  [...(splits as Iterable<HadoopSplit>)].map(
    ({ path, start, length, hosts }) => `${path}:${start}+${length} ${hosts.toSorted()}`,
  );

function table(name: string, more: Record<string, string>) {
  const links = {
    "link./data": `${real}/a`,
    "link./deep/er/b": `${real}/b`,
    "link./file": `${real}/single`,
    ...Object.fromEntries(MONTHS.map((month) => [`link./years/${month}`, `${real}/${month}`])),
    ...more,
  };
  return Object.fromEntries(
    Object.entries(links).map(([key, value]) => [`fs.viewfs.mounttable.${name}.${key}`, value]),
  );
}

const FALLBACK = { linkFallback: `${real}/rest` };
const AS_DIRECTORIES = { "fs.viewfs.mount.links.as.symlinks": "false" };

describe.each<[string, string, Record<string, string>]>([
  ["viewfs", "viewfs://v", table("v", {})],
  ["viewfs with a fallback", "viewfs://v", { ...table("v", FALLBACK), ...AS_DIRECTORIES }],
  [
    "a mount table on hdfs://",
    "hdfs://testcluster",
    { ...table("testcluster", FALLBACK), "fs.hdfs.impl": "org.apache.hadoop.hdfs.ViewDistributedFileSystem" },
  ],
  [
    "an overloaded scheme",
    "hdfs://testcluster",
    {
      ...table("testcluster", FALLBACK),
      "fs.hdfs.impl": "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme",
    },
  ],
])("%s", (_, root, mounts) => {
  const settings = {
    ...mounts,
    "mapreduce.input.fileinputformat.input.dir.recursive": "true",
    "fs.viewfs.impl.disable.cache": "true",
    "fs.hdfs.impl.disable.cache": "true",
  };

  test.each(["/data", "/data/*o*", "/deep/er/b", "/file", "/years/*", "/years", "/deep", "/loose", "/none"])(
    "the plan of %s equals Hadoop's",
    async (path) => {
      const theirs = await oracle.plan({ paths: [root + path], settings }).then(
        ({ splits }) => comparable(splits),
        () => "refused",
      );
      const ours = await planSplits({ conf: clusterConf(settings), paths: root + path }).then(
        comparable,
        () => "refused",
      );
      expect(ours).toEqual(theirs);
      if (path.startsWith("/data")) expect(theirs).not.toBe("refused");
    },
  );

  test("a file that is a mount point is planned from above it too, where Hadoop looks for it in the wrong place", async () => {
    const conf = clusterConf({ ...settings, ...AS_DIRECTORIES });
    const paths = [...(await planSplits({ conf, paths: `${root}/` }))].map(({ path }) => path);
    expect(paths).toEqual(
      expect.arrayContaining([`${root}/file`, `${root}/data/sub/three`, `${root}/years/may/f`]),
    );
  });

  test("the home directory is the table's", async () => {
    const table = `fs.viewfs.mounttable.${root.split("//")[1]}`;
    const atHome = {
      ...settings,
      "fs.defaultFS": root,
      [`${table}.homedir`]: "/home",
      [`${table}.link./home/${currentUser()}`]: `${real}/b`,
    };
    const args = ["-stat", "%n %b", "one"];
    expect(await oracle.ask("Shell", { args, settings: atHome, input: "" })).toMatchObject({
      stdout: "one 500\n",
    });
    expect((await shell(args, clusterConf(atHome))).stdout).toBe("one 500\n");
  });

  test("the file shell writes through a mount point, and leaves the table's own paths alone", async () => {
    const run = async (...args: string[]) => (await shell(args, clusterConf(settings))).status;
    expect(await run("-cp", `${root}/file`, `${root}/deep/er/b/_copy`)).toBe(0);
    expect((await shell(["-stat", "%b", `${real}/b/_copy`], clusterConf())).stdout).toBe("500\n");
    expect(await run("-mv", `${root}/deep/er/b/_copy`, `${root}/data/_moved`)).toBe(1);
    expect(await run("-rm", "-r", "-skipTrash", `${root}/deep/er/b`)).toBe(1);
    expect(await run("-rm", "-r", "-skipTrash", `${root}/deep`)).toBe(1);
    expect(await run("-rm", "-skipTrash", `${root}/deep/er/b/_copy`)).toBe(0);
  });
});
