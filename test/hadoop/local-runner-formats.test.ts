import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readRecords } from "../../src/plan/split-records.js";
import type { Counters } from "../../src/runner/runner.js";
import { splitwright } from "../support/cli.js";
import { compressed as packed, cutsEvery, numberedLines, rangesBetween } from "../records/support.js";
import { defining, linesOf, recordCounters, Workshop } from "./support/local-jobs.js";
import { Oracle } from "./support/oracle.js";

const MAPRED = "org.apache.hadoop.mapred.";
const LIB = `${MAPRED}lib.`;
const IO = "org.apache.hadoop.io.";
const oracle = new Oracle();
afterAll(() => oracle.close());

/** Pairs of typed bytes: every scalar, then containers inside each other, and an application's own code. */
const TYPED = [
  ["0000000002 00ff", "01fe"],
  ["0201", "03fffffff9"],
  ["047fffffffffffffff", "053dcccccd"],
  ["06416312d000000000", "0700000002c3a9"],
  ["0800000002 0300000001 09 0201 0800000000 ff", "09ff"],
  ["6400000001 07", "0a00000003 030000000a 0200 0300000009 0201 030000000a 0105"],
];

const shop = new Workshop({
  words: "b a  c\tb\n\né😀 a-1 a_22\nc\n",
  columns: "b,2,x,,\na,1,y,z\nc\n,\nd,4,,w\n",
  numbered: numberedLines(12_000).join("\n"),
  typed: Buffer.from(TYPED.flat().join("").replaceAll(" ", ""), "hex"),
  xml: `<all>${Array.from({ length: 40 }, (_, n) => `<r id="${n}">\n<v>é${n}</v></r>${" ".repeat(n % 3)}`).join("")}</all>`,
});
const at = (...names: string[]) => join(shop.directory, ...names);

function hadoopReads(path: string, size: number = Infinity) {
  const length = statSync(path).size;
  const ranges = rangesBetween(size < length ? cutsEvery(size, length) : [], length);
  return oracle
    .ask<{ header: string[]; splits: string[][] }>("ReadSequence", { path, ranges })
    .then((read) => ({ ...read, ranges }));
}

const LAYOUTS = [
  ["NONE", "Default"],
  ...["Default", "Gzip", "BZip2", "Snappy", "Lz4"].flatMap((codec) =>
    ["RECORD", "BLOCK"].map((type) => [type, codec]),
  ),
];

test.each(LAYOUTS)("each split of a SequenceFile has Hadoop's records: %s, %s", async (type, codec) => {
  const path = at(`${type}-${codec}`);
  await oracle.ask("WriteSequence", { path, key: "VLong", value: "Text", type, codec, records: 40 });
  for (const size of type === "NONE" ? [1, 7, 300] : [97]) {
    const { ranges, splits } = await hadoopReads(path, size);
    const ours: string[][] = [];
    for (const range of ranges) {
      ours.push([]);
      for await (const { key, bytes } of readRecords({ path: `file:${path}`, ...range }))
        ours.at(-1)!.push(`${key}\t${bytes}`);
    }
    expect(ours).toEqual(splits);
    expect(ours.flat()).toHaveLength(40);
  }
});

const job = (input: string, mapper: string, reducer: string, ...more: string[]) => [
  ...["-input", input, "-mapper", mapper, "-reducer", reducer],
  ...more,
];
const from = (format: string) => ["-inputformat", MAPRED + format];
const to = (format: string) => ["-outputformat", MAPRED + format];
const classes = (key: string, value: string) =>
  defining({ "mapreduce.job.output.key.class": IO + key, "mapreduce.job.output.value.class": IO + value });
const compressed = (codec: string, type: string = "RECORD") =>
  defining({
    "mapreduce.output.fileoutputformat.compress": "true",
    "mapreduce.output.fileoutputformat.compress.codec": `${IO}compress.${codec}Codec`,
    "mapreduce.output.fileoutputformat.compress.type": type,
    "io.seqfile.compress.blocksize": 100_000,
  });
const fields = (separator: string, map: string, reduce: string) =>
  defining({
    "mapreduce.fieldsel.data.field.separator": separator,
    "mapreduce.fieldsel.map.output.key.value.fields.spec": map,
    "mapreduce.fieldsel.reduce.output.key.value.fields.spec": reduce,
  });
const [IDENTITY, FIELDS, SUM] = ["IdentityMapper", "FieldSelectionMapReduce", "LongSumReducer"].map(
  (name) => LIB + name,
);
const THREE = ["-numReduceTasks", "3"];
const SEQUENCES = from("SequenceFileInputFormat");
const CLASS_PAIRS = [
  "Text-Bytes",
  "Long-Null",
  "VLong-Float",
  "Int-Double",
  "VInt-Boolean",
  "Short-Byte",
  "Double-Null",
  "Float-Null",
];

