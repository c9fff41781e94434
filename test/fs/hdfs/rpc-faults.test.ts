import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { planSplits, type PlanOptions } from "../../../src/plan/plan-splits.js";
import { SplitwrightError } from "../../../src/core/support/errors.js";
import { ProtoMessage, ProtoReader } from "../../../src/support/protobuf.js";
import { WireWriter } from "../../../src/support/data-streams.js";
import { splitwright } from "../../support/cli.js";
import { failure } from "../../support/failure.js";
import { closedPort } from "../../support/fault-proxy.js";
import { delimited, type ProtoFields } from "../../support/protobuf-writer.js";
import { entry, listing, type EntrySpec } from "./replies.js";

// Replies that a healthy NameNode cannot be made to give. test/hadoop proves the protocol itself.

type Answer = (call: number, argument: ProtoMessage) => Buffer | undefined;

function frame(...messages: ProtoFields[]) {
  const body = Buffer.concat(messages.map(delimited));
  return new WireWriter().int32(body.length).bytes(body).finish();
}

const page = (call: number, entries: EntrySpec[], remaining = 0) =>
  frame({ 1: call, 2: 0 }, { 1: listing(entries, remaining) });
const FILE = { name: "f", blocks: [{ length: 5, nodes: [1] }] };

async function nameNode(answer: Answer) {
  const server = createServer((socket) => {
    let pending = Buffer.alloc(0);
    let at = "hrpc".length + 3;
    socket
      .on("error", () => {})
      .on("data", (chunk) => {
        pending = Buffer.concat([pending, chunk]);
        while (pending.length >= at + 4 && pending.length >= at + 4 + pending.readUInt32BE(at)) {
          const reader = new ProtoReader(pending, at + 4, (at += 4 + pending.readUInt32BE(at)));
          const call = new ProtoMessage(reader.bytes()).number(3) / 2;
          reader.bytes();
          const reply = Number.isInteger(call) && answer(call, new ProtoMessage(reader.bytes()));
          if (reply) socket.write(reply);
        }
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function plan(server: string, settings: Record<string, number> = {}, options: PlanOptions = {}) {
  const conf = new Configuration({ confDir: "" }).set("dfs.client.failover.sleep.base.millis", 1);
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return planSplits({ conf, paths: `hdfs://${server}/in`, recursive: true, ...options });
}

it.each(["hdfs", "webhdfs"])("names the path and the server that refuses %s://", async (scheme) => {
  const server = `127.0.0.1:${await closedPort()}`;
  const { status, stderr } = splitwright([
    "plan",
    `${scheme}://${server}/in`,
    "-D",
    "dfs.client.retry.max.attempts=2",
  ]);
  expect(stderr).toContain(
    `cannot list ${scheme}://${server}/in: ${server} refused the connection (tried 2 times).`,
  );
  expect(status).toBe(2);
});

it.each<[string, Answer, string, string]>([
  ["pages that go round in a circle", (call) => page(call, [FILE], 1), "BAD_REPLY", "no new ones"],
  ["an empty page that promises more", (call) => page(call, [], 1), "BAD_REPLY", "no new ones"],
  [
    "a directory that becomes a file",
    (call) => page(call, [{ ...FILE, name: call ? "" : "f" }], call ? 0 : 1),
    "INPUT_CHANGED",
    "vanished",
  ],
  [
    "a file with a length and no blocks",
    (call) => page(call, [{ name: "f", length: 5 }]),
    "BAD_REPLY",
    "/in/f has 5 bytes",
  ],
  [
    "a symbolic link",
    (call) => page(call, [{ name: "f", type: 3 }]),
    "NOT_A_FILE",
    "/in/f is a symbolic link",
  ],
  ["a reply to another call", (call) => page(call + 7, [FILE]), "BAD_REPLY", "damaged"],
  [
    "a reply of two gigabytes",
    () => Buffer.from([0x7f, 0, 0, 0]),
    "BAD_REPLY",
    "ipc.maximum.response.length",
  ],
])("refuses %s", async (_, answer, code, words) => {
  const server = await nameNode(answer);
  await expect(plan(server)).rejects.toMatchObject(failure(code, `hdfs://${server}/in`, words));
});

it("pipelines directories up to the bound, and takes replies in any order", async () => {
  const directories = Array.from({ length: 12 }, (_, index) => ({ name: `d${index}`, type: 1 }));
  const held: Buffer[] = [];
  const server = await nameNode((call, argument) => {
    if (argument.text(1) === "/in") return page(call, directories);
    held.unshift(page(call, [{ ...FILE, name: argument.text(1).slice("/in/".length) }]));
    return held.length === 4 ? Buffer.concat(held.splice(0)) : undefined;
  });
  const paths = [...(await plan(server, { "splitwright.hdfs.concurrency": 4 }))].map(
    (split) => "path" in split && split.path,
  );
  expect(paths).toEqual(directories.map(({ name }) => `hdfs://${server}/in/${name}/${name}`));
  const tooFew = {
    "splitwright.hdfs.concurrency": 3,
    "ipc.client.rpc-timeout.ms": 500,
    "dfs.client.retry.max.attempts": 1,
  };
  await expect(plan(server, tooFew)).rejects.toMatchObject({ code: "TIMEOUT" });
});

it("lists again if a DataNode reports between a listing and the question about safe mode", async () => {
  let isReported = false;
  const server = await nameNode((call, argument) => {
    if (argument.text(1) === "/in")
      return page(call, [isReported ? FILE : { ...FILE, blocks: [{ length: 5, nodes: [] }] }]);
    isReported = true;
    return frame({ 1: call, 2: 0 }, { 1: entry(FILE)[12] });
  });
  expect([...(await plan(server))]).toMatchObject([{ hosts: ["host1"] }]);
});

it("reports progress within a long directory", async () => {
  const server = await nameNode((call) => page(call, [{ ...FILE, name: `f${call}` }], 2 - call));
  const listed: number[] = [];
  await plan(server, {}, { onProgress: ({ step, done }) => step === "listing" && listed.push(done) });
  expect(listed).toEqual([1, 2, 3]);
});

it("stops waiting when aborted", async () => {
  const server = await nameNode(() => undefined);
  await expect(plan(server, {}, { signal: AbortSignal.timeout(200) })).rejects.toHaveProperty(
    "name",
    "TimeoutError",
  );
});

it("ends every damaged frame in a plan or a clear error", async () => {
  let damage = (reply: Buffer) => reply;
  const server = await nameNode((call) => damage(page(call, [FILE])));
  const settings = { "ipc.client.rpc-timeout.ms": 100, "dfs.client.retry.max.attempts": 1 };
  const property = fc.asyncProperty(fc.nat(), fc.nat(255), async (at, byte) => {
    damage = (reply) => reply.fill(byte, at % reply.length, (at % reply.length) + 1);
    await plan(server, settings, { recursive: false }).catch((error) =>
      expect(error).toBeInstanceOf(SplitwrightError),
    );
  });
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.FUZZ_RUNS ?? 150) });
}, 0);

it.each([2, 3, 5])("waits as many rounds for a failover among %i NameNodes as among two", async (count) => {
  const calls = Array.from({ length: count }, () => 0);
  const conf = new Configuration({ confDir: "" }).set("dfs.client.failover.sleep.max.millis", 1);
  conf.set("dfs.ha.namenodes.ns", [...calls.keys()].join());
  for (const id of calls.keys()) {
    const standby: Answer = (call) => (
      calls[id]++,
      frame({ 1: call, 2: 1, 4: "org.apache.hadoop.ipc.StandbyException" })
    );
    conf.set(`dfs.namenode.rpc-address.ns.${id}`, await nameNode(standby));
  }
  await expect(planSplits({ conf, paths: "hdfs://ns/in" })).rejects.toMatchObject(
    failure("STANDBY", "haadmin"),
  );
  expect(calls).toEqual(calls.map(() => 15));
});
