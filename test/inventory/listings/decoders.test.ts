import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { LineDecoder } from "../../../src/core/kernel/line-decoder.js";
import { damaged, fuzzing } from "../damage.js";
import { fixture, outcomeOf, readListing } from "../support.js";

// The kernel's decoders against the parsers, which take every line on the ts engine: the same columns and notes, or the same refusal.

const name = fc.oneof(
  { weight: 6, arbitrary: fc.stringMatching(/^[a-z0-9=_-]{1,24}$/) },
  fc.constantFrom(".", "..", "", ".crc", "..a", "日志", 'q"\\', "a 1 bytes, 1 block(s):  OK", "<dir>", "7"),
);
const path = fc.array(name, { minLength: 1, maxLength: 4 }).map((names) => `/${names.join("/")}`);
const block = fc.record({
  length: fc.oneof(
    { weight: 8, arbitrary: fc.nat(2 ** 28) },
    fc.constantFrom(0, 512, 10 ** 15 - 1, 10 ** 15),
  ),
  nodes: fc.array(fc.nat(3), { maxLength: 4 }),
  style: fc.nat(5),
});
const date = fc.date({ min: new Date("0000-01-01"), max: new Date("9999-12-31"), noInvalidDate: true });
const time = fc.oneof(
  fc.nat(2 ** 41),
  date.map((date) => date.toISOString()),
  date.map((date) => date.toISOString().replace(/\.\d+/, "")),
  fc.constantFrom(
    "2024-02-29T23:59:59Z",
    "2026-02-31T00:00:00Z",
    "2026-13-01T00:00:00Z",
    "2026-01-02T03:04:05+01:00",
    -1,
    null,
  ),
);
const facts = fc.record(
  { modificationTime: time, owner: fc.constantFrom("etl", "ads", "é", "") },
  { requiredKeys: [] },
);
const files = fc.array(
  fc.record({ path, blocks: fc.array(block, { maxLength: 3 }), style: fc.nat(5), facts }),
  {
    minLength: 4,
    maxLength: 12,
  },
);
const lengthOf = (blocks: { length: number }[]) => blocks.reduce((sum, { length }) => sum + length, 0);

const jsonLines = files.map((files) =>
  files
    .map(({ path, blocks, style, facts }) => {
      const listed = blocks.map(({ length, nodes, style }, index) => ({
        ...(style === 0 && { racks: nodes.map((node) => `/r${node % 2}`) }),
        offset: lengthOf(blocks.slice(0, index)),
        length,
        hosts: nodes.map((node) => `dn${node}.${"example.".repeat(node)}com`),
        ...(style < 2 && { cachedHosts: ["dn1.example.com"] }),
      }));
      const prefix = ["", "hdfs://nn:8020", "file:", "file://", "s3a://b", ""][style];
      const file = {
        path: prefix + path,
        length: lengthOf(blocks),
        blockSize: style % 2 ? 512 : undefined,
        ...facts,
      };
      const line = JSON.stringify(
        style === 2 ? { blocks: listed, ...file } : style === 3 ? file : { ...file, blocks: listed },
      );
      return style === 4 ? `${line.replaceAll('":', '": ').replaceAll(",", ", ")}\r\n` : `${line}\n`;
    })
    .join(""),
);

const fsck = files.map((files) => {
  const lines = files.flatMap(({ path, blocks, style }) => {
    if (style === 0) return `${path} <dir>`;
    const policy = ["", "erasure-coded: policy=RS-3-2-1024k, ", ""][style] ?? "replicated: replication=3, ";
    const listed = blocks.map(({ length, nodes, style }, index) => {
      const replicas = nodes.map((node) => {
        const storage = `DatanodeInfoWithStorage[10.0.0.${node}:9866,DS-1,DISK]`;
        return [`/dc/r${node}/10.0.0.${node}:9866`, `blk_-92:${storage}`][style] ?? storage;
      });
      const places = nodes.length > 0 ? `${style % 2 ? " " : "  "}[${replicas.join(", ")}]` : "";
      return `${index}. BP-1:blk_1_1 len=${length} ${style % 2 ? "" : "Live_"}repl=${nodes.length}${places}${style === 5 ? "\r" : ""}`;
    });
    return [`${path} ${lengthOf(blocks)} bytes, ${policy}${blocks.length} block(s):  OK`, ...listed, ""];
  });
  return [
    "FSCK started by hdfs",
    ...lines,
    "Status: HEALTHY",
    "The filesystem under path '/' is HEALTHY",
  ].join("\n");
});

async function expectAgreement(data: string | Uint8Array) {
  const outcome = await outcomeOf(data, { engine: "wasm" });
  expect(outcome).toEqual(await outcomeOf(data, { engine: "ts" }));
  return outcome;
}

afterEach(() => vi.restoreAllMocks());

describe.each([
  ["JSON Lines", jsonLines],
  ["fsck", fsck],
])("%s", (_, listing) => {
  test("the engines agree on sound listings, and the kernel does a fair share", async () => {
    const counts = { all: 0, kernel: 0 };
    const { decode } = LineDecoder.prototype;
    vi.spyOn(LineDecoder.prototype, "decode").mockImplementation(function (this: LineDecoder, from) {
      const stop = decode.call(this, from);
      counts.kernel += stop - from;
      return stop;
    });
    const property = fc.asyncProperty(listing, async (once) => {
      // The first copy teaches the kernel the nodes and the owners.
      const text = `${once}\n${once}`;
      counts.all += text.length;
      expect(await expectAgreement(text)).toHaveProperty("columns");
    });
    await fc.assert(property, fuzzing(60));
    expect(counts.kernel / counts.all).toBeGreaterThan(0.2);
  });

  test("the engines agree on damaged listings", async () => {
    // The first copy teaches the kernel the nodes, so that it is the one to meet the damage.
    const twice = listing.chain((text) =>
      damaged(text).map((bytes) => Buffer.concat([Buffer.from(`${text}\n`), bytes])),
    );
    await fc.assert(
      fc.asyncProperty(twice, async (data) => void (await expectAgreement(data))),
      fuzzing(300),
    );
  });
});

test("the engines agree on damage to a real fsck report", () =>
  fc.assert(
    fc.asyncProperty(
      damaged(fixture("hdfs-3.4/fsck-details.txt")),
      async (data) => void (await expectAgreement(data)),
    ),
    fuzzing(40),
  ));

test("lines with times and owners are the kernel's, but for those that bring a new owner or need more room", async () => {
  const lines = Array.from({ length: 200 }, (_, file) => {
    const modificationTime = file % 2 ? file : new Date(file * 2 ** 33).toISOString();
    return `${JSON.stringify({ path: `/${file}`, length: 1, modificationTime, owner: `u${file % 3}` })}\n`;
  });
  const parse = vi.spyOn(JSON, "parse");
  expect((await readListing(lines.join(""))).fileCount).toBe(200);
  expect(parse.mock.calls.length).toBeLessThan(20);
  await expectAgreement(lines.join(""));
});

test.each(["hdfs-3.4/ls-e.txt", "hdfs-3.4/oiv.txt", "s3-ls.txt", "s3-inventory.csv"])(
  "damage to %s gives an inventory or one clear error",
  async (name) => {
    await fc.assert(
      fc.asyncProperty(damaged(fixture(name)), async (data) => {
        const { columns, refused } = await outcomeOf(data);
        if (refused === undefined) expect(columns.lengths.every((length) => length >= 0)).toBe(true);
        else expect(refused).toMatch(/listing/);
      }),
      fuzzing(40),
    );
  },
);
