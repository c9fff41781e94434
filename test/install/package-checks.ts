// What must work wherever the package is installed. `directory` is a project that depends on it.
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Kdc, REALM } from "../hadoop/support/kdc.js";
import { scratch } from "../support/cli.js";
import { bundledConsumer, coreConsumer, PRINT_OUTCOME } from "../support/core-consumer.js";
import { shell } from "./shell.js";

/** Not through npx, which would ask the registry for a command that is missing. */
const COMMAND = "node_modules/.bin/splitwright";
const EXAMPLES = "node_modules/splitwright/examples";

/** Runs commands in the project, with the `node` of `nodeFolder` if there is one. */
export function userIn(directory: string, nodeFolder?: string) {
  const setUp = nodeFolder ? 'PATH="$NODE_FOLDER:$PATH"\n' : "";
  return {
    directory,
    run: (script: string, variables: Record<string, string> = {}) =>
      shell(directory, setUp + script, { NODE_FOLDER: nodeFolder ?? "", ...variables }),
  };
}

type User = ReturnType<typeof userIn>;

export async function expectAllButKerberos(user: User) {
  await expectKernel(user);
  await expectCore(user);
  await expectThreads(user);
  await expectLibraries(user);
  await expectJob(user);
  const timed = await user.run(`${COMMAND} bench --files 100 --blocks 2 --rounds 1 --format json`);
  expect(JSON.parse(timed)).toMatchObject({ blocks: 200, identical: true });
}

/** A bundle needs nothing beside it, so it is run where no package can be found. */
async function expectCore({ directory, run }: User) {
  const elsewhere = scratch({ "bundle.cjs": bundledConsumer(directory, "node") + PRINT_OUTCOME });
  writeFileSync(join(directory, "whole.mjs"), coreConsumer("splitwright") + PRINT_OUTCOME);
  const { plans } = JSON.parse(await run("node whole.mjs"));
  const bundled = await run('cd "$ELSEWHERE"; node bundle.cjs', { ELSEWHERE: elsewhere });
  expect(JSON.parse(bundled)).toEqual({ plans, usedKernel: true });
}

async function expectKernel({ run }: User) {
  const plan = `${COMMAND} plan --inventory ${EXAMPLES}/warehouse.jsonl.gz`;
  // Only the WebAssembly engine needs the kernel's file, so this shows which one ran.
  const spy =
    "WebAssembly.Module = new Proxy(WebAssembly.Module, { construct: (Module, args) => (console.log('compiled'), new Module(...args)) });";
  const preload = join(scratch({ "spy.cjs": spy }), "spy.cjs");
  const printed = await run(`node --require "$SPY" ${plan} --engine wasm 2>&1`, { SPY: preload });
  expect(printed).toMatch(/^compiled$/m);
  expect(printed).toMatch(/^Splits +7,888$/m);
}

/** A worker that fails to start goes unnoticed by design, so this reaches inside to count the calls that it took. */
const THREADS_PROGRAM = `
import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { createInventory, planSplits } from "splitwright";
import { machine, useMachine } from "./node_modules/splitwright/dist/core/kernel/machine.js";

const starts = Uint32Array.from({ length: 2_000_001 }, (_, file) => 2 * file);
const paths = { bytes: Buffer.alloc(4_000_000, "/f"), starts };
const inventory = createInventory({ paths, lengths: starts.slice(1).map((at) => at % 3001), blockSize: 4096 });

async function digest(threads) {
  const hash = createHash("sha1");
  const plan = await planSplits({ inventory, settings: { "splitwright.threads": threads } });
  for (const { split } of plan.encode()) hash.update(split);
  return hash.digest("hex");
}

let shared = 0;
const { runAll } = machine;
const counted = (call) => (shared++, { ...call, run: () => (shared--, call.run()) });
useMachine({ ...machine, runAll: (calls, threads) => runAll(calls.map(counted), threads) });
const digests = new Set([await digest(1)]);
for (let tries = 0; tries < 20 && shared === 0; tries++, await setTimeout(20)) digests.add(await digest(3));
console.log(JSON.stringify({ shared: shared > 0, digests: digests.size }));
`;

