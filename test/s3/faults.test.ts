import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { planSplits } from "../../src/plan/plan-splits.js";
import type { Observer } from "../../src/core/support/observer.js";
import { closedPort, startFaultProxy } from "../support/fault-proxy.js";
import { at, bucketOf, list, open, put, read, s3Conf, server, settingsFor } from "./support/bucket.js";

const keys = Array.from({ length: 30 }, (_, index) => `in/${100 + index}`);
const data = randomBytes(1_000_000);
const bucket = await bucketOf({ data, ...Object.fromEntries(keys.map((key) => [key, "x"])) });
const proxy = await startFaultProxy(server.port);
afterAll(() => proxy.close());

const throughProxy = (settings: Record<string, string> = {}) =>
  open(bucket, {
    ...settingsFor(proxy.port),
    "fs.s3a.paging.maximum": "7",
    "fs.s3a.connection.timeout": "1s",
    ...settings,
  });

describe.each(["drop", "cut", "stall"] as const)("%s", (kind) => {
  test.each([0, 100, 1500, 4000, 8000])(
    "after %i bytes of a listing loses and repeats nothing",
    async (afterBytes) => {
      proxy.inject({ kind, afterBytes });
      expect(await list(await throughProxy(), "in")).toEqual(keys);
      expect(proxy.counts.strikes).toBe(1);
    },
  );

  test("in a read resumes where it stopped", async () => {
    proxy.inject({ kind, afterBytes: 200_000, times: 3 });
    expect((await read(await throughProxy(), "data", 5, 900_000)).equals(data.subarray(5, 900_000))).toBe(
      true,
    );
    expect(proxy.counts.strikes).toBe(3);
  });

  test("that never heals is an error naming the path and the server", async () => {
    const s3 = await throughProxy({ "fs.s3a.retry.limit": "1" });
    proxy.inject({ kind, afterBytes: 1200, times: Infinity });
    await expect(list(s3, "in")).rejects.toThrow(
      new RegExp(`^cannot list s3a://${bucket}/in: .*:${proxy.port} .*tried 2 times`),
    );
    proxy.inject({ kind, times: Infinity });
    await expect(read(s3, "data")).rejects.toThrow(`cannot read s3a://${bucket}/data`);
  });
});

test("an object replaced during a broken read is an error, not a mixture", async () => {
  await put(bucket, { changing: data });
  const s3 = await throughProxy();
  proxy.inject({ kind: "stall", afterBytes: 100_000 });
  const reading = async () => {
    let replaced;
    for await (const chunk of s3.read(at(s3, "changing"))) {
      await (replaced ??= put(bucket, { changing: randomBytes(data.length + chunk.length) }));
    }
  };
  await expect(reading()).rejects.toMatchObject({ code: "INPUT_CHANGED" });
});

test("an abort ends a stalled listing or read at once", async () => {
  const s3 = await throughProxy({ "fs.s3a.connection.timeout": "1h" });
  proxy.inject({ kind: "stall", times: Infinity });
  await expect(list(s3, "in", AbortSignal.timeout(200))).rejects.toMatchObject({ name: "TimeoutError" });
  proxy.inject({ kind: "stall", afterBytes: 5000 });
  const reading = async () => {
    for await (const chunk of s3.read(at(s3, "data"), { signal: AbortSignal.timeout(500) })) void chunk;
  };
  await expect(reading()).rejects.toMatchObject({ name: "TimeoutError" });
});

test("closing the store ends a request that is under way", async () => {
  const s3 = await throughProxy({ "fs.s3a.connection.timeout": "1h" });
  proxy.inject({ kind: "stall" });
  const listing = list(s3, "in");
  await vi.waitUntil(() => proxy.counts.strikes === 1, 60_000);
  await s3.close();
  await expect(listing).rejects.toMatchObject({ code: "CLOSED" });
});

test("a refused connection names the server", async () => {
  const port = await closedPort();
  await expect(list(await open(bucket, settingsFor(port)), "in")).rejects.toThrow(
    `127.0.0.1:${port} refused the connection`,
  );
});

test("HTTPS to a plain port says so", async () => {
  const s3 = await open(bucket, { "fs.s3a.endpoint": `127.0.0.1:${server.port}` });
  await expect(list(s3, "in")).rejects.toThrow(/speaks another protocol/);
});

