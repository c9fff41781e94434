import { expect, test, vi } from "vitest";
import { Configuration, planSplits, readSplits, writeSplits } from "../../src/index.js";
import { jobIn } from "../job/support.js";
import { scratch } from "./cli.js";

vi.mock("node:os", async (original) => ({
  ...(await original<object>()),
  userInfo: () => {
    throw new Error("uv_os_get_passwd returned ENOENT");
  },
}));

test("a user id without an account, as containers have, can write and read splits", async () => {
  vi.stubEnv("USER", "");
  const directory = scratch({ a: "x" });
  await writeSplits(await planSplits({ paths: directory }), directory);
  expect((await readSplits(directory)).count).toBe(1);
  expect(new Configuration().get("unset", "${user.name}")).toBe(String(process.getuid()));
});

test("such a user id can run a job", async () => {
  vi.stubEnv("USER", "");
  expect(await jobIn().setMapperCommand("cat").waitForCompletion()).toBe(true);
});