async function expectThreads({ directory, run }: User) {
  writeFileSync(join(directory, "threads.mjs"), THREADS_PROGRAM);
  expect(JSON.parse(await run("node threads.mjs"))).toEqual({ shared: true, digests: 1 });
}

/** Libraries load on first use, so each is loaded here in the way that the command would load it. */
async function expectLibraries({ directory, run }: User) {
  const dist = join(directory, "node_modules/splitwright/dist");
  const bundle = readFileSync(join(dist, "splitwright.cjs"), "utf8");
  const loads = bundle.matchAll(/\b(import|require|__filename\))\("(?!node:|koffi")([^"]+)"\)/g);
  const lines = new Set(
    Array.from(loads, ([, how, name]) => `${how === "import" ? "await import" : "require"}("${name}");`),
  );
  expect(lines).toContain('await import("zstddec/stream");');
  expect(lines).toContain('require("saxes");');
  writeFileSync(join(dist, "libraries.cjs"), `(async () => {\n${[...lines].join("\n")}\n})();`);
  // Any warning of Node's would reach the user's terminal.
  const quiet = { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" };
  expect(await run("node node_modules/splitwright/dist/libraries.cjs 2>&1", quiet)).toBe("");

  for (const suffix of ["zst", "bz2"])
    cpSync(`test/fixtures/records/numbered.${suffix}`, join(directory, `packed/numbered.${suffix}`));
  expect(await run(`${COMMAND} verify packed 2>&1`)).toMatch(/every record is read exactly once/i);
}

/** A module is bundled by esbuild's native program, and runs in child processes. */
async function expectJob({ directory, run }: User) {
  const OUTPUT = join(mkdtempSync(join(directory, "job-")), "counts");
  const job = `--job ${EXAMPLES}/wordcount.ts -input ${EXAMPLES}/data -output "$OUTPUT"`;
  expect(await run(`${COMMAND} run ${job}; cat "$OUTPUT"/part-*`, { OUTPUT })).toMatch(/^gzip\t2$/m);
}

const FILE_STATUS = {
  ...{ pathSuffix: "", type: "FILE", length: 42, blockSize: 1024, replication: 1, modificationTime: 0 },
  ...{ owner: "alice", group: "staff", permission: "644" },
};

/**
 * Asks for a file's length, as a user with a ticket from a real KDC. The server only demands SPNEGO and keeps what it
 * is sent: the protocol itself is held against Hadoop in test/hadoop.
 */
export async function askWithTicket({ run }: User) {
  const kdc = new Kdc(join(scratch(), "kdc"));
  const stopKdc = await kdc.start();
  onTestFinished(async () => void (await stopKdc()));
  const tokens: string[] = [];
  const server = createServer(({ headers, url = "" }, response) => {
    const answer = (json: object) =>
      void response.setHeader("content-type", "application/json").end(JSON.stringify(json));
    if (url.includes("delegation=granted")) return answer({ FileStatus: FILE_STATUS });
    const token = headers.authorization?.replace("Negotiate ", "");
    if (token === undefined) return void response.writeHead(401, { "www-authenticate": "Negotiate" }).end();
    tokens.push(Buffer.from(token, "base64").toString("latin1"));
    // As on a NameNode, the ticket buys a delegation token, and that buys the answer.
    answer({ Token: { urlString: "granted" } });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const file = `webhdfs://localhost:${(server.address() as AddressInfo).port}/file`;
  const command = `${COMMAND} fs -D hadoop.security.authentication=kerberos -stat %b ${file}`;
  return { printed: await run(`${command} 2>&1 || echo "status $?"`, kdc.kinit("alice")), tokens };
}

export async function expectKerberos(user: User) {
  const { printed, tokens } = await askWithTicket(user);
  expect(printed).toBe("42\n");
  // A ticket names its realm and its service in clear text.
  expect(tokens[0]).toMatch(new RegExp(`${REALM}.*HTTP.*localhost`, "s"));
}
