import fc from "fast-check";
import { expect, test } from "vitest";
import {
  Configuration,
  explainPlan,
  MemoryFileSystem,
  planSplits,
  tuneSplits,
  verifyPlan,
} from "../../src/index.js";
import { partsOf } from "../../src/core/plan/split-plan.js";
import { confWith, inventoryOf, layouts, MAX_SIZE } from "../support/layouts.js";
import { changeMachine, useSmallSegments } from "../support/segments.js";

const planners = fc.constantFrom("file", "mapred", "combine", "balanced", "spark", "tez");

function expectSameSplits(plan) {
  const splits = [...plan];
  const backwards = splits.map((_, task) => plan.at(-1 - task));
  expect(JSON.stringify(backwards.reverse())).toBe(JSON.stringify(splits));

  const { file, start, length, task, hosts, firstHost, hostNames } = plan.columns();
  const rows = Array.from(file, (_, row) => [
    task?.[row] ?? row,
    plan.inventory.path(file[row]),
    start[row],
    length[row],
  ]);
  const parts = splits.flatMap((split, at) =>
    partsOf(split).map((part) => [at, part.path, part.start, part.length]),
  );
  expect(JSON.stringify(rows)).toBe(JSON.stringify(parts));
  expect(task !== undefined).toBe(plan.packed);
  expect(firstHost).toHaveLength(plan.count + 1);
  const named = splits.map((_, at) =>
    Array.from(hosts.subarray(firstHost[at], firstHost[at + 1]), (id) => hostNames[id]),
  );
  expect(JSON.stringify(named)).toBe(JSON.stringify(splits.map((split) => split.hosts)));
}

test("at and columns give the splits that iterating gives", () =>
  fc.assert(
    fc.asyncProperty(
      layouts,
      planners,
      fc.constantFrom("wasm", "ts"),
      fc.constantFrom(1, 3, 100),
      async ({ files, settings }, planner, engine, segmentFiles) => {
        useSmallSegments(segmentFiles);
        const sizes = { [MAX_SIZE]: 2 ** 44, "spark.sql.files.maxPartitionBytes": 2 ** 44 };
        const inventory = inventoryOf(files, engine);
        expectSameSplits(await planSplits({ inventory, planner, settings: { ...sizes, ...settings } }));
      },
    ),
    { seed: 20, numRuns: 80 },
  ));

test("at finds every task among many runs in several segments", async () => {
  useSmallSegments(70);
  const files = Array.from({ length: 300 }, (_, file) => ({
    path: `/in/${file}`,
    blockSize: 10 + (file % 7),
    blocks: Array.from({ length: file % 5 }, (_, block) => ({
      length: 9 + (file % 11),
      hosts: [`h${block}`],
    })),
  }));
  expectSameSplits(await planSplits({ inventory: inventoryOf(files) }));
});

test("at takes its argument as an array does", async () => {
  const plan = await planSplits({ inventory: inventoryOf([{ path: "/a", blockSize: 10, length: 35 }]) });
  for (const task of [0, 3, 4, -4, -5, 1.9, -0.5, NaN, Infinity])
    expect(plan.at(task)).toEqual([...plan].at(task));
});

test("sourceFile leads back past the files that a planner leaves out", async () => {
  const inventory = inventoryOf(
    ["a._COPYING_", "b"].map((name) => ({ path: `/in/${name}`, blockSize: 10, length: 5 })),
  );
  const { file, sourceFile } = (await planSplits({ inventory, planner: "spark" })).columns();
  expect([[...file], [...sourceFile]]).toEqual([[0], [1]]);
});

test.each(["file", "spark"])("changing the file column of %s leaves sourceFile alone", async (planner) => {
  const inventory = inventoryOf(
    ["a._COPYING_", "b"].map((name) => ({ path: `/in/${name}`, blockSize: 10, length: 5 })),
  );
  const plan = await planSplits({ inventory, planner });
  const columns = plan.columns();
  columns.file.fill(7);
  expect(columns.sourceFile).toEqual(plan.columns().sourceFile);
});

test.each([
  new Map([[MAX_SIZE, 10]]),
  `${MAX_SIZE}=10`,
  null,
  { mapreduce: { job: { maps: 3 } } },
  { [MAX_SIZE]: () => 10 },
])("settings of another shape, %o, are refused and not ignored", async (settings) => {
  const inventory = inventoryOf([{ path: "/a", blockSize: 100, length: 100 }]);
  await expect(planSplits({ inventory, settings })).rejects.toMatchObject({ code: "BAD_CONF_VALUE" });
});

test("advice goes by the settings that a plan was made with", async () => {
  const store = new MemoryFileSystem("mem://test");
  store.addFile("/in/a", "one;two;six;");
  const input = { paths: "mem://test/in", fileSystems: [store] };
  const settings = { [MAX_SIZE]: 4, "textinputformat.record.delimiter": ";" };
  const conf = confWith(settings);
  const [plan, usual] = [await planSplits({ ...input, settings }), await planSplits({ ...input, conf })];
  expect(explainPlan(plan, new Configuration()).formula).toEqual(explainPlan(usual, conf).formula);
  expect(await verifyPlan(plan, input)).toEqual(await verifyPlan(usual, { ...input, conf }));
  const bySettings = {
    ...input,
    paths: undefined,
    settings: { "mapreduce.input.fileinputformat.inputdir": input.paths },
  };
  expect((await tuneSplits({ maps: 2 }, bySettings)).settings).toEqual(
    (await tuneSplits({ maps: 2 }, input)).settings,
  );
});

test("columns that would not fit in memory are refused", async () => {
  const plan = await planSplits({ inventory: inventoryOf([{ path: "/a", blockSize: 1, length: 10 ** 6 }]) });
  changeMachine({ memory: () => ({ used: 0, limit: 10 ** 7 }) });
  expect(() => plan.columns()).toThrow(expect.objectContaining({ code: "OUT_OF_MEMORY" }));
});

test("settings beat conf, and leave it as it was", async () => {
  const inventory = inventoryOf([{ path: "/a", blockSize: 100, length: 100 }]);
  const conf = confWith({ [MAX_SIZE]: 50 });
  expect((await planSplits({ inventory, conf, settings: { [MAX_SIZE]: 10 } })).count).toBe(10);
  expect((await planSplits({ inventory, conf, settings: { [MAX_SIZE]: undefined } })).count).toBe(2);
  await expect(planSplits({ inventory, settings: { [MAX_SIZE]: "big" } })).rejects.toThrow(
    '"big" (settings)',
  );
});
