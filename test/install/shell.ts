import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Runs commands as in a user's own shell: without the checkout's tools on PATH, or npm's run-script variables. */
export async function shell(cwd: string, script: string, variables: Record<string, string> = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name),
  );
  const PATH = process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules/.bin"))
    .join(":");
  const quiet = {
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_fund: "false",
    npm_config_update_notifier: "false",
  };
  const env = { ...Object.fromEntries(inherited), PATH, ...quiet, ...variables };
  try {
    return (await promisify(execFile)("bash", ["-euo", "pipefail", "-c", script], { cwd, env })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}
