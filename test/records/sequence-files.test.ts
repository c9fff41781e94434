import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { verifyPlan } from "../../src/advice/verify.js";
import { loadCodec } from "../../src/compression/codecs.js";
import { Configuration } from "../../src/config/configuration.js";
import { Key } from "../../src/core/config/keys.js";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { readRecords } from "../../src/plan/split-records.js";
import type { SequenceHeader } from "../../src/records/sequence-header.js";
import { SequenceWriter } from "../../src/records/sequence-writer.js";
import { ByteBuilder } from "../../src/support/bytes.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { failure } from "../support/failure.js";

const IO = "org.apache.hadoop.io.";
const numbers = (count: number) => Array.from({ length: count }, (_, n) => `${n}=value ${n}`);

/** IntWritable keys and Text values, which read as `numbers(count)`. */
async function sequenceFile(layout: SequenceHeader["layout"], count: number, valueClass = `${IO}Text`) {
  const codecClass = `${IO}compress.DefaultCodec`;
  const { compressWhole: compress } = await (await loadCodec(codecClass, "")).loadCompressor!();
  const out = new ByteBuilder();
  const options = { keyClass: `${IO}IntWritable`, valueClass, layout, codecClass, compress, blockBytes: 100 };
  const writer = new SequenceWriter(out, options);
  for (let n = 0, key = Buffer.alloc(4); n < count; n++) {
    const value = Buffer.from(`${String.fromCharCode(`value ${n}`.length)}value ${n}`);
    writer.write(key, 0, key.writeInt32BE(n), value, 0, value.length);
  }
  writer.endBlock();
  return Buffer.from(out.view());
}

function storeWith(data: Buffer) {
  const memory = new MemoryFileSystem();
  memory.addFile("/f", data);
  return [memory];
}

async function recordsIn(data: Buffer, splitBytes = data.length) {
  const fileSystems = storeWith(data);
  const records: string[] = [];
  for (let start = 0; start < data.length; start += splitBytes) {
    const split = { path: "mem://test/f", start, length: Math.min(splitBytes, data.length - start) };
    for await (const { key, bytes } of readRecords(split, { fileSystems })) records.push(`${key}=${bytes}`);
  }
  return records;
}

async function verified(data: Buffer) {
  const options = { conf: new Configuration().set(Key.maxSize, 200), fileSystems: storeWith(data) };
  return verifyPlan(await planSplits({ ...options, paths: "mem://test/f" }), options);
}

describe.each(["plain", "record", "block"] as const)("a SequenceFile in the %s layout", (layout) => {
  test("gives each record once, wherever it is cut", async () => {
    const data = await sequenceFile(layout, 20);
    for (const size of [1, 19, 20, 21, 100]) expect(await recordsIn(data, size)).toEqual(numbers(20));
    expect(await recordsIn(await sequenceFile(layout, 0), 7)).toEqual([]);
  });

  test("passes verify, unless it is cut short", async () => {
    const data = await sequenceFile(layout, 50);
    expect(await verified(data)).toMatchObject({ ok: true, findings: [], bySplits: { records: 50 } });
    expect(await verified(data.subarray(0, -1))).toMatchObject({
      ok: false,
      findings: [failure("UNREADABLE_RECORDS", "mem://test/f is damaged at byte", "cut short")],
    });
  });

  test("with a byte changed is an error that names it, or has as many records", async () => {
    const data = await sequenceFile(layout, 12);
    // The first four bytes say whether it is a SequenceFile at all.
    const places = fc.integer({ min: 4, max: data.length - 1 });
    const check = async (at: number, change: number) => {
      const changed = Buffer.from(data);
      changed[at] ^= change;
      const outcome = await recordsIn(changed, 150).catch((error: unknown) => error);
      if (Array.isArray(outcome)) return void expect(outcome).toHaveLength(12);
      expect(outcome).toBeInstanceOf(SplitwrightError);
      expect(`${outcome}`).toContain("mem://test/f");
    };
    await fc.assert(fc.asyncProperty(places, fc.integer({ min: 1, max: 255 }), check), {
      seed: 1,
      numRuns: 200,
    });
  });
});

test("a class that is not Hadoop's own is given as its serialized bytes", async () => {
  expect(await recordsIn(await sequenceFile("plain", 1, "com.example.Mine"))).toEqual(["0=\x07value 0"]);
});

test("text that begins with SEQ is read as lines", async () => {
  expect(await verified(Buffer.from("SEQ\tID\n1\ta\n"))).toMatchObject({
    ok: true,
    bySplits: { records: 2 },
  });
});
