import { traitsOfScheme } from "../../config/store-traits.js";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { qualify } from "../../fs/qualify.js";
import { SplitwrightError } from "../../support/errors.js";
import { committerVersion } from "../../task/committer.js";
import { TaskKey } from "../../task/keys.js";
import { outputCodec } from "../../task/output-files.js";
import {
  CLASS_KEYS,
  classMeaning,
  keepsLinesWhole,
  keyComparator,
  keyPartitioner,
} from "../../task/streaming/settings.js";
import type { JobKind } from "../runner.js";
import { localSettings } from "./settings.js";

/** Reads each setting as the tasks will, so that what they would refuse is found before they start. */
export function checkLocalJob(conf: Configuration, kind: JobKind): Finding[] {
  const streaming = [
    ...CLASS_KEYS.map((key) => () => classMeaning(conf, key)),
    () => keepsLinesWhole(conf, conf.getInt(TaskKey.reduces, 1)),
    keyComparator,
    keyPartitioner,
  ];
  const checks = [
    localSettings,
    committerVersion,
    outputCodec,
    refuseS3Output,
    ...(kind === "streaming" ? streaming : []),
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

function refuseS3Output(conf: Configuration): void {
  const output = conf.get(TaskKey.outputDir);
  if (!output || traitsOfScheme(qualify(output, conf).scheme).atomicRename) return;
  throw new SplitwrightError(
    "OUTPUT_ON_S3",
    `cannot write to ${conf.getMasked(TaskKey.outputDir)}: committing output takes an atomic rename, which S3 lacks.`,
    { cure: "Write to a local or HDFS directory, and copy it when the job has succeeded." },
  );
}

/** An error's last sentence is its cure. */
function asFinding({ code, message }: SplitwrightError): Finding {
  const cut = message.lastIndexOf(". ") + 1;
  return { code, severity: "error", message: message.slice(0, cut), cure: message.slice(cut + 1) };
}
