import { describe, expect, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { listEntries } from "../../src/fs/contents.js";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { Path } from "../../src/core/fs/path.js";
import { Stores } from "../../src/fs/stores.js";
import { submitJob } from "../../src/job/submitter.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import type { Runner, RunningJob } from "../../src/runner/runner.js";
import type { Observer } from "../../src/core/support/observer.js";
import { scratch } from "../support/cli.js";
import { failure } from "../support/failure.js";

// test/hadoop/submit.test.ts holds a staged directory against Hadoop's own. These are the cases that it cannot show.
const ROOT = new Path("mem://test/user/.staging");
const JOB = ROOT.child("job_1_0001");

function setUp(settings: Record<string, string> = {}, observer: Observer = {}) {
  const local = scratch({ "a/x": "first", "b/x": "second", "c,d #e": "odd", "app.jar": "jar" });
  const store = new MemoryFileSystem();
  const conf = new Configuration();
  for (const [key, value] of Object.entries(settings)) conf.set(key, value.replaceAll("LOCAL", local));
  const runner = {
    traits: { runsHere: true, runsJava: false, hasContainers: false },
    stagingRoot: async () => ROOT,
    newJobId: async () => JOB.name,
    configure: async () => {},
    submit: async ({ id }) => ({ id }) as RunningJob,
  } as Partial<Runner> as Runner;
  const submit = async () => {
    const splits = await planSplits({ paths: [`${local}/a`] });
    const stores = new Stores(conf, {}, [store]);
    await submitJob({ kind: "streaming", runner, splits }, { conf, stores, observer });
    return Configuration.fromXml(store.readText(JOB.child("job.xml")));
  };
  return { store, runner, submit };
}

test("two files of one name are both uploaded, and odd names survive the list", async () => {
  const { store, submit } = setUp({ tmpfiles: "LOCAL/a/x#one,LOCAL/b/x#two,LOCAL/c%2Cd %23e" });
  const uris = (await submit()).getStrings("mapreduce.job.cache.files");
  expect(uris.map((uri) => store.readText(decodeURIComponent(uri.split("#")[0])))).toEqual([
    "first",
    "second",
    "odd",
  ]);
  expect(uris.map((uri) => uri.split("#")[1])).toEqual(["one", "two", undefined]);
});

test("a file that all may read is shared among users, unless it lies in an encryption zone", async () => {
  const { store, submit } = setUp({ tmpfiles: "mem://test/lib/plain,mem://test/zone/secret" });
  for (const path of ["mem://test/lib/plain", "mem://test/zone/secret"])
    await store.create(new Path(path), Buffer.from("x"), { permission: 0o644 });
  const status = store.status.bind(store);
  store.status = async (path) => {
    const found = await status(path);
    return found && { ...found, isEncrypted: path.pathname.startsWith("/zone") };
  };
  expect((await submit()).get("mapreduce.job.cache.files.visibilities")).toBe("true,false");
});

test("behind a mount point, the real directories decide whether a file is shared", async () => {
  const { store, submit } = setUp({
    "fs.viewfs.mounttable.fed.link./open": "mem://test/open/lib",
    "fs.viewfs.mounttable.fed.link./closed": "mem://test/closed/lib",
    "mapreduce.job.cache.files": "viewfs://fed/open/a,viewfs://fed/closed/b",
  });
  for (const path of ["mem://test/open/lib/a", "mem://test/closed/lib/b"])
    await store.create(new Path(path), Buffer.from("x"), { permission: 0o644 });
  await store.setPermission(new Path("mem://test/closed"), 0o700);
  expect((await submit()).get("mapreduce.job.cache.files.visibilities")).toBe("true,false");
});

test("job.xml has our job directory, and no delegation token", async () => {
  const token = "splitwright.hdfs.delegation.token";
  const staged = await setUp({
    "mapreduce.job.dir": "/home",
    [token]: "t",
  }).submit();
  expect([staged.get("mapreduce.job.dir"), staged.get(token)]).toEqual([String(JOB), undefined]);
});

test("each step is traced with its time, in Hadoop's order", async () => {
  const lines: string[] = [];
  await setUp({}, { onTrace: (line) => lines.push(line) }).submit();
  expect(lines.map((line) => line.replace(/: \d+ ms$/, ""))).toEqual([
    ...[`staging area ${ROOT}`, "submit host", "job id", `upload to ${JOB}`],
    ...["write 1 split", "write job.xml", "submit job_1_0001"],
  ]);
});

describe("the staging area", () => {
  test("is closed to others again", async () => {
    const { store, submit } = setUp();
    await store.mkdirs(ROOT, 0o777);
    await submit();
    expect((await store.status(ROOT))?.permission).toBe(0o700);
  });

  test("leaves the directories above it open to others", async () => {
    const { store, submit } = setUp();
    await submit();
    const modes = await Promise.all(
      [ROOT.parent, ROOT].map(async (path) => (await store.status(path))?.permission),
    );
    expect(modes).toEqual([0o755, 0o700]);
  });

  test("is refused if it is someone else's", async () => {
    const { store, submit } = setUp();
    await store.mkdirs(ROOT);
    const status = store.status.bind(store);
    store.status = async (path) => ({ ...(await status(path))!, owner: "someone-else" });
    await expect(submit()).rejects.toMatchObject(failure("STAGING_NOT_OURS", "someone-else"));
  });

  test("keeps the directory of another job with the same id", async () => {
    const { store, submit } = setUp();
    store.addFile(JOB.child("job.xml"), "theirs");
    await expect(submit()).rejects.toMatchObject(failure("ALREADY_EXISTS"));
    expect(store.readText(JOB.child("job.xml"))).toBe("theirs");
  });
});

describe("a failure removes the job directory", () => {
  const settings = { tmpfiles: "LOCAL/a", "mapreduce.job.jar": "LOCAL/app.jar" };

  test.each(["/files/a/x", "job.jar", "job.splitmetainfo", "job.xml"])("when writing %s", async (name) => {
    const { store, submit } = setUp(settings);
    const create = store.create.bind(store);
    store.create = (path, ...rest) =>
      path.pathname.includes(name) ? Promise.reject(new Error("full")) : create(path, ...rest);
    await expect(submit()).rejects.toThrow("full");
    expect(await listEntries(store, ROOT)).toEqual([]);
  });

  test("when the runner refuses the job", async () => {
    const { store, runner, submit } = setUp(settings);
    runner.submit = () => Promise.reject(new Error("refused"));
    await expect(submit()).rejects.toThrow("refused");
    expect(await listEntries(store, ROOT)).toEqual([]);
  });

  test("when the caller aborts", async () => {
    const controller = new AbortController();
    const onTrace = (line: string) => line.startsWith("upload") && controller.abort();
    const { store, submit } = setUp(settings, { signal: controller.signal, onTrace });
    await expect(submit()).rejects.toMatchObject({ name: "AbortError" });
    expect(await listEntries(store, ROOT)).toEqual([]);
  });
});
