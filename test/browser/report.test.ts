import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../bench/datasets.js";
import { explainPlan } from "../../src/advice/explain.js";
import { htmlReport } from "../../src/advice/report/plan-report.js";
import { Key } from "../../src/core/config/keys.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { confOf, file, many, MIB, mixedFiles, planned, type TestFile } from "../advice/support.js";
import { scratch } from "../support/cli.js";
import { hollowParquet } from "../units/table-files.js";
import { open, OUTPUT, writePage } from "./pages.js";

const listingOf = (files: TestFile[]) =>
  scratch({ "in.jsonl": files.map((file) => JSON.stringify(file)).join("\n") });

function reportByCli(name: string, files: TestFile[], ...args: string[]) {
  writePage(name, ["plan", "--inventory", "in.jsonl", ...args], listingOf(files));
}

const WAREHOUSE = "examples/warehouse.jsonl.gz";

const troubled = [
  ...mixedFiles(3, 150),
  ...many(400, (index) =>
    file(`events/part-${index}.json`, 40_000 + index * 900, 128 * MIB, () => [`h${index % 12}`]),
  ),
  file("export.csv", 9000 * MIB, 128 * MIB, () => ["edge"]),
  file("upload.csv", 30_000 * MIB, 128 * MIB, () => ["edge"]),
];

test("the report shows the findings, the sizes, the hosts and the cuts", async () => {
  reportByCli("troubled", troubled, "-D", `${Key.maps}=200`);
  const page = await open("troubled");
  const { plan, conf } = await planned(troubled, { [Key.maps]: 200 });
  expect(await page.locator("#findings h3").allTextContents()).toEqual(
    explainPlan(plan, conf).findings.map(({ severity, code }) => `${severity.toUpperCase()} · ${code}`),
  );
  const counts = await page.locator("#sizes td:last-child").allTextContents();
  expect(counts.reduce((sum, count) => sum + Number(count.replaceAll(",", "")), 0)).toBe(plan.count);
  expect(await page.locator("#hosts tr:has(.alert) th").allTextContents()).toEqual(["edge"]);
  expect(await page.locator("#cuts figcaption").first().textContent()).toContain("upload.csv");

  expect(await page.locator("#directories td").first().textContent()).toBe("hdfs://nn:8020/in/events");
});

test("the report names its input and its date, and a click selects a whole cure", async () => {
  const before = Date.now();
  writePage("warehouse", ["explain", "--inventory", WAREHOUSE]);
  const page = await open("warehouse");
  const instant = (await page.locator("header time").getAttribute("datetime"))!;
  expect(Date.parse(instant)).toBeGreaterThanOrEqual(before);
  expect(await page.title()).toContain(`${WAREHOUSE}, ${instant.slice(0, 10)}`);
  await page.locator("#findings pre").first().click();
  expect(await page.evaluate(() => String(getSelection()).trim())).toBe(
    `--planner balanced -D ${Key.maxSize}=${512 * MIB}`,
  );
});

test("row groups are drawn below the splits, and splits that get none are pale", async () => {
  const cwd = scratch({
    "t/giant": hollowParquet([4 * MIB, 500_000]),
    "t/fine": hollowParquet(...many(6, (): [number, number] => [MIB / 2, 900])),
  });
  writePage(
    "units",
    ["explain", "t", "-D", `${Key.maxSize}=${MIB}`, "-D", `fs.local.block.size=${2 * MIB}`],
    cwd,
  );
  const page = await open("units");
  const [giant, fine] = await page.locator("#cuts figure").all();
  const counts = (figure: typeof giant) =>
    Promise.all([".unit", ".piece", ".piece.idle"].map((kind) => figure.locator(kind).count()));
  expect([await counts(giant), await counts(fine)]).toEqual([
    [1, 4, 3],
    [6, 3, 0],
  ]);
  expect(await giant.locator(".piece:not(.idle) title").textContent()).toContain(
    "reads 500,000 rows in 4 MiB",
  );
  const [piece, unit] = await Promise.all(
    [".piece", ".unit"].map((kind) => giant.locator(kind).first().boundingBox()),
  );
  expect(unit!.y).toBeGreaterThan(piece!.y);
  expect(unit!.width / piece!.width).toBeCloseTo(4, 1);
  expect(await page.locator("#sizes tr").first().textContent()).toBe("empty3");
});

test("splits are drawn to scale against their blocks", async () => {
  reportByCli("scale", [file("a", 400, 100, (block) => [`h${block}`])], "-D", `${Key.minSize}=150`);
  const page = await open("scale");
  const bytesOf = (selector: string) =>
    page.locator(selector).evaluateAll((boxes) =>
      boxes.map((box) => {
        const { x, width } = (box as SVGRectElement).getBBox();
        return [x, x + width].map((edge) => Math.round((400 * edge) / box.parentElement!.clientWidth));
      }),
    );
  expect(await bytesOf(".block")).toEqual([
    [0, 100],
    [100, 200],
    [200, 300],
    [300, 400],
  ]);
  expect(await bytesOf(".piece.alert")).toEqual([
    [0, 150],
    [150, 300],
  ]);
  expect(await bytesOf(".piece:not(.alert)")).toEqual([[300, 400]]);
});

test("a packed plan fits a phone, in the dark", async () => {
  reportByCli("phone", troubled, "--planner", "combine", "-D", `${Key.maxSize}=${300 * MIB}`);
  const page = await open("phone", { viewport: { width: 390, height: 800 }, colorScheme: "dark" });
  const lastColumn = await page.locator("#directories td[data-title='If compacted']").first().boundingBox();
  expect(lastColumn!.x + lastColumn!.width).toBeLessThan(390);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(17, 21, 28)");
});

test("names of files and hosts stay text", async () => {
  const name = `<b id="x">'&amp;<!--日本語${"long".repeat(100)}.gz`;
  reportByCli("names", [file(name, 900 * MIB, 128 * MIB, () => [`</title><i id="x">`])]);
  const page = await open("names");
  expect(await page.locator("#x").count()).toBe(0);
  expect(await page.locator("#cuts code").textContent()).toBe(`hdfs://nn:8020/in/${name}`);
  expect(await page.locator("#hosts th").textContent()).toBe(`</title><i id="x">`);
});

test("the report of ten million splits is under 2 MB", async () => {
  const conf = confOf({ [Key.maxSize]: 12 * MIB });
  const plan = await planSplits({ conf, inventory: generate({ files: 10_000, blocks: 100 }) });
  expect(plan.count).toBeGreaterThan(10_000_000);
  writeFileSync(join(OUTPUT, "large.html"), htmlReport(plan, conf));
  expect(statSync(join(OUTPUT, "large.html")).size).toBeLessThan(2_000_000);
  const page = await open("large");
  expect(await page.locator("#hosts").textContent()).toContain("All 1,000 hosts");
});
