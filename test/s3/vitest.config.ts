import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/s3/*.test.ts"],
    globalSetup: ["test/s3/support/global-setup.ts"],
    env: { AWS_EC2_METADATA_DISABLED: "true", HADOOP_CONF_DIR: "" },
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
