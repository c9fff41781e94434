import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { create } from "tar";
import { beforeAll, expect, test } from "vitest";
import type { Counters } from "../../src/runner/runner.js";
import { packageFile } from "../../src/support/package-file.js";
import { defining, linesOf, recordCounters, Workshop } from "./support/local-jobs.js";

const LIB = "org.apache.hadoop.mapred.lib.";
const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(arbitrary, { seed: 7, numRuns });
const word = fc.string({ unit: fc.constantFrom(..."abZ1é～😀"), minLength: 1, maxLength: 3 });
const decimal = fc.integer({ min: -3000, max: 3000 }).map((n) => `${n / 8}`);
/** Hadoop leaves the order of equal keys to chance, so here no two rows agree in their third field. */
const rows = (separator: string) =>
  sample(fc.tuple(word, decimal), 300)
    .map((fields, row) => [...fields, (row * 37) % 301, "v"].join(separator))
    .join("\n");

const shop = new Workshop({
  "text/a": sample(fc.array(word), 400)
    .map((words) => words.join(" "))
    .join("\n"),
  "text/b": Buffer.from("\xff\xfe raw\r\n\nkey\tvalue\tmore\rlast", "latin1"),
  "text/empty": "",
  tabs: rows("\t"),
  dots: rows("|"),
  wide: rows("::"),
  short: "b\t2\nonly\na\t1\t\n\t3\n",
  "words.sh": readFileSync(packageFile("examples/streaming/words.sh")),
  "sum.sh": readFileSync(packageFile("examples/streaming/sum.sh")),
  "report.sh": `#!/bin/sh
    cat; echo reporter:counter:g,n,3 >&2; echo "reporter:counter: g,spaced name,+1 " >&2
    echo reporter:counter:g,bad,x >&2; echo reporter:counter:g,n >&2; echo reporter:status:fine >&2`,
  "env.sh": `#!/bin/sh
    cat > /dev/null
    env | grep -E '^(map_input_|mapreduce_map_input_|mapred_task_(is_map|partition)|mapreduce_task_(ismap|partition)|mapreduce_job_reduces|my_key|EXTRA)' | sort
    echo $mapreduce_task_attempt_id $mapreduce_task_id $mapreduce_job_id $mapreduce_task_output_dir |
      sed -E 's/local[0-9]+_[0-9]+/local/g; s/(ours|hadoop)[0-9]+/out/'`,
  "aggregates.sh": `#!/bin/sh
    awk -F '\\t' '{ k = length($2) % 3
      print "LongValueSum:s" k "\\t" $3; print "LongValueMax:x\\t" $3; print "LongValueMin:n\\t" (0 - $3)
      print "DoubleValueSum:d" k "\\t" $2; print "DoubleValueSum:big\\t" $3 "000"; print "StringValueMax:sx\\t" $1
      print "StringValueMin:sn\\t" $1; print "UniqValueCount:u\\t" $1; print "ValueHistogram:h\\t" $1 }'`,
  "packed/note": "from the archive\n",
});

const reducers = (count: number) => ["-numReduceTasks", `${count}`];
const piped = (input: string, mapper = "cat", reducer = "cat") => [
  "-input",
  input,
  "-mapper",
  mapper,
  "-reducer",
  reducer,
];
const wordCount = ["-files", "words.sh,sum.sh", ...piped("text/*", "words.sh", "sum.sh")];
const sortedBy = (options: string) =>
  defining({
    "stream.num.map.output.key.fields": 3,
    "mapreduce.job.output.key.comparator.class": `${LIB}KeyFieldBasedComparator`,
    "mapreduce.partition.keycomparator.options": options,
  });
const partitionedBy = (input: string, separator: string, settings: Record<string, string | number>) => [
  ...defining({
    "stream.map.output.field.separator": separator,
    "stream.num.map.output.key.fields": 3,
    "mapreduce.map.output.key.field.separator": separator,
    ...settings,
  }),
  ...piped(input),
  "-partitioner",
  `${LIB}KeyFieldBasedPartitioner`,
  ...reducers(5),
];
const PARTITION = "mapreduce.partition.keypartitioner.options";

