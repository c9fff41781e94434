import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need more than Node, and have a command each.
    exclude: ["test/hadoop/**", "test/engines/**", "test/s3/**", "test/browser/**", "test/install/**"],
    // Node would read a machine's extra certificates again in each of the many processes that the tests start.
    env: { AWS_EC2_METADATA_DISABLED: "true", HADOOP_CONF_DIR: "", NODE_EXTRA_CA_CERTS: "" },
    // Many tests wait for the disk, a time-out or a child process, and one more worker takes that time.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
