import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CODES } from "../../src/core/support/codes.js";
import { CODES_PAGE, codesPage } from "./codes-page.js";

const read = (file: string) => readFileSync(file, "utf8");
const filesIn = (directory: string, suffix: string) =>
  readdirSync(directory, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(suffix))
    .map((name) => join(directory, name));
const matches = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1]);
const rowCodes = (text: string) => matches(text, /^\| `([A-Z_\d]+)`/gm);

const pages = ["README.md", "CHANGELOG.md", ...filesIn("docs", ".md")];
const codes = Object.values(CODES).flatMap(Object.keys);

test("docs/codes.md is as `npm run docs` writes it", async () => {
  expect(read(CODES_PAGE)).toBe(await codesPage());
});

test("each code heads one row of the manual", () => {
  const heads = pages.flatMap((page) => rowCodes(read(page))).filter((head) => codes.includes(head));
  expect(heads.sort()).toEqual([...new Set(codes)].sort());
});

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page: string) =>
  matches(read(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(pages)("the links of %s lead somewhere", (page) => {
  const broken = matches(read(page), /\]\((?!https?:)([^)\s]+)\)/g).filter((link) => {
    const [name, anchor] = link.split("#");
    const target = name ? join(dirname(page), name) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the files that docs/architecture.md names exist, and define what it says", () => {
  const page = read("docs/architecture.md");
  expect(matches(page, /`((?:src|assembly|test)\/[^`]*)`/g).filter((path) => !existsSync(path))).toEqual([]);
  const places = [...page.matchAll(/`(\w+)`\s+in\s+`([^`]+\.ts)`/g)];
  expect(places.length).toBeGreaterThan(20);
  const lost = places.filter(
    ([, name, file]) => !new RegExp(`(function\\*?|class|const|interface|type) ${name}\\b`).test(read(file)),
  );
  expect(lost.map(([place]) => place)).toEqual([]);
});
