// The lines that Hadoop's client logs about a job, which tools such as mrjob parse.
import type { Counters } from "../runner/runner.js";
import { printStatus } from "./terminal.js";

const MAPREDUCE = "org.apache.hadoop.mapreduce.";

/** The titles under which Hadoop prints its own groups of counters. */
const GROUP_TITLES = new Map([
  [`${MAPREDUCE}FileSystemCounter`, "File System Counters"],
  [`${MAPREDUCE}JobCounter`, "Job Counters "],
  [`${MAPREDUCE}TaskCounter`, "Map-Reduce Framework"],
  [`${MAPREDUCE}lib.input.FileInputFormatCounter`, "File Input Format Counters "],
  [`${MAPREDUCE}lib.output.FileOutputFormatCounter`, "File Output Format Counters "],
]);

/** Hadoop's titles, spaces and all. Each of the others is its name in words: "Map input records". */
const COUNTER_TITLES: Readonly<Record<string, string>> = {
  BYTES_READ: "Bytes Read",
  BYTES_WRITTEN: "Bytes Written",
  SPLIT_RAW_BYTES: "Input split bytes",
  SPILLED_RECORDS: "Spilled Records",
  SHUFFLED_MAPS: "Shuffled Maps ",
  FAILED_SHUFFLE: "Failed Shuffles",
  MERGED_MAP_OUTPUTS: "Merged Map outputs",
  GC_TIME_MILLIS: "GC time elapsed (ms)",
  COMMITTED_HEAP_BYTES: "Total committed heap usage (bytes)",
  CPU_MILLISECONDS: "CPU time spent (ms)",
  PHYSICAL_MEMORY_BYTES: "Physical memory (bytes) snapshot",
  VIRTUAL_MEMORY_BYTES: "Virtual memory (bytes) snapshot",
  OTHER_LOCAL_MAPS: "Other local map tasks",
  DATA_LOCAL_MAPS: "Data-local map tasks",
  RACK_LOCAL_MAPS: "Rack-local map tasks",
  ...Object.fromEntries(
    ["Map", "Reduce"].flatMap((title) => {
      const [phase, name] = [title.toLowerCase(), title.toUpperCase()];
      return [
        [`NUM_FAILED_${name}S`, `Failed ${phase} tasks`],
        [`NUM_KILLED_${name}S`, `Killed ${phase} tasks`],
        [`TOTAL_LAUNCHED_${name}S`, `Launched ${phase} tasks`],
        [`SLOTS_MILLIS_${name}S`, `Total time spent by all ${phase}s in occupied slots (ms)`],
        [`MILLIS_${name}S`, `Total time spent by all ${phase} tasks (ms)`],
        [`MB_MILLIS_${name}S`, `Total megabyte-milliseconds taken by all ${phase} tasks`],
        [`VCORES_MILLIS_${name}S`, `Total vcore-milliseconds taken by all ${phase} tasks`],
        [`${name}_PHYSICAL_MEMORY_BYTES_MAX`, `Peak ${title} Physical memory (bytes)`],
        [`${name}_VIRTUAL_MEMORY_BYTES_MAX`, `Peak ${title} Virtual memory (bytes)`],
      ];
    }),
  ),
};

/** What follows the scheme in a counter of a file system, such as HDFS_BYTES_READ. */
const STORE_TITLES: Readonly<Record<string, string>> = {
  BYTES_READ: "bytes read",
  BYTES_WRITTEN: "bytes written",
  READ_OPS: "read operations",
  LARGE_READ_OPS: "large read operations",
  WRITE_OPS: "write operations",
  BYTES_READ_EC: "bytes read erasure-coded",
};

/** The counters under the titles that Hadoop prints. A job's own keep their names. */
export function withTitles(counters: Counters): Counters {
  return Object.fromEntries(
    Object.entries(counters).map(([group, values]) => {
      const title = GROUP_TITLES.get(group);
      if (title === undefined) return [group, values];
      const titleOf = group.endsWith("FileSystemCounter") ? storeTitle : counterTitle;
      return [
        title,
        Object.fromEntries(Object.entries(values).map(([name, value]) => [titleOf(name), value])),
      ];
    }),
  );
}

function counterTitle(name: string): string {
  return COUNTER_TITLES[name] ?? name[0] + name.slice(1).toLowerCase().replaceAll("_", " ");
}

function storeTitle(name: string): string {
  const [scheme, ...rest] = name.split("_");
  const what = STORE_TITLES[rest.join("_")];
  return what === undefined ? name : `${scheme}: Number of ${what}`;
}

/** Writes one record in the layout of Hadoop's log4j.properties, in local time. */
export function log(level: "INFO" | "WARN" | "ERROR", logger: string, message: string): void {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  printStatus(
    `${local.slice(0, 10)} ${local.slice(11, 23).replace(".", ",")} ${level} ${logger}: ${message}`,
  );
}
