import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { generateWarehouse } from "../../bench/warehouse.js";
import { surveyReport, surveyTables, type Survey, type SurveyedTable } from "../../src/index.js";
import { formatCount } from "../../src/core/support/format.js";
import { look, open, OUTPUT, writePage } from "./pages.js";

const FILES = Number(process.env.SURVEY_FILES ?? 1_000_000);
const ROOT = "hdfs://nn:8020/warehouse/";
const MARKUP = `<u>"'&amp;<!--</script><u>日本語`;
const PHONE = { viewport: { width: 390, height: 800 } };

let survey: Survey;
let tables: SurveyedTable[];

beforeAll(async () => {
  const rename = (name: string, table: number) => (table % 40 === 0 ? `${name}${MARKUP}` : name);
  const shape = { files: FILES, tables: 3000, rename };
  const since = generateWarehouse({ ...shape, share: (table) => [1.4, 0.7, 0.9, 1, 1][table % 5] });
  survey = await surveyTables({ inventory: generateWarehouse(shape), since });
  tables = [...survey.tables()];
  writeFileSync(join(OUTPUT, "survey.html"), surveyReport(survey));
}, 300_000);

const nameOf = ({ path }: SurveyedTable) => path.slice(ROOT.length);
const listed = (page: Page) => page.locator("#list tbody td:first-child").allTextContents();

/** Each box of the picture, once it is known that the start of its name can be read. */
async function boxes(page: Page) {
  const found = await page.locator("#treemap > *").evaluateAll((cells) =>
    cells.map((cell) => {
      const { width, height } = cell.getBoundingClientRect();
      const files = Number(cell.querySelector("span")!.textContent.replace(/\D/g, ""));
      return {
        name: cell.querySelector("b")!.textContent,
        files,
        width,
        height,
        opens: cell.localName === "button",
      };
    }),
  );
  expect(found.filter(({ name, width, height }) => !name || width < 40 || height < 20)).toEqual([]);
  return found;
}

test.each([true, false])(
  "it opens with the total, the change and where to start (scripts: %s)",
  async (javaScriptEnabled) => {
    expect(statSync(join(OUTPUT, "survey.html")).size).toBeLessThan(3e6);
    const page = await open(
      "survey",
      { javaScriptEnabled },
      javaScriptEnabled ? "survey" : "survey-no-script",
    );
    const { files, filesBefore, tasksSaved } = survey.totals;
    expect(await page.locator("h1").textContent()).toContain(`would save ${formatCount(tasksSaved)} of`);
    const figures = await page.locator(".tiles dt + dd").allTextContents();
    expect(figures.slice(0, 2).map((text) => Number(text.replaceAll(",", "")))).toEqual([
      FILES,
      files - filesBefore!,
    ]);
    expect(await page.locator("#tables b").allTextContents()).toEqual(tables.slice(0, 10).map(nameOf));
    expect(await page.locator("#owners b").allTextContents()).toEqual(
      survey.owners(10).map(({ owner }) => owner),
    );
    expect(await listed(page)).toEqual(tables.slice(0, 25).map(nameOf));
    await page.locator("#tables summary").first().click();
    expect(await page.locator("#tables pre").first().innerText()).toContain("CREATE TABLE");
    expect([await page.locator("#map").isVisible(), await page.locator("u").count()]).toEqual([
      javaScriptEnabled,
      0,
    ]);
  },
);

test.each([
  ["wide", {}],
  ["phone", { ...PHONE, colorScheme: "dark" as const }],
])(
  "%s: the picture goes down to partitions, and its boxes add up and have labels",
  async (title, options) => {
    const page = await open("survey", options, `survey-${title}`);
    // The first box that opens is the fullest, and the last is one that gathers the small.
    for (const choice of [0, -1]) {
      let [files, depth] = [FILES, 0];
      for (; ; depth++) {
        const level = await boxes(page);
        expect(level.reduce((sum, box) => sum + box.files, 0)).toBe(files);
        const next = level.filter(({ opens }) => opens).at(choice);
        if (next === undefined) {
          expect(level[0].name).toMatch(/^dt=2026|more partition/);
          break;
        }
        files = next.files;
        await page.locator("#treemap button").nth(choice).click();
      }
      expect(depth).toBeGreaterThan(1);
      expect(await page.locator("#chosen").textContent()).toMatch(/would save|needs no compaction/);
      await look(page, `survey-${title}-partitions`);
      await page.locator("#trail button").first().click();
    }
    const [first, second] = await boxes(page);
    expect((first.width * first.height) / (second.width * second.height)).toBeCloseTo(
      first.files / second.files,
      1,
    );
  },
);

test("the list sorts, searches and gives a row's statements, and names stay text", async () => {
  const page = await open("survey", { permissions: ["clipboard-read", "clipboard-write"] });
  const byFiles = page.locator("#list th button", { hasText: /^Files$/ });
  const shownFiles = () => page.locator("#list td[data-title=Files]").allTextContents();
  const counts = tables.map(({ files }) => files).sort((a, b) => b - a);
  await byFiles.click();
  expect(await shownFiles()).toEqual(counts.slice(0, 25).map(formatCount));
  await byFiles.click();
  await page.locator("#more").click();
  expect(await shownFiles()).toEqual(counts.toReversed().slice(0, 125).map(formatCount));

  const sql = [...survey.sql()].join("");
  const table = tables.findLast(
    ({ path, tasks, tasksIfCompacted }) => path.includes(MARKUP) && tasksIfCompacted < tasks,
  )!;
  await page.locator("#list input").fill(nameOf(table).toUpperCase());
  expect(await listed(page)).toEqual([nameOf(table)]);
  await page.locator("#list tbody button").click();
  await page.locator("#list button", { hasText: "Copy" }).click();
  await page.locator("#list button", { hasText: "Copied" }).waitFor();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toContain(`${nameOf(table).split("<")[0]}<u>`);
  expect(sql).toContain(copied.replace(/-- These are only the first.*\n/, ""));
  expect(await page.locator("u").count()).toBe(0);
});

test("the keyboard does it all", async () => {
  const page = await open("survey");
  const trail = page.locator("#trail button");
  await page.locator("#tables summary").last().focus();
  for (const key of ["Tab", "Enter", "Enter"]) await page.keyboard.press(key);
  expect(await trail.count()).toBe(3);
  for (const key of ["Escape", "Escape"]) await page.keyboard.press(key);
  expect(await trail.count()).toBe(1);
  await page.locator("#treemap button").last().focus();
  await page.keyboard.press("Tab");
  await page.keyboard.type("billing");
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  const names = tables.map(nameOf).filter((name) => name.startsWith("billing"));
  expect(await listed(page)).toEqual(
    names.sort(new Intl.Collator("en", { numeric: true }).compare).slice(0, 25),
  );
});

test("the command's page of the example has no card that would be empty", async () => {
  writePage("survey-example", ["survey", "--inventory", "examples/warehouse.jsonl.gz"]);
  const page = await open("survey-example", PHONE);
  expect(await page.locator("h2").allTextContents()).toEqual([
    "Tables to start with",
    "Where the files are",
    "All tables",
    "Findings",
  ]);
  expect((await boxes(page)).map(({ name }) => name)).toEqual(["clicks", "orders", "customers"]);
});
