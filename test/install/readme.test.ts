import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../support/cli.js";
import { shell } from "./shell.js";

test("the README's commands work in a fresh clone", async () => {
  const directory = scratch();
  await shell(directory, 'git clone -q "$REPOSITORY" clone', { REPOSITORY: process.cwd() });
  const clone = `${directory}/clone`;
  const readme = readFileSync(`${clone}/README.md`, "utf8");
  // CI runs the test command itself.
  const blocks = [...readme.matchAll(/```sh\n(.*?)```/gs)]
    .map(([, block]) => block)
    .filter((block) => !block.includes("npm test"));
  let printed = "";
  for (const block of blocks) printed += await shell(clone, block, { TZ: "Europe/Berlin" });

  const [, shown] = /```text\n(.*?)```/s.exec(readme);
  for (const line of shown.split("\n")) if (line !== "…") expect(printed).toContain(line);
  expect(printed).toMatch(/^task\t\d+$/m);

  const [, program] = /```js\n(.*?)```/s.exec(readme);
  writeFileSync(`${clone}/elsewhere/embed.mjs`, program);
  const output = await shell(clone, "node elsewhere/embed.mjs");
  expect(program).toContain(`); // ${output}`);
  expect(output).not.toBe("");
});
