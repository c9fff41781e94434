import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { scratch, splitwright } from "../support/cli.js";
import { shell } from "../support/shell.js";

const fs = (...args: string[]) => shell(args, new Configuration());

test("the command hands the shell its flags, standard input and generic options", () => {
  const cwd = scratch({ big: "x".repeat(2048) });
  expect(splitwright(["fs", "-ls", "-h", "big"], { cwd }).stdout).toMatch(/ 2 K \d{4}-.* big\n$/);
  const put = ["fs", "-D", "fs.permissions.umask-mode=077", "-fs", "file:///", "-put", "-", "new"];
  expect(splitwright(put, { cwd, input: "piped" })).toEqual({ status: 0, stdout: "", stderr: "" });
  expect(splitwright(["fs", "-ls", "new"], { cwd }).stdout).toMatch(/^-rw------- .* 5 /);
});

test("files are copied, joined, moved and removed by glob", async () => {
  const dir = scratch({ "in/part-0": "a\n", "in/part-1": "b\n", "in/_SUCCESS": "" });
  expect((await fs("-cp", `${dir}/in`, `${dir}/copy`)).status).toBe(0);
  expect((await fs("-cat", `${dir}/copy/part-*`)).stdout).toBe("a\nb\n");
  expect((await fs("-getmerge", `${dir}/copy`, `${dir}/all`)).status).toBe(0);
  expect((await fs("-mv", `${dir}/all`, `${dir}/joined`)).status).toBe(0);
  expect(readFileSync(`${dir}/joined`, "utf8")).toBe("a\nb\n");
  expect((await fs("-rm", "-r", `${dir}/{in,copy}`)).status).toBe(0);
  expect(readdirSync(dir)).toEqual(["joined"]);
});

test.each(["-put", "-get", "-cp"])("%s replaces a file only with -f", async (verb) => {
  const dir = scratch({ new: "new", old: "old" });
  expect(await fs(verb, `${dir}/new`, `${dir}/old`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("File exists"),
  });
  expect(readFileSync(`${dir}/old`, "utf8")).toBe("old");
  expect((await fs(verb, "-f", `${dir}/new`, `${dir}/old`)).status).toBe(0);
  expect(readFileSync(`${dir}/old`, "utf8")).toBe("new");
});

test("input that breaks off leaves nothing", async () => {
  const dir = scratch();
  async function* input() {
    yield Buffer.from("half");
    throw new Error("broken pipe");
  }
  const outcome = await shell(["-put", "-", `${dir}/file`], new Configuration(), { input: input() }).catch(
    () => ({ status: 2 }),
  );
  expect(outcome.status).not.toBe(0);
  expect(readdirSync(dir)).toEqual([]);
});

test.each([
  [["-setfacl", "-b", "x"], /^-setfacl: Unknown command\nsplitwright fs has -ls, /],
  [["-ls", "-z"], /^-ls: Illegal option -z\nUsage: /],
  [["-rm", "-r", ""], /empty string/],
])("%j is refused by name", async (args, message) => {
  expect(await fs(...args)).toEqual({ status: 255, stdout: "", stderr: expect.stringMatching(message) });
});
