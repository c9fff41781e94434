import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { packageFile } from "../../../src/support/package-file.js";
import { closedPort } from "../../support/fault-proxy.js";

export interface S3Server {
  port: number;
  accessKeyId: string;
  secretAccessKey: string;
}

/** The name of the one key with which the server can encrypt. */
export const KMS_KEY = "payroll";

function onPath(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((directory) => join(directory, program))
    .find((file) => existsSync(file));
}

function install(): string {
  const prefix = packageFile(".cache/minio");
  const minio = join(prefix, "bin/minio");
  if (existsSync(minio)) return minio;
  if (!onPath("micromamba"))
    throw new Error("The S3 tests need minio, or micromamba to install it, on PATH.");
  const channel = ["--override-channels", "-c", "conda-forge"];
  execFileSync("micromamba", ["create", "-y", "-q", "-p", prefix, ...channel, "minio-server"], {
    stdio: ["ignore", 2, 2],
  });
  return minio;
}

/** A real S3 server on loopback, with an empty store. With a `region`, it takes signatures for no other. */
export async function startMinio(region = ""): Promise<{
  server: S3Server;
  dataDirectory: string;
  stop: () => Promise<void>;
}> {
  const program = onPath("minio") ?? install();
  const home = mkdtempSync(join(tmpdir(), "splitwright-s3-"));
  const server = {
    port: await closedPort(),
    accessKeyId: "tester",
    secretAccessKey: randomBytes(16).toString("hex"),
  };
  const address = `127.0.0.1:${server.port}`;
  const child = spawn(program, ["server", "--quiet", "--address", address, join(home, "data")], {
    stdio: ["ignore", "ignore", "inherit"],
    env: {
      HOME: home,
      MINIO_ROOT_USER: server.accessKeyId,
      MINIO_ROOT_PASSWORD: server.secretAccessKey,
      MINIO_SITE_REGION: region,
      MINIO_KMS_SECRET_KEY: `${KMS_KEY}:${randomBytes(32).toString("base64")}`,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
  });
  const closed = once(child, "close");
  const stop = async () => {
    child.kill();
    await closed;
    rmSync(home, { recursive: true });
  };
  for (let tries = 0; tries < 600 && child.exitCode === null; tries++) {
    const reply = await fetch(`http://${address}/minio/health/cluster`).catch(() => undefined);
    if (reply?.ok) return { server, dataDirectory: join(home, "data"), stop };
    await setTimeout(100);
  }
  await stop();
  throw new Error("minio did not start");
}
