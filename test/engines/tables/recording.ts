// With RECORD_TABLES=1, a suite saves its tables and Spark's answers for test/tables/recorded.test.ts.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Part, Scan } from "./spark-tables.js";

const FIXTURES = new URL("../../fixtures/table-logs/", import.meta.url);
/** Stands for the table's directory. */
const HOME = "/warehouse/table";
const IN_LOG = /^(_delta_log|_spark_metadata|\.hoodie)\//;

export type AnsweredScan = Omit<Scan, "format" | "paths"> & { partitions: Part[][] };

/** Data files are kept only as their lengths, and only for Hudi, which lists them. */
export function recordTable(name: string, root: string, scans: AnsweredScan[]): void {
  if (!process.env.RECORD_TABLES) return;
  const files = readdirSync(root, { recursive: true }).flatMap((entry) => {
    const path = String(entry);
    const status = statSync(join(root, path));
    if (status.isDirectory() || path.endsWith(".crc")) return [];
    if (!IN_LOG.test(path)) return name.startsWith("hudi") ? [{ path, length: status.size }] : [];
    let bytes = readFileSync(join(root, path));
    if (path.startsWith("_spark_metadata")) bytes = Buffer.from(bytes.toString().replaceAll(root, HOME));
    if (path.endsWith(".properties")) bytes = Buffer.from(bytes.toString().replace(/^#.*\n/gm, ""));
    // Of these, only the names are read.
    if (/(?<!compaction)\.requested$|\.inflight$|\/archived\/|\/history\/|\/\.(aux|temp|schema)\//.test(path))
      bytes = Buffer.alloc(0);
    const text = bytes.toString("latin1").replaceAll(dirname(root), "/".padEnd(dirname(root).length, "w"));
    return [
      { path, modified: Math.floor(status.mtimeMs), base64: Buffer.from(text, "latin1").toString("base64") },
    ];
  });
  mkdirSync(FIXTURES, { recursive: true });
  const json = JSON.stringify({ files, scans }).replaceAll(root, HOME);
  writeFileSync(new URL(`${name}.json.gz`, FIXTURES), gzipSync(json, { level: 9 }));
}
