import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { HttpClient } from "../../src/support/http.js";
import { quoteServer } from "../../src/core/support/format.js";
import { resuming, retrying } from "../../src/support/retry.js";
import { closedPort, startFaultProxy, type FaultProxy } from "./fault-proxy.js";

const data = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 251));
const server = createServer(async (request, response) => {
  const url = new URL(request.url!, "http://localhost");
  if (url.pathname === "/refuse") return void response.writeHead(403).end("no");
  if (request.method === "PUT") return void response.end(Buffer.concat(await request.toArray()));
  response.end(data.subarray(Number(url.searchParams.get("skip"))));
});
const client = new HttpClient({ timeoutMs: 1000 });
const policy = { action: "read it", attempts: 2, baseMs: 1, maxMs: 1 };
let proxy: FaultProxy;
const at = (path: string) => new URL(`http://127.0.0.1:${proxy.port}${path}`);
const fetchText = (url: URL) => retrying(policy, async () => (await client.send(url)).text());

beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy = await startFaultProxy((server.address() as AddressInfo).port);
});
beforeEach(() => proxy.inject());
afterAll(async () => {
  client.close();
  await proxy.close();
  server.close();
});

describe.each(["drop", "cut", "stall"] as const)("a %s", (kind) => {
  it("is read through from where it struck", async () => {
    proxy.inject({ kind, afterBytes: 100_000 });
    const chunks = [];
    const read = resuming(policy, async function* (skip) {
      yield* (await client.send(at(`/?skip=${skip}`))).chunks();
    });
    for await (const chunk of read) chunks.push(chunk);
    expect(Buffer.concat(chunks).equals(data)).toBe(true);
    expect(proxy.counts.strikes).toBe(1);
  });

  it("that lasts names the server and not the token", async () => {
    proxy.inject({ kind, afterBytes: 500, times: Infinity });
    const error = await fetchText(at("/?delegation=secret")).catch((error) => error);
    expect(error.message).toMatch(new RegExp(`^cannot read it: .*127.0.0.1:${proxy.port}.*tried 2 times`));
    expect(error.message).not.toContain("secret");
  });
});

it("names a refused connection", async () => {
  const url = new URL(`http://127.0.0.1:${await closedPort()}/`);
  await expect(fetchText(url)).rejects.toMatchObject({ code: "CONNECTION_REFUSED" });
});

it("does not hold a slow producer against the server, and lets it reuse its buffer", async () => {
  async function* body() {
    const buffer = Buffer.from("a");
    yield buffer;
    await sleep(1200);
    yield buffer.fill("b");
  }
  expect(await (await client.send(at("/"), { method: "PUT", body: body() })).text()).toBe("ab");
});

it("stops an endless upload that the server has refused", async () => {
  function* body() {
    for (;;) yield data;
  }
  const reply = await client.send(at("/refuse"), { method: "PUT", body: body() });
  expect([reply.status, await reply.text()]).toEqual([403, "no"]);
});

it("ends with the caller's reason when aborted", async () => {
  proxy.inject({ kind: "stall" });
  await expect(client.send(at("/"), { signal: AbortSignal.timeout(20) })).rejects.toHaveProperty(
    "name",
    "TimeoutError",
  );
});

it("quotes a server without markup, stack or token", () => {
  expect(quoteServer("<h2>Bad /x?delegation=abc&op=OPEN.</h2>\n\tat a.B(B.java:1)")).toBe(
    "Bad /x?delegation=***&op=OPEN",
  );
});
