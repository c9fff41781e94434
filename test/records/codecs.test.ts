import { deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { compressBlock } from "lz4js";
import snappy from "snappyjs";
import { describe, expect, test } from "vitest";
import { findMarkers } from "../../src/records/codecs/bzip2-bits.js";
import { bytes, fixture, numberedLines, recordsBySplit, recordsOf } from "./support.js";

const LINES = numberedLines(23_400);
const TEXT = bytes(`${LINES.join("\n")}\n`);
const int32 = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");

function lz4Piece(plain: Buffer) {
  const output = Buffer.alloc(plain.length * 2);
  return output.subarray(0, compressBlock(plain, output, 0, plain.length, new Uint32Array(1 << 16)));
}

/** One block of two pieces, as Hadoop frames a large write. */
function framed(plain: Buffer, compress: (piece: Buffer) => Buffer) {
  const pieces = [plain.subarray(0, 200_000), plain.subarray(200_000)].map((piece) => compress(piece));
  return Buffer.concat([int32(plain.length), ...pieces.flatMap((piece) => [int32(piece.length), piece])]);
}

const FILES = {
  "f.gz": gzipSync(TEXT),
  "f.deflate": deflateSync(TEXT),
  "f.zst": fixture("numbered.zst"),
  "f.bz2": fixture("numbered.bz2"),
  "f.snappy": framed(TEXT, snappy.compress),
  "f.lz4": framed(TEXT, lz4Piece),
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

  test("has no records when empty", async () => {
    expect(await recordsOf(bytes(""), { name })).toEqual([]);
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

  test("is an error when it is plain text, or has more after its end", async () => {
    for (const wrong of [
      TEXT,
      Buffer.concat([data, bytes("more text\n")]),
      Buffer.concat([data, bytes("\0\0\0x")]),
    ]) {
      await expect(readText(wrong, name)).rejects.toMatchObject(damageTo(name));
    }
  });

  test("with a byte changed gives an error or, if the format has checksums, the same text", async () => {
    const positions = fc.oneof(
      fc.nat(16),
      fc.nat(data.length - 1),
      fc.nat(12).map((back) => data.length - 1 - back),
    );
    const property = fc.asyncProperty(positions, fc.integer({ min: 1, max: 255 }), async (at, flip) => {
      const changed = Buffer.from(data);
      changed[at] ^= flip;
      const outcome = await readText(changed, name).catch((error) => error);
      if (typeof outcome !== "string") expect(outcome).toMatchObject(damageTo(name));
      else if (!/snappy|lz4/.test(name)) expect(outcome === LINES.join("\n")).toBe(true);
    });
    await fc.assert(property, { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 25) });
  });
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
