import { deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findMarkers } from "../../src/compression/bzip2-bits.js";
import { loadCodec } from "../../src/compression/codecs.js";
import { RAW_BLOCKS } from "../../src/compression/raw-blocks.js";
import { BUNDLED_CODECS, codecFor } from "../../src/core/records/codec-suffixes.js";
import {
  bytes,
  compressed,
  fixture,
  framedBlock,
  numberedLines,
  recordsBySplit,
  recordsOf,
} from "./support.js";

const LINES = numberedLines(23_400);
const TEXT = bytes(`${LINES.join("\n")}\n`);

/** One block of two pieces, as Hadoop frames a large write. */
function framed(plain: Buffer, compress: (piece: Buffer) => Uint8Array) {
  return framedBlock(plain.length, compress(plain.subarray(0, 200_000)), compress(plain.subarray(200_000)));
}

const FILES = {
  "f.gz": gzipSync(TEXT),
  "f.deflate": deflateSync(TEXT),
  "f.zst": fixture("numbered.zst"),
  "f.bz2": fixture("numbered.bz2"),
  "f.snappy": framed(TEXT, (await RAW_BLOCKS.snappy()).encode),
  "f.lz4": framed(TEXT, (await RAW_BLOCKS.lz4()).encode),
};

const readText = async (data: Buffer, name: string, chunkSize?: number) =>
  (await recordsOf(data, { name, chunkSize })).join("\n");
const damageTo = (name: string) => ({
  code: "DAMAGED_INPUT",
  message: expect.stringContaining(`file:/in/${name}`),
});

describe.each(Object.entries(FILES))("%s", (name, data) => {
  test("is read whole, whatever the chunks and the case of the suffix", async () => {
    for (const chunkSize of [97, 1 << 20]) {
      expect(await readText(data, name.toUpperCase(), chunkSize)).toBe(LINES.join("\n"));
    }
  });

  test("is read through when two files were joined", async () => {
    for (const chunkSize of [data.length, 1 << 20]) {
      expect(await readText(Buffer.concat([data, data]), name, chunkSize)).toBe(
        [...LINES, ...LINES].join("\n"),
      );
    }
  });

  test("has no records when it has no bytes, with a warning if Hadoop fails on that", async () => {
    const warnings: string[] = [];
    expect(await recordsOf(bytes(""), { name, warnings })).toEqual([]);
    expect(warnings).toEqual(/gz|deflate|zst/.test(name) ? ["HADOOP_CANNOT_READ"] : []);
  });

  test("is an error when cut short", async () => {
    for (const length of [
      1,
      3,
      4,
      9,
      20,
      data.length >> 1,
      data.length - 11,
      data.length - 4,
      data.length - 1,
    ]) {
      await expect(readText(data.subarray(0, length), name), `${length} bytes`).rejects.toMatchObject(
        damageTo(name),
      );
    }
  });

  test("is an error when it is plain text", async () => {
    await expect(readText(TEXT, name)).rejects.toMatchObject(damageTo(name));
  });

  test.each(["more text\n", "\0\0\0x"])("with %j after its end is not taken for whole", async (more) => {
    const warnings: string[] = [];
    const reading = recordsOf(Buffer.concat([data, bytes(more)]), { name, warnings });
    if (name !== "f.bz2") await expect(reading).rejects.toMatchObject(damageTo(name));
    else expect([(await reading).length, warnings]).toEqual([LINES.length, ["STRAY_BYTES"]]);
  });

  test("with a byte changed gives an error, or the same text but for what no checksum guards", async () => {
    const positions = fc.oneof(
      fc.nat(16),
      fc.nat(data.length - 1),
      fc.nat(12).map((back) => data.length - 1 - back),
    );
    const { decompressWhole } = await loadCodec(codecFor(name, BUNDLED_CODECS)!.name, name);
    const property = fc.asyncProperty(positions, fc.integer({ min: 1, max: 255 }), async (at, flip) => {
      const changed = Buffer.from(data);
      changed[at] ^= flip;
      const outcome = await readText(changed, name).catch((error) => error);
      if (typeof outcome !== "string") return void expect(outcome).toMatchObject(damageTo(name));
      if (!/snappy|lz4/.test(name)) return void expect(outcome === LINES.join("\n")).toBe(true);
      // These two have no checksum. The length must hold, and no byte may come from outside the file.
      const plain = decompressWhole(changed, { name });
      const known = new Set([...TEXT.subarray(0, 200), changed[at]]);
      expect(plain.length).toBe(TEXT.length);
      expect(plain.every((byte) => known.has(byte))).toBe(true);
    });
    await fc.assert(property, { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 15) });
  });
});

test.each([
  ["f.snappy", "holds less than it declares", 20, "1400" + "61"],
  ["f.snappy", "copies from before its start", 5, "050061" + "0109"],
  ["f.snappy", "copies from a distance of 0", 5, "050061" + "0100"],
  ["f.lz4", "copies from before its start", 10, "1461ff7f" + "100a"],
  ["f.lz4", "copies from a distance of 0", 10, "14610000" + "100a"],
  ["f.lz4", "holds more than its block", 1, "20" + "6162"],
])("%s with a piece that %s is an error", async (name, _, length, piece) => {
  await expect(readText(framedBlock(length, Buffer.from(piece, "hex")), name)).rejects.toMatchObject(
    damageTo(name),
  );
});

