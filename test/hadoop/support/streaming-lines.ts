// Makes varied Streaming command lines, sound and unsound, and the input that they read.
import { deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";

const MAPRED = "org.apache.hadoop.mapred.";
const LIB = `${MAPRED}lib.`;
const IO = "org.apache.hadoop.io.";
const COMPRESS = "mapreduce.output.fileoutputformat.compress";

/** Options, where a `key=value` of Hadoop's stands for -D and that setting. */
type Part = readonly string[];

const WORDS = ["fig", "pear", "Fig", "é", "plum", "a b", "😀"];
const rows = (count: number, from: number = 0, end: string = "\n") =>
  Array.from({ length: count }, (_, row) => from + row)
    .map((row) => `${WORDS[(row * row) % 7]}${row % 3}\t${((row * 37) % 101) - 30}\t${row}\tx.y${end}`)
    .join("");
const gzip = (count: number, from?: number) => gzipSync(rows(count, from));

/** Each directory is one input. */
export const INPUT_FILES: Record<string, string | Uint8Array> = {
  "rows/a": rows(40),
  "rows/b": rows(23, 40),
  "ends/crlf": rows(9, 0, "\r\n"),
  "ends/cr": rows(12, 9, "\r"),
  "ends/open": rows(5, 30).trimEnd(),
  "odd/marked": `\ufeff${rows(4)}`,
  "odd/blanks": "\n\nlone\n\tleading\ntrailing\t\n\n",
  "odd/latin": Buffer.from("caf\xe9\t1\t2\n\xff\x00\t3\t4\n", "latin1"),
  "names/a b%20#é": rows(7),
  "names/_hidden": rows(3),
  "names/empty": "",
  "gzip/a.gz": gzip(30),
  "gzip/B.GZ": Buffer.concat([gzip(5, 30), gzip(50, 35)]),
  "gzip/c.deflate": deflateSync(rows(11)),
  "xml/pages": `<all>\n${WORDS.map((word) => `<p>${word}\n<b>1</b></p>\n`).join("")}</all>\n`,
  "void/empty": "",
  "colon/at 10:30": rows(3),
  "nested/a": rows(3),
  "nested/deeper/b": rows(6),
  "unnamed/a": gzip(9),
  "cut/a.gz": gzip(60).subarray(0, 150),
  "padded/a.gz": Buffer.concat([gzip(9), Buffer.from("stray bytes")]),
  ...Object.fromEntries(
    ["gz", "deflate", "bz2", "snappy", "lz4"].flatMap((suffix) => [
      [`zero-${suffix}/a.${suffix}`, ""],
      [`zero-${suffix}/b`, rows(4)],
    ]),
  ),
  ...Object.fromEntries(["gz", "deflate", "bz2"].map((suffix) => [`false-${suffix}/a.${suffix}`, rows(4)])),
  "sum.sh": `#!/bin/sh\nawk -F '\\t' '{ n[$1] += $2 } END { for (k in n) print k "\\t" n[k] }' | LC_ALL=C sort\n`,
  "where.sh": '#!/bin/sh\nawk -v f="${mapreduce_map_input_file##*/}$TAG" \'{ print f "\\t1" }\'\n',
};

const codec = (name: string) => [`${COMPRESS}=true`, `${COMPRESS}.codec=${IO}compress.${name}Codec`];
const SEQUENCE_OUTPUT = ["-outputformat", `${MAPRED}SequenceFileOutputFormat`];
const copyOf = (...parts: Part[]) => commandLine([["-input", "rows", "-numReduceTasks", "0"], ...parts]);
const CAT = ["-mapper", "cat"];

/** The inputs that Hadoop itself writes, each by a job of its own. */
export const INPUT_JOBS: Record<string, string[]> = {
  bzip2: copyOf(CAT, codec("BZip2")),
  snappy: copyOf(CAT, codec("Snappy")),
  lz4: copyOf(CAT, codec("Lz4")),
  "seq-plain": copyOf(CAT, SEQUENCE_OUTPUT),
  "seq-record": copyOf(CAT, SEQUENCE_OUTPUT, codec("Default")),
  "seq-block": copyOf(CAT, SEQUENCE_OUTPUT, codec("Snappy"), [`${COMPRESS}.type=BLOCK`]),
  "seq-offsets": copyOf(SEQUENCE_OUTPUT),
  "seq-typed": copyOf(CAT, SEQUENCE_OUTPUT, ["-io", "typedbytes"]),
  "seq-mapfile": commandLine([
    ["-input", "rows", "-outputformat", `${MAPRED}MapFileOutputFormat`, "-reducer", "cat"],
    CAT,
  ]),
};

/** One of several lists of choices, by weight. */
function among(...lists: [weight: number, choices: Part[]][]): fc.Arbitrary<Part> {
  return fc.oneof(...lists.map(([weight, choices]) => ({ weight, arbitrary: fc.constantFrom(...choices) })));
}
const each = (option: string, ...values: string[]) => values.map((value) => [option, value]);
const setting = (key: string, ...values: (string | number)[]) => values.map((value) => [`${key}=${value}`]);
const NOTHING: Part[] = [[]];

const textInput = fc.tuple(
  among(
    [
      7,
      each(
        "-input",
        "rows",
        "ends",
        "odd",
        "names",
        "gzip",
        "bzip2",
        "snappy",
        "lz4",
        "rows/*,odd",
        "{rows,ends}",
      ),
    ],
    [1, each("-input", "zero-gz", "zero-deflate", "zero-bz2", "zero-snappy", "zero-lz4")],
    [1, each("-input", "false-gz", "false-deflate", "false-bz2", "cut", "padded", "unnamed", "seq-plain")],
    [1, each("-input", "void", "colon", "nested", "missing", "rows/z*", "rows,rows/a")],
  ),
  among(
    [6, NOTHING],
    [
      4,
      each(
        "-inputformat",
        "TextInputFormat",
        "KeyValueTextInputFormat",
        `${LIB}NLineInputFormat`,
        `${LIB}CombineTextInputFormat`,
      ),
    ],
  ),
);
const sequenceInput = fc.tuple(
  among(
    [6, each("-input", ...Object.keys(INPUT_JOBS).filter((name) => name.startsWith("seq-")))],
    [1, each("-input", "rows", "seq-plain,void")],
  ),
  among([
    1,
    each(
      "-inputformat",
      ...[
        "SequenceFileInputFormat",
        "SequenceFileAsTextInputFormat",
        `${MAPRED}SequenceFileAsBinaryInputFormat`,
      ],
      ...[`${LIB}CombineSequenceFileInputFormat`, "AutoInputFormat"],
    ),
  ]),
);
const xmlInput = fc.tuple(
  fc.constant(["-input", "xml"]),
  among([
    1,
    each(
      "-inputreader",
      ...["begin=<p>,end=</p>", "begin=<b>,end=</b>", "begin=<p>"].map(
        (marks) => `StreamXmlRecordReader,${marks}`,
      ),
    ),
  ]),
);

const mapper = among(
  [
    10,
    each(
      "-mapper",
      "cat",
      "cut -f1,2",
      "tr a-z A-Z",
      "sed s/fig/date/",
      "sh -c 'cat; echo last'",
      "awk '{ print NF }'",
    ),
  ],
  [1, [["-files", "where.sh", "-mapper", "where.sh", "-cmdenv", "TAG=+x"]]],
  [
    1,
    [
      [],
      ...each(
        "-mapper",
        "sh -c 'cat; exit 3'",
        "no-such-program",
        "cat | sort",
        "sh -c 'cat; seq -f reporter:counter:mine,n%g,1 130 >&2'",
        `${LIB}IdentityReducer`,
        `${LIB}NoSuchMapper`,
      ),
    ],
  ],
  [3, each("-mapper", `${LIB}IdentityMapper`, `${LIB}InverseMapper`, `${LIB}TokenCountMapper`)],
  [
    1,
    [
      ["mapreduce.mapper.regex=[a-z]+", "-mapper", `${LIB}RegexMapper`],
      [
        "mapreduce.fieldsel.map.output.key.value.fields.spec=2,0:1-",
        "-mapper",
        `${LIB}FieldSelectionMapReduce`,
      ],
    ],
  ],
);

const reducer = among(
  [
    3,
    [
      ["-reducer", "NONE"],
      ["-numReduceTasks", "0"],
    ],
  ],
  [7, [[], ...each("-reducer", "cat", "wc -l", "cut -f1", `${LIB}IdentityReducer`)]],
  [
    1,
    [
      ["-file", "sum.sh", "-combiner", "cat", "-reducer", "sum.sh"],
      ["-combiner", `${LIB}IdentityReducer`, "-reducer", "cat"],
    ],
  ],
  [1, each("-reducer", `${LIB}LongSumReducer`, "aggregate", "sh -c 'cat; exit 1'", `${LIB}IdentityMapper`)],
);

const output = among(
  [10, NOTHING],
  [3, ["Gzip", "Default", "Deflate", "BZip2", "Snappy", "Lz4"].map(codec)],
  [
    2,
    [
      SEQUENCE_OUTPUT,
      ...["RECORD", "BLOCK", "NONE", "block"].map((type) => [
        ...SEQUENCE_OUTPUT,
        ...codec("Default"),
        `${COMPRESS}.type=${type}`,
      ]),
    ],
  ],
  [
    1,
    [
      ["-lazyOutput"],
      codec("GZip"),
      ...each(
        "-outputformat",
        `${LIB}NullOutputFormat`,
        `${MAPRED}SequenceFileAsBinaryOutputFormat`,
        `${LIB}HashPartitioner`,
      ),
    ],
  ],
);

const TEXT_TYPES = [`mapreduce.map.output.key.class=${IO}Text`, `mapreduce.job.output.key.class=${IO}Text`];
const SORTED_BY = `mapreduce.job.output.key.comparator.class=${LIB}KeyFieldBasedComparator`;
const TWO_FIELDS = "stream.num.map.output.key.fields=2";

const extra = among(
  [6, NOTHING],
  [3, [...setting("mapreduce.job.reduces", 2, 3), ...setting("fs.local.block.size", 256, 400)]],
  [
    6,
    [
      TEXT_TYPES,
      [...TEXT_TYPES, `mapreduce.map.output.value.class=${IO}LongWritable`],
      [TWO_FIELDS],
      [TWO_FIELDS, SORTED_BY, "mapreduce.partition.keycomparator.options=-k2,2nr -k1,1"],
      [
        TWO_FIELDS,
        "mapreduce.job.reduces=3",
        "mapreduce.partition.keypartitioner.options=-k1,1",
        "-partitioner",
        `${LIB}KeyFieldBasedPartitioner`,
      ],
      ...setting("stream.map.output.field.separator", ".", "1"),
      ...setting("stream.reduce.input.field.separator", ","),
      ...setting("mapreduce.output.textoutputformat.separator", "=>"),
      ...setting("stream.map.input.ignoreKey", true, false),
      ...setting("textinputformat.record.delimiter", "x.y"),
      ...setting("mapreduce.input.fileinputformat.input.dir.recursive", true),
      ...setting("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "."),
      ...setting("stream.non.zero.exit.is.failure", false),
      ["mapreduce.map.output.compress=true", `mapreduce.map.output.compress.codec=${IO}compress.SnappyCodec`],
      ...setting("mapreduce.map.java.opts", "-Xmx9g"),
    ],
  ],
  [
    1,
    [
      ...setting("mapreduce.task.io.sort.mb", 0, 4096, "1m"),
      ...setting("mapreduce.map.sort.spill.percent", 80),
      ...setting("mapreduce.reduce.shuffle.memory.limit.percent", 0.9),
      ...setting("mapreduce.reduce.input.buffer.percent", 2),
      ...setting("mapreduce.fileoutputcommitter.algorithm.version", 1, 3),
      ...setting("mapreduce.job.max.map", 1),
      ...setting("stream.num.map.output.key.fields", "two"),
      ...setting("io.compression.codecs", "no.such.Codec"),
      ...setting("mapreduce.map.output.key.class", "Text"),
      ["mapreduce.map.output.compress=true", "mapreduce.map.output.compress.codec=snappy"],
    ],
  ],
);

/** Only a command that copies its input can speak every protocol. */
const binaryStages = fc.tuple(
  among([1, each("-io", "typedbytes", "rawbytes", "keyonlytext")]),
  among([3, [CAT]], [1, each("-mapper", `${LIB}IdentityMapper`)]),
  among([1, each("-reducer", "cat", "NONE", `${LIB}IdentityReducer`)]),
);

const job = fc.tuple(
  fc.oneof(
    { weight: 15, arbitrary: textInput },
    { weight: 4, arbitrary: sequenceInput },
    { weight: 1, arbitrary: xmlInput },
  ),
  fc.oneof({ weight: 9, arbitrary: fc.tuple(mapper, reducer) }, { weight: 1, arbitrary: binaryStages }),
  fc.tuple(output, extra, extra),
);

/** Hadoop wants its generic options first. The last of two settings of one key holds. */
function commandLine(parts: readonly Part[]): string[] {
  const words = parts.flat();
  const isSetting = (word: string) => /^[a-z]+(?:\.[\w-]+)+=/.test(word);
  const others = words.filter((word) => !isSetting(word));
  const files = others.includes("-files") ? others.splice(others.indexOf("-files"), 2) : [];
  const settings = [
    // Hadoop's local runner asks for one map whatever the job says, and tries a task once.
    ...["mapreduce.job.maps=1", "mapreduce.map.maxattempts=1", "mapreduce.reduce.maxattempts=1"],
    ...["mapreduce.task.io.sort.mb=1", "mapreduce.input.lineinputformat.linespermap=25"],
    // One task at a time is Hadoop's default, and saves us the start of a second worker.
    ...["mapreduce.local.map.tasks.maximum=1", "mapreduce.local.reduce.tasks.maximum=1"],
    ...words.filter(isSetting),
  ];
  return [...settings.flatMap((word) => ["-D", word]), ...files, ...others];
}

/** So many different lines, each without its -output. */
export function streamingLines(count: number, seed: number): string[][] {
  const lines = fc
    .sample(fc.noBias(job), { seed, numRuns: 2 * count })
    .map((groups) => commandLine(groups.flat()));
  return [...new Map(lines.map((line) => [line.join(" "), line])).values()].slice(0, count);
}
