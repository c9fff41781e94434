import { execFile } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { listEntries } from "../../src/fs/contents.js";
import type { Path } from "../../src/core/fs/path.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { packageFile } from "../../src/support/package-file.js";
import { CLI } from "../support/built.js";
import { jsonLines, scratch, splitwright } from "../support/cli.js";
import { CASES, OBJECTS } from "./s3a-cases.js";
import { at, bucketOf, open, s3Conf, server, settingsFor } from "./support/bucket.js";
import { startKeyServer } from "./support/key-server.js";

await bucketOf(OBJECTS, "recorded");

function cli(args: string[], settings: Record<string, string> = {}) {
  const defines = Object.entries({ ...settingsFor(), ...settings }).map(
    ([key, value]) => `-D${key}=${value}`,
  );
  return splitwright([...args, ...defines], {
    env: { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "" },
  });
}

test.each(Object.entries(CASES))("the plan equals S3A's: %s", (name, { paths, settings, planner }) => {
  const urls = paths.map((path) => `s3a://recorded/${path}`);
  const { stdout } = cli(["plan", ...urls, "--planner", planner, "--format", "jsonl"], settings);
  const recorded = readFileSync(packageFile(`test/fixtures/s3a/${name}.jsonl`), "utf8");
  expect(jsonLines(stdout)).toMatchObject(jsonLines(recorded));
});

test("s3:// keeps its scheme, and the SDK prints nothing", () => {
  const { status, stdout, stderr } = cli(["plan", "s3://recorded/in/c", "--format", "jsonl"]);
  expect([status, stderr]).toEqual([0, ""]);
  expect(jsonLines(stdout)).toMatchObject([{ path: "s3://recorded/in/c", length: 10 }]);
});

test("a refusal is one line, exit status 2, and shows no key", () => {
  const secret = `${server.secretAccessKey}x`;
  const { status, stdout, stderr } = cli(["plan", "s3a://recorded/in", "--verbose"], {
    "fs.s3a.secret.key": secret,
  });
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/^error: cannot (?:list|read) s3a:\/\/recorded\/in: .*secret key is wrong.*\n$/m);
  expect(stderr).not.toContain(secret);
});

test.each(["s3a://BUCKET/in/*", "s3a://BUCKET/in/*/*", "viewfs://v/mounted/*"])(
  "%s takes one request for all the small directories and none for a file",
  async (glob) => {
    const keys = Array.from({ length: 100 }, (_, index) => [`in/${index % 20}/${index}`, "x"]);
    const bucket = await bucketOf(Object.fromEntries(keys));
    const requested = vi.fn();
    subscribe("http.client.request.start", requested);
    onTestFinished(() => void unsubscribe("http.client.request.start", requested));
    const conf = s3Conf({ "fs.viewfs.mounttable.v.link./mounted": `s3a://${bucket}/in` });
    const plan = await planSplits({ conf, planner: "file", paths: glob.replace("BUCKET", bucket) });
    expect(plan.count).toBe(100);
    // The others look for the log of a table.
    const paths = requested.mock.calls.map(([{ request }]) => request.path);
    expect(paths.filter((path) => !/metadata|_delta_log|hoodie/.test(path))).toHaveLength(2);
  },
);

const padded = (number: number) => String(Math.floor(number)).padStart(4, "0");
const treeKeys = Array.from({ length: 300 }, (_, index) => [
  `in/large/${padded(index)}`,
  ...(index < 60 ? [`in/mixed/${padded(index)}${index % 7 === 3 ? "/x" : ""}`] : []),
  `in/small/${padded(index / 4)}${["/", "/a+b c", "/é/x", ".txt"][index % 4]}`,
]).flat();
const treeBucket = await bucketOf(
  Object.fromEntries(treeKeys.map((key) => [key, key.endsWith("/") ? "" : "x"])),
);