const CASES: Record<string, string[]> = {
  "every class as text for a command": job("classes", "od -An -tx1", "NONE", ...SEQUENCES),
  "every class as its string": job("classes", "cat", "NONE", ...from("SequenceFileAsTextInputFormat")),
  "every class as binary": job("classes", IDENTITY, "NONE", ...from("SequenceFileAsBinaryInputFormat")),
  "every class as typed bytes": job("classes", "cat", "NONE", ...SEQUENCES, "-io", "typedbytes"),
  "every class as raw bytes": job("classes", "cat", "NONE", ...SEQUENCES, "-io", "rawbytes"),
  ...Object.fromEntries(
    ["Long", "Double", "Float"].map((key) => [
      `keys of ${key}Writable sorted, shared and written`,
      [
        ...classes(`${key}Writable`, "NullWritable"),
        ...job(
          `classes/${key}-Null`,
          IDENTITY,
          `${LIB}IdentityReducer`,
          ...SEQUENCES,
          ...THREE,
          ...to("SequenceFileOutputFormat"),
        ),
      ],
    ]),
  ),
  "text and a SequenceFile together": job(
    "words,classes/Int-Double",
    "cat",
    "NONE",
    "-inputformat",
    "org.apache.hadoop.streaming.AutoInputFormat",
  ),
  "every kind of typed bytes": job(
    "words",
    `cat ${at("typed")}`,
    "cat",
    "-io",
    "typedbytes",
    "-combiner",
    "cat",
    ...THREE,
  ),
  "raw bytes through the shuffle": job(
    "words",
    "cat",
    "cat",
    "-io",
    "rawbytes",
    "-partitioner",
    `${LIB}BinaryPartitioner`,
    ...THREE,
  ),
  "keys only": job("words", "cat", "cat", ...from("KeyValueTextInputFormat"), "-io", "keyonlytext", ...THREE),
  "a plain SequenceFile": job("numbered", "cat", "cat", ...to("SequenceFileOutputFormat")),
  ...Object.fromEntries(
    LAYOUTS.slice(1).map(([type, codec]) => [
      `a SequenceFile by ${type} in ${codec}`,
      [
        ...compressed(codec, type),
        ...job(type === "BLOCK" ? "numbered" : "words", "cat", "NONE", ...to("SequenceFileOutputFormat")),
      ],
    ]),
  ),
  "a SequenceFile from raw bytes": [
    ...defining({
      "mapreduce.output.seqbinaryoutputformat.key.class": `${IO}LongWritable`,
      "mapreduce.output.seqbinaryoutputformat.value.class": `${IO}Text`,
    }),
    ...job(
      "words",
      "cat",
      "NONE",
      "-io",
      "rawbytes",
      ...to("SequenceFileAsBinaryOutputFormat"),
      "-lazyOutput",
    ),
  ],
  "counting tokens": [
    ...classes("Text", "LongWritable"),
    ...job("words", `${LIB}TokenCountMapper`, SUM, "-combiner", SUM, ...THREE),
  ],
  "counting matches": [
    ...classes("Text", "LongWritable"),
    ...defining({
      "mapreduce.mapper.regex": "(^|\\s)(.[\\-_]?\\d{0,2})",
      "mapreduce.mapper.regexmapper..group": 2,
    }),
    ...job("words", `${LIB}RegexMapper`, SUM),
  ],
  "swapping key and value": [
    ...classes("Text", "LongWritable"),
    ...job("words", `${LIB}InverseMapper`, `${LIB}IdentityReducer`),
  ],
  "decreasing offsets": [
    ...defining({ "mapreduce.job.output.key.comparator.class": `${IO}LongWritable$DecreasingComparator` }),
    ...job("words", IDENTITY, `${LIB}IdentityReducer`),
  ],
  "selecting fields": [
    ...classes("Text", "Text"),
    ...fields(",", "0,5:1-2,2-", "2,0:-1,3-"),
    ...job("columns", FIELDS, FIELDS),
  ],
  "selecting fields by a pattern, without keys": [
    ...classes("Text", "Text"),
    ...fields("|", ":1-", ":0-"),
    ...job("columns", FIELDS, FIELDS, ...from("KeyValueTextInputFormat")),
  ],
  "XML records in many splits": [
    ...defining({ "fs.local.block.size": 171, "fs.file.impl.disable.cache": "true" }),
    ...job(
      "xml",
      "sh -c 'sed s/^/$mapreduce_map_input_start:/'",
      "sort",
      "-inputreader",
      "org.apache.hadoop.streaming.StreamXmlRecordReader,begin=<r ,end=</r>",
    ),
  ],
};

