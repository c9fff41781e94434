import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need more than Node, and have a command each.
    exclude: ["test/hadoop/**", "test/engines/**", "test/s3/**", "test/browser/**", "test/install/**"],
    env: { AWS_EC2_METADATA_DISABLED: "true", HADOOP_CONF_DIR: "" },
    // Many tests wait for child processes, so no core needs to be kept free.
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