const CASES: Record<string, string[]> = {
  "one reducer": wordCount,
  "several reducers and a combiner": [...wordCount, "-combiner", "sum.sh", ...reducers(3)],
  "no reducer": piped("text/*", "cat", "NONE"),
  "the identity reducer": ["-input", "short", "-mapper", "cat"],
  "the identity mapper": ["-input", "tabs", "-mapper", `${LIB}IdentityMapper`, ...reducers(3)],
  "reducers without input": [...piped("short", "cat", "wc -l"), ...reducers(9)],
  "lazy output": [...piped("short"), ...reducers(9), "-lazyOutput"],
  "null output": [...piped("short"), "-outputformat", `${LIB}NullOutputFormat`],
  "more key fields than a line has": [
    ...defining({ "stream.num.map.output.key.fields": 2 }),
    ...piped("short"),
  ],
  "every separator": [
    ...defining({
      "stream.map.output.field.separator": "::",
      "stream.num.map.output.key.fields": 3,
      "stream.reduce.input.field.separator": ";",
      "stream.reduce.output.field.separator": ":",
      "stream.num.reduce.output.key.fields": 2,
      "mapreduce.output.textoutputformat.separator": " => ",
    }),
    ...piped("wide"),
  ],
  "whole lines": [
    ...defining({ "stream.reduce.output": "keyonlytext" }),
    ...piped("short", "cat", "cut -f1"),
  ],
  offsets: [
    ...defining({ "stream.map.input.ignoreKey": "false", "stream.map.input.field.separator": "@" }),
    ...piped("text/*", "cat", "NONE"),
  ],
  "a record delimiter": [
    ...defining({ "textinputformat.record.delimiter": "|v" }),
    ...piped("dots", "cat", "NONE"),
  ],
  KeyValueTextInputFormat: [
    ...defining({ "mapreduce.input.keyvaluelinerecordreader.key.value.separator": "|" }),
    ...piped("dots", "cut -f2-", "NONE"),
    "-inputformat",
    "KeyValueTextInputFormat",
  ],
  NLineInputFormat: [
    ...defining({ "mapreduce.input.lineinputformat.linespermap": 110 }),
    ...piped("tabs", "cat", "NONE"),
    "-inputformat",
    `${LIB}NLineInputFormat`,
  ],
  CombineTextInputFormat: [
    ...["-input", "tabs", ...piped("short", "cat", "NONE")],
    "-inputformat",
    `${LIB}CombineTextInputFormat`,
  ],
  "sorting by -k2,2nr -k3,3": [...sortedBy("-k2,2nr -k3,3"), ...piped("tabs"), ...reducers(2)],
  "sorting by -k1,1r -k3n": [...sortedBy("-k1,1r -k3n"), ...piped("tabs"), "-combiner", "cat"],
  "sorting by -r": [...sortedBy("-r"), ...piped("tabs")],
  "sorting by -r -k2.1,2.2 -k 3,3n": [...sortedBy("-r -k2.1,2.2 -k 3,3n"), ...piped("tabs")],
  "sorting by options that are skipped": [...sortedBy("-rn -K2,2 -k"), ...piped("tabs")],
  "partitioning by -K1,2": partitionedBy("dots", "|", { [PARTITION]: "-K1,2" }),
  "keys that compare equal": [...sortedBy("-k1,1"), ...piped("tabs", "cat", "sort")],
  "partitioning by -k1,1": partitionedBy("dots", "|", { [PARTITION]: "-k1,1" }),
  "partitioning by characters": partitionedBy("dots", "|", { [PARTITION]: "-k1.2,2.1 -k3 -k5,5" }),
  "partitioning past a wide separator": partitionedBy("wide", "::", { [PARTITION]: "-k2,2 -k3,3" }),
  "partitioning with no options": partitionedBy("dots", "|", {}),
  "partitioning by the old key": partitionedBy("dots", "|", { "num.key.fields.for.partition": 2 }),
  aggregate: ["-files", "aggregates.sh", ...piped("tabs", "aggregates.sh", "aggregate"), ...reducers(2)],
  "reporter lines": ["-files", "report.sh", ...piped("short", "report.sh", "report.sh")],
  "the environment": [
    "-D",
    "my.key=a b",
    "-files",
    "env.sh",
    ...piped("text/*", "env.sh", "NONE"),
    "-cmdenv",
    "EXTRA=x=y",
  ],
  "the cache": [
    ...["-files", "short#table", "-archives", "packed.tgz#tools"],
    ...piped("text/empty", "cat table tools/packed/note", "NONE"),
  ],
};

const names = Object.keys(CASES);
const lineOf = linesOf(CASES);
let counters: Counters[];

beforeAll(async () => {
  await create({ file: join(shop.directory, "packed.tgz"), gzip: true, cwd: shop.directory }, ["packed"]);
  counters = await shop.runOnHadoop(names.map((_, index) => ["streaming", ...lineOf(index, "hadoop")]));
});

test.each(names)("the same streaming line gives Hadoop's part files and counters: %s", (name) => {
  const index = names.indexOf(name);
  const ours = shop.runOurs(lineOf(index, "ours"));
  expect(shop.output(`ours${index}`)).toEqual(shop.output(`hadoop${index}`));
  expect(recordCounters(ours)).toEqual(recordCounters(counters[index]));
});
