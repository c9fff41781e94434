import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/browser/*.test.ts"],
    env: { HADOOP_CONF_DIR: "" },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
