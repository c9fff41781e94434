import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect } from "vitest";
import { CLI } from "./built.js";
import { scratch } from "./cli.js";

const oneSpace = (text: string) => text.replaceAll(/[ \t]+/g, " ");

/**
 * Runs the `sh` blocks under one heading of a page, as a reader would. Each line of a `text` block must be
 * somewhere in what the block before it printed.
 */
export async function runSection(
  page: string,
  heading: string,
  options: { cwd: string; env?: Record<string, string> },
) {
  const section = readFileSync(page, "utf8")
    .split(/^## /m)
    .find((text) => text.startsWith(heading));
  expect(section, `${page} has a section "${heading}"`).toContain("```sh");

  const bin = scratch({ splitwright: `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n` });
  const env = { ...process.env, ...options.env };
  let printed = "";
  for (const [, language, block] of section.matchAll(/```(sh|text)\n(.*?)```/gs)) {
    if (language === "text") {
      for (const line of block.trim().split("\n")) expect(oneSpace(printed)).toContain(oneSpace(line));
      continue;
    }
    const script = `exec 2>&1; chmod +x '${bin}/splitwright'; PATH='${bin}':$PATH\n${block}`;
    const run = promisify(execFile)("bash", ["-euo", "pipefail", "-c", script], { cwd: options.cwd, env });
    printed = (await run.catch((error) => expect.fail(`${block}\n${error.stdout}`))).stdout;
  }
}