describe.each(["snappy", "lz4"])("%s that Hadoop would read otherwise", (codec) => {
  const outcome = async (...parts: Buffer[]) => {
    const warnings: string[] = [];
    return [(await recordsOf(Buffer.concat(parts), { name: `f.${codec}`, warnings })).length, ...warnings];
  };

  test("an empty part between others", async () => {
    const [one, none] = [await compressed(codec, bytes("a\n")), await compressed(codec, bytes(""))];
    expect(await outcome(one, none, one)).toEqual([2, "HADOOP_LOSES_RECORDS"]);
    expect(await outcome(one, none)).toEqual([1]);
  });

  test("zeros", async () => expect(await outcome(Buffer.alloc(4096))).toEqual([0, "STRAY_BYTES"]));

  test("a piece larger than its buffer", async () => {
    expect(await outcome(await compressed(codec, TEXT, 4 << 20))).toEqual([
      LINES.length,
      "HADOOP_CANNOT_READ",
    ]);
  });
});

test.each(["gzip", "deflate", "bzip2", "snappy", "lz4"])(
  "what is written as %s is read back",
  async (codec) => {
    const { suffix } = BUNDLED_CODECS.find(({ name }) => name === codec)!;
    for (const lines of [[], ["a"], numberedLines(50_000)]) {
      const warnings: string[] = [];
      const data = await compressed(codec, bytes(lines.join("\n")));
      expect((await recordsOf(data, { name: `f${suffix}`, warnings })).join() === lines.join()).toBe(true);
      expect(warnings).toEqual([]);
    }
  },
);

test("zstd: damaged files leave no memory behind for good ones to miss", async () => {
  // A frame that asks for a window of 128 MiB, and is cut short in its first block.
  const damaged = Buffer.from("28b52ffd0088" + "500000" + "61", "hex");
  for (let file = 0; file < 40; file++) {
    await expect(readText(damaged, "f.zst")).rejects.toThrow("cut short");
  }
  expect(await recordsOf(FILES["f.zst"], { name: "f.zst" })).toHaveLength(LINES.length);
});

test("zstd: empty frames between others are passed over", async () => {
  const data = Buffer.concat([
    ...Array(3000).fill(fixture("empty.zst")),
    FILES["f.zst"],
    fixture("empty.zst"),
  ]);
  expect(await readText(data, "f.zst")).toBe(LINES.join("\n"));
});

test("formats that share a suffix with Hadoop's are refused by name", async () => {
  await expect(readText(fixture("frame.lz4"), "f.lz4")).rejects.toThrow(
    "the frame format of the lz4 command",
  );
  await expect(readText(bytes("\xff\x06\0\0sNaPpY"), "f.snappy")).rejects.toThrow(
    "Snappy's own framing format",
  );
});

describe("bzip2", () => {
  const name = "f.bz2";
  const data = FILES[name];
  const markerOffsets = (bytes: Buffer) => findMarkers(bytes, bytes.length, 0).map(({ bit }) => bit >> 3);

  test("cut near each block marker, every line is read once", async () => {
    const offsets = markerOffsets(data);
    expect(offsets).toHaveLength(5);
    for (const shift of [-3, -1, 0, 1, 2, 6, 7]) {
      const splits = await recordsBySplit(
        data,
        offsets.map((offset) => offset + shift),
        { name },
      );
      expect(splits.flat().join()).toBe(LINES.join());
    }
  });

  test("a split that owns no block gives nothing", async () => {
    const second = markerOffsets(data)[1];
    const splits = await recordsBySplit(data, [100, second, second + 1], { name });
    expect(splits.map((records) => records.length > 0)).toEqual([true, false, true, true]);
  });

  test("a block that holds the bits of a marker is read once, wherever it is cut", async () => {
    const one = fixture("false-marker.bz2");
    expect(markerOffsets(one)).toHaveLength(3);
    const twice = Buffer.concat([one, one]);
    const lines = ["BCGIO", "QSTWZ]^", "acfgiklo"];
    for (let cut = 1; cut < twice.length; cut++) {
      expect((await recordsBySplit(twice, [cut], { name })).flat()).toEqual([...lines, ...lines]);
    }
  });

  test("a damaged block or marker fails some split, wherever the file is cut", async () => {
    const third = markerOffsets(data)[2];
    for (const at of [third + 2, third + 500]) {
      const changed = Buffer.from(data);
      changed[at] ^= 0x10;
      for (const cut of [third - 1, third + 1, third + 600]) {
        await expect(recordsBySplit(changed, [cut], { name })).rejects.toMatchObject(damageTo(name));
      }
    }
  });

  test("loading the library leaves the process's error handlers alone", async () => {
    await recordsOf(data, { name });
    expect(process.listeners("unhandledRejection").map((listener) => listener.name)).not.toContain("abort");
  });
});
