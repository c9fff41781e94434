import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/hadoop/*.test.ts"],
    globalSetup: ["test/hadoop/support/global-setup.ts"],
    env: { AWS_EC2_METADATA_DISABLED: "true", HADOOP_CONF_DIR: "" },
    // The files share one cluster, and some fail it over or put it in safe mode.
    fileParallelism: false,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
