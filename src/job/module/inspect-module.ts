import { fork } from "node:child_process";
import { mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Finding } from "../../advice/finding.js";
import { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { cacheUri } from "../../runner/cache-list.js";
import { localizeCache } from "../../runner/local/cache.js";
import { MODULE_FILE, type RunnerContext } from "../../runner/runner.js";
import { packageFile } from "../../support/package-file.js";
import type { InputSplit } from "../../task/job-module.js";
import { loadJobModule } from "../../task/load-module.js";
import { storageContext } from "../../task/storage-context.js";
import { commandEnvironment } from "../../task/streaming/environment.js";
import { linkName, type CacheEntry } from "../shipped-files.js";
import { jobError } from "../job-findings.js";
import { checkSplits } from "./check-splits.js";

/** What a module supplies, as far as submission must know. */
export interface ModuleShape {
  readonly combines: boolean;
  readonly reduces: boolean;
  readonly parts: readonly string[];
  readonly makesSplits: boolean;
  readonly discardsOutput: boolean;
}

export interface ModuleReport {
  /** Absent if the module is unusable. */
  readonly shape?: ModuleShape;
  readonly splits?: readonly InputSplit[];
  readonly findings: Finding[];
}

export interface ProbeRequest {
  readonly file: string;
  /** The job's settings and the caller's working directory, if the probe is to call `getSplits`. */
  readonly splitting?: { readonly xml: string; readonly directory: string };
}

export type ProbeMessage = "loaded" | ModuleReport;

/** Set in the probe, where a module that submits itself would otherwise start probes without end. */
export const PROBE_VARIABLE = "SPLITWRIGHT_PROBE";
const LOAD_TIMEOUT_KEY = "splitwright.job.module.load.timeout";

/** Loads a bundle as a task would, beside the job's cache files, and reports on it. */
export async function inspectModule(
  code: Uint8Array,
  cache: readonly CacheEntry[],
  context: RunnerContext,
): Promise<ModuleReport> {
  const { conf, stores } = context;
  const directory = await mkdtemp(join(tmpdir(), "splitwright-check-"));
  try {
    const file = join(directory, MODULE_FILE);
    await writeFile(file, code);
    // The caller's own file systems exist in this process alone.
    const splitsHere = stores.supplied.length > 0;
    const splitting = splitsHere ? undefined : { xml: conf.toXml(), directory: process.cwd() };
    const atHand = cache.filter(({ folder, path }) => folder !== "archives" && path.scheme === "file");
    for (const entry of atHand) await symlink(entry.path.pathname, join(directory, linkName(entry)));
    let report = await runProbe({ file, splitting }, directory, context);
    // Few modules read the cache while they load, so the rest of it is fetched only for one that failed.
    const rest = cache.filter((entry) => !atHand.includes(entry));
    if (rest.length > 0 && report.shape === undefined) {
      for (const [name, copy] of await fetchEntries(rest, join(directory, "tmp"), context)) {
        await symlink(copy, join(directory, name));
      }
      report = await runProbe({ file, splitting }, directory, context);
    }
    if (!(splitsHere && report.shape?.makesSplits)) return report;
    const { splits, findings } = await checkSplits(await loadJobModule(file), storageContext(conf, stores));
    return { shape: report.shape, splits, findings: [...report.findings, ...findings] };
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

function fetchEntries(
  entries: readonly CacheEntry[],
  directory: string,
  { conf, stores, observer }: RunnerContext,
): Promise<Map<string, string>> {
  const uris = (archives: boolean): string =>
    entries
      .filter(({ folder }) => (folder === "archives") === archives)
      .map(({ path, alias }) => cacheUri(path, alias))
      .join(",");
  const records = new Configuration(conf).set(Key.cacheFiles, uris(false)).set(Key.cacheArchives, uris(true));
  return localizeCache(records, stores, directory, observer.signal ?? new AbortController().signal);
}

async function runProbe(request: ProbeRequest, cwd: string, context: RunnerContext): Promise<ModuleReport> {
  const { conf, observer } = context;
  const timeoutMs = conf.getTimeDuration(LOAD_TIMEOUT_KEY, 60_000);
  const child = fork(packageFile("dist/job/module/probe.js"), {
    cwd,
    env: { ...commandEnvironment(conf), [PROBE_VARIABLE]: "1" },
    execArgv: ["--enable-source-maps"],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    signal: observer.signal,
    killSignal: "SIGKILL",
  });
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<ModuleReport>((resolve, reject) => {
      const fail = (message: string, cure: string): void =>
        resolve({ findings: [jobError("MODULE_NOT_LOADED", message, cure)] });
      const giveUp = (): void =>
        fail(
          `the module did not finish loading within ${timeoutMs} ms.`,
          `Move slow work into setup(), or raise ${LOAD_TIMEOUT_KEY}.`,
        );
      if (timeoutMs > 0) timer = setTimeout(giveUp, timeoutMs);
      child.on("message", (message: ProbeMessage) =>
        message === "loaded" ? clearTimeout(timer) : resolve(message),
      );
      child.on("close", (status, signal) =>
        fail(
          `the module ended its process (${signal ?? `exit status ${status}`}) while it was being checked.`,
          "Have it export its functions and nothing more; submit the job from another file.",
        ),
      );
      child.on("error", reject);
      child.send(request);
    });
  } finally {
    clearTimeout(timer);
    child.kill("SIGKILL");
  }
}
