import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { planSplits } from "../../src/index.js";
import { packageFile } from "../../src/support/package-file.js";
import { scratch } from "../support/cli.js";
import { bundledConsumer, coreConsumer, PRINT_OUTCOME } from "../support/core-consumer.js";
import { look, visit } from "./pages.js";

test("a bundle of the core plans on WebAssembly as the package does, in a page that is not cross-origin isolated", async () => {
  const script = bundledConsumer(packageFile("."), "browser");
  const server = createServer(({ url }, response) =>
    url === "/app.js"
      ? response.setHeader("content-type", "text/javascript").end(script)
      : response.setHeader("content-type", "text/html").end('<script src="app.js"></script>'),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const page = await visit(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  expect(await page.evaluate("[crossOriginIsolated, typeof SharedArrayBuffer]")).toEqual([
    false,
    "undefined",
  ]);

  const input = coreConsumer("splitwright") + PRINT_OUTCOME;
  const printed = execFileSync(process.execPath, ["--input-type=module"], { input, maxBuffer: 2 ** 26 });
  expect(await page.evaluate("outcome")).toEqual({ plans: JSON.parse(`${printed}`).plans, usedKernel: true });
});

test("the example page plans a listing, and plans again as the slider moves", async () => {
  const page = await visit(pathToFileURL(packageFile("examples/plan.html")).href);
  const headline = () => page.textContent("#tasks");
  await expect.poll(headline, { timeout: 30_000 }).toMatch(/^[\d,]+ tasks$/);
  await look(page, "example-page");

  const inventory = packageFile("examples/warehouse.jsonl.gz");
  await page.setInputFiles("#listing", inventory);
  await page.selectOption("#planner", "file");
  for (const power of [27, 25, 30]) {
    await page.fill("#size", `${power}`);
    const settings = Object.fromEntries(
      ["minsize", "maxsize"].map((key) => [`mapreduce.input.fileinputformat.split.${key}`, 2 ** power]),
    );
    const { count } = await planSplits({ inventory, settings });
    await expect.poll(headline, { timeout: 30_000 }).toBe(`${count.toLocaleString("en")} tasks`);
  }

  const damaged = scratch({ "in.jsonl": '{"path":"/a","length":1}\r\n\r\n<b>two' });
  await page.setInputFiles("#listing", join(damaged, "in.jsonl"));
  await expect.poll(() => page.textContent("#detail")).toBe("in.jsonl: line 3 is not JSON.");
});
