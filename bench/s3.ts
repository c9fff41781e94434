// Planning from a real S3 server behind a delay, next to an earlier commit. Needs git, and MinIO as `test:s3` does.
// `npm run bench:s3 [-- --objects 100000 --delay 50 --rounds 1 --against COMMIT --layouts wide,deep,one]`
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { formatCount } from "../src/support/format.js";
import { packageFile } from "../src/support/package-file.js";
import { startMinio } from "../test/s3/support/minio.js";
import { CLI } from "../test/support/built.js";
import { machine, printTable, race, verdict, withSpread } from "./measure.js";

const { values } = parseArgs({
  options: {
    objects: { type: "string", default: "100000" },
    delay: { type: "string", default: "50" },
    rounds: { type: "string", default: "1" },
    against: { type: "string", default: "9015f79" },
    layouts: { type: "string", default: "wide" },
  },
});
const [objects, delayMs, rounds] = [values.objects, values.delay, values.rounds].map(Number);
const TARGET = 3;
const padded = (number: number, digits: number) => String(Math.floor(number)).padStart(digits, "0");

/** The key of each object. The first two layouts put 20 in a directory. */
const LAYOUTS: Record<string, (index: number) => string> = {
  wide: (index) => `in/d${padded(index / 20, 4)}/part-${padded(index % 20, 5)}`,
  deep: (index) =>
    `in/day=${padded(index / 2000, 2)}/hour=${padded((index / 200) % 10, 2)}/shard=${padded((index / 20) % 10, 1)}/part-${padded(index % 20, 5)}`,
  one: (index) => `in/part-${padded(index, 7)}`,
};

process.env.AWS_EC2_METADATA_DISABLED = process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

/** Builds the command as it was at a commit, with today's dependencies. */
function commandAt(commit: string): string {
  const root = packageFile(`.cache/commit-${commit}`);
  const command = join(root, "dist/splitwright.cjs");
  if (fs.existsSync(command)) return command;
  fs.mkdirSync(root, { recursive: true });
  const input = execFileSync("git", ["archive", commit], { cwd: packageFile("."), maxBuffer: 2 ** 28 });
  execFileSync("tar", ["-x", "-C", root], { input });
  for (const script of ["build:kernel", "build:js"]) execFileSync("npm", ["run", script], { cwd: root });
  return command;
}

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

const before = commandAt(values.against);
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
  const settings = [
    `endpoint=http://127.0.0.1:${port}`,
    "path.style.access=true",
    `access.key=${server.accessKeyId}`,
    `secret.key=${server.secretAccessKey}`,
  ].map((setting) => `-Dfs.s3a.${setting}`);
  const rows: string[][] = [];
  for (const layout of values.layouts.split(",")) {
    await fill(layout, LAYOUTS[layout]);
    const results = new Map<string, { requests: number; plan: string }>();
    const planWith = (command: string) => async () => {
      counts.requests = 0;
      const args = [command, "plan", `s3a://${layout}/in`, "--recursive", "--format", "jsonl", ...settings];
      const options = { env: { ...process.env, HADOOP_CONF_DIR: "" }, maxBuffer: 2 ** 29 };
      const { stdout } = await promisify(execFile)(process.execPath, args, options);
      results.set(command, { requests: counts.requests, plan: stdout });
    };
    // Warms the server's caches.
    await planWith(CLI)();
    const timings = await race({ before: planWith(before), now: planWith(CLI) }, { rounds, warmUps: 0 });
    const [old, current] = [results.get(before)!, results.get(CLI)!];
    if (old.plan !== current.plan || old.plan.split("\n").length !== objects + 1) {
      throw new Error(`the plans of the layout "${layout}" differ, or lack objects`);
    }
    const ratio = timings.before.median / timings.now.median;
    rows.push([
      layout,
      ...[old, current].map(({ requests }) => formatCount(requests)),
      ...[timings.before, timings.now].map(withSpread),
      `${ratio.toFixed(2)}x${layout === "one" ? "" : `, ${verdict(ratio >= TARGET)}`}`,
    ]);
  }
  console.log(
    `${formatCount(objects)} objects on MinIO behind ${delayMs} ms, whole processes. ${machine()}\n`,
  );
  const sides = (what: string) => [`${what} at ${values.against}`, `${what} now`];
  printTable(["Layout", ...sides("Requests"), ...sides("ms"), `Speed-up (target ${TARGET}x)`], rows);
} finally {
  await stop();
}
