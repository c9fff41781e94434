import { devNull } from "node:os";
import type { TestProject } from "vitest/node";
import { startMinio, type S3Server } from "./minio.js";

declare module "vitest" {
  interface ProvidedContext {
    s3: S3Server;
  }
}

export default async function setup(project: TestProject) {
  // The developer's own AWS account must play no part.
  for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) delete process.env[name];
  process.env.AWS_CONFIG_FILE = process.env.AWS_SHARED_CREDENTIALS_FILE = devNull;
  process.env.AWS_EC2_METADATA_DISABLED = "true";
  const { server, stop } = await startMinio();
  project.provide("s3", server);
  return stop;
}
