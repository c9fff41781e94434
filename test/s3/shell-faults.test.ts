import { dirname } from "node:path";
import {
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
} from "@aws-sdk/client-s3";
import { expect, onTestFinished, test } from "vitest";
import { limiter } from "../../src/support/concurrency.js";
import { DIRECTORY, isWithin, type Ground, type Tree } from "../shell/support/ground.js";
import { runRandomFaults } from "../shell/support/random-faults.js";
import { startRelay } from "../shell/support/relay.js";
import { shell } from "../support/shell.js";
import { admin, bucketOf, put, s3Conf, server, settingsFor } from "./support/bucket.js";

test("random lines of the file shell lose nothing, whatever strikes them", async () => {
  const Bucket = await bucketOf({});
  const contents = new Map<string | undefined, string>();
  const alone = limiter(1);
  const ground: Ground = {
    async scan(directory) {
      const tree: Tree = new Map();
      const { Contents = [] } = await admin.send(
        new ListObjectsV2Command({ Bucket, Prefix: `${directory.slice(1)}/` }),
      );
      for (const { Key, ETag } of Contents) {
        for (let above = dirname(`/${Key}x`); isWithin(above, directory); above = dirname(above))
          tree.set(above, DIRECTORY);
        if (Key!.endsWith("/")) continue;
        if (!contents.has(ETag)) {
          const object = await admin.send(new GetObjectCommand({ Bucket, Key }));
          contents.set(
            object.ETag,
            Buffer.from(await object.Body!.transformToByteArray()).toString("latin1"),
          );
        }
        tree.set(`/${Key}`, contents.get(ETag)!);
      }
      return tree;
    },
    async write(path, content, replace) {
      if ((await ground.scan(path)).size > 0) return false;
      const object = { Bucket, Key: path.slice(1), Body: Buffer.from(content, "latin1") };
      try {
        contents.set(
          (
            await alone(() =>
              admin.send(new PutObjectCommand({ ...object, IfNoneMatch: replace ? undefined : "*" })),
            )
          ).ETag,
          content,
        );
        return true;
      } catch (error) {
        if ((error as Error).name === "PreconditionFailed") return false;
        throw error;
      }
    },
  };
  // AWS heeds a condition on a removal or a copy, and MinIO does not. No client could notice a write inside those
  // requests there, so the relay checks such a condition where the shell sends one.
  const relay = await startRelay(
    () => `127.0.0.1:${server.port}`,
    ({ method, headers, url }, send) => {
      const isConditional =
        method === "DELETE" ? headers["if-match"] : headers["x-amz-copy-source"] && headers["if-none-match"];
      if (!isConditional) return send();
      return alone(async () => {
        const Key = decodeURIComponent(url!.split("?")[0].slice(Bucket.length + 2));
        const found = await admin.send(new HeadObjectCommand({ Bucket, Key })).catch(() => undefined);
        const isMet = !found || found.ETag!.replaceAll('"', "") === headers["if-match"]?.replaceAll('"', "");
        return isMet ? send() : undefined;
      });
    },
  );
  onTestFinished(relay.close);
  await runRandomFaults(s3Conf(settingsFor(relay.port)), { ground, relay, roots: [`s3a://${Bucket}`] });
}, 600_000);

test("-touchz writes an empty object anew, but not one that has been filled meanwhile", async () => {
  const bucket = await bucketOf({ marker: "" });
  const relay = await startRelay(() => `127.0.0.1:${server.port}`);
  onTestFinished(relay.close);
  const fs = (...args: string[]) =>
    shell([...args, `s3a://${bucket}/marker`], s3Conf(settingsFor(relay.port)));
  const writes: string[] = [];
  relay.onStep = async (step) => {
    if (step.startsWith("PUT") && writes.push(step) === 2) await put(bucket, { marker: "filled" });
    return false;
  };
  expect([(await fs("-touchz")).status, (await fs("-touchz")).status]).toEqual([0, 1]);
  expect((await fs("-cat")).stdout).toBe("filled");
});
