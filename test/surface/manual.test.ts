import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { errorCodes } from "./error-codes.js";

const read = (file: string) => readFileSync(file, "utf8");
const filesIn = (directory: string, suffix: string) =>
  readdirSync(directory, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(suffix))
    .map((name) => join(directory, name));
const matches = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1]);
const rowCodes = (text: string) => matches(text, /^\| `([A-Z_\d]+)`/gm);

const pages = ["README.md", ...filesIn("docs", ".md")];
const source = filesIn("src", ".ts").map(read).join("\n");
const [errors, warnings] = read("docs/errors.md").split("\n## Warnings");

test("docs/errors.md lists every error code, and no other", () => {
  expect(rowCodes(errors).sort()).toEqual(errorCodes().sort());
});

test("every warning code is on a page", () => {
  const given = matches(source, /(?:\bcode:|\b(?:note|\w*[wW]arn\w*)\()\s*"([A-Z_\d]+)"/g);
  expect(given).toEqual(expect.arrayContaining(["FINAL_KEY", "RETRYING", "NO_BUCKET", "STRAY_BYTES"]));
  const manual = pages.map(read).join("\n");
  expect(given.filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
  expect(rowCodes(warnings).filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page: string) =>
  matches(read(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

// TypeDoc checks the links of the page that it makes.
test.each(pages.filter((page) => page !== "docs/api.md"))("the links of %s lead somewhere", (page) => {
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
