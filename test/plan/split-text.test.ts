import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Path } from "../../src/core/fs/path.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { PLANNERS } from "../../src/core/plan/planners/planner-list.js";
import { decodeSplitFiles } from "../../src/plan/read-split-files.js";
import { SplitPlan, type PlannerName } from "../../src/core/plan/split-plan.js";
import { CheckedSplits, planText, type TextChunk } from "../../src/plan/split-text.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { fuzzing } from "../inventory/damage.js";
import { confWith, encoded, inventoryOf, MAX_SIZE } from "../support/layouts.js";

const FORMATS = ["json", "jsonl", "csv"] as const;
const head = { count: 0 };
// nline reads the files themselves.
const planners = Object.keys(PLANNERS).filter((name) => name !== "nline") as PlannerName[];

afterEach(() => void vi.restoreAllMocks());

async function joined(chunks: AsyncIterable<TextChunk>) {
  const parts: Buffer[] = [];
  for await (const { text } of chunks) parts.push(Buffer.from(text));
  return Buffer.concat(parts).toString("latin1");
}

function stored({ split, meta }: { split: Buffer; meta: Buffer }) {
  return decodeSplitFiles(split, meta, new Path("/splits"));
}

function checked(files: { split: Buffer; meta: Buffer }) {
  let lengths: number[] = [];
  const splits = new CheckedSplits(
    stored(files),
    (length) => void lengths.push(length),
    () => (lengths = []),
  );
  return { splits, lengths };
}

async function expectSameText(plan: SplitPlan) {
  const files = PLANNERS[plan.planner].inputFormat && checked(encoded(plan));
  if (files) expect(files.lengths).toEqual([...plan].map(({ length }) => length));
  for (const format of FORMATS) {
    const plain = { format, head, usesKernel: false };
    expect(await joined(planText(plan, { format, head }))).toBe(await joined(planText(plan, plain)));
    if (files)
      expect(await joined(files.splits.text({ format, head }))).toBe(await joined(files.splits.text(plain)));
  }
}

const LENGTHS = [1, 9, 10, 99_999_999, 100_000_000, 100_000_001, 2 ** 32, 10 ** 12 + 7, 2 ** 46];
const NAMES = [
  "a",
  "a,b",
  'q"',
  "back\\slash",
  "line\nbreak",
  "日志",
  "\x7f",
  "x".repeat(15),
  "y".repeat(300),
];
const files = fc.array(
  fc.record({
    path: fc
      .tuple(fc.constantFrom("/in/", "=", "hdfs://nn/"), fc.constantFrom(...NAMES))
      .map((parts) => parts.join("")),
    blockSize: fc.constant(2 ** 46),
    blocks: fc.array(
      fc.record({
        length: fc.constantFrom(...LENGTHS),
        hosts: fc.shuffledSubarray(["h1", "10.0.0.1", "-h", 'h"', "n".repeat(130)], { maxLength: 3 }),
      }),
      { maxLength: 3 },
    ),
  }),
  { maxLength: 8 },
);

test("the kernel prints what JSON.stringify and the CSV library print", async () => {
  await fc.assert(
    fc.asyncProperty(files, fc.constantFrom(...planners), async (files, planner) => {
      const conf = confWith({ [MAX_SIZE]: 2 ** 45, "spark.sql.files.maxPartitionBytes": 2 ** 45 });
      await expectSameText(await planSplits({ inventory: inventoryOf(files), planner, conf }));
    }),
    fuzzing(30),
  );
});

test.for(["file", "combine", "spark"] as const)(
  "a %s plan that is larger than any buffer makes no object",
  async (planner) => {
    const many = Array.from({ length: 3000 }, (_, file) => ({
      path: `/in/${"d".repeat(200)}/${file}`,
      blockSize: 2 ** 30,
      blocks: [{ length: 1 + file ** 2, hosts: ["h1", "h2"] }],
    }));
    const plan = await planSplits({ inventory: inventoryOf(many), planner, conf: confWith() });
    await expectSameText(plan);
    const iterate = vi.spyOn(SplitPlan.prototype, "splitAt" as never);
    expect(await joined(planText(plan, { format: "csv", head }))).toContain(`/2999,0,${1 + 2999 ** 2},`);
    expect(iterate).not.toHaveBeenCalled();
  },
);

test.for(["/in/plain", '/in/"quoted"'])(
  "a split of many parts under %s is printed in small chunks",
  async (directory) => {
    const many = Array.from({ length: 4000 }, (_, file) => ({
      path: `${directory}/${"d".repeat(200)}/${file}`,
      blockSize: 8,
      length: 5,
    }));
    const plan = await planSplits({ inventory: inventoryOf(many), planner: "combine", conf: confWith() });
    await expectSameText(plan);
    expect(await joined(planText(plan, { format: "jsonl", head }))).toBe(`${JSON.stringify(plan.at(0))}\n`);
    for (const format of FORMATS) {
      for await (const { text } of planText(plan, { format, head, usesKernel: false }))
        expect(text.length).toBeLessThan(2 ** 17);
    }
  },
);

test("cached hosts are printed, and a terminal gets no control characters", async () => {
  const block = { length: 5, hosts: ["h1", "h2"], cached: ["h2"] };
  const inventory = inventoryOf([{ path: "/\x1b]0;x\x9b", blockSize: 8, blocks: [block] }]);
  const plan = await planSplits({ inventory, conf: confWith() });
  expect(await joined(planText(plan, { format: "jsonl", head }))).toContain('"cachedHosts":["h2"]');
  for (const format of FORMATS) {
    expect(await joined(planText(plan, { format, head, escapesControls: true }))).toContain(
      "/\\u001b]0;x\\u009b",
    );
  }
});

test.for(["file", "combine"] as const)(
  "the kernel accepts no %s split files that the reader refuses",
  async (planner) => {
    const three = ["/a", "/b", "/c"].map((path) => ({
      path,
      blockSize: 200,
      blocks: [{ length: 300, hosts: ["h"] }],
    }));
    const whole = encoded(
      await planSplits({ inventory: inventoryOf(three), planner, conf: confWith({ [MAX_SIZE]: 400 }) }),
    );
    const outcome = async (read: () => Promise<unknown>) =>
      read().catch((error) => (error instanceof SplitwrightError ? error.message : Promise.reject(error)));
    const edit = fc.tuple(
      fc.constantFrom("split", "meta"),
      fc.noBias(fc.nat(999)),
      fc.nat(255),
      fc.constantFrom(0, 0, 0, 1, -1),
    );
    await fc.assert(
      fc.asyncProperty(edit, async ([name, place, byte, growth]) => {
        const bytes = Buffer.concat([whole[name]], whole[name].length + growth);
        if (growth === 0) bytes[place % bytes.length] = byte;
        const files = { ...whole, [name]: bytes };
        const text = async (usesKernel: boolean) =>
          joined(checked(files).splits.text({ format: "jsonl", head, usesKernel }));
        expect(await outcome(() => text(true))).toEqual(
          await outcome(async () => ([...stored(files)], text(false))),
        );
      }),
      fuzzing(80),
    );
  },
);