describe("a server that misbehaves", () => {
  async function settingsOf(listener: RequestListener) {
    const fake = createServer(listener).listen(0, "127.0.0.1");
    onTestFinished(() => void fake.close());
    await once(fake, "listening");
    return settingsFor((fake.address() as AddressInfo).port);
  }
  const served = async (listener: RequestListener, observer?: Observer) =>
    open("bucket", await settingsOf(listener), observer);
  const planTree = async (listener: RequestListener) =>
    planSplits({
      conf: s3Conf(await settingsOf(listener)),
      paths: "s3a://bucket/in",
      recursive: true,
    });
  const page = (body: string, more = false) =>
    `<ListBucketResult><IsTruncated>${more}</IsTruncated>${body}</ListBucketResult>`;
  const object = (key: string, size = "1") => `<Contents><Key>${key}</Key><Size>${size}</Size></Contents>`;

  test.each([
    ["a web page", "<html><body>Sign in</body></html>"],
    ["nothing", ""],
    ["JSON", '{"ok":true}'],
    ["half a page", page(object("a") + object("b")).slice(0, -60)],
    ["a page without its end", page(object("a")).replace("</ListBucketResult>", "")],
    ["fewer keys than it counts", page(`<KeyCount>2</KeyCount>${object("a")}`)],
    ["no way to go on", page(object("a"), true)],
    ["pages in a circle", page(`<NextContinuationToken>t</NextContinuationToken>${object("a")}`, true)],
    ["a negative size", page(object("a", "-1"))],
    ["a size past 2^53", page(object("a", "9007199254740993"))],
  ])("by sending %s never gives a listing", async (_, body) => {
    const s3 = await served((_, reply) => reply.end(body));
    await expect(list(s3, "")).rejects.toMatchObject({ code: "BAD_REPLY" });
  });

  test("by throttling is waited for 20 times, apart from the other retries", async () => {
    const afterRefusals = async (refusals: number) => {
      const s3 = await served((_, reply) =>
        refusals-- > 0
          ? reply.writeHead(503).end("<Error><Code>SlowDown</Code></Error>")
          : reply.end(page(object("a"))),
      );
      return list(s3, "");
    };
    expect(await afterRefusals(20)).toEqual(["a"]);
    await expect(afterRefusals(21)).rejects.toThrow(/fewer requests.*21 times.*fs.s3a.retry.throttle.limit/);
  });

  test("by losing a directory that it has shown never gives a smaller plan", async () => {
    const shown = ["a", "b", "c"].map(
      (name) => `<CommonPrefixes><Prefix>in/${name}/</Prefix></CommonPrefixes>`,
    );
    const planning = planTree(({ method, url }, reply) => {
      const query = new URLSearchParams(url!.split("?")[1]);
      if (method === "HEAD") reply.writeHead(404).end();
      else if (query.get("prefix") !== "in/") reply.end(page(""));
      else reply.end(page(query.has("delimiter") ? shown.join("") : object("in/a/1") + object("in/c/1")));
    });
    await expect(planning).rejects.toMatchObject({
      code: "INPUT_CHANGED",
      message: expect.stringContaining("s3a://bucket/in/b vanished"),
    });
  });

  test("by ignoring a range is not believed", async () => {
    const s3 = await served((_, reply) => reply.end("0123456789"));
    await expect(read(s3, "a", 5)).rejects.toThrow(/other bytes than were asked for/);
  });

  // AWS stores such keys; MinIO does not.
  test("with keys that no path can name draws a warning for each", async () => {
    const onWarning = vi.fn();
    const prefixes = ["/", "../", "d/"].map(
      (prefix) => `<CommonPrefixes><Prefix>${prefix}</Prefix></CommonPrefixes>`,
    );
    const s3 = await served((_, reply) => reply.end(page(object(".") + prefixes.join(""))), { onWarning });
    expect(await list(s3, "")).toEqual(["d/"]);
    expect(onWarning).toHaveBeenCalledTimes(3);
  });

  test("with data that a listing cannot show tells whoever copies it", async () => {
    const keys = [
      object("d/"),
      object("d/.."),
      object("d/a"),
      object("d/b_$folder$"),
      object("d/c_$folder$", "0"),
    ];
    const s3 = await served((_, reply) => reply.end(page(keys.join(""))));
    const onLeftOut = vi.fn();
    for await (const entries of s3.list(at(s3, "d"), { onLeftOut })) expect(entries).toHaveLength(1);
    const named = onLeftOut.mock.calls.map(([{ message }]) => /bucket\/(\S+)/.exec(message)?.[1]);
    expect(named).toEqual(["d/", "d/../", "d/b_$folder$"]);
  });

  test("with such keys has them removed as they are spelled", async () => {
    const removed: string[] = [];
    const s3 = await served(({ method, url }, reply) => {
      if (method === "DELETE") removed.push(url!.split("?")[0]);
      reply.writeHead(method === "HEAD" ? 404 : 200).end(page(object("d/../x") + object("d//y")));
    });
    await s3.delete(at(s3, "d"), { recursive: true });
    expect(removed.sort()).toEqual(["/bucket/d/../x", "/bucket/d//y"]);
  });
});
