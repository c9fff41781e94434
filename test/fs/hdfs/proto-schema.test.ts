import fc from "fast-check";
import { expect, test } from "vitest";
import * as hdfs from "../../../src/fs/hdfs/client-protocol.js";
import * as envelope from "../../../src/remote/rpc-messages.js";
import * as yarn from "../../../src/runner/yarn/yarn-protocol.js";
import { MalformedProto, ProtoReader } from "../../../src/support/protobuf.js";
import { delimited, encodeProto } from "../../support/protobuf-writer.js";

test("the build has generated code for every message", () => {
  const messages = [hdfs, envelope, yarn]
    .flatMap(Object.values)
    .flatMap((exported) => [exported, exported.argument, exported.result])
    .filter((part) => part?.fields && !JSON.stringify(part.fields).includes('"required"'));
  expect(messages.length).toBeGreaterThan(20);
  for (const message of messages) expect([...message.encodeDelimited({})]).toEqual([0]);
});

test("a message is written as field numbers alone would write it, zeros too", () => {
  const bytes = hdfs.getBlockLocations.argument.encodeDelimited({ src: "é", offset: 0, length: 2 ** 52 + 1 });
  expect(Buffer.from(bytes)).toEqual(delimited({ 1: "é", 2: 0, 3: 2 ** 52 + 1 }));
});

test("64-bit numbers come back exact up to 2^53, with their sign", () => {
  const property = fc.property(fc.maxSafeInteger(), (clusterTimestamp) => {
    const bytes = new ProtoReader(yarn.Id.encodeDelimited({ clusterTimestamp })).bytes();
    expect(yarn.Id.decode(bytes)).toEqual({ id: 0, clusterTimestamp });
  });
  fc.assert(property, { seed: 1 });
});

test("absent fields are empty, unknown ones are passed over, and a required one is missed", () => {
  const { result } = hdfs.getFileInfo;
  expect(result.decode(encodeProto({ 1: { 1: 2, 3: 7 }, 9: "unknown" })).fs).toMatchObject({
    length: 7,
    path: Buffer.alloc(0),
    permission: undefined,
  });
  expect(() => result.decode(encodeProto({ 1: { 1: 2 } }))).toThrow(MalformedProto);
});
