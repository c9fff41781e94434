import { createRequire } from "node:module";
import type { Property } from "./property.js";
import { javaTrim } from "../core/config/values.js";

/** Whether text that is not XML is Spark's kind of settings file. A fresh one may hold nothing but comments. */
export function isSparkProperties(file: string, text: string): boolean {
  return file.endsWith("spark-defaults.conf") || /^[\s#]*spark\./m.test(text);
}

/** A Spark key, and the Hadoop key that Spark sets from it if it begins with `spark.hadoop.`. */
export function keysSetBy(sparkKey: string): string[] {
  const hadoopKey = /^spark\.hadoop\.(.+)/.exec(sparkKey)?.[1];
  return hadoopKey === undefined ? [sparkKey] : [sparkKey, hadoopKey];
}

/** The settings of a file like spark-defaults.conf, which is a Java properties file. */
export function readSparkProperties(file: string, text: string, warn: (message: string) => void): Property[] {
  // Loaded here because few runs need it, and start-up time counts.
  const { parse } = createRequire(import.meta.url)("dot-properties") as typeof import("dot-properties");
  const settings = Object.entries(parse(text) as Record<string, string>);
  const foreign = settings.filter(([key]) => !key.startsWith("spark."));
  if (foreign.length > 0) {
    warn(
      `${file}: ${foreign[0][0].slice(0, 80)} is ignored, as Spark ignores every key that does not begin with "spark.". Put spark.hadoop. before a key of Hadoop's.`,
    );
  }
  return settings
    .filter(([key]) => key.startsWith("spark."))
    .flatMap(([sparkKey, value]) =>
      keysSetBy(sparkKey).map((key) => ({ key, value: javaTrim(value), final: false, sources: [file] })),
    );
}
