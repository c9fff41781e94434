import { spawnSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { Key } from "../../src/core/config/keys.js";
import {
  Configuration,
  MemoryFileSystem,
  planSplits,
  readRecords,
  type InputRecord,
} from "../../src/index.js";
import { packageFile } from "../../src/support/package-file.js";
import { scratch } from "../support/cli.js";
import { failure } from "../support/failure.js";

function storeWith(files: Record<string, string | Buffer>) {
  const memory = new MemoryFileSystem();
  for (const [name, data] of Object.entries(files)) memory.addFile(`/in/${name}`, data);
  return memory;
}

async function all(...args: Parameters<typeof readRecords>) {
  const records: InputRecord[] = [];
  for await (const record of readRecords(...args)) records.push(record);
  return records;
}

test.each(["file", "mapred", "combine", "balanced", "spark", "nline"] as const)(
  "the splits of %s give each record once after passing through JSON",
  async (planner) => {
    const files = { "a [1], 100%#?": "one\r\ntwo\nthree", empty: "" };
    const conf = new Configuration().set(Key.maxSize, 4).set("spark.sql.files.maxPartitionBytes", 4);
    const packed = planner === "nline" ? {} : { "b.gz": gzipSync("x\ny\n") };
    const options = { conf, fileSystems: [storeWith({ ...files, ...packed })] };
    const records: InputRecord[] = [];
    for (const split of await planSplits({ ...options, planner, paths: "mem://test/in" }))
      records.push(...(await all(JSON.parse(JSON.stringify(split)), options)));
    expect(records.map(({ path, offset, bytes }) => `${path} ${offset} ${bytes}`).sort()).toEqual([
      ...["0 one", "5 two", "9 three"].map((record) => `mem://test/in/a [1], 100%#? ${record}`),
      ...(planner === "nline" ? [] : ["mem://test/in/b.gz 0 x", "mem://test/in/b.gz 2 y"]),
    ]);
  },
);

const LONG = Array.from({ length: 3000 }, (_, n) => `${n}`.padEnd(999, "."));
const WHOLE = { path: "mem://test/in/long", start: 0, length: 3_000_000 };

test("a record's bytes stay as they are while later ones are read", async () => {
  const records = await all(WHOLE, { fileSystems: [storeWith({ long: `${LONG.join("\n")}\n` })] });
  expect(records.every(({ bytes }, n) => `${bytes}` === LONG[n])).toBe(true);
  expect(records).toHaveLength(LONG.length);
});

test.each(["leaving the loop", "aborting"])("%s closes the file", async (how) => {
  const memory = storeWith({ long: `${LONG.join("\n")}\n` });
  const read = memory.read.bind(memory);
  let open = 0;
  vi.spyOn(memory, "read").mockImplementation(async function* (...args) {
    try {
      open++;
      yield* read(...args);
    } finally {
      open--;
    }
  });
  const controller = new AbortController();
  const records = readRecords(WHOLE, { fileSystems: [memory], signal: controller.signal });
  await records.next();
  expect(open).toBe(1);
  if (how === "aborting") {
    controller.abort(new Error("enough"));
    await expect(records.next()).rejects.toThrow("enough");
  } else await records.return();
  expect(open).toBe(0);
});

test.each([null, "mem://test/in/a", { path: "a", start: "0", length: 1 }, { parts: [{ path: "a" }] }])(
  "%j is refused as a split",
  (split) =>
    expect(all(split as never)).rejects.toMatchObject(failure("BAD_OPTION", "path, start and length")),
);

test("the example scheduler counts the words of many splits on two threads", () => {
  const data = scratch({ a: "to be or\nnot to be\n".repeat(50), "b.gz": gzipSync("be\n") });
  const { stdout } = spawnSync(process.execPath, ["--import", "tsx", "examples/scheduler.ts", data, "2"], {
    cwd: packageFile("."),
    encoding: "utf8",
  });
  expect(stdout).toBe("be\t101\nnot\t50\nor\t50\nto\t100\n");
});