test.each(["1", "2"])(
  "flat pages and key ranges give the order of plain paging, in version %s",
  async (version) => {
    const settings = {
      "fs.s3a.paging.maximum": "14",
      "fs.s3a.list.version": version,
      "fs.s3a.connection.maximum": "4",
    };
    const s3 = await open(treeBucket, settings);
    const filesIn = async (path: Path): Promise<string[]> => {
      const below = (await listEntries(s3, path)).map((it) =>
        it.isDirectory ? filesIn(it.path) : [`${it.path}`],
      );
      return (await Promise.all(below)).flat();
    };
    const expected = await filesIn(at(s3, "in"));
    expect(expected).toHaveLength(585);

    const queries: string[] = [];
    const record = (message: unknown) =>
      queries.push((message as { request: { path: string } }).request.path);
    subscribe("http.client.request.start", record);
    onTestFinished(() => void unsubscribe("http.client.request.start", record));
    const { inventory } = await planSplits({
      conf: s3Conf(settings),
      paths: `s3a://${treeBucket}/in`,
      recursive: true,
    });
    expect(Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file))).toEqual(expected);
    expect(
      queries.filter((query) => query.includes("prefix=") && !query.includes("delimiter=")).length,
    ).toBeGreaterThan(0);
    if (version === "2")
      expect(queries).toContainEqual(expect.stringMatching(/delimiter=.*start-after=in%2Flarge/));
    // Nothing was listed over again for want of joining up.
    expect(
      queries.filter((query) => /delimiter=.*prefix=in%2Flarge%2F(&|$)/.test(query)).length,
    ).toBeLessThan(35);
  },
);

test("one walk lists several buckets, schemes and overlapping inputs, each as it does alone", async () => {
  const other = await bucketOf({ "in/a/1": "x", "in/b/2": "x", "in/b/c/3": "x" });
  const inputs = [
    `s3a://${treeBucket}/in/small`,
    `s3a://${other}/in`,
    `s3://${other}/in/*`,
    `s3a://${treeBucket}/in`,
    `s3a://${treeBucket}/in/*/000?`,
  ];
  const filesOf = async (paths: string) => {
    const { inventory } = await planSplits({ conf: s3Conf(), paths, recursive: true });
    return Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file));
  };
  const alone = await Promise.all(inputs.map(filesOf));
  expect(alone.map((files) => files.length)).toEqual([225, 3, 3, 585, 40]);
  expect(await filesOf(inputs.join(","))).toEqual(alone.flat());
});

const SMALL_SPLITS = { "fs.s3a.block.size": "333" };

test("verify finds each record once across ranged reads", () => {
  expect(cli(["verify", "s3a://recorded/in/big"], SMALL_SPLITS)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("350"),
  });
});

test("a local job reads S3 input, and cannot write there", () => {
  const output = join(scratch(), "out");
  const job = ["run", "-input", "s3a://recorded/in/big", "-mapper", "cat", "-reducer", "wc -l", "-output"];
  expect(cli([...job, output], SMALL_SPLITS).status).toBe(0);
  expect(parseInt(readFileSync(join(output, "part-00000"), "utf8"))).toBe(350);
  const refused = cli([...job, "s3a://recorded/out"]);
  expect(refused.status).not.toBe(0);
  expect(refused.stderr).toMatch(/S3/);
});

test("a job that would miss an object, since no path can name it, does not start", async () => {
  const { port, close } = await startKeyServer(["in/a", "in//b"]);
  onTestFinished(close);
  const output = join(scratch(), "out");
  const defines = Object.entries(settingsFor(port)).map(([key, value]) => `-D${key}=${value}`);
  const job = ["run", ...defines, "-input", "s3a://bucket/in", "-mapper", "cat", "-output", output];
  // The server runs in this process, which therefore cannot wait for the command in the usual way.
  await expect(promisify(execFile)(process.execPath, [CLI, ...job])).rejects.toThrow(
    /would miss some of its input/,
  );
  expect(existsSync(output)).toBe(false);
});

test("a plan of one object takes one request", async () => {
  const requested = vi.fn();
  subscribe("http.client.request.start", requested);
  onTestFinished(() => void unsubscribe("http.client.request.start", requested));
  const paths = `s3a://${treeBucket}/${treeKeys[0]}`;
  const plan = await planSplits({ conf: s3Conf(), planner: "file", paths });
  expect([plan.count, requested.mock.calls.length]).toEqual([1, 1]);
});
