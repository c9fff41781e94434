// Planning from a real S3 server behind a delay, with flat listing and with a request for each directory.
// Needs MinIO, as `test:s3` does. `npm run bench:s3 [-- --objects 100000 --delay 50 --rounds 1 --layouts wide,deep,one]`
import { once } from "node:events";
import fs from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { Configuration, getFileSystem, planSplits, type FileSystem } from "../src/index.js";
import { formatCount } from "../src/core/support/format.js";
import { startMinio } from "../test/s3/support/minio.js";
import { describeMachine, printTable, race, withSpread } from "./measure.js";

const { values } = parseArgs({
  options: {
    objects: { type: "string", default: "100000" },
    delay: { type: "string", default: "50" },
    rounds: { type: "string", default: "1" },
    layouts: { type: "string", default: "wide" },
  },
});
const [objects, delayMs, rounds] = [values.objects, values.delay, values.rounds].map(Number);
const padded = (number: number, digits: number) => String(Math.floor(number)).padStart(digits, "0");

/** The key of each object. The first two layouts put 20 in a directory. */
const LAYOUTS: Record<string, (index: number) => string> = {
  wide: (index) => `in/d${padded(index / 20, 4)}/part-${padded(index % 20, 5)}`,
  deep: (index) =>
    `in/day=${padded(index / 2000, 2)}/hour=${padded((index / 200) % 10, 2)}/shard=${padded((index / 20) % 10, 1)}/part-${padded(index % 20, 5)}`,
  one: (index) => `in/part-${padded(index, 7)}`,
};

process.env.AWS_EC2_METADATA_DISABLED = process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

/** Holds each request back, and counts them. A request without a body arrives in one piece. */
async function startDelay(targetPort: number) {
  const counts = { requests: 0 };
  const proxy = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: targetPort, host: "127.0.0.1", noDelay: true });
    client.on("data", (data) => (counts.requests++, setTimeout(() => upstream.write(data), delayMs)));
    client.on("error", () => {}).on("close", () => upstream.destroy());
    upstream.on("error", () => client.destroy()).pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  return { counts, port: (proxy.address() as AddressInfo).port };
}

const { server, dataDirectory, stop } = await startMinio();

/** Uploads would take many minutes. MinIO keeps a small object in one file that lacks its name, so copies do. */
async function fill(Bucket: string, keyOf: (index: number) => string): Promise<void> {
  const endpoint = `http://127.0.0.1:${server.port}`;
  const client = new S3Client({
    endpoint,
    region: "us-east-1",
    forcePathStyle: true,
    credentials: { ...server },
  });
  await client.send(new CreateBucketCommand({ Bucket }));
  await client.send(new PutObjectCommand({ Bucket, Key: "model", Body: "one line\n" }));
  client.destroy();
  const model = fs.readFileSync(join(dataDirectory, Bucket, "model/xl.meta"));
  for (let index = 0; index < objects; index++) {
    const file = join(dataDirectory, Bucket, keyOf(index), "xl.meta");
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, model);
  }
}

try {
  const { counts, port } = await startDelay(server.port);
  const conf = new Configuration({ confDir: "" })
    .set("fs.s3a.endpoint", `http://127.0.0.1:${port}`)
    .set("fs.s3a.path.style.access", true)
    .set("fs.s3a.access.key", server.accessKeyId)
    .set("fs.s3a.secret.key", server.secretAccessKey);
  const rows: string[][] = [];
  for (const layout of values.layouts.split(",")) {
    await fill(layout, LAYOUTS[layout]);
    const paths = `s3a://${layout}/in`;
    const store = await getFileSystem(paths, conf);
    // Without the store's short cuts, the planner pages through each directory, as S3A does.
    const paging = {
      root: store.root,
      status: store.status.bind(store),
      list: store.list.bind(store),
    } as FileSystem;
    const results = new Map<FileSystem, { requests: number; files: string[] }>();
    const planOn = (fileSystem: FileSystem) => async () => {
      counts.requests = 0;
      const { inventory } = await planSplits({
        conf,
        paths,
        planner: "file",
        recursive: true,
        fileSystems: [fileSystem],
      });
      const files = Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file));
      results.set(fileSystem, { requests: counts.requests, files });
    };
    // Warms the server's caches.
    await planOn(store)();
    const timings = await race({ paging: planOn(paging), flat: planOn(store) }, { rounds, warmUps: 0 });
    await store.close();
    const [plain, flat] = [results.get(paging)!, results.get(store)!];
    if (!isDeepStrictEqual(plain.files, flat.files) || flat.files.length !== objects) {
      throw new Error(`the listings of the layout "${layout}" differ, or lack objects`);
    }
    rows.push([
      layout,
      ...[plain, flat].map(({ requests }) => formatCount(requests)),
      ...[timings.paging, timings.flat].map(withSpread),
      `${(timings.paging.median / timings.flat.median).toFixed(1)}x`,
    ]);
  }
  console.log(`${formatCount(objects)} objects on MinIO behind ${delayMs} ms. ${describeMachine()}\n`);
  const sides = (what: string) => [`${what}, by directory`, `${what}, flat`];
  printTable(["Layout", ...sides("Requests"), ...sides("ms"), "Speed-up"], rows);
} finally {
  await stop();
}
