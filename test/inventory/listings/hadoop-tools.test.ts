import { describe, expect, test } from "vitest";
import { FileFlag } from "../../../src/core/inventory/inventory.js";
import { confOf, cutsOf, fixture, noteCodes, outcomeOf, pathsOf, readListing } from "../support.js";
import { testRecordings } from "./recordings.js";

describe("recordings of Hadoop 3.4", () => testRecordings((name) => fixture(`hdfs-3.4/${name}`)));

test.each([
  ["hdfs-2.7-fsck.txt", {}],
  ["hdfs-2.7-fsck.txt", { "dfs.block.size": 4096 }],
  ["hdfs-2.7-ls.txt", { "dfs.blocksize": 4096 }],
])("%s with %o gives Hadoop's offsets and lengths", async (name, settings) => {
  const inventory = await readListing(fixture(name), { conf: confOf(settings) });
  expect(await cutsOf(inventory, "/logs")).toEqual(fixture("expected-splits.tsv").trim().split("\n").sort());
});

describe("fsck", () => {
  const report = (...lines: string[]) =>
    ["FSCK started by hdfs", ...lines, "Status: HEALTHY", "The filesystem under path '/' is HEALTHY"].join(
      "\n",
    );
  const block = (index: number, length: number, rest = " repl=1 [/r/10.0.0.1:50010]") =>
    `${index}. BP-1:blk_1_1 len=${length}${rest}`;

  test.each(["hdfs-2.7-fsck.txt", "hdfs-3.4/fsck-racks.txt"])(
    "%s cut short anywhere is refused",
    async (name) => {
      const whole = Buffer.from(fixture(name).trimEnd());
      for (let length = whole.length - 1; length >= 0; length -= 67) {
        expect(await outcomeOf(whole.subarray(0, length)), `at ${length}`).toHaveProperty("refused");
      }
    },
  );

  test("the loss of any one line of a file or block is noticed", async () => {
    const lines = fixture("hdfs-2.7-fsck.txt").split("\n");
    const vital = [...lines.keys()].filter((at) => / bytes, | len=/.test(lines[at]));
    expect(vital).toHaveLength(30);
    for (const at of vital) {
      expect(await outcomeOf(lines.toSpliced(at, 1).join("\n")), lines[at]).toHaveProperty("refused");
    }
  });

  test.each([
    [
      ["/a 9 bytes, 1 block(s):  OK", block(0, 8)],
      /line 3: the blocks of \/a add up to 8 bytes, but its length is 9/,
    ],
    [["/a 9 bytes, 0 block(s):  OK"], /line 2: the blocks of \/a add up to 0 bytes/],
    [
      ["/a 9007199254740993 bytes, 1 block(s):  OK"],
      /line 2: the length is '9007199254740993', past the limit/,
    ],
    [
      ["/a 9 bytes, 1 block(s):  OK", block(0, 9, " repl=2 [/r/10.0.0.1:1, ")],
      /line 3: the list of DataNodes is damaged/,
    ],
    [["/a <dir>", "/two", "lines 0 bytes, 0 block(s):  OK"], /line 3: '\/two' is not a line of.*line break/],
    [["/a <dir>", "Fsck on path '/' FAILED"], /incomplete: line 3 says 'Fsck on path/],
    [["/a <dir>", "FSCK started by hdfs"], /another report starts at line 3/],
  ])("%j is refused", async (lines, message) => {
    await expect(readListing(report(...lines))).rejects.toThrow(message);
  });

  test("spaces at the ends of lines change nothing", async () => {
    const clean = fixture("hdfs-3.4/fsck-locations.txt");
    expect(await outcomeOf(clean.replaceAll("\n", "  \n"))).toEqual(await outcomeOf(clean));
  });

  test("reports of several paths may be joined", async () => {
    const inventory = await readListing(
      `${fixture("hdfs-2.7-fsck.txt")}$ hdfs fsck /data\n${fixture("hdfs-3.4/fsck-racks.txt")}`,
    );
    expect(pathsOf(inventory)).toEqual(expect.arrayContaining(["/logs/empty", "/data/plain/empty"]));
  });

  test.each([0, 10, 512])("an open file whose last block has %i bytes is covered exactly", async (last) => {
    const head = "/a 600 bytes, 2 block(s), OPENFORWRITE:  OK";
    const inventory = await readListing(report(head, block(0, 512), block(1, last)));
    expect([inventory.blockCountOf(0), inventory.blockEnd(0, 0), inventory.blockEnd(0, 1)]).toEqual([
      2, 512, 600,
    ]);
  });

  test("names that imitate the rest of the line are read from the right; links are left out", async () => {
    const names = ["/a 1 bytes, 1 block(s):  OK", "/b <dir>", "/c MISSING 1 blocks"];
    const inventory = await readListing(
      report(...names.map((name) => `${name} 0 bytes, 0 block(s):  OK`), "/l <symlink>"),
    );
    expect(pathsOf(inventory)).toEqual(names);
    expect([...inventory.flags()]).toEqual([0, 0, 0]);
    expect(noteCodes(inventory)).toEqual(["SYMLINKS_OMITTED"]);
  });

  test("a setting never cuts a file's one block", async () => {
    const text = report("/a 3000 bytes, 1 block(s):  OK", block(0, 3000));
    const inventory = await readListing(text, { conf: confOf({ "dfs.blocksize": 1024 }) });
    expect(await cutsOf(inventory, "/a")).toEqual(["/a\t0\t3000"]);
  });

  test("Hadoop 2's block under construction is neither refused nor lost", async () => {
    const state = "{UCState=UNDER_CONSTRUCTION, replicas=[ReplicaUC[[DISK]DS-1:NORMAL:10.0.0.1:50010|RBW]]}";
    const inventory = await readListing(
      report(
        "/a 1300 bytes, 2 block(s), OPENFORWRITE:  MISSING 1 blocks of total size 276 B",
        block(0, 1024),
        `1. BP-1:blk_2_2${state} len=276 MISSING!`,
      ),
    );
    expect(await cutsOf(inventory, "/a")).toEqual(["/a\t0\t1024", "/a\t1024\t276"]);
    expect(inventory.hasFlag(0, FileFlag.corrupt)).toBe(false);
  });

  test.each([
    [
      ["LIVE", "CORRUPT", "DECOMMISSIONING"],
      [0, 2],
    ],
    [["IN MAINTENANCE", "STALE_NODE"], [1]],
    [
      ["CORRUPT", "CORRUPT"],
      [0, 1],
    ],
  ])("of the replicas %j, a client is offered %j", async (states, offered) => {
    const replicas = states.map((state, node) => `/r/10.0.0.${node}:1(${state})`).join(", ");
    const text = report("/a 9 bytes, 1 block(s):  OK", block(0, 9, ` Live_repl=1  [${replicas}]`));
    expect((await readListing(text)).blockAt(0, 0)!.hosts).toEqual(offered.map((node) => `10.0.0.${node}`));
  });

  describe("through a Router", () => {
    const found = (path: string) => `Checking ns at nn:9870\n${report(`${path} 0 bytes, 0 block(s):  OK`)}`;
    const absent = "Checking ns at nn:9870\nFSCK started by hdfs\n\nPath '/' does not exist";
    const END = "Federated FSCK ended at noon in 5 milliseconds";
    const federated = (...parts: string[]) => ["Federated FSCK started by hdfs", ...parts].join("\n");

    test("the namespaces that have the path are joined", async () => {
      const inventory = await readListing(federated(found("/a"), absent, found("/b"), absent, END));
      expect(pathsOf(inventory)).toEqual(["/a", "/b"]);
      expect(noteCodes(inventory)).toEqual(["PATHS_OF_NAMESPACES"]);
    });

    test.each([
      [[found("/a"), "Checking ns1 at nn:9870", "Cannot query ns1: refused", END], /says 'Cannot query ns1/],
      [[found("/a")], /before "Federated FSCK ended"/],
      [[found("/a"), END, "Fsck the state store is down"], /says 'Fsck the state store/],
      [[absent, END], /no NameNode has the path/],
    ])("report %# lacks a part, and is refused", async (parts, message) => {
      await expect(readListing(federated(...parts))).rejects.toThrow(message);
    });
  });

  test("blocks closed early do not pass for the block size", async () => {
    const inventory = await readListing(
      report("/a 300 bytes, 2 block(s):  OK", block(0, 100), block(1, 200)),
    );
    expect(inventory.blockSize(0)).toBe(128 * 2 ** 20);
  });

  test("the blocks win over a setting that they contradict", async () => {
    const inventory = await readListing(fixture("hdfs-2.7-fsck.txt"), {
      conf: confOf({ "dfs.blocksize": "8k" }),
    });
    expect(inventory.blockSize(2)).toBe(4096);
    expect(noteCodes(inventory)).toContain("BLOCK_SIZE_CONTRADICTED");
  });
});

describe("ls", () => {
  const row = (path: string, size = "10") =>
    `-rw-r--r--   3 etl staff ${size.padStart(10)} 2026-01-01 00:00 ${path}\n`;

  test("a date in a name stays there, and owners may be blank", async () => {
    const inventory = await readListing(
      `${row("/a 7 2026-01-02 10:00 b")}-rw-rw-rw-   1          5 2026-01-01 00:00 /c\n`,
    );
    expect(pathsOf(inventory)).toEqual(["/a 7 2026-01-02 10:00 b", "/c"]);
    expect([...inventory.lengths()]).toEqual([10, 5]);
  });

  const MIB = 2 ** 20;
  const S3A_CLIENT = "org.apache.hadoop.fs.s3a.S3AFileSystem";
  test.each([
    ["hdfs://nn", {}, 128],
    ["viewfs://table", { "dfs.blocksize": "1m" }, 1],
    ["s3a://b", { "dfs.blocksize": "1m" }, 32],
    ["s3a://b", { "fs.s3a.block.size": "1m", "fs.s3a.bucket.b.block.size": "2m" }, 2],
    ["s3a://c", { "fs.s3a.block.size": "1m", "fs.s3a.bucket.b.block.size": "2m" }, 1],
    ["s3://b", {}, 64],
    ["s3://b", { "fs.s3n.block.size": MIB }, 1],
    ["s3://b", { "fs.s3n.block.size": MIB, "fs.s3.impl": S3A_CLIENT }, 32],
    ["abfss://c@account", { "dfs.blocksize": "1m" }, 256],
    ["gs://b", {}, 64],
    ["gs://b", { "fs.gs.block.size": MIB }, 1],
    ["ofs://om", { "ozone.scm.block.size": "3MB" }, 3],
    ["oss://b", { "fs.oss.block.size": MIB }, 1],
    ["file:", { "dfs.blocksize": "1m" }, 32],
    ["", { "fs.defaultFS": "gs://b" }, 64],
    ["", { "fs.defaultFS": "file:///" }, 128],
  ])("a file under '%s' with %o has blocks of %i MiB", async (root, settings, size) => {
    const inventory = await readListing(row(`${root}/a`), { conf: confOf(settings) });
    expect(inventory.blockSize(0)).toBe(size * MIB);
  });

  test("each store of one listing has its own block size", async () => {
    const paths = ["s3a://b/1", "/2", "s3a://bb/3", "gs://b/4", "s3a://b/5"];
    const conf = confOf({ "fs.s3a.bucket.b.block.size": "2m" });
    const inventory = await readListing(paths.map((path) => row(path)).join(""), { conf });
    expect(paths.map((_, file) => inventory.blockSize(file) / MIB)).toEqual([2, 128, 32, 64, 2]);
  });

  test("a last line that may be cut is pointed out", async () => {
    expect(noteCodes(await readListing(row("/part-0").trimEnd()))).toContain("LISTING_MAY_BE_CUT");
  });

  test("names that the locale mangled are pointed out", async () => {
    expect(noteCodes(await readListing(row("/???.log")))).toContain("NAMES_MAY_BE_GARBLED");
  });

  test.each([
    [row("/a", "1,5 G"), /line 1: the size is '1,5 G'/],
    [row("/a ") + row("/b  "), /white space at the end of 2 names.*copy from a terminal/],
    [row("/a", "4 K"), /line 1: the size is '4 K'/],
    [row("/a", "-1"), /line 1: the size is '-1'/],
    [`${row("/a")}ls: Permission denied: user=etl\n`, /incomplete: line 2 says 'ls: Permission denied/],
    [`Found 3 items\n${row("/a")}`, /lacks 2 items/],
    [row("/a") + row("/b").slice(0, 40), /line 2: .* is not a line of hdfs dfs -ls/],
    [row("/a").slice(5) + row("/b"), /line 1: .* is not a line of hdfs dfs -ls/],
  ])("%j is refused", async (text, message) => {
    await expect(readListing(text)).rejects.toThrow(message);
  });
});

describe("oiv", () => {
  const row = (path: string, blockSize: number, size: string, permission: string) =>
    `${path}\t3\t2026-01-01 00:00\t2026-01-01 00:00\t${blockSize}\t1\t${size}\t0\t0\t${permission}\tetl\tstaff\n`;

  test("old output, without a header or a mark on directories, is read", async () => {
    const inventory = await readListing(row("/", 0, "0", "rwxr-xr-x") + row("/a", 512, "9", "rw-r--r--"));
    expect([...inventory.flags()]).toEqual([FileFlag.directory, 0]);
    expect(inventory.blockSize(1)).toBe(512);
  });

  test.each([",", "|", "\\t", "::"])(
    "the delimiter %s is found with a header or without",
    async (delimiter) => {
      const whole = fixture("hdfs-3.4/oiv.txt").replace("tab\there", "tab");
      const clean = pathsOf(await readListing(whole));
      for (const text of [whole, whole.replace(/^.*\n/, "")]) {
        expect(pathsOf(await readListing(text.replaceAll("\t", delimiter)))).toEqual(clean);
      }
    },
  );

  test("a spreadsheet's title, quotes and capitals change nothing", async () => {
    const header = fixture("hdfs-3.4/oiv.txt").split("\n")[0].toUpperCase();
    const table = `${header}\n${row("/a", 512, "9", "-rw-r--r--")}`.replace(/[^\t\n]+/g, '"$&"');
    const inventory = await readListing(`Usage\t\t\t\n${table}`);
    expect([inventory.path(0), inventory.length(0), inventory.blockSize(0)]).toEqual(["/a", 9, 512]);
    await expect(readListing(header)).rejects.toThrow(/a header but no rows/);
  });

  test("spaces after commas and an empty row change nothing", async () => {
    const header = fixture("hdfs-3.4/oiv.txt").split("\n")[0];
    const table = `${header}\n${row("/a", 512, "9", "-rw-r--r--")}`.replaceAll("\t", ",");
    const inventory = await readListing(table.replace("\n", "\n,,,,\n").replaceAll(",512,", ", 512, "));
    expect([inventory.path(0), inventory.length(0), inventory.blockSize(0)]).toEqual(["/a", 9, 512]);
  });

  test("line breaks in names are restored, and links left out", async () => {
    const inventory = await readListing(
      row('"/a%x0Ab"', 512, "9", "-rw-r--r--") + row("/l", 0, "0", "-rwxrwxrwx"),
    );
    expect(pathsOf(inventory)).toEqual(["/a\nb"]);
    expect(noteCodes(inventory)).toContain("SYMLINKS_OMITTED");
  });

  test.each([
    [
      fixture("hdfs-3.4/oiv.txt").slice(0, -40),
      /line 27: .* has \d of 12 columns, so the listing is damaged or cut short/,
    ],
    [fixture("hdfs-3.4/oiv.txt").replace("5242880", "5.24E+06"), /FileSize is '5.24E\+06'/],
    ["Path\tReplication\n/a\t3\n", /line 1: the header has no column PreferredBlockSize/],
  ])("damage %# is refused", async (text, message) => {
    await expect(readListing(text)).rejects.toThrow(message);
  });
});

test("a first row with no-break spaces is not taken for a title", async () => {
  const rows = fixture("hdfs-3.4/ls.txt").replace(/.*/, (first) => first.replaceAll(" ", "\u00a0"));
  await expect(readListing(rows)).rejects.toThrow(/line 1: .* is not a line of hdfs dfs -ls/);
});
