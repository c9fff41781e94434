import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type Browser, type BrowserContextOptions, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { packageFile } from "../../src/support/package-file.js";
import { splitwright } from "../support/cli.js";

/** The pages and their screenshots stay here, to be looked at. */
export const OUTPUT = packageFile(".cache/report");

let browser: Browser;

beforeAll(async () => {
  const onPath = process.env.PATH!.split(delimiter).map((directory) => join(directory, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (executablePath === undefined) throw new Error("Install chromium, or set CHROMIUM to a browser's path.");
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  mkdirSync(OUTPUT, { recursive: true });
});

afterAll(() => browser?.close());

export function writePage(name: string, args: string[], cwd = packageFile(".")) {
  const { status, stdout, stderr } = splitwright([...args, "--html", join(OUTPUT, `${name}.html`)], { cwd });
  expect(status, stderr).toBe(0);
  return stdout;
}

/** Saves a screenshot, and fails the test if the page scrolls sideways. */
export async function look(page: Page, name: string) {
  await page.screenshot({ path: join(OUTPUT, `${name}.png`), fullPage: true });
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}

/** Opens any page, and fails the test if it ever throws. */
export async function visit(url: string) {
  const page = await browser.newPage({ viewport: { width: 900, height: 800 } });
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Opens a report, and fails the test if the page ever logs, throws or asks for anything. */
export async function open(name: string, options: BrowserContextOptions = {}, screenshot = name) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, ...options });
  const url = pathToFileURL(join(OUTPUT, `${name}.html`)).href;
  const events: string[] = [];
  onTestFinished(async () => {
    await page.close();
    expect(events).toEqual([url]);
  });
  page.on("request", (request) => events.push(request.url()));
  page.on("console", (message) => events.push(message.text()));
  page.on("pageerror", ({ message }) => events.push(message));
  await page.goto(url);
  if (options.javaScriptEnabled !== false && (await page.locator("#map").count()))
    await page.locator("#map").waitFor();
  await look(page, screenshot);
  return page;
}
