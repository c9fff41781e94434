import { Key } from "../../config/keys.js";
import { traitsOfScheme } from "../../config/store-traits.js";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { qualify } from "../../fs/qualify.js";
import { SplitwrightError } from "../../support/errors.js";
import { committerVersion } from "../../task/committer.js";
import { outputCodec } from "../../task/output-files.js";
import { streamingChecks } from "../../task/streaming/streaming-program.js";
import type { JobKind } from "../runner.js";
import { localSettings } from "./settings.js";

/** Reads each setting as the tasks will, so that what they would refuse is found before they start. */
export function checkLocalJob(conf: Configuration, kind: JobKind): Finding[] {
  const checks = [
    refuseWindows,
    localSettings,
    committerVersion,
    outputCodec,
    refuseS3Output,
    ...(kind === "streaming" ? streamingChecks(conf, conf.getInt(Key.reduces, 1)) : []),
  ];
  const findings = new Map<string, Finding>();
  for (const check of checks) {
    try {
      check(conf);
    } catch (error) {
      if (!(error instanceof SplitwrightError)) throw error;
      findings.set(error.message, asFinding(error));
    }
  }
  return [...findings.values()];
}

function refuseWindows(): void {
  if (process.platform !== "win32") return;
  throw new SplitwrightError(
    "UNSUPPORTED_PLATFORM",
    "the local runner needs /bin/sh and process groups, which Windows lacks.",
    {
      cure: "Run splitwright inside WSL, or use --runner yarn.",
    },
  );
}

function refuseS3Output(conf: Configuration): void {
  const output = conf.get(Key.outputDir);
  if (!output || traitsOfScheme(qualify(output, conf).scheme).atomicRename) return;
  throw new SplitwrightError(
    "OUTPUT_ON_S3",
    `cannot write to ${conf.getMasked(Key.outputDir)}: committing output takes an atomic rename, which S3 lacks.`,
    { cure: "Write to a local or HDFS directory, and copy it when the job has succeeded." },
  );
}

function asFinding({ code, problem, cure = "" }: SplitwrightError): Finding {
  return { code, severity: "error", message: problem, cure };
}
