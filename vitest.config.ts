import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These need more than Node, and have a command each. */
const OTHER_SUITES = [
  "test/hadoop/**",
  "test/engines/**",
  "test/s3/**",
  "test/browser/**",
  "test/install/**",
];
/** A file that calls `vi.mock` needs a process of its own. The others share theirs, which saves a fifth of the time. */
const MOCKING = [
  "test/job/{classes,cures,hadoop-failures,module-checks,preflight}.test.ts",
  "test/support/account.test.ts",
];

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: "mocking", include: MOCKING } },
      {
        extends: true,
        test: {
          name: "shared",
          include: ["test/**/*.test.ts"],
          exclude: [...OTHER_SUITES, ...MOCKING],
          isolate: false,
          setupFiles: "test/support/restore-environment.ts",
        },
      },
    ],
    // Node would read a machine's extra certificates again in each of the many processes that the tests start.
    env: { AWS_EC2_METADATA_DISABLED: "true", HADOOP_CONF_DIR: "", NODE_EXTRA_CA_CERTS: "" },
    // Many tests wait for the disk, a time-out or a child process, and one more worker takes that time.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