/** A SequenceFile's marker is random, so Hadoop reads it for us, in several splits. */
async function outputOf(name: string) {
  const parts = [];
  for (const part of readdirSync(at(name)).filter((file) => file.startsWith("part-"))) {
    const text = readFileSync(at(name, part), "latin1");
    const read = text.startsWith("SEQ") ? await hadoopReads(at(name, part), 20_000) : undefined;
    // Compressors differ, but the plain layout has one length.
    parts.push([
      part,
      read ? [read.header, read.splits.flat().join("\n"), read.header[2] === "NONE" && text.length] : text,
    ]);
  }
  return parts;
}

describe("the same streaming line gives Hadoop's records and counters", () => {
  const names = Object.keys(CASES);
  const lineOf = linesOf(CASES);
  let counters: Counters[];

  beforeAll(async () => {
    for (const [index, pair] of CLASS_PAIRS.entries()) {
      const [key, value] = pair.split("-");
      await oracle.ask("WriteSequence", { path: at("classes", pair), key, value, records: 60 + index });
    }
    counters = await shop.runOnHadoop(names.map((_, index) => ["streaming", ...lineOf(index, "hadoop")]));
  });

  test.each(names)("%s", async (name) => {
    const index = names.indexOf(name);
    const ours = shop.runOurs(lineOf(index, "ours"));
    const hadoop = await outputOf(`hadoop${index}`);
    expect(hadoop).not.toEqual([]);
    expect(await outputOf(`ours${index}`)).toEqual(hadoop);
    expect(recordCounters(ours)).toEqual(recordCounters(counters[index]));
  });
});

const AVRO_SCHEMA = {
  type: "record",
  name: "a.Node",
  fields: Object.entries({
    number: { type: "long", logicalType: "timestamp-micros" },
    reals: { type: "array", items: ["float", "double"] },
    texts: { type: "map", values: ["string", "bytes", "boolean", { type: "array", items: "int" }] },
    kind: [
      "null",
      { type: "enum", name: "Kind", symbols: ["A", "B"] },
      { type: "fixed", name: "Two", namespace: "b", size: 2 },
    ],
    next: ["null", "Node"],
  }).map(([name, type]) => ({ name, type })),
};
const avroNode = (texts: string, kind: string, next: string = "null") =>
  `{"number":-9223372036854775807,"reals":[{"float":0.1},{"double":1e7},{"double":-0.5}],"texts":${texts},"kind":${kind},"next":${next}}`;
const AVRO_RECORDS = [
  avroNode('{"é":{"string":"\\"\\\\/\\n\\u001f😀"}}', '{"a.Kind":"B"}'),
  avroNode(
    '{"k":{"bytes":"\\u0000ÿ"}}',
    '{"b.Two":"xy"}',
    `{"a.Node":${avroNode('{"":{"array":[1,-2]}}', "null")}}`,
  ),
  avroNode('{"k":{"boolean":true}}', "null"),
];

test("fs -text prints what Hadoop's does", async () => {
  const paths: string[] = [];
  const next = (suffix: string = "") => paths[paths.push(at(`shown-${paths.length}${suffix}`)) - 1];
  const schema = JSON.stringify(AVRO_SCHEMA);
  for (const codec of ["null", "deflate", "snappy", "bzip2"])
    await oracle.ask("WriteAvro", { path: next(), schema, codec, records: AVRO_RECORDS });
  await oracle.ask("WriteAvro", { path: next(), schema, codec: "null", records: [] });
  for (const [key, value] of CLASS_PAIRS.map((pair) => pair.split("-")))
    await oracle.ask("WriteSequence", { path: next(".gz"), key, value, type: "BLOCK", records: 30 });
  for (const [codec, suffix] of Object.entries({
    gzip: "",
    deflate: ".deflate",
    bzip2: ".bz2",
    snappy: ".snappy",
    lz4: ".LZ4",
  }))
    writeFileSync(next(suffix), await packed(codec, Buffer.from(`in ${codec}\n`)));
  for (const text of ["", "x"]) writeFileSync(next(".gz"), text);
  writeFileSync(next(), "SEa\n");
  let hadoop = "";
  for (const path of paths) hadoop += await oracle.ask<string>("ShowText", { path });
  expect(hadoop.split("\n").length).toBeGreaterThan(250);
  expect(splitwright(["fs", "-text", ...paths.map((path) => `file:${path}`)])).toMatchObject({
    stdout: hadoop,
    stderr: "",
    status: 0,
  });
});
