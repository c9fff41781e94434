import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { CLI } from "../test/support/built.js";

export function runNode(
  args: readonly string[],
  variables: Record<string, string> = {},
  output: "pipe" | "ignore" = "pipe",
): string {
  const env = { ...process.env, HADOOP_CONF_DIR: "", AWS_EC2_METADATA_DISABLED: "true", ...variables };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    env,
    stdio: ["ignore", output, "pipe"],
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  if (status !== 0) throw new Error(`node ${args.join(" ")} failed:\n${stderr}`);
  return stdout;
}

/** Runs the built command, and returns its peak resident memory in bytes. */
export function peakOfCommand(args: readonly string[], variables?: Record<string, string>): number {
  const reporter = fileURLToPath(new URL("report-peak.cjs", import.meta.url));
  return Number(
    runNode(["--require", reporter, CLI, ...args], variables)
      .trim()
      .split("\n")
      .at(-1),
  );
}
