import { cpSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../support/cli.js";
import { runSection } from "../support/manual.js";

const PAGE = "docs/tutorial.md";

// The last step needs a Kerberos cluster, so the Hadoop suite runs it.
test("the tutorial's steps on this machine print what it shows", async () => {
  const steps = [...readFileSync(PAGE, "utf8").matchAll(/^## (\d\. .*)/gm)].map(([, heading]) => heading);
  expect(steps.pop()).toContain("Kerberos");
  expect(steps).toHaveLength(8);
  const cwd = scratch();
  cpSync("examples", `${cwd}/examples`, { recursive: true });
  for (const step of steps) await runSection(PAGE, step, { cwd, env: { TZ: "Europe/Berlin" } });
});
