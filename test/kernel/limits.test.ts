import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { planSplits } from "../../src/index.js";
import { InventoryBuilder } from "../../src/core/inventory/builder.js";
import { Pace } from "../../src/core/support/pace.js";
import { packageFile } from "../../src/support/package-file.js";
import { CLI } from "../support/built.js";
import { scratch } from "../support/cli.js";
import { changeMachine } from "../support/segments.js";
import { confWith, inventoryOf, MAX_SIZE } from "../support/layouts.js";

/** Runs Node under a shell's limit. */
function limited(limit: string, args: string[], cwd?: string) {
  const { status, stdout, stderr } = spawnSync(
    "sh",
    ["-c", `ulimit ${limit}; exec "$@"`, "sh", process.execPath, ...args],
    { cwd, encoding: "utf8" },
  );
  expect(status, stderr).toBe(0);
  return stdout;
}

test.runIf(process.platform === "linux")("a job is planned and run in 4 GB of address space", () => {
  const cwd = scratch({ "in/a": "one\ntwo\n" });
  limited(
    "-v 4000000",
    [CLI, "run", "-input", "in", "-output", "out", "-mapper", "cat", "-reducer", "wc -l"],
    cwd,
  );
  expect(spawnSync("cat", ["out/part-00000"], { cwd, encoding: "utf8" }).stdout).toBe("2\t\n");
});

test.runIf(process.platform === "linux")(
  "more plans can be held than the address space has memories for",
  () => {
    const script = `
    const { planSplits } = await import(${JSON.stringify(packageFile("dist/index.js"))});
    const held = [];
    while (held.length < 30) held.push(await planSplits({ inventory: "listing" }));
    console.log(new Set(held.map((plan) => [...plan][0].path)));`;
    expect(
      limited(
        "-v 100000000",
        ["--input-type=module", "-e", script],
        scratch({ listing: '{"path":"/a","length":1}\n' }),
      ),
    ).toBe("Set(1) { '/a' }\n");
  },
);

test.each([
  [200_000, 30, 1],
  [2_000_000, 7, 2],
])(
  "inventories of %i files that are planned %i times on %i threads, and dropped, are given back",
  (files, rounds, threads) => {
    const script = `
    const { Configuration, createInventory, planSplits } = await import(${JSON.stringify(packageFile("dist/index.js"))});
    const starts = Uint32Array.from({ length: ${files} + 1 }, (_, file) => 40 * file);
    const paths = { bytes: Buffer.alloc(40 * ${files}, "/".padEnd(40, "p")), starts };
    const conf = new Configuration().set("splitwright.threads", ${threads});
    const before = process.memoryUsage.rss();
    let peak = 0;
    for (let round = 0; round < ${rounds}; round++) {
      const inventory = createInventory({ paths, lengths: starts.subarray(1), blockSize: 2 ** 30 });
      const chunks = (await planSplits({ inventory, conf })).encode();
      // The first records are enough to set the threads to work.
      for (const { done } of chunks) if (done > 0) break;
      await new Promise((resume) => setTimeout(resume, 10));
      peak = Math.max(peak, process.memoryUsage.rss() - before);
    }
    console.log(peak);`;
    const oneRound = files * 110;
    expect(Number(limited("-c 0", ["--input-type=module", "-e", script]))).toBeLessThan(
      2 ** 28 + 3 * oneRound,
    );
  },
);

test("the ts engine plans with no WebAssembly in the process", () => {
  const hide = `${scratch({ "hide.cjs": "delete globalThis.WebAssembly;" })}/hide.cjs`;
  const args = [
    `--require=${hide}`,
    CLI,
    "plan",
    "--engine",
    "ts",
    "--inventory",
    "examples/warehouse.jsonl.gz",
    "--write-splits",
    scratch(),
  ];
  expect(limited("-c 0", args)).toContain("Splits");
});

test("a million directories are chosen from in a heap of 64 MB", () => {
  const script = `
    const { planSplits } = await import(${JSON.stringify(packageFile("dist/index.js"))});
    const { InventoryBuilder } = await import(${JSON.stringify(packageFile("dist/core/inventory/builder.js"))});
    const builder = new InventoryBuilder();
    for (let k = 0; k < 1e6; k++) builder.addFile("/d/k=" + k + (k % 2 ? "/part-0" : "/_SUCCESS"), 1, 1);
    console.log((await planSplits({ inventory: builder.seal(), paths: "/d", recursive: true })).count);`;
  expect(limited("-c 0", ["--max-old-space-size=64", "--input-type=module", "-e", script])).toBe("500000\n");
});

test.each(["wasm", "ts"] as const)(
  "on %s, work past the machine's memory is refused before it starts",
  async (engine) => {
    const inventory = inventoryOf([{ path: "/a", length: 3e7, blockSize: 1 }], engine);
    changeMachine({ memory: () => ({ used: 2 ** 20, limit: 2 ** 27 }) });
    const refusal = { code: "OUT_OF_MEMORY", message: expect.stringContaining("can be used here") };
    await expect(
      planSplits({ inventory, planner: "combine", conf: confWith({ [MAX_SIZE]: 1 }) }),
    ).rejects.toMatchObject(refusal);
    expect(() => new InventoryBuilder(engine).writer.columns.blockList.reserve(2 ** 26)).toThrow(
      expect.objectContaining(refusal),
    );
  },
);

test.each([
  ["file", undefined],
  ["file", "/d"],
  ["combine", undefined],
  ["balanced", undefined],
  ["spark", undefined],
] as const)("%s with the paths %s hears an abort in the middle of its work", async (planner, paths) => {
  const due = vi.spyOn(Pace.prototype, "due").mockReturnValue(true);
  onTestFinished(() => due.mockRestore());
  const inventory = inventoryOf([{ path: "/d/a", length: 9, blockSize: 3 }]);
  const controller = new AbortController();
  // Runs only if the event loop turns before the plan is done.
  setImmediate(() => controller.abort());
  await expect(planSplits({ inventory, planner, paths, signal: controller.signal })).rejects.toMatchObject({
    name: "AbortError",
  });
});
