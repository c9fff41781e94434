import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/install/*.test.ts"],
    env: { AWS_EC2_METADATA_DISABLED: "true", HADOOP_CONF_DIR: "" },
    fileParallelism: false,
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
